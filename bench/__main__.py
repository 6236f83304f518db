"""`python -m bench [PART…]` prints a Markdown table, and fails if a target is missed.

A part is any module here with a `measure(rig)` that yields figures. BENCH_SCALE=0.1 runs at a tenth of the sizes.
"""

import pkgutil
import sys
from importlib import import_module

import uvloop

import bench
from bench.rig import open_rig

_NAMES = (one.name for one in pkgutil.iter_modules(bench.__path__) if one.name != "__main__")
PARTS = {name: module.measure for name in _NAMES if hasattr(module := import_module(f"bench.{name}"), "measure")}


async def run(rig, parts):
    print("| Work | Measured | Ratio | Target |\n|---|---|---|---|", flush=True)
    missed = False
    for part in parts:
        async for figure in PARTS[part](rig):
            print(figure, flush=True)
            missed |= figure.missed
    return missed


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No part {unknown.pop()}. The parts are: {', '.join(PARTS)}.")
    with open_rig() as opened:
        sys.exit(uvloop.run(run(opened, sys.argv[1:] or PARTS)))
