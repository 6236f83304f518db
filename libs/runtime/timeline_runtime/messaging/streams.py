"""The JetStream streams. One that exists is never changed, so an operator's own settings stay."""

from nats.aio.client import Client
from nats.js.api import DiscardPolicy, RetentionPolicy, StreamConfig
from nats.js.errors import NotFoundError

from timeline_contracts import subjects
from timeline_contracts.limits import MIB
from timeline_runtime.settings import Settings

_DAY = 86400


def _intake(name: str, subject: str, settings: Settings) -> StreamConfig:
    """Describe an intake stream. It refuses rather than drops, so it has no age limit either."""
    return StreamConfig(
        name=name,
        subjects=[subject],
        retention=RetentionPolicy.WORK_QUEUE,
        discard=DiscardPolicy.NEW,
        discard_new_per_subject=True,
        max_msgs_per_subject=settings.max_backlog_messages,
        # This is the shortest window, because the broker's deduplication spans tenants. PostgreSQL finds the repeats.
        duplicate_window=0.1,
    )


def stream_configs(settings: Settings) -> list[StreamConfig]:
    configs = [
        _intake(subjects.AUDIT_STREAM, subjects.audit_ingest("*"), settings),
        _intake(subjects.EVENTS_STREAM, subjects.events("*"), settings),
        _intake(subjects.DISPOSITIONS_STREAM, subjects.dispositions("*"), settings),
        # A job is a row, and its message only wakes a worker.
        StreamConfig(name=subjects.JOBS_STREAM, subjects=[subjects.job("*", "*")], max_age=_DAY),
        StreamConfig(name=subjects.ALERTS_STREAM, subjects=[subjects.ALERTS], max_age=30 * _DAY, duplicate_window=_DAY),
        # Several heads are kept for each tenant, because those of different replicas arrive out of order.
        StreamConfig(name=subjects.HEADS_STREAM, subjects=[subjects.audit_head("*")], max_msgs_per_subject=16),
        # It has no limit, because a backup of any age may be restored.
        StreamConfig(name=subjects.WITHDRAWALS_STREAM, subjects=[subjects.withdrawal("*", "*")]),
        # The health probes write to it, and nothing reads it.
        StreamConfig(name=subjects.HEALTH_STREAM, subjects=[subjects.HEALTH], max_msgs=1, max_bytes=MIB),
    ]
    return [config.evolve(num_replicas=settings.stream_replicas) for config in configs]


def stream_of(subject: str) -> str:
    """Name the stream that holds an outbox message, which is either an alert or the notice of a job."""
    return subjects.ALERTS_STREAM if subject.startswith(subjects.ALERTS.removesuffix(">")) else subjects.JOBS_STREAM


async def create_stream(client: Client, settings: Settings, name: str) -> bool:
    """Create one of the streams if it is missing, and say whether it was."""
    try:
        await client.jetstream().stream_info(name)
    except NotFoundError:
        await client.jetstream().add_stream(next(config for config in stream_configs(settings) if config.name == name))
        return True
    return False


async def create_streams(client: Client, settings: Settings) -> list[str]:
    """Create the streams that are missing, and name them."""
    js, names = client.jetstream(), [str(config.name) for config in stream_configs(settings)]
    created = [name for name in names if await create_stream(client, settings, name)]
    try:
        await js.key_value(subjects.WITNESS_BUCKET)
    except NotFoundError:
        await js.create_key_value(bucket=subjects.WITNESS_BUCKET, replicas=settings.stream_replicas)
        created.append(f"KV_{subjects.WITNESS_BUCKET}")
    return created
