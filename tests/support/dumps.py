"""Backups, with PostgreSQL's own programs."""

import asyncio
import subprocess

import asyncpg

from timeline_cli.local.programs import find_postgres


async def _run(program, *arguments, given=None):
    command = [find_postgres().path.with_name(program), *arguments]
    return (await asyncio.to_thread(subprocess.run, command, input=given, stdout=subprocess.PIPE, check=True)).stdout


async def dump(url):
    return await _run("pg_dump", "--no-owner", url)


async def restore(url, text):
    """Nothing else may be using the database."""
    conn = await asyncpg.connect(url)
    await conn.execute("DROP SCHEMA IF EXISTS timeline, eventing CASCADE")
    await conn.close()
    await _run("psql", "--quiet", "--set=ON_ERROR_STOP=1", "--single-transaction", url, given=text)
