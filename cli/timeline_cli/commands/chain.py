"""`timeline chain`: an operator's work on one tenant's chain, done directly on the database."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import IO

import click

from timeline_chain.checkpoints import Checkpoint, open_checkpoint
from timeline_chain.notes import BadNote, UnknownKey
from timeline_chain.verifier import Broken
from timeline_cli.local.state import operator_settings
from timeline_cli.running import run
from timeline_contracts.errors import Refusal
from timeline_contracts.names import TENANT
from timeline_runtime.broker import BROKER_ERRORS
from timeline_runtime.context import Context, open_context
from timeline_runtime.logs import configure_logs
from timeline_runtime.serving import migrate_database
from timeline_store.log.resume import resume
from timeline_store.log.search_texts import rebuild_derived

_BROKER_SECONDS = 5


def _tenant(_: click.Context, __: click.Parameter, value: str) -> str:
    if not TENANT.fullmatch(value):
        raise click.BadParameter("a tenant id is 1 to 64 letters, digits, hyphens and underscores.")
    return value


_tenant_option = click.option("--tenant", required=True, callback=_tenant, help="Whose chain.")


@click.group("chain")
def command() -> None:
    """Resume a stopped chain, or rebuild its search index."""


@command.command("resume")
@_tenant_option
@click.option("--reason", required=True, help="Why. It is kept as the record's note.")
@click.option("--by", default="operator", show_default=True, help="Who decided. It is the record's actor id.")
@click.option(
    "--checkpoint",
    "files",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    multiple=True,
    help="A checkpoint that was kept outside the database. It attests the entries that it covers. Repeats.",
)
def resume_command(tenant: str, reason: str, by: str, files: Sequence[IO[str]]) -> None:
    """Open the next epoch, so that a stopped tenant takes events again.

    It repairs nothing and cannot be undone: entries that no valid checkpoint covers are reported as unattested
    from then on. Run `timeline verify` first.
    """
    if not reason.strip():
        raise click.BadParameter("say why the chain is resumed.", param_hint="--reason")

    async def work(ctx: Context) -> None:
        held = [_read_checkpoint(ctx, tenant, file) for file in files]
        async with ctx.db.writing() as conn:
            log, record = await resume(conn, ctx.keyring, tenant, reason, by, held)
        click.echo(f"Resumed {tenant}: entry {log.tip.size} opens epoch {log.tip.epoch}.")
        ranges = ", ".join(f"{first} to {last}" for first, last in record.unattested)
        click.echo(f"Unattested from now on: entries {ranges}." if ranges else "No entry became unattested.")
        if record.abandoned:
            click.echo(f"Valid checkpoints that the log no longer extends: {len(record.abandoned)}, in the record.")
        assert log.tip.checkpoint
        await _announce(ctx, log.tip.checkpoint)

    _run(work)


@command.command("reindex")
@_tenant_option
def reindex_command(tenant: str) -> None:
    """Rebuild the search terms and the filter catalog from the log. Writes go on meanwhile."""

    async def work(ctx: Context) -> None:
        click.echo(
            f"Reindexed {tenant}. Entries whose search terms were mended: {await rebuild_derived(ctx.db, tenant)}."
        )

    _run(work)


def _read_checkpoint(ctx: Context, tenant: str, file: IO[str]) -> Checkpoint:
    try:
        return open_checkpoint(file.read().strip() + "\n", ctx.keyring.trusted, tenant)
    except BadNote as error:
        remedy = " Add its verifier key to TIMELINE_TRUSTED_KEYS." if isinstance(error, UnknownKey) else ""
        raise click.ClickException(f"Cannot use the checkpoint {file.name}: {error}.{remedy}") from None


async def _announce(ctx: Context, checkpoint: Checkpoint) -> None:
    ctx.heads.announce(checkpoint)
    try:
        async with asyncio.timeout(_BROKER_SECONDS):
            client = await ctx.broker.client()
            await ctx.heads.flush()
            await client.flush()
    except BROKER_ERRORS:
        click.echo("The broker did not answer, so the new head goes out with the tenant's next event.", err=True)


def _run(work: Callable[[Context], Awaitable[None]]) -> None:
    """Unlike a service, this does not refuse a database whose heads are all signed by a lost key."""

    async def main() -> None:
        async with open_context(settings) as ctx:
            await migrate_database(settings, wait=False)
            await work(ctx)

    configure_logs("error")
    settings = operator_settings()
    try:
        run(main())
    except Refusal as error:
        raise click.ClickException(str(error)) from None
    except Broken as error:
        raise click.ClickException(f"{error} Run `timeline verify`.") from None
