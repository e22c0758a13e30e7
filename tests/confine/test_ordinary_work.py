"""Work in scope goes on as if there were no sandbox."""

import json
import shlex
import sys

import pytest

from tests.support.scratch import Scratch

pytestmark = pytest.mark.agents

PYTHON = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['src']\n",
    "src/export/__init__.py": "from other.b import RATE\n\nLIMIT = 1\n",
    "src/other/b.py": "RATE = 2\n",
    "tests/test_export.py": """\
import concurrent.futures, http.server, threading, urllib.request
from export import LIMIT, RATE

def test_limit(tmp_path):
    (tmp_path / "out").write_text("x")
    with concurrent.futures.ProcessPoolExecutor(2) as pool:
        assert pool.submit(max, LIMIT, RATE).result() == 5

def test_its_own_server():
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}").status == 200
""",
    ".gitignore": "__pycache__/\n.pytest_cache/\nbuild/\n*.log\n",
}
NODE = {
    "package.json": json.dumps(
        {
            "name": "shop",
            "version": "1.0.0",
            "workspaces": ["web"],
            "scripts": {"test": "node --test"},
        }
    ),
    "web/package.json": json.dumps(
        {"name": "web", "version": "1.0.0", "scripts": {"build": "mkdir -p dist && cp *.js dist/"}}
    ),
    "web/page.js": "",
    "src/export/limit.js": "exports.limit = 1;\n",
    "test/limit.test.js": """\
require("node:test")("limit", async () => {
  require("node:assert").equal(require("../src/export/limit.js").limit, 5);
  require("node:assert").equal(await (await fetch("http://listed.test")).text(), "a page\\n");
});
""",
    ".gitignore": "node_modules/\ndist/\n",
}


def assert_passes(done, repo):
    assert (done.returncode, "scopegate:" in done.stderr) == (0, False), done.stdout + done.stderr
    assert repo.git("status", "--porcelain", "-uall") == ""
    assert repo.check()["reasons"] == []


def test_a_python_project(either):
    either.begin(files=PYTHON, allow=["src/export", "docs/*.md", "lib/new"])
    done = either.run(f"""set -e
    sed -i s/1/5/ src/export/__init__.py
    mkdir -p lib/new/deep build
    git mv src/export/a.py lib/new/deep/a.py
    echo guide > docs/guide.md
    sed -i s/1/2/ docs/CHANGELOG.md
    {sys.executable} -m pytest -q > build/test.log
    echo ran > tests/last.log
    git add -A && git commit -qm 'Raise the limit'
    """)
    assert_passes(done, either.repo)
    assert "2 passed" in (either.repo.path / "build/test.log").read_text()
    assert (either.repo.path / ".pytest_cache").is_dir()


def test_a_node_project(either):
    either.begin(files=NODE)
    done = either.run(
        """set -e
    npm install --offline --no-package-lock --no-audit --no-fund
    sed -i s/1/5/ src/export/limit.js
    npm run build -w web
    npm test
    git add -A && git commit -qm 'Raise the limit'
    """,
        env={"npm_config_update_notifier": "false"},
    )
    assert_passes(done, either.repo)
    assert (either.repo.path / "web/dist/page.js").exists()


def test_one_allowed_file_can_be_replaced_as_an_editor_does(confined):
    confined.begin(allow=["src/other/b.py"])
    script = "sed -i s/1/2/ src/other/b.py && git add -A && git commit -qm Two"
    assert_passes(confined.run(script), confined.repo)


def test_a_linked_work_tree_with_gits_hook(confined):
    confined.begin()
    main = confined.repo
    main.commit()
    main.scopegate("hooks", "install", "git")
    main.git("switch", "-q", "main")
    main.git("worktree", "add", "-q", "../linked", "work")
    confined.repo = Scratch(main.path.parent / "linked", main.env)
    done = confined.run(f"""set -e
    for file in LICENSE .git {main.path}/src/export/a.py; do echo x >> $file && exit 9; done 2>&-
    echo 2 > src/export/a.py
    git add -A && git commit -qm Two
    git switch -qc next && scopegate status && git switch -q work
    """)
    assert_passes(done, confined.repo)
    assert main.git("show", "work:src/export/a.py") == "2"
    assert main.git("status", "--porcelain") == ""


def test_doctor_says_what_is_missing(confined):
    confined.begin()

    def said(**env):
        listed = json.loads(confined.repo.scopegate("doctor", "--format", "json", env=env).stdout)
        return [one for one in listed["results"] if one["check"] == "confinement"]

    assert [one["state"] for one in said()] == ["ok"]
    [one] = said(PATH=confined.repo.env["PATH"].split(":", 2)[2])
    assert (one["state"], "npm install -g" in one["fix"]) == ("unchecked", True)


def monorepo(packages):
    """Each has too many files for its folder to be opened by chance."""
    folders = [f"packages/p{n:02}" for n in range(packages)]
    files = {f"{folder}/lib/m{n}.py": "" for folder in (*folders, "docs") for n in range(40)}
    files |= {f"{folder}/{name}": "" for folder in folders for name in ("package.json", *"abcdef")}
    files |= {f"plain/{n}.txt": "" for n in range(40)}
    return files | {".gitignore": "dist/\r\n.coverage\r\n__pycache__/\r\n/docs/lib/_build/html\r\n"}


def test_a_first_build_of_packages_that_are_out_of_scope(confined):
    confined.begin(files=monorepo(8))
    done = confined.run("""set -e
    for package in packages/*; do
        (cd $package; mkdir dist; rm -r dist; mkdir dist; touch dist/a .coverage)
        for file in $package/a $package/lib/m0.py; do echo x >> $file && exit 9; done 2>&-
    done
    mkdir -p docs/lib/_build/html
    python -m compileall -q packages billing
    git add -A && git commit -qm Build
    """)
    assert_passes(done, confined.repo)
    assert len(list(confined.repo.path.glob("packages/*/dist/a"))) == 8


@pytest.mark.parametrize(
    ("cwd", "words", "output"),
    [
        ("packages/p39", [], "dist"),
        (".", ["--filter=@shop/p39"], "packages/p39/dist"),
        ("src", ["--out", "../plain/dist"], "../plain/dist"),
    ],
)
def test_of_too_many_packages_the_command_says_which_to_open(confined, cwd, words, output):
    confined.begin(files=monorepo(40))
    done = confined.inside(*confined.command(f"mkdir {output}"), *words, cwd=cwd)
    assert (done.returncode, done.stderr) == (0, "")
    failed = confined.run("mkdir packages/p38/dist")
    assert failed.returncode == 1
    assert "out of scope could take no new ignored output, such as packages/p" in failed.stderr


@pytest.mark.parametrize(
    ("script", "package"),
    [
        ("echo out; echo error >&2; exit 1", None),
        ("echo x > packages/p38/a", None),
        ("mkdir billing/dist", None),
        ("cd packages/p38 && mkdir dist", "packages/p"),
        ("touch $PWD/packages/p37/.coverage 2>&1", "packages/p37/"),
    ],
)
def test_the_hint_on_closed_packages_follows_only_their_failure(confined, script, package):
    confined.begin(files=monorepo(40))
    done = confined.run(script)
    assert done.returncode == 1
    if package:
        assert f"ignored output, such as {package}" in done.stderr
    else:
        assert "scopegate:" not in done.stderr


def test_watched_output_keeps_its_order_and_ends_with_its_reader(confined):
    confined.begin(files=monorepo(40))
    command = shlex.join(confined.command("for n in {1..99}; do echo a; echo b >&2; done; yes"))
    done = confined.inside("sh", "-c", f"{command} 2>&1 | head -n 200")
    assert done.stdout == "a\nb\n" * 99 + "y\ny\n"
