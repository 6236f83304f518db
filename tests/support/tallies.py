from timeline_store.log import tallies


async def tally(stack, tenant="acme"):
    """Count the log so far, as the query service does once it has grown enough."""
    async with stack.ctx.db.writing() as conn:
        await tallies.advance(conn, tenant)
