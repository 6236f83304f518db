"""`timeline login`."""

import secrets
import sys
import webbrowser

import click

from timeline_cli.connection import checked_address, checked_token, reported, run_call
from timeline_cli.logins import save_login
from timeline_cli.terminal import printable
from timeline_client import Client, Refusal
from timeline_contracts.access import SESSION_PREFIX, SessionState, challenge_of


@click.command("login")
@click.option("--url", envvar="TIMELINE_URL", show_envvar=True, metavar="URL", required=True)
@click.option("--no-browser", is_flag=True, help="Only show the link, to open on any machine.")
def command(url: str, no_browser: bool) -> None:
    """Sign in with the identity provider. Commands with this --url then need no token."""
    address, secret = checked_address(url), secrets.token_hex(32)
    if not _state(address, f"{SESSION_PREFIX}none").can_sign_in:
        raise click.ClickException(f"{address} has no identity provider (TIMELINE_OIDC_CLIENT_ID). Use --token.")
    link = f"{address}/console/#/terminal?challenge={challenge_of(secret)}"
    click.echo(f"Sign in at\n\n  {link}\n", err=True)
    if not no_browser and sys.stdin.isatty():
        webbrowser.open(link)
    code = click.prompt("Then paste the code that it shows", err=True).strip()
    token = checked_token(f"{SESSION_PREFIX}{secret}.{code}") if code.isascii() and code.isalnum() else None
    if not (token and (person := _state(address, token).person)):
        raise click.ClickException("That is not the code of this link. Run `timeline login` again.")
    save_login(address, token)
    roles = ", ".join(f"{' and '.join(tenant.roles)} of {tenant.tenant_id}" for tenant in person.tenants)
    who = person.email or person.subject
    click.echo(printable(f"Signed in as {who} until {person.expires_at:%F %R} UTC: {roles or 'no role yet'}."))


def _state(address: str, token: str) -> SessionState:
    client = Client(address, token)
    try:
        return run_call(client, client.session())
    except Refusal as refusal:
        raise reported(refusal) from None
