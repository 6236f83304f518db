"""Waiting for one of the server's jobs at a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import Progress

from timeline_contracts.jobs import JobView


@contextmanager
def job_progress(label: str) -> Iterator[Callable[[JobView], None]]:
    """Give a function that shows a job's progress. If the wait is broken off, say that the job goes on."""
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    task, last = progress.add_task(label, total=1), None

    def show(job: JobView) -> None:
        nonlocal last
        last = job
        waiting = " (waiting for its turn)" if job.status == "pending" else ""
        progress.update(task, description=label + waiting, completed=job.progress)

    try:
        with progress:
            yield show
    finally:
        if last and not (last.has_ended or last.failing):
            click.echo(f"The job goes on. `timeline jobs cancel {last.id}` stops it.", err=True)
