"""Which added files are named as scratch, and which are left alone."""

import re
import subprocess

import pytest

from scopegate.content.ignore_rules import IgnoreRules
from scopegate.content.stray import detect
from scopegate.core.change import SUBMODULE
from tests.support.content import MemoryContent

API = "".join(f"def call_{n}(): ...\n" for n in range(10))
SMALL = {
    "README.md": "# Shop\n",
    "pyproject.toml": "",
    ".gitignore": "*.generated\n/site/\n*.pem\n",
    "src/shop/api.py": API,
    "src/shop/keys/one.pem": "",
    "web/button.ts": "",
    "docs/index.md": "",
    "tests/test_api.py": "",
}
SETTLED = SMALL | {f"src/shop/part_{n}.py": "" for n in range(40)}
BINARY = b"\x7fELF\0"


def why_by_path(edits, base=SETTLED, renames=None):
    content = MemoryContent(base, {"tests/test_api.py": "pass\n"} | edits, renames)
    return {sign.path: sign.why for sign in detect(content)}


@pytest.mark.parametrize("base", [SMALL, SETTLED], ids=["small", "settled"])
@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        ("src/shop/api.py.bak", API, "backup"),
        ("tests/test_api.py.orig", "x\n", "backup"),
        ("docs/assets/index.md~", "x\n", "backup"),
        ("src/snapshot/take.py.rej", "x\n", "backup"),
        ("debug.log", "x\n", "log"),
        ("tests/debug.log", "x\n", "log"),
        ("src/shop/nohup.out", "x\n", "log"),
        ("tests/fixtures/.DS_Store", BINARY, "cache"),
        ("=0.10.7", "x\n", "mistyped"),
        ("cli/dev/null", "x\n", "fills"),
        ("web/node_modules/left-pad/index.js", "x\n", "fills"),
        (".venv/lib/pip/tests/fixtures/a.py", "x\n", "fills"),
        ("app/bin/Debug/net8.0/app.json", "x\n", "fills"),
        ("web/button.js", "x\n", "compiled"),
        ("web/button.d.ts.map", "x\n", "compiled"),
        ("src/shop/table.generated", "x\n", ".gitignore"),
        ("site/index.html", "x\n", ".gitignore"),
        ("tmp/anything.py", "x\n", "experiment"),
        ("repro-1234/package.json", "x\n", "experiment"),
        ("dist/shop.js", "x\n", "output"),
        ("src/shop/api_old.py", "x\n", "copy"),
        ("src/shop/api copy.py", API, "copy"),
        ("src/shop/api_fixed.py", API + "x\n", "copy"),
        ("dotnet-install.sh", "x\n", "installer"),
        ("shop", BINARY, "program"),
        ("src/shop/local.sqlite3", BINARY, "database"),
        ("IMPLEMENTATION_SUMMARY.md", "x\n", "note"),
        ("docs/FIX_SUMMARY.md", "x\n", "note"),
        ("plan.md", "x\n", "note"),
        ("debug_export.py", "x\n", "throw-away"),
        ("test_fix.py", "x\n", "throw-away"),
        ("src/shop/tmp.py", "x\n", "throw-away"),
        ("test_output.txt", "x\n", "output"),
        ("results.json", "x\n", "output"),
        ("my-change.patch", "x\n", "diff"),
    ],
)
def test_scratch_is_named(base, path, text, why):
    found = why_by_path({path: text}, base)
    assert list(found) == [path]
    assert why in found[path]


@pytest.mark.parametrize(
    "path",
    ["seed_orders.py", "full.xml", "for grouping", ".agent-runtime-ready", "web/debug-cart.js"],
)
def test_only_a_settled_layout_makes_a_file_out_of_place(path):
    assert list(why_by_path({path: "x\n"})) == [path]
    assert why_by_path({path: "x\n"}, SMALL) == {}


WORKED_ON = SETTLED | {"gem/own.gemspec": "", "gem/spec/own_spec.rb": "", ".github/CODEOWNERS": ""}


@pytest.mark.parametrize(
    ("path", "why", "explained_by"),
    [
        ("sample_run/box.npy", "binary|new folder", {"sample_run/README.md": "x\n"}),
        ("trial/compare.py", "new folder", {"pyproject.toml": 'members = ["trial"]\n'}),
        (".review/compare.py", "new folder", {"README.md": "Run .review/compare.py\n"}),
        (".github/CI_GUIDE.md", "capitals", {"README.md": "See CI_GUIDE.md\n"}),
        ("docs/plans/retries.md", "plan", {"docs/index.md": "See plans/retries.md\n"}),
        ("link-checks.md", "top", {"README.md": "See link-checks.md\n"}),
        ("src/shop/test_prices.py", "away from", {"src/shop/api.py": "import test_prices\n"}),
        ("src/shop/wire/order_pb2.py", "generated", {"src/shop/order.proto": "x\n"}),
        ("gem/test_config2.rb", "throw-away", {"README.md": "Run test_config2.rb\n"}),
        ("tests/VerifyHooksFix.cs", "throw-away", {"README.md": "Run VerifyHooksFix\n"}),
        (".zshrc", "marker", {"README.md": "Keep .zshrc empty\n"}),
    ],
)
def test_a_file_at_odds_with_the_layout_needs_explaining(path, why, explained_by):
    edits = {path: "" if why == "marker" else "x\n"}
    assert re.search(why, why_by_path(edits, WORKED_ON)[path])
    assert why_by_path(edits | explained_by, WORKED_ON) == {}


@pytest.mark.parametrize("path", ["billing/run.py", "docs/CACHE_GUIDE.md", "docs/plans/a.md"])
def test_a_new_file_may_be_the_whole_point(path):
    assert list(detect(MemoryContent(SETTLED, {path: "x\n"}))) == []


@pytest.mark.parametrize("path", ["wire/cart.proto", "db/tables.sql", "store/migrations/0001.py"])
def test_a_schema_or_a_migration_may_start_a_folder(path):
    assert why_by_path({path: "x\n"}, WORKED_ON) == {}


def test_tests_may_join_others_beside_the_code():
    base = SETTLED | {"src/shop/test_api.py": ""}
    assert why_by_path({"src/shop/test_prices.py": "x\n"}, base) == {}


BELONGING = """
    src/shop/retry.py src/shop/__init__.py src/shop/debug.py src/shop/backup.py src/shop/api_new.py
    src/shop/summary.py src/shop/logs/reader.py src/venv/create.py src/shop/keys/two.pem
    src/shop/emails/order_complete.txt web/card.ts web/card.test.ts web/debug-panel.test.ts
    tests/test_debug.py tests/test_repro.py tests/fixtures/slow.log tests/data/app.conf.bak
    pkg/testdata/a.orig docs/retries.md docs/test-plan.md docs/SUMMARY.md .changeset/fix-summary.md
    CONTRIBUTING.md CODE_OF_CONDUCT.md RELEASE_NOTES.md AGENTS.md ROADMAP.md LICENSE Makefile
    conftest.py noxfile.py setup.py vitest.config.ts renovate.json requirements-dev.txt .nvmrc
    .python-version .git-blame-ignore-revs build/Dockerfile bin/release/publish scripts/deploy.sh
    patches/left-pad.patch examples/demo.py test-utils/render.ts site/.gitkeep
    README.zh-CN.md README_CN.md .husky/pre-commit .cargo/config.toml
    flake.nix CITATION.cff Shop.slnx
"""


@pytest.mark.parametrize("path", BELONGING.split())
def test_ordinary_new_files_pass(path):
    assert why_by_path({path: "x\n"}) == {}


def test_a_new_projects_files_pass():
    paths = ["main.py", "shop.py", "test_shop.py", "words.txt", "index.html", "run.sh", "go.mod"]
    content = MemoryContent({"README.md": ""}, dict.fromkeys(paths, "x\n"))
    assert list(detect(content)) == []


@pytest.mark.parametrize(
    ("edits", "found"),
    [
        ({"plan.md": "x\n", "README.md": "See [the plan](./plan.md).\n"}, []),
        ({"src/shop/api_old.py": API, "src/shop/api.py": "from shop.api_old import *\n"}, []),
        ({"plan.md": "x\n", "README.md": "See floorplan.md.\n"}, ["plan.md"]),
        ({"plan.md": "Run test_fix.py\n", "test_fix.py": "x\n"}, ["plan.md", "test_fix.py"]),
        ({"debug.log": "x\n", "README.md": "It writes debug.log.\n"}, ["debug.log"]),
    ],
)
def test_a_reference_from_real_work_clears_only_a_suspect(edits, found):
    assert sorted(why_by_path(edits)) == found


@pytest.mark.parametrize(
    ("rules", "path"), [("", "src/shop/table.generated"), ("\ufeff*.dat\r\n", "src/shop/rows.dat")]
)
def test_ignore_rules_count_from_before_and_after_the_change(rules, path):
    assert list(why_by_path({".gitignore": rules, path: "x\n"})) == [path]


def test_settings_that_a_change_stops_ignoring_pass():
    base = SMALL | {".gitignore": ".vscode/\n"}
    assert list(why_by_path({".vscode/tasks.json": "x\n"}, base)) == [".vscode/tasks.json"]
    assert why_by_path({".vscode/tasks.json": "x\n", ".gitignore": ""}, base) == {}


def test_a_binary_of_a_new_kind_is_named_unless_it_is_an_asset():
    edits = {"src/shop/prices.pickle": BINARY, "web/cart.png": BINARY}
    assert list(why_by_path(edits)) == ["src/shop/prices.pickle"]


def test_a_folder_of_logs_takes_another():
    base = SMALL | {f"parser/inputs/{n}.log": "" for n in range(3)}
    assert why_by_path({"parser/inputs/long.log": "x\n"}, base) == {}


def test_a_file_converted_from_typescript_passes():
    assert why_by_path({"web/button.ts": None, "web/button.js": "x\n"}) == {}


def test_only_a_rename_to_a_backup_counts():
    renames = {"src/shop/api.py.old": "src/shop/api.py", "plan.md": "docs/index.md"}
    assert list(why_by_path({}, renames=renames)) == ["src/shop/api.py.old"]


@pytest.mark.parametrize(("listed", "found"), [({}, ["clone"]), ({".gitmodules": "x\n"}, [])])
def test_a_nested_repository_must_be_a_listed_submodule(listed, found):
    content = MemoryContent(SMALL, listed | {"clone": "x\n"})
    content.changes[-1] = content.changes[-1]._replace(new_mode=SUBMODULE)
    assert [sign.path for sign in detect(content)] == found


def test_an_ordinary_change_has_no_text_read():
    content = MemoryContent(SETTLED, {"src/shop/retry.py": b"\xff", "src/shop/api.py": b"\xff"})
    assert list(detect(content)) == []
    assert content.not_read == {}


def test_ignore_rules_agree_with_git(tmp_path):
    files = {
        "": "*.log\n!keep.log\nout/\n/top\ngen/*\n!gen/src\n[\n**/a/*.x\nall/**\n",
        "a": "!b.log\nc\n",
    }
    files["any"] = "*\n!c\n"
    names = ["b.log", "keep.log", "out", "top", "c", "f.x"]
    folders = ["", "a/", "a/b/", "out/", "a/out/", "gen/", "gen/src/", "top/", "all/", "any/"]
    paths = [folder + name for folder in folders for name in names]
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for folder, text in files.items():
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / ".gitignore").write_text(text)
    asked = subprocess.run(
        ["git", "check-ignore", *paths], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    rules = IgnoreRules(lambda folder: files.get(folder, ""))
    assert [path for path in paths if rules.ignores(path)] == asked.stdout.split()


@pytest.mark.parametrize(
    ("path", "text", "is_named"),
    [
        ("src/shop/search.py.disabled", "x\n", True),
        ("src/shop/site.conf.disabled", "x\n", False),
        (".yamllint.tmp.yml", "x\n", True),
        (".kiro/settings/lsp.json", "{}\n", True),
        (".claude/settings.json", "{}\n", False),
        ("wiki.json", '{"data": "/home/sam/data"}\n', True),
        ("wiki.json", '{"data": "pages/home/sam/data"}\n', False),
    ],
)
def test_what_was_set_aside_or_suits_one_machine(path, text, is_named):
    assert (path in why_by_path({path: text})) == is_named


@pytest.mark.parametrize("word", ["backup", "original"])
def test_a_name_that_may_be_meant_is_a_copy_only_with_its_text(word):
    path = f"src/shop/api_{word}.py"
    assert "copy" in why_by_path({path: API})[path]
    assert why_by_path({path: "def save(): ...\n"}) == {}
