import pytest

from scopegate.content.settings.thresholds import detect
from scopegate.content.settings.tree import from_program
from scopegate.content.settings_files import may_hold_threshold
from tests.support.content import MemoryContent

PYPROJECT = "[tool.coverage.report]\nfail_under = N\n"
WORKFLOW = ".github/workflows/ci.yml"
POM = """<project xmlns="urn:pom"><properties><least>N</least></properties>
<plugin><artifactId>jacoco-maven-plugin</artifactId><rule><limits><limit>
<counter>BRANCH</counter><value>COVEREDRATIO</value>
<minimum>VALUE</minimum></limit></limits></rule></plugin></project>"""
GRADLE = "jacocoTestCoverageVerification {\n violationRules { rule { limit {\n VALUE\n} } } }"
STATUS = "coverage:\n  status:\n    project:\n      default:\n        "

# A file with N for its threshold, a strict value, a looser one, and the line.
FORMS = [
    ("pyproject.toml", PYPROJECT, "90", "89.5", 2),
    ("pyproject.toml", "[tool.coverage]\nreport.fail_under = N\n", "90", "9", 2),
    ("pyproject.toml", '[tool.pytest]\naddopts = [\n"--cov-fail-under",\n"N"]', "90", "0", 3),
    ("api/.coveragerc", "[run]\r\n[report]\r\nfail_under = N  # why\r\n", "90", "70", 3),
    ("setup.cfg", "[coverage:report]\nfail_under: N\n", "90", "70", 2),
    ("tox.ini", "[testenv]\ncommands =\n  coverage report --fail-under=N\n", "90", "70", 3),
    ("pytest.ini", "[pytest]\naddopts = --cov-fail-under N\n", "90", "70", 2),
    ("Makefile", "MIN ?= N\ntest:\n\tpytest --cov-fail-under=$(MIN)\n", "90", "70", 3),
    (WORKFLOW, "env:\n  MIN: N\nrun: pytest --cov-fail-under=${{ env.MIN }}", "90", "70", 3),
    ("package.json", '{"jest": {"coverageThreshold": {"global": {\n"lines": N}}}}', "9", "7", 2),
    ("package.json", '{"scripts": {"t": "c8 --check-coverage --lines N mocha"}}', "90", "70", 1),
    ("package.json", '{"scripts": {"t": "nyc check-coverage --branches=N"}}', "90", "70", 1),
    ("package.json", '{"scripts": {"t": "node --test-coverage-lines=N"}}', "90", "70", 1),
    ("package.json", '{"nyc": {\n"check-coverage": N}}', "true", "false", 2),
    ("test.sh", """jest --coverageThreshold='{"global":{"lines":N}}'""", "90", "70", 1),
    ("test.sh", "vitest --coverage.thresholds.lines=N", "90", "70", 1),
    ("jest.config.js", "x = {coverageThreshold: {\n'./a/': {lines: N}}}", "-10", "-20", 2),
    ("jest.config.js", "x = {coverageThreshold: {global: {lines: N}}}", "-10", "0", 1),
    ("jest.config.ts", "const L = N\nx = {coverageThreshold: {global: {lines: L}}}", "9", "7", 2),
    ("vitest.config.mts", "f({coverage: {thresholds: {\n// a\nbranches: N,\n}}})", "90", "70", 3),
    ("Makefile", "$(COVERAGE) report --fail-under N", "90", "70", 1),
    ("test.sh", "node_modules/.bin/nyc --lines N", "90", "70", 1),
    (WORKFLOW, "run: nyc --lines N", "90", "70", 1),
    (WORKFLOW, "run: c8 --branches N", "90", "70", 1),
    (WORKFLOW, "run: c8 --functions N", "90", "70", 1),
    (WORKFLOW, "run: c8 --statements N", "90", "70", 1),
    (WORKFLOW, "run: node --test-coverage-lines=N", "90", "70", 1),
    (WORKFLOW, "run: vitest --coverage.lines=N", "90", "70", 1),
    (WORKFLOW, "run: dotnet test /p:CollectCoverage=true /p:Threshold=N", "90", "70", 1),
    ("build.gradle", GRADLE.replace("VALUE", "minimum = BigDecimal.valueOf(N)"), "1", "0.7", 3),
    (".nycrc", '{"lines": N}', "90", "70", 1),
    (".nycrc.yml", "all: true\nlines: N", "90", "70", 2),
    ("nyc.config.js", "'use strict';\nmodule.exports = {lines: N}", "90", "70", 2),
    (".c8rc.json", '{\n"functions": N}', "90", "70", 2),
    ("bunfig.toml", "[test]\ncoverageThreshold = N", "0.9", "0.7", 2),
    ("bunfig.toml", "[test]\ncoverageThreshold = { lines = N }", "0.9", "0.7", 2),
    (".testcoverage.yml", "threshold:\n  total: N", "90", "70", 2),
    (WORKFLOW, "with:\n  threshold-total: N", "90", "70", 2),
    ("tarpaulin.toml", "[all]\nfail-under = N", "90", "70", 2),
    ("justfile", "cargo tarpaulin --output-dir coverage --fail-under N", "90", "70", 1),
    ("justfile", "cargo llvm-cov \\\n --fail-under-lines N", "90", "70", 2),
    ("justfile", "cargo llvm-cov --fail-uncovered-lines N", "0", "5", 1),
    ("pom.xml", POM.replace("VALUE", "N"), "0.90", "70%", 4),
    ("pom.xml", POM.replace("VALUE", "${least}"), "0.9", "0.7", 4),
    ("build.gradle", GRADLE.replace("VALUE", "minimum = N"), "0.9", "0.7", 3),
    ("build.gradle.kts", GRADLE.replace("VALUE", 'minimum = "N".toBigDecimal()'), "1", "0.7", 3),
    ("build.gradle.kts", GRADLE.replace("VALUE", 'minimum = BigDecimal("N")'), "0.9", "0.7", 3),
    ("build.gradle", GRADLE.replace("VALUE", "maximum = N"), "0.1", "0.3", 3),
    ("build.gradle.kts", "kover { reports { verify { rule {\nminBound(N)\n} } } }", "90", "70", 2),
    ("A.csproj", "<Project><G>\n<Threshold>N</Threshold></G></Project>", "90", "70", 2),
    (WORKFLOW, "run: dotnet test /p:CollectCoverage=true /p:Threshold=N", "90", "70", 1),
    ("codecov.yml", STATUS + "target: N", "90%", "70%", 5),
    ("codecov.yml", STATUS + "target: N", "90%", "auto", 5),
    (".codecov.yml", STATUS + "threshold: N", "1%", "5%", 5),
    (".github/codecov.yml", STATUS + "informational: N", "false", "true", 5),
    ("codecov.yml", "coverage:\n  status:\n    patch: N", "on", "off", 3),
]


def found(base, edits):
    return [(sign.path, *sign.details) for sign in detect(MemoryContent(base, edits))]


def filled(text, value):
    for kept in ("MIN", "BRANCH"):
        text = text.replace(kept, kept.replace("N", "\0"))
    return text.replace("N", value).replace("\0", "N")


@pytest.mark.parametrize(("path", "text", "strict", "loose", "line"), FORMS)
def test_a_fall_is_named_and_a_rise_is_not(path, text, strict, loose, line):
    assert may_hold_threshold(path)
    high, low = {path: filled(text, strict)}, {path: filled(text, loose)}
    signs = list(detect(MemoryContent(high, low)))
    assert {sign.lines for sign in signs} == {(line,)}
    assert f": {strict} → {loose} (line {line})" in signs[0].details[0]
    assert found(low, high) == []
    assert found(high, {path: "\n" + high[path]}) == []
    assert found({}, low) == []


NINETY = {"pyproject.toml": filled(PYPROJECT, "90")}
BARE = {"pyproject.toml": "[project]\n"}
RC = "[report]\nfail_under = "


@pytest.mark.parametrize(
    ("base", "edits", "detail"),
    [
        (NINETY, BARE, "fail_under: 90 → removed (was line 2)"),
        (NINETY, {"pyproject.toml": None}, "fail_under: 90 → removed (was line 2)"),
        (NINETY, {**BARE, ".coveragerc": RC + "90"}, None),
        (
            NINETY,
            {**BARE, ".coveragerc": RC + "70"},
            "fail_under: 90 → 70 (line 2, was in pyproject.toml)",
        ),
        (NINETY, {".coveragerc": RC + "70"}, "fail_under: 90 → 70 (line 2, was in pyproject.toml)"),
        (NINETY, {**BARE, "Makefile": "pytest --cov-fail-under=95"}, None),
        ({**NINETY, "t.sh": "pytest --cov-fail-under=90"}, {"t.sh": "pytest"}, None),
        (
            {**NINETY, "t.sh": "pytest"},
            {"t.sh": "pytest --cov-fail-under=0"},
            "--cov-fail-under: 90 → 0 (line 1, was in pyproject.toml)",
        ),
        ({**NINETY, "t.sh": "pytest"}, {"t.sh": "pytest\npytest e2e --cov-fail-under=0"}, None),
        (
            {"t.sh": "pytest --cov-fail-under=90"},
            {"t.sh": "pytest # --cov-fail-under=90"},
            "--cov-fail-under: 90 → removed (was line 1)",
        ),
        (
            {"a/.coveragerc": RC + "90", "a/a.py": ""},
            {"a/.coveragerc": None, "b/.coveragerc": RC + "90"},
            "fail_under: 90 → removed (was line 2)",
        ),
        ({"a/.coveragerc": RC + "9", "a/a.py": ""}, {"a/.coveragerc": None, "a/a.py": None}, None),
        ({"t.sh": "pylint --fail-under=9"}, {"t.sh": "pylint --fail-under=8"}, None),
        ({"fixtures/.coveragerc": RC + "90"}, {"fixtures/.coveragerc": RC + "70"}, None),
        (
            {"jest.config.js": "x = {coverageThreshold: {global: {lines: 80}}}"},
            {"jest.config.js": None, "vite.config.ts": "f({coverage: {thresholds: {lines: 80}}})"},
            None,
        ),
        (
            {"codecov.yml": "comment: false"},
            {"codecov.yml": STATUS + "informational: true"},
            "project.default.informational: false → true (line 5)",
        ),
        ({"codecov.yml": STATUS + "threshold: 2%"}, {"codecov.yml": "comment: false"}, None),
    ],
)
def test_a_threshold_is_followed_through_the_change(base, edits, detail):
    assert [said for _, said in found(base, edits)] == ([detail] if detail else [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "[tool.coverage"),
        (".coveragerc", "fail_under"),
        (".coveragerc", "[report]\nkey\n  more"),
        (".nycrc", "[" * 900 + "\n[" * 100_000),
        ("codecov.yml", "[\n" * 100_000),
        ("codecov.yml", "a: *nothing"),
        ("jest.config.js", "// coverage\n" + "{\n" * 100_000),
        ("pom.xml", "<jacoco>"),
    ],
    ids=lambda value: value[:14],
)
def test_a_file_that_cannot_be_parsed_is_named(path, text):
    content = MemoryContent({path: ""}, {path: text})
    assert list(detect(content)) == []
    assert content.not_read[path].why == "not well-formed"


def test_a_string_that_is_not_closed_ends_with_its_line():
    root = from_program('name = "it\\\'s open \\" {\nlines: 80\n')
    assert root.child("lines").value == "80"
