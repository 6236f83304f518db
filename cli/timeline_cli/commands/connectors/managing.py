"""The commands that are the same for sources and destinations, and how either is chosen and shown."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line, json_option, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.connectors.destinations import Destination
from timeline_contracts.connectors.sources import Source

C = TypeVar("C", Source, Destination)

which_argument = click.argument("which", metavar="NAME_OR_ID")


@dataclass
class Role(Generic[C]):
    """Sources or destinations: the client's calls for them, and what is shown of one."""

    name: str
    fetch_all: Callable[[Client], Awaitable[list[C]]]
    change: Callable[..., Awaitable[C]]
    remove: Callable[[Client, str], Awaitable[None]]
    summary: Callable[[C], str]
    """What its line says between the name and the id."""
    notes: Callable[[C], Iterable[str]]
    """The lines below that, apart from those that every connector has."""

    async def chosen(self, client: Client, which: str) -> C:
        """Pick a connector by its id or its name."""
        found = [connector for connector in await self.fetch_all(client) if which in (connector.id, connector.name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise click.ClickException(printable(f"{len(found)} {self.name}s are called {which!r}. Give the id."))
        raise click.ClickException(printable(f"There is no {self.name} {which!r}. See `timeline {self.name}s list`."))

    def show(self, connector: C, as_json: bool) -> None:
        status = connector.status
        notes: list[str] = []
        if status.state == "unserved":
            notes.append("No connectors worker is running.")
        elif status.last_error:
            notes.append(f"Failing since {status.failing_since:%F %T}: {status.last_error}")
        notes += self.notes(connector)
        if connector.external_id:
            notes.append(f"The role's trust policy must ask for the external id {connector.external_id}")
        lines = [f"{connector.name}  {self.summary(connector)}  {connector.id}", *(f"    {note}" for note in notes)]
        click.echo(json_line(connector) if as_json else "\n".join(map(printable, lines)))

    def add_commands(
        self, group: click.Group, *, list_help: str, pause_help: str, resume_help: str, remove_help: str
    ) -> None:
        """Give the group the commands `list`, `pause`, `resume` and `remove`."""

        @group.command("list", help=list_help)
        @json_option
        @connected(scopes.ADMIN)
        async def list_connectors(client: Client, as_json: bool) -> None:
            connectors = await self.fetch_all(client)
            for connector in connectors:
                self.show(connector, as_json)
            if not connectors and not as_json:
                click.echo(f"There are no {self.name}s.", err=True)

        def add_switch(name: str, text: str, *, enabled: bool) -> None:
            @group.command(name, help=text)
            @which_argument
            @json_option
            @connected(scopes.ADMIN)
            async def switch(client: Client, which: str, as_json: bool) -> None:
                self.show(await self.change(client, await self.chosen(client, which), enabled=enabled), as_json)

        add_switch("pause", pause_help, enabled=False)
        add_switch("resume", resume_help, enabled=True)

        @group.command("remove", help=remove_help)
        @which_argument
        @connected(scopes.ADMIN)
        async def remove(client: Client, which: str) -> None:
            await self.remove(client, (await self.chosen(client, which)).id)
            click.echo("Removed.", err=True)
