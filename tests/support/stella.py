"""A Stella Ops audit table, in a database of its own."""

import json

from tests.support.client_commands import invoke

TABLE = "timeline.unified_audit_events"
_CREATE = f"""
    CREATE SCHEMA timeline;
    CREATE TABLE {TABLE} (
        id text, tenant_id text, timestamp timestamptz, module text, action text, severity text, actor_id text,
        actor_name text, actor_email text, actor_ip text, actor_user_agent text, actor_type text, resource_type text,
        resource_id text, resource_name text, description text, details_jsonb jsonb, diff_jsonb jsonb, tags text[],
        correlation_id text, parent_event_id text, outcome text, region text, content_hash text,
        previous_entry_hash text, sequence_number bigint, data_classification text,
        compliance_hold boolean NOT NULL DEFAULT false, pii_redacted_at timestamptz
    )
"""
_PARTITIONS = f"""
    PARTITION BY RANGE (timestamp);
    CREATE TABLE timeline.older PARTITION OF {TABLE} FOR VALUES FROM (MINVALUE) TO (now() - interval '3 days');
    CREATE TABLE timeline.other PARTITION OF {TABLE} DEFAULT
"""
# Neither the order on disk nor the times follow the sequence.
_ADD = f"""
    INSERT INTO {TABLE} (
        id, tenant_id, timestamp, module, action, severity, actor_id, actor_name, details_jsonb, content_hash,
        previous_entry_hash, sequence_number, data_classification
    ) SELECT $4 || n, $1::text, now() - n % 7 * interval '1 day', 'policy', 'update', 'info', 'u-' || n, 'Ann Example',
             jsonb_build_object('n', n), md5($4 || n), CASE WHEN n > 1 THEN md5($4 || n - 1) END, n, 'personal'
      FROM generate_series($2::int, $3) n ORDER BY md5(n::text)
"""


class Stella:
    def __init__(self, url, sql, environment):
        self.url, self.sql, self.environment = url, sql, environment

    async def create(self, kind):
        await self.sql.execute(_CREATE + (_PARTITIONS if kind == "partitioned" else ""))

    async def add(self, first, last, tenant="acme", chain="e-"):
        await self.sql.execute(_ADD, tenant, first, last, chain)

    async def change(self, assignments, *sequences):
        await self.sql.execute(f"UPDATE {TABLE} SET {assignments} WHERE sequence_number = ANY($1)", sequences)

    async def delete(self, *sequences):
        await self.sql.execute(f"DELETE FROM {TABLE} WHERE sequence_number = ANY($1)", sequences)

    async def run(self, *options, url=None):
        return await invoke("adopt", url or self.url, *options, environment=self.environment)

    async def adopt(self, *options, exit_code=0):
        """The report of the only tenant."""
        result = await self.run("--json", *options)
        assert (result.exit_code, result.stderr) == (exit_code, ""), result.output
        [report] = json.loads(result.stdout)["tenants"]
        return report

    async def refused(self, *options):
        return " ".join((await self.adopt(*options, exit_code=1))["refusals"])
