"""The doctor's checks of NATS."""

from contextlib import suppress

from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.api import StreamConfig, StreamInfo
from nats.js.errors import NotFoundError

from timeline_contracts import subjects
from timeline_contracts.operations import Check
from timeline_query.operator.findings import FAR_BEHIND, check
from timeline_query.operator.stalls import INTAKE_READERS, Reader, stream_seconds_unmoved
from timeline_runtime.integrity.witness import Witness, WitnessUnavailable
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker
from timeline_runtime.messaging.streams import stream_configs
from timeline_runtime.probes import broker_problem
from timeline_runtime.settings import Settings

CONSUMERS = INTAKE_READERS | {subjects.HEADS_STREAM: Reader("witness", "anomaly")}
"""Who reads each stream."""

_MEANWHILE = "HTTP goes on; messages, alerts and the witness wait."
_MAKE_ROOM = "Free some of its disk, or raise its JetStream limits, and then restart it."


async def broker_checks(broker: Broker, witness: Witness, settings: Settings) -> list[Check]:
    why = broker.last_error or "no connection"
    if broker.is_connected:
        try:
            return [await _storage(broker, settings), *await _checks(witness, settings, await broker.client())]
        except BROKER_ERRORS as error:
            why = type(error).__name__
    finding = f"JetStream does not answer ({why}), so its streams were not checked. {_MEANWHILE}"
    remedy = "Check that NATS runs with JetStream, which it turns off on a full disk, and TIMELINE_NATS_URL."
    return [check("broker", "", ("unhealthy", finding, remedy))]


async def _storage(broker: Broker, settings: Settings) -> Check:
    problem = await broker_problem(broker, settings)
    refused, silent = problem == "broker_not_storing", problem == "broker_unavailable"
    return check(
        "broker",
        "JetStream has just stored a message.",
        ("unhealthy", f"JetStream refuses to store a message. {_MEANWHILE}" * refused, _MAKE_ROOM),
        ("unhealthy", f"JetStream did not acknowledge a message. {_MEANWHILE}" * silent, "Read the broker's log."),
    )


async def _checks(witness: Witness, settings: Settings, client: Client) -> list[Check]:
    jetstream, wanted, found = client.jetstream(timeout=2), stream_configs(settings), {}
    for config in wanted:  # By name, because a list of the broker's streams comes in pages.
        with suppress(NotFoundError):
            found[config.name] = await jetstream.stream_info(str(config.name))
    return [
        _streams(wanted, found),
        await _consumers(jetstream, settings),
        _durability(settings, client, list(found.values())),
        await _witness(witness),
    ]


def _listed(what: str, names: list[str]) -> str:
    return f"{what}: {', '.join(names)}." * bool(names)


def _streams(wanted: list[StreamConfig], found: dict[str | None, StreamInfo]) -> Check:
    missing, lossy, closed, leaderless = [], [], [], []
    for config in wanted:
        name, info = str(config.name), found.get(config.name)
        if info is None:
            missing.append(name)
            continue
        lossy += [name] * _drops(config, info.config)
        closed += [name] * bool(info.config.sealed or set(config.subjects or ()) - set(info.config.subjects or ()))
        leaderless += [name] * bool(info.cluster and not info.cluster.leader)
    keep_all = "Give them file storage, `discard: new`, `discard_new_per_subject` and no age limit."
    return check(
        "streams",
        "All exist, and those for intake refuse rather than drop.",
        ("unhealthy", _listed("Missing", missing), "Run `timeline migrate`."),
        ("unhealthy", _listed("Can drop messages", lossy), keep_all),
        ("unhealthy", _listed("Sealed, or without their subjects", closed), "/asyncapi.json has their subjects."),
        ("unhealthy", _listed("Without a leader", leaderless), "Check the cluster's servers."),
    )


def _drops(wanted: StreamConfig, actual: StreamConfig) -> bool:
    is_intake = bool(wanted.discard_new_per_subject)
    drops_per_subject = actual.max_msgs_per_subject > 0 and not actual.discard_new_per_subject
    drops_oldest = actual.discard != "new" or bool(actual.max_age) or drops_per_subject
    return actual.storage == "memory" or (is_intake and (drops_oldest or actual.retention == "interest"))


async def _consumers(jetstream: JetStreamContext, settings: Settings) -> Check:
    absent, behind, unmoved = [], [], []
    for stream, (name, service) in CONSUMERS.items():
        try:
            info = await jetstream.consumer_info(stream, name)
        except NotFoundError:
            absent.append(f"{stream} ({service})")
            continue
        waiting = (info.num_pending or 0) + (info.num_ack_pending or 0)
        behind += [f"{stream} ({waiting:,}, {service})"] * (waiting > FAR_BEHIND)
        seconds = await stream_seconds_unmoved(jetstream, stream) if waiting and stream in INTAKE_READERS else 0
        unmoved += [f"{stream} ({waiting:,}, {service})"] * (seconds > settings.unmoved_seconds)
    return check(
        "consumers",
        "Each stream has its consumer. None is far behind, or has left messages waiting without moving.",
        ("degraded", _listed("No consumer on", absent), "Start that service, which creates it."),
        ("degraded", _listed("Far behind on", behind), "Start or scale that service."),
        ("degraded", _listed("Messages wait, and none is taken, on", unmoved), "Start that service, or read its log."),
    )


def _durability(settings: Settings, client: Client, streams: list[StreamInfo]) -> Check:
    version = client.connected_server_version
    few = [
        str(stream.config.name) for stream in streams if (stream.config.num_replicas or 1) < settings.stream_replicas
    ]
    late = [
        str(stream.config.name)
        for stream in streams
        if stream.cluster and not all(peer.current for peer in stream.cluster.replicas or ())
    ]
    cannot_flush = "NATS before 2.10 acknowledges before it flushes, so a power cut can lose published events."
    return check(
        "durability",
        "This NATS can flush before each PubAck. A client cannot see whether `sync_interval: always` is set.",
        (
            "degraded",
            cannot_flush * ((version.major, version.minor) < (2, 10)),
            "Upgrade NATS and set `sync_interval: always`, or send by HTTP.",
        ),
        ("degraded", _listed("Fewer copies than TIMELINE_STREAM_REPLICAS", few), "Raise them with `nats stream edit`."),
        ("degraded", _listed("A copy is not current", late), "Check the cluster's servers, and their disks."),
    )


async def _witness(witness: Witness) -> Check:
    try:
        tenants = await witness.tenants()
    except WitnessUnavailable as why:
        finding = f"It cannot be asked ({why}), so a rollback would not show."
        return check("witness", "", ("degraded", finding, "Run `timeline migrate`, which creates its bucket."))
    return check("witness", f"It holds a checkpoint of {len(tenants)} tenants. A rollback of any other would not show.")
