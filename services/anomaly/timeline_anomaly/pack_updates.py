"""Bringing this release's packs of rules to the tenants that began with other packs, or none."""

import asyncio

from timeline_contracts.names import TENANT
from timeline_detection.packs import pack_rules
from timeline_detection.sigma.compiler import compile_rule
from timeline_runtime.loops import log_failures
from timeline_runtime.writing.writer import Writer
from timeline_store.anomaly import rules
from timeline_store.database import Database


async def compile_packs() -> None:
    """Compile the packs when the service starts, so that the first event does not wait for that."""
    await asyncio.to_thread(lambda: [compile_rule(rule.yaml) for rule in pack_rules()])


async def update_packs(db: Database, writer: Writer) -> None:
    async with db.reading() as conn:
        tenants = await rules.tenants_behind_packs(conn)
    for tenant in filter(TENANT.fullmatch, tenants):
        with log_failures("packs", tenant):
            async with writer.locked(tenant) as log:
                await rules.update_packs(log)
