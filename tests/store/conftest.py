import pytest


@pytest.fixture
async def filled(api):
    """Ten personal entries, `e1` to `e10`."""
    actor = {"id": "u-17", "name": "Zoë Example", "email": "zoe@example.com"}
    await api.store(
        {"id": f"e{n}", "timestamp": f"2020-03-{n:02}T09:30:00.000123Z", "actor": actor, "description": f"step {n}"}
        for n in range(1, 11)
    )
    return api
