import pytest

from timeline_contracts.errors import Refusal
from timeline_store.database import Database


async def test_waiting_in_vain_for_a_connection_is_a_timeout_and_no_outage(database_url):
    async with Database.open(database_url, pool_size=1, query_seconds=2) as db, db.alone():
        with pytest.raises(Refusal) as refused:
            async with db.alone():
                pass
    assert refused.value.error_code == "query_timeout"
    assert "busy for 2 seconds (TIMELINE_QUERY_SECONDS)" in refused.value.detail
