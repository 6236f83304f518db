"""Asking about the whole installation: its servers directly or, given a token, its query service."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import aiohttp
import click
from pydantic import BaseModel, ValidationError

from timeline_cli.operating import operate
from timeline_cli.terminal import printable
from timeline_runtime.context import Context

M = TypeVar("M", bound=BaseModel)


def remote_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print it as JSON."),
        click.option("--token", envvar="TIMELINE_TOKEN", metavar="JWT", help="With the scope timeline:operator."),
        click.option("--url", envvar="TIMELINE_URL", metavar="URL", help="With --token, ask this service instead."),
    ):
        command = option(command)
    return command


def inspect(
    model: type[M], path: str, work: Callable[[Context], Awaitable[M]], url: str | None, token: str | None
) -> M:
    if not token:
        if click.get_current_context().get_parameter_source("url") == click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError("--url needs --token.")
        return operate(work, migrate=False)
    if not url:
        raise click.UsageError("--token needs --url.")
    try:
        status, answer = asyncio.run(_get(url.rstrip("/") + path, token))
        if status != 200:
            raise click.ClickException(printable(f"{answer['detail']} [{answer['error_code']}]"))
        return model.model_validate(answer)
    except (aiohttp.ClientError, TimeoutError, ValidationError, ValueError, LookupError, TypeError) as error:
        raise click.ClickException(f"No usable answer from {url} ({type(error).__name__}).") from None


async def _get(url: str, token: str) -> tuple[int, Any]:
    async with aiohttp.request("GET", url, headers={"Authorization": f"Bearer {token}"}) as response:
        return response.status, await response.json(content_type=None)
