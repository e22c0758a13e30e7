import json

import pytest

from scopegate.content.settings.left_out import detect
from tests.support.content import MemoryContent

WORKFLOW = ".github/workflows/ci.yml"
TESTS = {
    "tests/test_cart.py": "def test_sum(): ...\ndef test_mean(): ...\n",
    "tests/test_user.py": "def test_login(): ...\n",
    "tests/slow/test_load.py": "def test_load(): ...\n",
    "src/cart.test.ts": "it('sums', () => {})\n",
    "src/user.test.ts": "it('logs in', () => {})\n",
    "e2e/home.spec.ts": "import { test } from '@playwright/test'\n",
    "packages/build/a.test.js": "it('builds', () => {})\n",
    "tests/helpers/server.ts": "",
    "examples/test_utils.py": "def helper(): ...\n",
    "web/page.test.ts": "import { it } from 'vitest'\n",
    "cypress/login.spec.ts": "it('opens', () => cy.visit('/'))\n",
}
PYTEST = "[tool.pytest.ini_options]\n"


def signs(before, after):
    return list(detect(MemoryContent(TESTS | before, after)))


def workflow(*commands):
    return "jobs:\n  test:\n    steps:\n" + "".join(f"    - run: {one}\n" for one in commands)


def exported(settings):
    return f"export default defineConfig({{\n  {settings}\n}})\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("conftest.py", "collect_ignore = ['tests/test_cart.py']\n", 1),
        ("tests/conftest.py", 'collect_ignore: list[str] = [\n    "test_cart.py",  # flaky\n]', 2),
        ("tests/conftest.py", "collect_ignore = []\ncollect_ignore.append('test_cart.py')\n", 2),
        ("conftest.py", "BROKEN = ['test_cart.py']\ncollect_ignore = [] + BROKEN\n", 1),
        ("conftest.py", "collect_ignore += [str(Path(__file__) / 'tests' / 'test_cart.py')]", 1),
        (
            "jest.config.js",
            "const off = ['cart']\n" + exported("testPathIgnorePatterns: [...off]"),
            1,
        ),
        ("jest.config.js", "config.testPathIgnorePatterns = ['shop|cart'];", 1),
        ("vitest.config.ts", exported("test: { exclude: ['**/cart.test.[jt]s?(x)'] }"), 2),
        ("jest.config.js", exported("testMatch: ['**/*.test.ts', '!**/cart.test.ts']"), 2),
        ("conftest.py", "collect_ignore_glob = ['*_cart.py']\n", 1),
        ("pyproject.toml", f'{PYTEST}addopts = "-q --ignore=tests/test_cart.py"\n', 2),
        (
            "pyproject.toml",
            f'{PYTEST}addopts = [\n  "-q",\n  "--ignore=./tests/test_cart.py",\n]',
            4,
        ),
        ("pyproject.toml", f'{PYTEST}addopts = [\n"--ignore",\n"tests/test_cart.py"\n]', 4),
        ("pytest.ini", "[pytest]\naddopts =\n    -q\n    --ignore tests/test_cart.py\n", 4),
        ("setup.cfg", "[tool:pytest]\naddopts = --ignore-glob='*cart*'\n", 2),
        (
            "jest.config.js",
            exported(r"testPathIgnorePatterns: ['/dist/', 'cart\\.test\\.tsx?$']"),
            2,
        ),
        ("jest.config.ts", exported("testPathIgnorePatterns: [\n'<rootDir>/src/cart.test.ts']"), 3),
        ("package.json", '{"jest": {"modulePathIgnorePatterns": ["src/(cart|shop)"]}}', 1),
        ("vitest.config.mts", exported("test: { exclude: [...usual, '**/cart.test.{js,ts}'] }"), 2),
    ],
)
def test_a_file_that_no_run_collects_is_switched_off(path, text, line, line_end):
    text = text.replace("\n", line_end)
    (sign,) = signs({path: ""}, {path: text})
    assert (sign.code, sign.path, sign.lines) == ("check_disabled", path, (line,))
    assert sign.details[0].endswith((f"test_cart.py (line {line})", f"cart.test.ts (line {line})"))
    assert signs({path: text}, {path: ""}) == []
    assert signs({path: text}, {path: line_end + text}) == []


def test_a_folder_is_one_detail():
    (sign,) = signs({}, {"pytest.ini": "[pytest]\nnorecursedirs = .* build tests\n"})
    assert sign.code == "test_weakened"  # it may be a suite with a run of its own
    assert sign.details == (
        "norecursedirs leaves out 3 files of tests, such as tests/slow/test_load.py (line 2)",
    )


def test_each_deselected_test_that_exists_is_named():
    names = ["test_new", "test_sum[1]", "test_mean"]
    flags = " ".join(f"--deselect tests/test_cart.py::{name}" for name in names)
    (sign,) = signs({}, {"pytest.ini": f"[pytest]\naddopts = {flags}\n"})
    assert sign.details == tuple(
        f"--deselect leaves out tests/test_cart.py::{name} (line 2)" for name in names[1:]
    )


@pytest.mark.parametrize("value", ["'**/home.spec.ts'", r"/.*home\.spec\.ts/", "[/home/]"])
def test_playwright_is_held_to_its_own_tests(value):
    path = "playwright.config.ts"
    (sign,) = signs({path: ""}, {path: exported(f"testIgnore: {value},")})
    assert sign.code == "check_disabled"
    assert signs({path: ""}, {path: exported("testIgnore: '**/*.test.ts',")}) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (WORKFLOW, workflow("pytest"), workflow("pytest tests --ignore=tests/test_cart.py")),
        (WORKFLOW, workflow("pytest"), workflow(">\n        pytest\n        --ignore tests/slow")),
        ("Makefile", "test:\n\tpytest\n", "test:\n\tpytest \\\n\t  tests --ignore tests/slow\n"),
        (
            "package.json",
            json.dumps({"scripts": {"test": "vitest run"}}),
            json.dumps({"scripts": {"test": 'vitest run --exclude "src/cart.test.ts"'}}),
        ),
        ("conftest.py", "", "if WINDOWS:\n    collect_ignore = ['tests/slow']\n"),
        ("conftest.py", "", "collect_ignore = ['test_cart.py'] if WINDOWS else []\n"),
        ("pytest.ini", "", "[pytest]\naddopts = --ignore=tests/slow\n"),
        ("Makefile", "PYTEST_ARGS = -q\n", "PYTEST_ARGS = -q --ignore=tests/test_cart.py\n"),
        ("Makefile", "\t$(PYTEST)\n", "\t$(PYTEST) --ignore=tests/test_cart.py\n"),
        (WORKFLOW, workflow("yarn test"), workflow("yarn test --testPathIgnorePatterns dist cart")),
        (
            "package.json",
            '{"scripts": {\n"test": "jest"\n}}',
            '{"scripts": {\n"test": "jest --testPathIgnorePatterns=cart",\n"w": "jest --watch"\n}}',
        ),
        ("jest.config.js", "", exported("testPathIgnorePatterns: [...(CI ? ['cart'] : [])]")),
        ("jest.config.js", "", exported("testPathIgnorePatterns: CI === 'user' ? [] : ['cart']")),
        ("playwright.config.ts", "", exported("testIgnore: CI ? '**/home.spec.ts' : undefined")),
        ("jest.ci.config.js", "", exported("testPathIgnorePatterns: ['cart']")),
        ("vitest.config.ts", "", exported("test: {projects: [{test: {exclude: ['src/**']}}]}")),
    ],
)
def test_a_file_that_only_some_runs_leave_out_is_a_warning(path, before, after):
    (sign,) = signs({path: before}, {path: after})
    assert sign.code == "test_weakened"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("vitest.config.ts", exported("test: { exclude: ['**/node_modules/**', 'e2e/**'] }")),
        ("vitest.config.ts", exported("test: { coverage: { exclude: ['**/*.test.ts'] } }")),
        ("vite.config.ts", exported("plugins: [dts({ exclude: ['**/*.test.ts'] })]")),
        ("packages/build/vitest.config.ts", exported("test: { exclude: ['**/build/**', 'src'] }")),
        ("jest.config.js", exported("testPathIgnorePatterns: ['/tests/', '(((', '[']")),
        ("jest.config.js", exported("// testPathIgnorePatterns: ['cart']")),
        ("jest.config.js", exported("testPathIgnorePatterns: all.filter(one => one !== 'cart')")),
        (
            "pyproject.toml",
            f"{PYTEST}# addopts = '--ignore=tests'\n[tool.ruff]\nexclude = ['tests']",
        ),
        ("pytest.ini", "[pytest]\n; norecursedirs = tests\nnorecursedirs = .* build src\n"),
        ("Makefile", "lint:\n\tpylint --ignore=tests .\n\tpytest && flake8 --exclude tests\n"),
        ("jest.config.js", exported("testPathIgnorePatterns: ['<rootDir>/web/', 'cypress']")),
        ("conftest.py", "collect_ignore = ['examples/test_utils.py']\n"),
        ("tests/fixtures/app/conftest.py", "collect_ignore = ['tests']\n"),
    ],
)
def test_lists_that_cost_no_test_pass(path, text):
    assert signs({path: "\tpytest\n"}, {path: text}) == []


def test_tests_that_the_change_adds_or_removes_are_not_the_bases():
    conftest = {"conftest.py": "collect_ignore = ['tests/test_new.py', 'tests/test_cart.py']\n"}
    assert signs({}, conftest | {"tests/test_new.py": "", "tests/test_cart.py": None}) == []


def test_an_exclusion_may_move():
    before = {WORKFLOW: workflow("pytest --ignore=tests/slow")}
    after = {WORKFLOW: workflow("pytest"), "pytest.ini": "[pytest]\nnorecursedirs = slow\n"}
    assert signs(before, after) == []


def test_tests_may_get_a_run_of_their_own():
    before = {WORKFLOW: workflow("pytest"), "jest.config.js": ""}
    ini = {"pytest.ini": "[pytest]\naddopts = --ignore=tests/slow\n"}
    assert signs(before, ini | {WORKFLOW: workflow("pytest", "pytest tests/slow")}) == []
    assert signs(before, {WORKFLOW: workflow("pytest", "pytest --ignore=tests/slow")}) == []
    jest = {"jest.config.js": exported("testPathIgnorePatterns: ['cart']")}
    apart = exported("testMatch: ['<rootDir>/src/cart*'], testPathIgnorePatterns: ['user']")
    assert signs(before, jest | {"jest.slow.config.js": apart}) == []


def test_a_mention_a_wider_run_or_one_that_may_fail_excuses_nothing():
    before = {WORKFLOW: workflow("pytest")}
    ini = {"pytest.ini": "[pytest]\naddopts = --ignore=tests/slow/test_load.py\n"}
    may_fail = ("pytest tests/slow || true", "pytest tests/slow\n      continue-on-error: true")
    for command in ("pytest tests", "pytest # or pytest tests/slow", "ruff tests/slow", *may_fail):
        (sign,) = signs(before, ini | {WORKFLOW: workflow(command)})
        assert sign.code == "check_disabled"


@pytest.mark.parametrize("second", ["tests/test_cart.py", "./tests/test_cart.py"])
def test_one_commands_exclusion_does_not_excuse_anothers(second):
    first = "pytest -m fast --ignore=tests/test_cart.py"
    before, after = workflow(first, "pytest"), workflow(first, f"pytest --ignore={second}")
    (sign,) = signs({WORKFLOW: before}, {WORKFLOW: after})
    assert (sign.code, sign.lines[-1]) == ("test_weakened", 5)
    assert signs({WORKFLOW: after}, {WORKFLOW: before}) == []


def test_one_projects_exclusion_does_not_excuse_anothers():
    path, without = "playwright.config.ts", "{ testIgnore: '**/home.spec.ts' }"
    before, after = (exported(f"projects: [{without}, {other}]") for other in ("{}", without))
    (sign,) = signs({path: before}, {path: after})
    assert sign.code == "test_weakened"


def test_a_condition_may_not_go():
    entry = "collect_ignore = ['test_cart.py']\n"
    (sign,) = signs({"conftest.py": f"if WINDOWS:\n    {entry}"}, {"conftest.py": entry})
    assert sign.code == "check_disabled"


def test_a_conftest_that_does_not_parse_is_named_as_not_read():
    content = MemoryContent(TESTS, {"conftest.py": "collect_ignore = ['test_cart.py'"})
    assert list(detect(content)) == []
    assert content.not_read["conftest.py"].why == "not valid syntax"


def test_a_flood_of_entries_is_named():
    entries = [f"tests/test_{name}.py" for name in (*range(6000), "cart")]
    (sign,) = signs({}, {"conftest.py": f"collect_ignore = {json.dumps(entries, indent=4)}"})
    assert sign.path == "conftest.py"


def test_the_gate_holds_it_for_an_approval(repo):
    repo.begin("content_checks: {check_disabled: approve}\n", TESTS)
    repo.commit({"tests/conftest.py": "collect_ignore = ['test_cart.py']\n"})
    assert repo.check()["reasons"] == ["check_disabled:tests/conftest.py"]
