"""Run every benchmark, or those named: `python -m benchmarks [NAME...]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks import check, hook, replay
from benchmarks.harness import install

BENCHMARKS = {job.__name__: job for job in (check.rival, check.layers, hook.hook, replay.replay)}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"No benchmark {', '.join(unknown)}. There are: {', '.join(BENCHMARKS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        tools = install(folder / "tools")
        print("| What | scopegate | Reference | Ratio | Target |\n|---|--:|--:|--:|---|")
        for name in names or BENCHMARKS:
            BENCHMARKS[name](tools, folder)


main(sys.argv[1:])
