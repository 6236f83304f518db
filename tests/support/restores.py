"""The steps around a restore from backup that a test takes by itself."""

from timeline_store.database import Database
from timeline_store.integrity.resume import resume


async def witness_head(stack):
    """Do what the anomaly service does, so that a restored log takes no entry until it is resumed."""
    async with stack.ctx.writer.locked("acme") as log:
        await stack.ctx.witness.accept(log.tip.checkpoint, await stack.ctx.witness.get("acme"))


async def resumed(stack):
    """Resume the log, which is the first half of `timeline chain resume`."""
    witnessed = (await stack.ctx.witness.get("acme")).checkpoint
    async with Database.open(stack.ctx.settings.database_url.get_secret_value()) as db, db.writing() as conn:
        await resume(conn, stack.ctx.keyring, "acme", "Restored", "operator", [witnessed])
