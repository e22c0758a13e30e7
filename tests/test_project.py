"""The package's shape, and that it installs and demonstrates itself."""

import ast
import shutil
import subprocess
import sys

import pytest

from tests.support.scratch import PROJECT, Scratch

LAYERS = [
    "core",
    "shell",
    "contract",
    "git",
    "agents",
    "inputs",
    "state",
    "render",
    "github",
    "gate",
    "guard",
]
IMPURE = {"os", "sys", "time", "datetime", "subprocess", "pathlib", "random", "io", "socket"}


def imports(package):
    for file in (PROJECT / "scopegate" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_only_up_the_list(package):
    used = {name[1] for name in imports(package) if name[0] == "scopegate"}
    assert used <= {*LAYERS[: LAYERS.index(package) + 1], "__version__", "files"}


def test_the_core_touches_no_file_clock_or_environment():
    assert not IMPURE & {name[0] for name in imports("core")}


def test_the_demo_allows_one_change_and_blocks_the_other(repo):
    done = repo.run(sys.executable, str(PROJECT / "examples/demo.py"))
    assert done.returncode == 0
    blocked = done.stdout[done.stdout.index("scopegate: blocked") : done.stdout.index("(exit 1)")]
    assert blocked in (PROJECT / "README.md").read_text(encoding="utf-8")


@pytest.mark.tools
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installs_outside_the_checkout(tmp_path, repo, source):
    project = Scratch.create(tmp_path, name="project")
    shutil.copytree(PROJECT / "scopegate", project.path / "scopegate")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, project.path)
    project.commit()
    package = f"git+{project.path.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel"], cwd=project.path, check=True)
        [package] = (project.path / "dist").iterdir()
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "-q", package], check=True)
    shutil.rmtree(project.path)
    repo.begin("forbidden_paths: '*.[ch]'\nforbidden_commands: 'rm *'")
    repo.write({"a.c": "", "../log.txt": "rm x"})
    done = repo.run(str(tmp_path / "env/bin/scopegate"), "check", "--log", "../log.txt")
    assert done.returncode == 1
    assert "path_forbidden" in done.stdout
    assert "command_forbidden" in done.stdout
