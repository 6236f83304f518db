"""What the projection service runs."""

from functools import partial

from timeline_contracts import subjects
from timeline_projection.folding import Folder
from timeline_projection.polling import Poller
from timeline_projection.staging import stage_messages
from timeline_runtime.consumer import Consumer
from timeline_runtime.context import Context
from timeline_runtime.serving import Service, Task


def build(ctx: Context) -> Service:
    crew = Folder(ctx).crew
    consumer = Consumer(ctx.broker, ctx.settings, subjects.DISPOSITIONS_STREAM, "projection")
    tasks: list[Task] = [crew.run, partial(consumer.drain, partial(stage_messages, ctx, crew.wake))]
    if ctx.settings.findings_url:
        tasks.append(Poller(ctx, crew.wake).run)
    return Service([], tasks)
