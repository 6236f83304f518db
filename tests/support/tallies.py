from tests.support.stack import eventually
from timeline_query.events.tallies import tally_follower
from timeline_runtime.work.leases import try_lease
from timeline_store.followers import TALLIES


async def tally(stack, tenant="acme"):
    """Count the log so far, as the query service does once it has grown enough."""

    async def took_a_turn():
        async with try_lease(stack.ctx.db, TALLIES.name, tenant, 60) as lease:
            if lease:
                await tally_follower(stack.ctx.db, stack.ctx.settings).take_turn(lease)
            return lease

    await eventually(took_a_turn)
