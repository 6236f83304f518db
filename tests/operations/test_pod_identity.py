"""The connectors' cloud identity on Kubernetes, as far as the rendered manifests show it. Nothing is contacted."""

from ipaddress import ip_address, ip_network

import pytest

from tests.support.manifests import OVERLAYS, objects

AGENT, NODE_METADATA = ("169.254.170.23", "fd00:ec2::23"), ("169.254.169.254", "fd00:ec2::254")


def lets_out(policy, address, port):
    def covers(peer):
        block = peer.get("ipBlock")
        networks = [block["cidr"], *block.get("except", [])] if block else []
        return [network for network in networks if ip_address(address) in ip_network(network)] == networks[:1] != []

    return any(
        any(map(covers, rule["to"])) if "to" in rule else True
        for rule in policy["spec"].get("egress", [])
        if "ports" not in rule or port in [allowed["port"] for allowed in rule["ports"]]
    )


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_connectors_alone_have_an_account_and_may_ask_the_agent(overlay):
    pods = {one["metadata"]["name"]: one["spec"]["template"]["spec"] for one in objects(overlay, "Deployment")}
    [account] = [one["metadata"]["name"] for one in objects(overlay, "ServiceAccount")]
    assert [name for name, pod in pods.items() if pod.get("serviceAccountName") == account] == ["timeline-connectors"]
    policies = objects(overlay, "NetworkPolicy")
    for address in AGENT + NODE_METADATA:
        allowing = [policy["metadata"]["name"] for policy in policies if lets_out(policy, address, 80)]
        assert allowing == ["timeline-connectors"] * (address in AGENT)
