"""`timeline api-keys`."""

import click

from timeline_cli.connection import connected, every_item
from timeline_cli.terminal import json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.access import KEY_PREFIX, ApiKey

_KEY_SCOPES = [scope for scope in scopes.ALL if scope != scopes.OPERATOR]


@click.group("api-keys")
def command() -> None:
    """A tenant's API keys, for producers and scripts."""


def key_line(key: ApiKey) -> str:
    ends = f"revoked {key.revoked_at:%F}" if key.revoked_at else f"until {key.expires_at:%F}"
    used = f"last used {key.last_used_at:%F %R}" if key.last_used_at else "never used"
    return printable(f"{key.id}  {key.name}  ({' '.join(key.scopes) or 'no scopes'}; {ends}; {used})")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="All about one key on each line.")
@connected(scopes.ADMIN)
async def list_keys(client: Client, as_json: bool) -> None:
    """List the keys, newest first."""
    async for key in every_item(client.api_keys):
        click.echo(json_line(key) if as_json else key_line(key))


@command.command("create")
@click.argument("name")
@click.option("--scope", "wanted", type=click.Choice(_KEY_SCOPES), multiple=True, required=True, help="Repeats.")
@click.option("--expires", metavar="TIME", help="RFC 3339 or a date. Default: in a year.")
@click.option("--json", "as_json", is_flag=True, help="The key with its id and expiry.")
@connected(*_KEY_SCOPES)
async def create(client: Client, name: str, wanted: tuple[str, ...], expires: str | None, as_json: bool) -> None:
    """Make a key and print it. It is never shown again."""
    key = await client.create_api_key(name, wanted, expires_at=expires)
    click.echo(json_line(key) if as_json else key.key)


@command.command("revoke")
@click.argument("key_id", metavar="ID")
@connected(scopes.ADMIN)
async def revoke(client: Client, key_id: str) -> None:
    """Revoke a key, given its id or the key itself. Only the id is sent."""
    await client.revoke_api_key(key_id.removeprefix(KEY_PREFIX).partition("_")[0])
    click.echo("Revoked.")
