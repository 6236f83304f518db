"""`python -m bench [PART…]` prints a Markdown table, and fails if a target is missed."""

import sys
from importlib import import_module

import uvloop

from bench.rig import open_rig

PARTS = ("ingest",)


async def run(rig, parts):
    print("| Work | Measured | Ratio | Target |\n|---|---|---|---|", flush=True)
    missed = False
    for part in parts:
        async for figure in import_module(f"bench.{part}").measure(rig):
            print(figure, flush=True)
            missed |= figure.missed
    return missed


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No part {unknown.pop()}. The parts are: {', '.join(PARTS)}.")
    with open_rig() as opened:
        sys.exit(uvloop.run(run(opened, sys.argv[1:] or PARTS)))
