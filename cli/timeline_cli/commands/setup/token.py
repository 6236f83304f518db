"""`timeline token`."""

import click

from timeline_cli.local_state import given_environment, local_environment
from timeline_cli.tokens import DEFAULT_HOURS, DEFAULT_SUBJECT, sign_token
from timeline_contracts.scopes import ALL, OPERATOR


@click.command("token")
@click.option("--tenant", help=f"Needed for every scope but {OPERATOR}.")
@click.option("--scope", "scopes", type=click.Choice(ALL), multiple=True, required=True, help="May be repeated.")
@click.option("--subject", default=DEFAULT_SUBJECT, show_default=True, help="Who the log will say sent the events.")
@click.option("--hours", type=click.IntRange(1), default=DEFAULT_HOURS, show_default=True, help="How long it lasts.")
def command(tenant: str | None, scopes: tuple[str, ...], subject: str, hours: int) -> None:
    """Print a bearer token.

    It is signed with TIMELINE_JWT_SECRET where that and TIMELINE_JWT_ISSUER are set, else for the running local stack.
    """
    if tenant is None and set(scopes) != {OPERATOR}:
        raise click.ClickException(f"Give --tenant: only {OPERATOR} works without one.")
    given = given_environment()
    environment = given if "TIMELINE_JWT_ISSUER" in given else local_environment()
    click.echo(sign_token(environment, tenant, scopes, subject, hours))
