"""`timeline nats-user`."""

import json

import click

from timeline_cli.tokens import check_tenant
from timeline_contracts import subjects

_ALERTS_STREAM, _ALERTS = "TIMELINE_ALERTS", "timeline.anomaly.>"
_NOTIFY_CONSUMER = "notify"


@click.command("nats-user")
@click.option("--tenant", help="For a producer of this tenant's events.")
@click.option("--notify", is_flag=True, help="For Notify, which reads every tenant's alerts.")
@click.option("--findings", is_flag=True, help="For Findings, which sends every tenant's dispositions.")
@click.option("--json", "as_json", is_flag=True, help="Print {inboxPrefix, permissions}.")
def command(tenant: str | None, notify: bool, findings: bool, as_json: bool) -> None:
    """Print the broker permissions for one tenant's producer, for Notify or for Findings.

    Paste them into a user of the NATS configuration. On NATS these alone keep a producer to its own tenant.
    """
    if notify + findings + (tenant is not None) != 1:
        raise click.ClickException("Give one of --tenant, --notify and --findings.")
    advice = "Publish through JetStream, and wait for each PubAck."
    subscribe: list[str] = []
    if findings:
        inbox, publish = "_INBOX_findings", [subjects.dispositions("*")]
    elif tenant is None:
        inbox, publish, subscribe = "_INBOX_notify", _consuming_alerts(), [_ALERTS]
        advice = f"Read the stream {_ALERTS_STREAM} through the durable pull consumer {_NOTIFY_CONSUMER}."
    else:
        check_tenant(tenant)
        inbox, publish = f"_INBOX_tenant.{tenant}", [subjects.audit_ingest(tenant), subjects.events(tenant)]
    permissions = {"publish": {"allow": publish}, "subscribe": {"allow": [*subscribe, f"{inbox}.>"]}}
    if as_json:
        click.echo(json.dumps({"inboxPrefix": inbox, "permissions": permissions}, indent=2))
    else:
        click.echo(f"# Connect with the inbox prefix {inbox}\n# {advice}")
        click.echo(f"permissions: {json.dumps(permissions, indent=2)}")


def _consuming_alerts() -> list[str]:
    consumer = f"{_ALERTS_STREAM}.{_NOTIFY_CONSUMER}"
    calls = ("CREATE", "DURABLE.CREATE", "INFO", "MSG.NEXT")
    return [
        f"$JS.API.STREAM.INFO.{_ALERTS_STREAM}",
        *(f"$JS.API.CONSUMER.{call}.{consumer}" for call in calls),
        f"$JS.API.CONSUMER.CREATE.{consumer}.>",
        f"$JS.ACK.{consumer}.>",
    ]
