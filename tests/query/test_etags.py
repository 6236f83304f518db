"""Two admins who edit one thing do not overwrite each other."""

from tests.support.stack import run_stack


async def test_a_stale_edit_is_refused_and_one_without_a_tag_is_written(environment):
    async with run_stack(environment, ["query"]) as stack:
        api = stack.api()
        rule = (await api.get("anomalies/rules"))["items"][0]
        policy = (await api.get("retention-policies"))["items"][0]
        hours = await api.call("GET", "anomalies/business-hours")
        assert hours.headers["ETag"] == hours.json["etag"]
        assert (await api.call("GET", f"anomalies/rules/{rule['id']}")).headers["ETag"] == rule["etag"]
        bursts = {"ruleKind": "event_match", "params": {"min_count": 50}}
        edits = [
            (f"anomalies/rules/{rule['id']}", rule, [bursts | {"name": name} for name in "abc"]),
            ("anomalies/business-hours", hours.json, [hours.json | {"start": f"0{hour}:00"} for hour in (7, 8, 9)]),
            (f"retention-policies/{policy['classification']}", policy, [{"days": days} for days in (7, 8, 9)]),
        ]
        for path, read, (first, second, third) in edits:
            stale = {"If-Match": read["etag"]}
            won = await api.call("PUT", path, json=first, headers=stale)
            size = (await api.call("GET", "chain/checkpoint")).body
            lost = await api.call("PUT", path, json=second, headers=stale)
            assert (won.status, lost.status, lost.json["error_code"]) == (200, 412, "changed_meanwhile"), path
            assert (await api.call("PUT", path, json=second, headers={"If-Match": "nonsense"})).status == 412
            if "hours" not in path:
                assert (await api.call("DELETE", path, headers=stale)).status == 412
            assert (await api.call("GET", "chain/checkpoint")).body == size
            either = {"If-Match": f"{read['etag']}, W/{won.headers['ETag']}"}
            assert (await api.call("PUT", path, json=second, headers=either)).status == 200
            assert (await api.call("PUT", path, json=third)).status == 200
