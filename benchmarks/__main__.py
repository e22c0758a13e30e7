"""Run every benchmark, or those named. `real` runs only on the clones that it is given."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import action, check, confine, folders, hook, limits, mcp_tools, real, replay, tasks
from benchmarks.harness import install

_CHECKS = (check.rival, check.renames, check.huge, check.patterns, check.work_tree, check.layers)
BENCHMARKS = {
    job.__name__: job
    for job in (
        *_CHECKS,
        folders.folders,
        tasks.tasks,
        action.action,
        action.set_up,
        hook.hook,
        replay.replay,
        mcp_tools.mcp,
        limits.limits,
        confine.confine,
    )
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    known = ["real", *BENCHMARKS]
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument(
        "--repository", nargs="+", default=[], type=Path, metavar="DIR", help="clones, for `real`"
    )
    parser.add_argument(
        "--changes", type=int, default=5, help="merged changes from each clone (default: 5)"
    )
    args = parser.parse_args()
    for name in args.names:
        if name not in known:
            parser.error(f"no benchmark {name}; there are: {', '.join(known)}")
    if "real" in args.names and not args.repository:
        parser.error("`real` needs --repository")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        tools = install(folder / "tools")
        print("| What | scopegate | Reference | Ratio |\n|---|--:|--:|--:|")
        for name in args.names or known:
            if name != "real":
                BENCHMARKS[name](tools, folder)
            elif args.repository:
                real.real(tools, folder, args.repository, args.changes)


main()
