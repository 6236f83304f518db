"""Asking about the whole installation: its servers directly or, given a token, its query service."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import click
from pydantic import BaseModel

from timeline_cli.connection import checked_address, checked_token, local_stack_at, reported, run_call
from timeline_cli.local_state import given_environment
from timeline_cli.operator.context import operate
from timeline_client import Client, Refusal
from timeline_runtime.context import Context

M = TypeVar("M", bound=BaseModel)


def remote_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print it as JSON."),
        click.option("--token", envvar="TIMELINE_TOKEN", metavar="JWT", help="With the scope timeline:operator."),
        click.option("--url", envvar="TIMELINE_URL", metavar="URL", help="With --token, ask this service instead."),
    ):
        command = option(command)
    return command


def inspect(
    model: type[M], path: str, work: Callable[[Context], Awaitable[M]], url: str | None, token: str | None
) -> M:
    """Get `path` from the query service if there is a token, and otherwise do `work` on the servers."""
    return ask(lambda client: client._get(model, path), work, url, token)


def ask(
    call: Callable[[Client], Awaitable[M]], work: Callable[[Context], Awaitable[M]], url: str | None, token: str | None
) -> M:
    """Make `call` on the query service if there is a token, and otherwise do `work` on the servers."""
    if token and url:
        client = Client(checked_address(url), checked_token(token), retry_seconds=0)
        try:
            return run_call(client, call(client))
        except Refusal as refusal:
            raise reported(refusal) from None
    if token:
        raise click.UsageError("--token needs --url.")
    if click.get_current_context().get_parameter_source("url") == click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("--url needs --token.")
    if url and "TIMELINE_DATABASE_URL" not in given_environment():
        local_stack_at(checked_address(url))  # Or the local stack's health would pass for that of TIMELINE_URL.
    return operate(work, migrate=False)
