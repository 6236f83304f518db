"""The Python that a release's docs show still works. It is read from the git history, and runs on today's code."""

import ast
import asyncio
import inspect
import re
import runpy
import subprocess
import textwrap
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

import timeline_client
from timeline_client import Client, SyncClient

COMMITS = {"0.1.0": "55ba660", "0.2.0": "44716d1"}
each_release = pytest.mark.parametrize("commit", COMMITS.values(), ids=COMMITS)


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=Path(__file__).parents[2], encoding="utf-8")


@pytest.fixture(scope="module", autouse=True)
def history():
    """Skips these tests where the history is absent, as in an archive or a shallow clone."""
    try:
        for commit in COMMITS.values():
            git("cat-file", "-e", commit)
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"this needs git, and a clone that has the releases' commits {' and '.join(COMMITS.values())}")


def released(commit, path):
    return git("show", f"{commit}:{path}")


def examples_by_page(commit):
    found = git("grep", "-l", "```python", commit, "--", "README.md", "docs").splitlines()
    pages = [line.partition(":")[2] for line in found]
    blocks = {page: re.findall(r"(?ms)^ *```python\n(.*?)^ *```", released(commit, page)) for page in pages}
    return {page: [textwrap.dedent(block) for block in blocks[page]] for page in pages}


async def run(example, page, names):
    """Run an example as it is written, but with its spool in the current folder, and `return` as `token =`."""
    source = re.sub(r"(?m)^return ", "token = ", example.replace("/var/lib/billing/", ""))
    code = compile(source, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if code.co_flags & inspect.CO_COROUTINE:
        await eval(code, names)
    else:
        await asyncio.to_thread(eval, code, names)  # Blocking calls would stop the services on this loop.


def browser(app, **options):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app.example", **options)


async def viewer_sees(api, token):
    answer = await api.call("GET", "events", headers={"Authorization": f"Bearer {token}"})
    return [event["tags"] for event in answer.json["items"]]


async def sdk_page_did_its_work(names, api, printed):
    async with browser(names["app"]) as caller:
        assert (await caller.put("/policies/p-9", json={"limit": 3})).status_code == 200
    await api.holds(1, resourceId="p-9")
    await api.holds(1, correlationId="nightly-2026-03-04")
    assert re.fullmatch(r"(\d+ update\n){2}", printed)
    assert names["headers"].keys() == {"Deprecation", "Sunset", "Link"}


async def refund_was_stored(names, api, printed):
    await api.holds(1, search="amount=40")


async def token_reads_one_customer(names, api, printed):
    assert await viewer_sees(api, names["token"]) == [["customer:blue-bakery"]]


# What must be true once a page's examples have run. A release's page that has Python and no row here fails the test.
OUTCOMES = {
    "docs/sdk.md": sdk_page_did_its_work,
    "docs/access.md": token_reads_one_customer,
    "docs/guides/customers-log.md": token_reads_one_customer,
    "docs/guides/audit-your-application.md": refund_was_stored,
}


@each_release
async def test_the_examples_on_each_page_run(commit, api, signing_key, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    await api.store([{"tags": ["customer:blue-bakery"]}, {"tags": ["customer:green-grocer"]}])
    pages = examples_by_page(commit)
    assert "docs/sdk.md" in pages
    for page, examples in pages.items():
        async with Client(api.url, api.token) as client:
            # What the pages' prose leaves to the reader.
            names = {name: getattr(timeline_client, name) for name in timeline_client.__all__} | {
                "URL": api.url,
                "TOKEN": api.token,
                "KEY": api.token,
                "VERIFIER_KEY": str(signing_key.verifier),
                "client": client,
                "date": date,
                "user": SimpleNamespace(id="ann", customer="blue-bakery"),
            }
            try:
                for example in examples:
                    await run(example, page, names)
                await OUTCOMES[page](names, api, capsys.readouterr().out)
            finally:
                if "emitter" in names:
                    await asyncio.to_thread(names["emitter"].close)


@pytest.fixture
def load_application(api, tmp_path, monkeypatch):
    """Imports a release's file from `examples`, with the variables that its docs give."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMELINE_URL", api.url)
    monkeypatch.setenv("TIMELINE_TOKEN", api.token)

    def load(commit, name):
        (tmp_path / name).write_text(released(commit, f"examples/{name}"))
        return runpy.run_path(name)

    return load


@each_release
async def test_the_audited_application_runs(commit, api, load_application):
    example = load_application(commit, "fastapi_app.py")
    try:
        async with browser(example["app"], headers={"Authorization": "Bearer example-session"}) as caller:
            assert (await caller.put("/policies/p-9", json={"limit": 3})).status_code == 200
            await api.holds(1, actorId="u-17", resourceId="p-9")
            assert (await caller.get("/audit-status")).json()["dropped"] == 0
    finally:
        await asyncio.to_thread(example["emitter"].close)


async def test_the_application_with_an_embedded_log_runs(api, load_application):
    example = load_application(COMMITS["0.2.0"], "embedded_log.py")
    async with example["lifespan"](None), browser(example["app"]) as caller:
        for user in "bob", "ann":
            await caller.get(f"/as/{user}")
            assert (await caller.post("/orders")).status_code == 303
        assert await viewer_sees(api, (await caller.post("/log-token")).text) == [["customer:blue-bakery"]]


@each_release
def test_each_call_in_the_table_of_the_client_exists(commit):
    table = released(commit, "docs/sdk.md").partition("| Call | Gives |")[2].partition("\n\n")[0]
    calls = [name for cell in re.findall(r"(?m)^\|(.*?)\|", table) for name in re.findall(r"`(\w+)[`(]", cell)]
    assert "iter_events" in calls
    assert [call for call in calls if not (hasattr(Client, call) and hasattr(SyncClient, call))] == []
