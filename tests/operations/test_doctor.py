"""`timeline status`, `timeline doctor` and their routes."""

import json

from tests.support.alerts import judged
from tests.support.client_commands import failure, invoke
from tests.support.governance import cycle
from tests.support.stack import eventually, run_cli, run_stack
from timeline_cli.local_state import published
from timeline_contracts import subjects


async def faults_of(api):
    """But for the broker's durability, which depends on its version."""
    checks = (await api.get("/doctor/checks"))["checks"]
    assert all(bool(check["remedy"]) == (check["status"] != "healthy") for check in checks)
    return {check["id"]: check["finding"] for check in checks if check["remedy"] and check["id"] != "durability"}


async def test_a_sound_installation_has_no_finding(stack, api, environment):
    await api.store([{}] * 3)
    await judged(api)
    await cycle(stack)

    async def is_sound():
        return await faults_of(api) == {}

    await eventually(is_sound)
    direct = await run_cli("doctor", "--json", environment=environment)
    assert (direct.returncode, json.loads(direct.stdout)) == (0, await api.get("/doctor/checks"))
    assert (await invoke("status", api=api)).stdout.splitlines()[1].split()[:7] == [
        *("acme", "1.3", "0", "0", "0", "0", "verified,")
    ]


async def test_each_fault_is_found(environment, broker):
    async with run_stack(environment, ("ingest", "query")) as stack:
        api, js = stack.api(), broker.jetstream()
        for tenant in ("acme", "forged", "cut", "edited"):
            await stack.api(tenant).store([{}] * 2)
        [(month,)] = await stack.sql.fetch("SELECT to_char(now() + interval '2 months', 'YYYY_MM')")
        await stack.sql.execute(f"""
            UPDATE timeline.audit_heads SET checkpoint = replace(checkpoint, E'\\n2\\n', E'\\n3\\n')
            WHERE tenant_id = 'forged';
            UPDATE timeline.audit_heads SET frontier = sha256(frontier) WHERE tenant_id = 'edited';
            DELETE FROM timeline.audit_chain WHERE tenant_id = 'cut' AND sequence_number = 2;
            DROP TABLE timeline.unified_audit_events_{month};
            INSERT INTO eventing.consumer_checkpoints VALUES ('dispositions', 'acme', 1, 4, 'gap', now()),
                ('retention', '', 0, 0, 'partition_collision', now() - interval '2 days')
        """)
        await js.delete_stream(subjects.JOBS_STREAM)
        await js.update_stream((await js.stream_info(subjects.EVENTS_STREAM)).config.evolve(max_age=60))
        audit = (await js.stream_info(subjects.AUDIT_STREAM)).config
        await js.update_stream(audit.evolve(discard_new_per_subject=False))
        faults = await faults_of(api)
        assert faults.pop("consumers").count("(projection)") == 1
        assert faults == {
            "partitions": f"No partition for {month}.",
            "chains": "Appends are stopped: cut (head_mismatch), edited (bad_signature), forged (bad_signature).",
            "projections": "Stalled: acme (gap).",
            "retention": "The last cycle had a problem: partition_collision. No cycle for 48 hours.",
            "streams": "Missing: TIMELINE_JOBS. Can drop messages: TIMELINE_AUDIT, TIMELINE_EVENTS.",
        }
        acme = (await api.get("/api/v1/operator/status"))["items"][0]
        assert (acme["anomalyLag"], acme["stalls"]) == (2, {"projection": "gap"})
        assert (await invoke("doctor", api=api)).exit_code == 1


async def test_the_doctor_works_without_a_schema_or_a_broker(environment, new_database):
    broken = {"TIMELINE_DATABASE_URL": await new_database("template1"), "TIMELINE_NATS_URL": "nats://127.0.0.1:1"}
    run = await run_cli("doctor", "--json", environment=environment | broken)
    found = {check["id"]: check["status"] for check in json.loads(run.stdout)["checks"]}
    assert (run.returncode, found["migrations"], found["broker"]) == (1, "unhealthy", "unhealthy")


async def test_another_servers_address_without_a_token_is_not_answered_from_the_local_stack(tmp_path):
    running = {"TIMELINE_URL": "http://127.0.0.1:2", "TIMELINE_DATABASE_URL": "postgresql://127.0.0.1:1/timeline"}
    given = {"TIMELINE_URL": "http://127.0.0.1:1", "TIMELINE_DATA_DIR": str(tmp_path), "TIMELINE_DATABASE_URL": None}
    with published(tmp_path, running):
        for command in ("status", "doctor"):
            assert "is not a running local stack" in failure(await invoke(command, environment=given))
