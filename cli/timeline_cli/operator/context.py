"""An operator's command that works directly on the database and the broker."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from timeline_chain.verifier import Broken
from timeline_cli.local_state import operator_environment
from timeline_cli.operator.environment import read_settings
from timeline_cli.operator.event_loop import run_on_loop
from timeline_contracts.errors import Refusal
from timeline_contracts.names import TENANT
from timeline_runtime.context import Context, open_context
from timeline_runtime.serving import migrate_database
from timeline_runtime.telemetry.logs import configure_logs

T = TypeVar("T")


def tenant_id(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None and not TENANT.fullmatch(value):
        raise click.BadParameter("a tenant id is 1 to 64 letters, digits, hyphens and underscores.")
    return value


def operate(work: Callable[[Context], Awaitable[T]], *, migrate: bool = True) -> T:
    """Open the database and the broker, run `work` on them, and report a refusal as one line.

    Unlike a service, this does not refuse a database whose heads are all signed by a lost key.
    """

    async def main() -> T:
        async with open_context(settings) as ctx:
            if migrate:
                await migrate_database(settings, wait=False)
            return await work(ctx)

    configure_logs("error")
    settings = read_settings(operator_environment())
    try:
        return run_on_loop(main())
    except Refusal as error:
        raise click.ClickException(str(error)) from None
    except Broken as error:
        raise click.ClickException(f"{error} Run `timeline verify`.") from None
