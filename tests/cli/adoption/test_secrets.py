"""Adoption takes secrets out, and still finds that the entries say what the rows say."""


async def test_a_rows_secret_is_not_adopted_and_an_entry_sent_as_history_is_not_taken_for_a_row(api, source):
    await api.call("POST", "ingest?history=true", json={"module": "policy", "action": "update"})
    await source.add(1, 2)
    await source.change("""details_jsonb = '{"n": 1, "password": "zebra"}', resource_id = 'x://a:zebra@b'""", 1)
    assert (await source.adopt())["parity"]["same"] == 2
    event = await api.get("events/e-1")
    assert (event["details"], event["resource"]["id"]) == ({"n": 1, "password": "[REDACTED]"}, "x://a:[REDACTED]@b")
