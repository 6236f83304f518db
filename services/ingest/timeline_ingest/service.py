"""What the ingest service runs."""

from timeline_ingest.posts import post_routes
from timeline_ingest.stream import StreamIntake
from timeline_ingest.waiting import WaitingRoom
from timeline_runtime.context import Context
from timeline_runtime.serving import Service


def build(ctx: Context) -> Service:
    room = WaitingRoom(ctx.settings.max_waiting_bytes, ctx.settings.max_tenant_waiting_bytes)
    intake = StreamIntake(ctx)
    return Service(list(post_routes(room)), [intake.consume, intake.drain_parked])
