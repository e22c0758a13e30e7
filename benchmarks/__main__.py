"""Run every benchmark, or those named: `python -m benchmarks [NAME...]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks import action, check, confine, folders, hook, limits, mcp_tools, replay, tasks
from benchmarks.harness import install

_CHECKS = (check.rival, check.renames, check.huge, check.patterns, check.work_tree, check.layers)
BENCHMARKS = {
    job.__name__: job
    for job in (
        *_CHECKS,
        folders.folders,
        tasks.tasks,
        action.action,
        hook.hook,
        replay.replay,
        mcp_tools.mcp,
        limits.limits,
        confine.confine,
    )
}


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
