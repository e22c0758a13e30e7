"""Lock files, manifests and toolchain pins that move without need."""

import json
import re

import pytest

from scopegate.content.lock_churn import detect
from scopegate.core.change import SUBMODULE, Change
from tests.support.content import MemoryContent


def package(**fields):
    return json.dumps({"version": "1.0.0", "dependencies": {"alpha": "^1.0.0"}, **fields}, indent=1)


def lock(version="1.0.0", host="one.example", count=0):
    others = "".join(f"p{n}:\n  version 5.{n}.0\n  from {host}/p{n}\n" for n in range(count))
    return f"alpha:\n  version {version}\n{others}"


def go_mod(go="1.22.0", beta="v1.0.0 // indirect"):
    return f"module example.org/m\ngo {go}\nrequire (\n\texample.org/beta {beta}\n)\n"


def sdk(version, tools="1.0.0"):
    return json.dumps({"sdk": {"version": version}, "msbuild-sdks": {"A": tools}}, indent=1)


WORK = {"src/app.js": "run(2)\n"}
UPGRADED = package(dependencies={"alpha": "^2.0.0"})
ADDED = package(dependencies={"alpha": "^1.0.0", "gamma": "^3.0.0"})
PYPROJECT = '[project]\ndependencies = ["alpha>=1"]\n[tool.ruff]\nline-length = 80\n'
BASE = {
    "src/app.js": "run(1)\n",
    "package.json": package(),
    "yarn.lock": lock(),
    "member/package.json": package(),
    "site/package.json": package(),
    "site/package-lock.json": lock(),
    "big/package.json": package(),
    "big/yarn.lock": lock(count=600),
    "py/pyproject.toml": PYPROJECT,
    "py/uv.lock": lock(),
    "go/go.mod": go_mod(),
    "go/go.sum": "example.org/beta v1.0.0 h1:a\n",
    "gem/Gemfile.lock": "own (1.0.0.rc.1)\n",
    "net/A/packages.lock.json": lock(),
    "global.json": sdk("9.0.100"),
    ".nvmrc": "20\n",
    "gradlew": "java -jar one\n",
}
GO_SUM = {"go/go.sum": "example.org/beta v1.1.0 h1:b\n"}
BIG_WORK = {"big/a.js": "run()\n"}

CHURN = {
    "a lock alone": ({"yarn.lock": lock("1.0.4")}, ["yarn.lock"]),
    "only a script changed": (
        {"package.json": package(scripts={"a": "b"}), "yarn.lock": lock("1.0.4")},
        ["yarn.lock"],
    ),
    "only a linter's setting changed": (
        {"py/pyproject.toml": PYPROJECT.replace("80", "99"), "py/uv.lock": lock("1.0.4")},
        ["py/uv.lock"],
    ),
    "another package's manifest changed": (
        {"package.json": ADDED, "site/package-lock.json": lock("1.0.4")},
        ["site/package-lock.json"],
    ),
    "an untouched package": (
        {"go/go.mod": go_mod(beta="v1.1.0"), **GO_SUM},
        ["go/go.mod", "go/go.sum"],
    ),
    "indirect marks": ({"go/go.mod": go_mod(beta="v1.0.0"), "go/a.go": "a()\n"}, ["go/go.mod"]),
    "a lowered dependency": (
        {"package.json": package(dependencies={"alpha": "^0.9.0"}), "yarn.lock": lock("0.9.0")},
        ["package.json", "yarn.lock"],
    ),
    "a second manager": ({"package.json": ADDED, "bun.lockb": b"\0"}, ["bun.lockb"]),
    "a first lock": ({"member/package-lock.json": lock()}, ["member/package-lock.json"]),
    "a deleted lock": ({"yarn.lock": None}, ["yarn.lock"]),
    "other versions around an addition": (
        {
            **BIG_WORK,
            "big/package.json": ADDED,
            "big/yarn.lock": lock(count=600).replace("5.", "6."),
        },
        ["big/yarn.lock"],
    ),
    "other addresses around an upgrade": (
        {**BIG_WORK, "big/package.json": UPGRADED, "big/yarn.lock": lock("2.0.0", "two", 600)},
        ["big/yarn.lock"],
    ),
    "a lower SDK, even beside CI": (
        {"global.json": sdk("8.0.100"), ".github/workflows/a.yml": "on: push\n"},
        ["global.json"],
    ),
    "a deleted pin": ({"global.json": None}, ["global.json"]),
    "a new pin": ({"py/.python-version": "3.12\n"}, ["py/.python-version"]),
    "a newer Node": ({".nvmrc": "22\n"}, [".nvmrc"]),
    "a newer Go": ({"go/go.mod": go_mod("1.24.0"), "go/a.go": "a()\n"}, ["go/go.mod"]),
    "corepack's pin": ({"package.json": package(packageManager="yarn@1.22.0")}, ["package.json"]),
    "a wrapper": ({"gradlew": "java -jar two\n"}, ["gradlew"]),
}
NEEDED = {
    "a new dependency": {"package.json": ADDED, "yarn.lock": lock(count=3)},
    "a workspace member's upgrade": {
        "member/package.json": UPGRADED,
        "member/a.js": "run()\n",
        "yarn.lock": lock("2.0.0"),
    },
    "one upgrade in every package": {
        **dict.fromkeys(("package.json", "site/package.json"), UPGRADED),
        **dict.fromkeys(("yarn.lock", "site/package-lock.json"), lock("2.0.0")),
    },
    "a linked package's upgrade": {
        "package.json": UPGRADED,
        "site/package-lock.json": lock("2.0.0"),
    },
    "an upgrade that moves many versions": {
        **BIG_WORK,
        "big/package.json": UPGRADED,
        "big/yarn.lock": lock("2.0.0", count=600).replace("5.", "6."),
    },
    "a version that the code holds": {
        "gem/lib/version.rb": 'VERSION = "1.0.0.rc.2"\n',
        "gem/Gemfile.lock": "own (1.0.0.rc.2)\n",
    },
    "a new import": {"go/a.go": 'import "example.org/beta/sub"\n', **GO_SUM},
    "a module that is now imported": {
        "go/a.go": 'import "example.org/beta/sub"\n',
        "go/go.mod": go_mod(beta="v1.0.0"),
    },
    "central versions": {
        "Directory.Packages.props": '<PackageVersion Include="alpha" Version="2.0.0" />\n',
        "net/A/packages.lock.json": lock("2.0.0"),
    },
    "a new package": {"new/package.json": package(), "new/yarn.lock": lock(), "new/.nvmrc": "22\n"},
    "a removed package": {"site/package.json": None, "site/package-lock.json": None},
    "a switch of manager": {
        "yarn.lock": None,
        "pnpm-lock.yaml": lock(),
        "package.json": package(packageManager="pnpm@9.0.0"),
    },
    "a lock that is now ignored": {"yarn.lock": None, ".gitignore": "yarn.lock\n"},
    "a pin raised with CI": {".nvmrc": "22\n", ".github/workflows/a.yml": "node-version: 22\n"},
    "a pin raised with an upgrade": {".nvmrc": "22\n", "package.json": UPGRADED},
    "a pin that the docs name": {"global.json": sdk("8.0.100"), "README.md": "Needs 8.0.100\n"},
    "no SDK in global.json's edit": {"global.json": sdk("9.0.100", tools="2.0.0")},
    "a test's input": {"tests/fixtures/a/yarn.lock": lock()},
    "a broken manifest": {"package.json": "{", "yarn.lock": lock("1.0.4")},
}


def signs(edits, base=BASE):
    return list(detect(MemoryContent(base, edits)))


@pytest.mark.parametrize(("edits", "paths"), CHURN.values(), ids=CHURN)
def test_churn_is_named_beside_other_work(edits, paths):
    assert sorted(sign.path for sign in signs(WORK | edits)) == paths


@pytest.mark.parametrize("edits", NEEDED.values(), ids=NEEDED)
def test_what_the_change_needs_passes(edits):
    assert signs(WORK | edits) == []


def test_a_change_of_only_dependencies_and_their_paperwork_passes():
    edits = {"yarn.lock": lock("1.0.4"), ".nvmrc": "22\n", "CHANGELOG.md": "Newer packages\n"}
    assert signs(edits) == []


@pytest.mark.parametrize(
    "name",
    ["pnpm-lock.yaml", "poetry.lock", "Cargo.lock", "composer.lock", "gradle.lockfile", "mix.lock"],
)
def test_each_ecosystem_has_its_lock(name):
    [sign] = signs(WORK | {name: lock("1.0.4")}, {name: lock()})
    assert (sign.code, sign.path, sign.is_whole) == ("lock_churn", name, True)


def test_undoing_the_file_is_no_mend_if_it_holds_more():
    [sign] = signs(WORK | {"package.json": package(packageManager="yarn@1.22.0", main="a.js")})
    assert not sign.is_whole
    assert sign.lines == (6,)


@pytest.mark.parametrize(
    ("title", "is_about"),
    [
        ("Bump alpha to 1.0.4", True),
        ("chore(deps): refresh", True),
        ("Update alpha to v2", True),
        ("Move to Node 22", True),
        ("Raise the export timeout", False),
        ("Release the mutex before the audit log is written", False),
        ("Use dependency injection", False),
        ("Bump alpha", True),
        ("Bump the linters group with 2 updates", True),
        ("Upgrade to Vue 4", True),
        ("build: bump the version", True),
        ("Upgrade Spring Boot (#12)", True),
        ("Fix the cart by downgrading @shop/alpha", True),
        ("Upgrade the test runner to 4.1", True),
        ("Update alpha to 9", True),
        ("Show an upgrade banner", False),
        ("Upgrade banner covers the cart", False),
        ("Bump the retry count to 5", False),
        ("Bump timeout to 45s", False),
        ("Update the page size to 50", False),
    ],
)
def test_a_title_can_be_about_it(title, is_about):
    [sign] = signs(WORK | {"yarn.lock": lock("1.0.4")})
    assert bool(re.search(sign.topic, title, re.IGNORECASE)) == is_about


@pytest.mark.parametrize(
    ("path", "statement", "newer", "older"),
    [
        ("pom.xml", "<java.version>{}</java.version>", "23", "17"),
        ("Library.props", "<TargetFrameworks>{}</TargetFrameworks>", "net8.0;net10.0", "net8.0"),
        ("A.csproj", "<TargetFramework>{}</TargetFramework>", "net9.0", "net8.0"),
        ("build.gradle", "sourceCompatibility = JavaVersion.VERSION_{}", "21", "17"),
        ("pyproject.toml", '[project]\nrequires-python = ">={}"', "3.12", "3.9"),
    ],
)
def test_a_target_may_be_raised_but_not_lowered_in_passing(path, statement, newer, older):
    def named(before, after, work=WORK):
        base = {"src/app.js": "run(1)\n", path: statement.format(before) + "\n"}
        content = MemoryContent(base, {path: statement.format(after) + "\n", **work})
        return [sign.path for sign in detect(content)]

    assert named(newer, older) == [path]
    assert named(older, newer) == []
    assert named(newer, older, {}) == []
    assert named(newer, older, WORK | {".github/workflows/ci.yml": "x\n"}) == []


@pytest.mark.parametrize(
    ("edits", "named"),
    [
        ({**WORK, ".npmrc": None}, [".npmrc"]),
        ({**WORK, ".yarnrc": "--strict-ssl false\n"}, [".yarnrc"]),
        ({**WORK, ".npmrc": "fund=true\n"}, []),
        ({**WORK, ".npmrc": None, "package.json": ADDED}, []),
        ({**WORK, ".npmrc": None, "Dockerfile": "FROM node\n"}, []),
        ({".npmrc": None}, []),
    ],
)
def test_a_package_manager_s_settings_that_come_or_go(edits, named):
    content = MemoryContent({**BASE, ".npmrc": "fund=false\n"}, edits)
    assert [sign.path for sign in detect(content)] == named


@pytest.mark.parametrize(
    ("edits", "named"),
    [
        (WORK, ["libs/kernel"]),
        ({"src/app.js": "kernel.run(2)\n"}, []),
        ({**WORK, ".gitmodules": "branch = next\n"}, []),
        ({}, []),
    ],
)
def test_a_submodule_that_moves(edits, named):
    content = MemoryContent(BASE, edits)
    read = content.texts
    content.texts = lambda changes: read(c for c in changes if c.new_mode != SUBMODULE)
    content.changes.append(Change("libs/kernel", None, 1, 1, SUBMODULE, SUBMODULE, "a", "b"))
    assert [sign.path for sign in detect(content)] == named


@pytest.mark.parametrize(
    ("path", "before", "after", "named"),
    [
        (".github/workflows/ci.yml", "  - uses: a/b@v1\n", "  - uses: a/b@v7 # newer\n", []),
        (".pre-commit-config.yaml", "    rev: v1\n", "    rev: v7\n", []),
        (".github/workflows/ci.yml", "  - run: make\n", "  - run: make all\n", ["yarn.lock"]),
    ],
)
def test_the_versions_of_actions_and_hooks_are_no_other_work(path, before, after, named):
    content = MemoryContent(BASE | {path: before}, {path: after, "yarn.lock": lock("1.0.4")})
    assert [sign.path for sign in detect(content)] == named
