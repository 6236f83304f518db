"""A restore that closes a tenant holds its messages back, but people hear of the rollback."""

from yarl import URL

from tests.connectors.destinations.alerting import mail_server, raise_directly
from tests.support.access import created, person
from tests.support.receivers import LOOPBACK, add, caught_up, receiving, status_when, webhook
from tests.support.stack import eventually, run_stack
from timeline_store.integrity.resume import resume

ANN, CY = "ann@example.test", "cy@example.test"


async def test_only_the_rollback_is_told_and_once_and_to_nobody_who_was_cut_off(environment, new_database, tmp_path):
    def kinds():
        return [alert["ruleKind"] for alert in hook.data("timeline.alert")]

    async with receiving() as hook, receiving() as cut_off, mail_server(tmp_path) as (mailbox, settings):
        settings |= LOOPBACK
        mailbox.answers = {CY: "550 No such user"}  # A stopped log cannot record this, which must not repeat the mail.
        async with run_stack(environment, ["query"], **settings) as stack:
            api = stack.api()
            leaver = await created(api, "members", subject="eve@example.com", role="admin")
            await add(person(stack, "eve@example.com"), webhook(cut_off.url, "alerts"))
            deleted, stays = await add(api, webhook(cut_off.url, "alerts")), await add(api, webhook(hook.url, "alerts"))
            mail = await add(api, {"kind": "email", "config": {"to": [ANN, CY]}})
            await raise_directly(stack, "critical")
        backup = await new_database(URL(environment["TIMELINE_DATABASE_URL"]).name)
        async with run_stack(environment, ["query"], **settings) as stack:
            await stack.api().call("DELETE", f"destinations/{deleted}")
            await stack.api().call("DELETE", f"members/{leaver['id']}?destinations=adopt&force=true")
            async with stack.ctx.writer.locked("acme") as log:
                await stack.ctx.witness.accept(log.tip.checkpoint, await stack.ctx.witness.get("acme"))

        restored = environment | {"TIMELINE_DATABASE_URL": backup}
        async with run_stack(restored, ["query", "anomaly", "connectors"], **settings) as stack:
            ahead = "SELECT count(*) = 2 FROM timeline.connectors WHERE progress LIKE '%sentAhead%'"
            await eventually(lambda: stack.sql.fetchval(ahead))
            await stack.sql.execute("UPDATE eventing.consumer_checkpoints SET failures = 0, retry_at = NULL")
            tried_again = "SELECT count(*) = 4 FROM eventing.consumer_checkpoints WHERE failures > 0"
            await eventually(lambda: stack.sql.fetchval(tried_again))
            assert (kinds(), len(mailbox), "rolled_back" in mailbox[0][1].get_content()) == (
                ["chain_integrity"],
                1,
                True,
            )

            async with stack.ctx.db.writing() as conn:
                await resume(conn, stack.ctx.keyring, "acme", "Restored", "operator")
            await hook.has_taken(2)
            await caught_up(stack.api(), stays)
            await status_when(stack.api(), mail, lambda status: not status["behind"])
    assert (kinds(), len(mailbox), cut_off.tried) == (["chain_integrity", "event_match"], 2, [])
