"""The histogram and the top lists. test_against_a_model.py holds the counts to a model."""


async def test_buckets_fit_the_range_and_begin_on_round_times(api):
    empty = await api.get("stats")
    assert (empty["totalEvents"], empty["byModule"], empty["histogram"], empty["topActors"]) == (0, {}, [], [])
    times = ["09:59:59.999999", "10:00:00", "10:00:59.999999", "10:30:30"]
    await api.store([{"timestamp": f"2026-12-02T{time}Z"} for time in times])

    async def histogram(**params):
        stats = await api.get("stats", **params)
        return stats["bucketSeconds"], [(bucket["start"][5:19], bucket["count"]) for bucket in stats["histogram"]]

    assert await histogram() == (60, [("12-02T09:59:00", 1), ("12-02T10:00:00", 2), ("12-02T10:30:00", 1)])
    day = await histogram(startDate="2026-12-02", endDate="2026-12-02")
    assert day == (900, [("12-02T09:45:00", 1), ("12-02T10:00:00", 2), ("12-02T10:30:00", 1)])
    assert await histogram(startDate="2026-01-01") == (7 * 86400, [("11-30T00:00:00", 4)])  # A Monday.


async def test_the_top_lists_hold_the_ten_busiest(api):
    await api.store([{"actor": f"u{n}", "resource": f"r{n}"} for n in range(1, 13) for _ in range(n)] + [{}] * 20)
    stats = await api.get("stats")
    assert stats["topActors"] == [{"id": f"u{n}", "count": n} for n in range(12, 2, -1)]
    assert stats["topResources"] == [{"type": None, "id": f"r{n}", "count": n} for n in range(12, 2, -1)]


async def test_a_resource_with_several_types_has_its_whole_count_too(api):
    await api.store({"resource": {"id": "i-1", "type": kind}} for kind in ("instance", "instance", "node"))
    first, second = (await api.get("stats"))["topResources"]
    assert (first["count"], second["count"]) == (2, 1)
    assert first["countOfId"] == second["countOfId"] == await api.count(resourceId="i-1")
