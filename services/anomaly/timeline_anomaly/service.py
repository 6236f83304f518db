"""What the anomaly service runs."""

from timeline_anomaly.witnessing import Witnessing
from timeline_runtime.context import Context
from timeline_runtime.serving import Service


def build(ctx: Context) -> Service:
    witness = Witnessing(ctx)
    return Service([], [witness.follow, witness.sweep])
