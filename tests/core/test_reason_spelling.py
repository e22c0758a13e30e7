"""Behaviour follows a reason's typed fields, never how its code or its heading is spelled."""

import ast
from pathlib import Path

import pytest

import scopegate
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.decide import before_committing
from scopegate.core.finding import Finding
from scopegate.core.report import Report

PACKAGE = Path(scopegate.__file__).parent
TAKES_APART = {
    *("startswith", "endswith", "removeprefix", "removesuffix"),
    *("split", "rsplit", "partition", "rpartition", "find", "index"),
}
CODE_PARTS = {code.split("_")[0] + "_" for code in CATALOGUE}
CODE_PARTS |= {"_" + code.split("_")[-1] for code in CATALOGUE}
CODE_PARTS.discard("test_")  # the names of test files start so too


def is_code(node):
    return isinstance(node, ast.Attribute) and node.attr == "code"


def has_part_of_a_code(node):
    return any(isinstance(n, ast.Constant) and n.value in CODE_PARTS for n in ast.walk(node))


def reads_spelling(node, called):
    match node:
        case ast.Attribute(attr="group"):
            return node not in called  # a regex match's `group` is called
        case ast.Call(func=ast.Attribute(value=text, attr=method)) if method in TAKES_APART:
            return is_code(text) or any(map(has_part_of_a_code, node.args))
        case ast.Subscript(value=text):
            return is_code(text)
        case ast.Compare(left=ast.Constant(), ops=[ast.In() | ast.NotIn()], comparators=[text]):
            return is_code(text)
    return False


def readings(source):
    nodes = list(ast.walk(ast.parse(source)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return [ast.unparse(node) for node in nodes if reads_spelling(node, called)]


@pytest.mark.parametrize(
    "source",
    [
        'finding.code.startswith("net")',
        'finding.code.partition("_")[0]',
        'code.endswith("_exceeded")',
        'name.startswith(("path_", "max_"))',
        "finding.code[:5]",
        '"path" in finding.code',
        "CATALOGUE[code].group",
    ],
)
def test_each_way_of_reading_a_spelling_is_seen(source):
    assert readings(source)


def test_nothing_reads_a_spelling_but_to_print_it():
    found = [
        (path.relative_to(PACKAGE).as_posix(), reading)
        for path in sorted(PACKAGE.rglob("*.py"))
        for reading in readings(path.read_text(encoding="utf-8"))
    ]
    assert found == [("render/sarif.py", "reason.group")]  # printed, as a tag


@pytest.mark.parametrize("blocks_commit", [True, False])
def test_a_field_decides_what_stops_a_commit(monkeypatch, blocks_commit):
    reason = CATALOGUE["path_forbidden"]._replace(group="Renamed", blocks_commit=blocks_commit)
    monkeypatch.setitem(CATALOGUE, "renamed", reason)
    report = Report((Finding("renamed", subject="a.py", message="No."),))
    assert bool(before_committing(report)) == blocks_commit
