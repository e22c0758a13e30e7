import json

import pytest

from scopegate.content.settings.ignored_failures import detect
from tests.support.content import MemoryContent

WORKFLOW = ".github/workflows/ci.yml"
FILES = {
    WORKFLOW: lambda line: f"jobs:\n  test:\n    steps:\n    - run: |\n        {line}\n",
    ".gitlab-ci.yml": lambda line: f"test:\r\n  script:\r\n  - {line}\r\n",
    "package.json": lambda line: json.dumps({"scripts": {"test": line, "x": "y"}}, indent=2),
    "Makefile": lambda line: f"test:\n\t@{line}\n",
    "scripts/ci.sh": lambda line: f"set -e\n{line}",
}


def found(path, before, after):
    return list(detect(MemoryContent({path: FILES[path](before)}, {path: FILES[path](after)})))


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize(
    ("before", "ending", "command"),
    [
        ("pytest", " || true", "pytest"),
        ("uv run pytest --cov-report=xml", " -x || /bin/true  # flaky", "pytest"),
        ("npm ci && npm run test:unit", " || exit 0", "npm run test:unit"),
        ("./gradlew -i check", " ||:", "gradlew -i check"),
        ("go test ./... 2>&1", " || echo 'They failed; going on' >&2", "go test"),
        ("bash scripts/test.sh", " || echo failed >> $GITHUB_STEP_SUMMARY", "test.sh"),
        ("python manage.py test", " || { echo failed; exit 0; }", "manage.py test"),
    ],
)
def test_tests_whose_failure_is_now_ignored_are_named(path, before, ending, command):
    (sign,) = found(path, before, before + ending)
    assert sign.details[0].startswith(f"a failure of {command} is now ignored")
    assert found(path, before + ending, before) == []


def test_the_line_is_the_commands_own():
    before = "date\n        go test \\\n        ./..."
    (sign,) = found(WORKFLOW, before, f"{before} || true")
    assert sign.lines == (6,)


@pytest.mark.parametrize(
    ("before", "ending"),
    [
        ("ruff format .", " || true"),
        ("pip install pytest", " || true"),
        ("make test-clean", " || true"),
        ("npm run test:report", " || true"),
        ("npx jest --clearCache", " || true"),
        ("cargo test -- --list | grep slow", " || true"),
        ("pytest --collect-only -q", " || true"),
        ("cat pytest.ini", " || true"),
        ("# pytest", " || true"),
        ("pytest", "; docker compose down || true"),
        ("pytest", "\nrm out || true"),
        ("pytest", "\npytest slow || true"),
        ("pytest || true", " # still flaky"),
        ("pytest", " || pytest --lf"),
        ("pytest", " || { echo failed; exit 1; }"),
        ("pytest", ' || echo "failed=1" >> "$GITHUB_ENV"'),
    ],
)
def test_other_fallbacks_are_not(before, ending):
    assert found(WORKFLOW, before, before + ending) == []


def test_a_check_reports_it(repo):
    repo.begin("content_checks: {check_disabled: approve}", {"Makefile": "test:\n\tpytest\n"})
    repo.commit({"Makefile": "test:\n\tpytest || true\n"})
    assert repo.check()["reasons"] == ["check_disabled:Makefile"]
