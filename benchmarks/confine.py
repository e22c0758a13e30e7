"""`run --confine` beside the engine's own CLI, and beside the same work unconfined."""

import json
import os
import time

from benchmarks.harness import PROJECT, Job, once, race, row
from benchmarks.repositories import git, with_change

ENGINE = [PROJECT / ".tools/node/bin", PROJECT / ".tools/engine/node_modules/.bin"]
NOTHING = ["sh", "/dev/null"]  # not known to be read-only, so the work tree is looked at
# Like a build or an install: 20,000 ignored files, each made, rewritten and removed.
WRITING = """\
import os, shutil
for turn in range(2):
    for folder in range(200):
        os.makedirs(f"build/{folder}", exist_ok=True)
        for number in range(100):
            with open(f"build/{folder}/{number}.o", "w") as file:
                file.write("x" * 4000)
shutil.rmtree("build")
"""


def confine(tools, folder):
    """`.ci/install-tools agents` installs the engine."""
    (folder / "tmp").mkdir()
    path = os.pathsep.join([*map(str, ENGINE), os.environ["PATH"]])
    env = {"PATH": path, "HOME": str(folder), "TMPDIR": str(folder / "tmp")}
    small, large = (_started(tools, folder / f"confine-{n}", n) for n in (100, 50_000))
    monorepo = _started(tools, folder / "confine-packages", 47_000, packages=300)
    run = [tools / "scopegate", "run", "--confine", "--"]
    settings = folder / "srt.json"
    files = {"allowWrite": [str(small)], "denyWrite": [str(small / ".scopegate")], "denyRead": []}
    network = {"allowedDomains": [], "deniedDomains": []}
    settings.write_text(json.dumps({"filesystem": files, "network": network}))
    engine = Job([ENGINE[1] / "srt", "--settings", settings, "--", *NOTHING], small, env=env)
    ours = (Job([*run, *NOTHING], repo, env=env) for repo in (small, large, monorepo))
    small_ms, large_ms, monorepo_ms, engine_ms = race(*ours, engine, seconds=20)
    row("Starting `run --confine`, against the engine's CLI", small_ms, engine_ms)
    row("The same at 50,000 files, against 100", large_ms, small_ms)
    row("The same with 300 packages out of scope", monorepo_ms, small_ms)
    work = [tools / "python", "-c", WRITING]
    confined_ms, free_ms = race(Job([*run, *work], small, env=env), Job(work, small), seconds=15)
    row("Writing 20,000 files twice, against the same unconfined", confined_ms, free_ms)


def _started(tools, repo, files, packages=0):
    policy = (
        "forbidden_paths: [deploy, '*.pem']\nwarn_paths: ['**/CHANGELOG.md']\nnetwork_egress: []"
    )
    base = {".scopegate/policy.yml": policy, ".gitignore": "build/\n"}
    names = ("package.json", "README.md", "tsconfig.json", *(f"src/{n}.ts" for n in range(7)))
    base |= {f"apps/team{n % 15}/app{n}/{name}": "{}\n" for n in range(packages) for name in names}
    task = {".scopegate/tasks/task.yml": "allowed_paths: [src/area0/part0]\n"}
    with_change(repo, 1, base, task, total=files, checkout=True)
    time.sleep(1)  # or git reads again, at every look, each file as new as its index
    git(repo, "update-index", "--refresh")
    once(Job([tools / "scopegate", "start", "task"], repo))
    return repo
