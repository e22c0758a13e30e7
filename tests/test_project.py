"""The package's shape, and that it installs and demonstrates itself."""

import ast
import json
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.support.scratch import PROJECT, Scratch
from tests.support.skipped_tests import RUNNING, SKIP_POLICY, SKIP_REASONS, SKIPPED

# Each may import only those before it.
LAYERS = [
    "__init__",
    "core",
    "windows",
    "process_tree",
    "files",
    "child",
    "shell",
    "contract",
    "git",
    "agents",
    "inputs",
    "content",
    "state",
    "render",
    "debug",
    "github",
    "gate",
    "guard",
    "confine",
    "hooks",
    "commands",
    "action",
    "cli",
    "__main__",
]
IMPURE = {"os", "sys", "time", "datetime", "subprocess", "pathlib", "random", "io", "socket"}
# Each is a seam that start-up needs. A new one wants a measured gain.
MOST_LATE_IMPORTS = 76
MODULES = {
    ".".join(file.relative_to(PROJECT).with_suffix("").parts): ast.parse(file.read_bytes())
    for file in sorted((PROJECT / "scopegate").rglob("*.py"))
}


def nodes(tree, *kinds):
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def imports(module):
    """Wherever they stand: at the top, in a function, or only for the type checker."""
    for node in nodes(MODULES[module], ast.Import):
        yield from (alias.name for alias in node.names)
    for node in nodes(MODULES[module], ast.ImportFrom):
        assert node.level == 0, f"{module} has a relative import"
        for alias in node.names:
            inner = f"{node.module}.{alias.name}"
            yield inner if inner in MODULES else node.module


def own_imports(module):
    return {name for name in imports(module) if name.startswith("scopegate.")}


def layer(module):
    return module.split(".")[1]


def test_imports_point_only_up_the_list():
    assert set(map(layer, MODULES)) == set(LAYERS)
    assert not [
        (module, used)
        for module in MODULES
        for used in own_imports(module)
        if LAYERS.index(layer(used)) > LAYERS.index(layer(module))
    ]


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: own_imports(module) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_few_imports_are_late():
    late = {
        f"{module}:{node.lineno}"
        for module, tree in MODULES.items()
        for function in nodes(tree, ast.FunctionDef)
        for node in nodes(function, ast.Import, ast.ImportFrom)
    }
    assert len(late) <= MOST_LATE_IMPORTS, sorted(late)


def test_a_finding_is_built_with_names_but_for_its_code():
    calls = [
        (f"{module}:{call.lineno}", call.args)
        for module, tree in MODULES.items()
        for call in nodes(tree, ast.Call)
        if ast.unparse(call.func).rpartition(".")[2] == "Finding"
    ]
    assert calls
    assert not [
        place
        for place, args in calls
        if args[1:] or any(isinstance(arg, ast.Starred) for arg in args)
    ]


def type_names(tree):
    """A module's classes and type aliases. A type variable names no type."""
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            name = ast.unparse(target)
            if re.fullmatch(r"_?[A-Z]+[a-z]\w*", name) and "TypeVar(" not in ast.unparse(node):
                yield name


def test_no_name_means_two_types():
    homes = {}
    for module, tree in MODULES.items():
        for name in type_names(tree):
            homes.setdefault(name.lstrip("_"), []).append(module)
    assert {"Contract", "Severity"} <= homes.keys()
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}


def is_raw_git_call(call):
    """Whether it hands git's own words to a `Git`, or starts the program `git`."""
    receiver, _, method = ast.unparse(call.func).rpartition(".")
    if method in ("patiently", "paths_if_any", "fetch_for"):
        return True
    if method in ("attempt", "run", "start", "paths") and re.search(r"(\b|_)git\b", receiver):
        return True
    starts_a_process = receiver == "subprocess" or method in ("Popen", "Process")
    return starts_a_process and any(re.match(r"[\[(]'git'", ast.unparse(a)) for a in call.args)


def test_git_is_asked_only_through_named_queries():
    callers = {
        (module, call.lineno)
        for module, tree in MODULES.items()
        for call in nodes(tree, ast.Call)
        if is_raw_git_call(call)
    }
    assert any(layer(module) == "git" for module, _ in callers)
    assert not sorted((module, line) for module, line in callers if layer(module) != "git")


def test_the_core_touches_no_file_clock_or_environment():
    used = {name.split(".")[0] for m in MODULES if layer(m) == "core" for name in imports(m)}
    assert not IMPURE & used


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
    repo.begin(SKIP_POLICY + "forbidden_paths: '*.[ch]'\nforbidden_commands: 'rm *'", RUNNING)
    repo.write({"a.c": "", "../log.txt": "rm x", **SKIPPED})
    done = repo.run(str(tmp_path / "env/bin/scopegate"), "check", "--log", "../log.txt")
    assert done.returncode == 1
    assert "path_forbidden" in done.stdout
    assert "command_forbidden" in done.stdout
    done = repo.run(str(tmp_path / "env/bin/scopegate"), "check", "--format", "json")
    assert set(SKIP_REASONS) <= set(json.loads(done.stdout)["reasons"])


def groups_repeated_possessively(regex):
    """The opening of each."""
    opened = []
    for token in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?.)?|\)(?:[*+?]\+)?", regex):
        if token[0][0] == "(":
            opened.append(token[0])
        elif token[0][0] == ")":
            opening = opened.pop() if opened else None
            yield from [opening] * (token[0] != ")")


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Otherwise Python before 3.11.5, which Debian 12 has, keeps half of a failed repeat."""
    found = set()
    for module, tree in MODULES.items():
        joined = nodes(tree, ast.JoinedStr)
        parts = {part for text in joined for part in text.values}
        for text in (*joined, *(set(nodes(tree, ast.Constant)) - parts)):
            pieces = (getattr(part, "value", None) for part in getattr(text, "values", [text]))
            regex = "".join(piece if isinstance(piece, str) else "(?:)" for piece in pieces)
            found |= {(f"{module}:{text.lineno}", g) for g in groups_repeated_possessively(regex)}
    assert found
    assert not [(place, opening) for place, opening in found if opening != "(?>"]
