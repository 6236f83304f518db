"""Runs three NATS servers as one JetStream cluster."""

import asyncio
from contextlib import ExitStack, contextmanager

import nats

from timeline_cli.local.nats import Nats
from timeline_cli.local.ports import LOOPBACK, free_port
from timeline_contracts import subjects
from timeline_query.operator.broker_checks import CONSUMERS
from timeline_runtime.messaging.broker import BROKER_ERRORS


class Node(Nats):
    def __init__(self, folder, own_port, ports):
        super().__init__(folder)
        self.password = "only-for-this-trial"
        self._cluster = {
            "name": "trial",
            "listen": f"{LOOPBACK}:{own_port}",
            "routes": [f"nats://{LOOPBACK}:{port}" for port in ports],
        }

    def configuration(self, version):
        return super().configuration(version) | {"server_name": self.folder.name, "cluster": self._cluster}


@contextmanager
def nats_cluster(folder):
    ports = [free_port() for _ in range(3)]
    with ExitStack() as started:
        nodes = [Node(folder / f"nats-{number}", port, ports) for number, port in enumerate(ports)]
        for node in nodes:
            started.callback(node.kill)
            node.start()
        yield nodes


async def connect(nodes):
    async def ignore(_):
        pass

    urls = [node.url for node in nodes]
    return await nats.connect(urls, max_reconnect_attempts=-1, reconnect_time_wait=0.2, error_cb=ignore)


async def retry_broker(call, seconds=180):
    """Return `await call()`, trying again for as long as the cluster has no leader."""
    async with asyncio.timeout(seconds):
        while True:
            try:
                return await call()
            except BROKER_ERRORS:
                await asyncio.sleep(0.2)


async def audit_leader(broker, nodes):
    """Wait until every stream has three current copies. Returns the node that leads the audit stream."""
    streams = *CONSUMERS, subjects.ALERTS_STREAM

    async def leader():
        clusters = {name: (await broker.jetstream(timeout=2).stream_info(name)).cluster for name in streams}
        is_whole = all(
            cluster.leader and [peer.current for peer in cluster.replicas or ()] == [True, True]
            for cluster in clusters.values()
        )
        if not is_whole:
            raise TimeoutError
        return next(node for node in nodes if node.folder.name == clusters[subjects.AUDIT_STREAM].leader)

    return await retry_broker(leader)
