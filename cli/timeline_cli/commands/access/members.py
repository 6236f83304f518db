"""`timeline members`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

import click

from timeline_cli.commands.access.keys import key_line
from timeline_cli.connection import connected
from timeline_cli.terminal import json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.access import ROLES, DestinationsChoice, Member, Role
from timeline_contracts.errors import Refusal

_group_option = click.option("--group", "is_group", is_flag=True, help="NAME is one of the identity provider's groups.")
_force_option = click.option("--force", is_flag=True, help="Even if it is the last admin.")
_destinations_option = click.option(
    "--destinations",
    type=click.Choice(get_args(DestinationsChoice)),
    help="If they chose where events go: keep those destinations sending, as yours, or pause them.",
)


@click.group("members")
def command() -> None:
    """The people and groups that have a role in a tenant."""


def _line(member: Member) -> str:
    return printable(f"{member.role:8} {'person' if member.subject else 'group':7} {member.subject or member.group}")


@contextmanager
def _naming_the_option() -> Iterator[None]:
    try:
        yield
    except Refusal as error:
        if error.error_code != "member_has_destinations":
            raise
        raise click.ClickException(printable(f"{error.detail} Say so with --destinations.")) from None


async def _named(client: Client, name: str, is_group: bool) -> Member | None:
    def is_it(member: Member) -> bool:
        if is_group or "@" not in name:
            return name == (member.group if is_group else member.subject)
        return name.lower() == (member.subject or "").lower()

    return next(filter(is_it, await client.members()), None)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One whole member on each line.")
@connected(scopes.ADMIN)
async def list_members(client: Client, as_json: bool) -> None:
    """List the members."""
    for member in await client.members():
        click.echo(json_line(member) if as_json else _line(member))


@command.command("set")
@click.argument("name")
@click.argument("role", type=click.Choice(list(ROLES), False))
@_group_option
@_force_option
@_destinations_option
@connected(scopes.ADMIN)
async def set_role(
    client: Client, name: str, role: Role, is_group: bool, force: bool, destinations: DestinationsChoice | None
) -> None:
    """Give NAME a role: a verified e-mail address, or a person's id at the identity provider."""
    if member := await _named(client, name, is_group):
        with _naming_the_option():
            member = await client.change_role(member.id, role, force=force, etag=member.etag, destinations=destinations)
    else:
        member = await client.add_member(role, subject=None if is_group else name, group=name if is_group else None)
    click.echo(_line(member))


@command.command("remove")
@click.argument("name")
@_group_option
@_force_option
@_destinations_option
@click.option("--revoke-keys", is_flag=True, help="Also revoke their API keys, which stops those that append.")
@connected(scopes.ADMIN)
async def remove(
    client: Client, name: str, is_group: bool, force: bool, destinations: DestinationsChoice | None, revoke_keys: bool
) -> None:
    """Take NAME's role away. Their API keys lose every scope that they no longer have, but audit:ingest."""
    if (member := await _named(client, name, is_group)) is None:
        raise click.ClickException(printable(f"No {'group' if is_group else 'person'} {name} has a role."))
    with _naming_the_option():
        keys = await client.remove_member(member.id, force=force, destinations=destinations)
    click.echo("Removed." + (" This is left of their API keys:" if keys else ""))
    for key in keys:
        if revoke_keys:
            await client.revoke_api_key(key.id)
        click.echo(f"{'revoked' if revoke_keys else 'still works' if key.scopes else 'does nothing'}  {key_line(key)}")
