"""The coverage thresholds that a file passes on command lines."""

import re
from collections.abc import Iterator

from scopegate.content.settings.bar import Bar, bar_of
from scopegate.content.settings.coverage_keys import METRICS, coverlet_bars, javascript_bars
from scopegate.content.settings.tree import from_program

_METRIC = f"(?P<metric>{'|'.join(METRICS)})"
_VALUE = (
    r"""(?:[=:]|["']?,?\s)\s*+[\\"']*+(?P<value>\$\{\{[^}\n]*+\}\}|-?[\w$%{(.][\w$%{}():.-]*+)"""
)
_NYC = r"\b(?:nyc|c8)\b"
_REACH = 400  # characters before a flag, in which its program is looked for

# Each flag, what it measures, the program that it must follow, and its scale.
# A new flag anywhere in this file must also match `thresholds._FLAG_MENTION`.
_FLAGS = (
    (r"--cov-fail-under", "python", "", 1),
    (r"--fail-under", "python", r"\bcoverage\b", 1),
    (r"--fail-under", "diff-cover", r"\bdiff[-_]cover\b", 1),
    (r"--fail-under", "rust lines", r"\btarpaulin\b", 1),
    (r"--fail-under-(?P<metric>[a-z-]+)", "rust", "", 1),
    (r"--fail-uncovered-(?P<metric>[a-z]+)", "rust uncovered", "", -1),
    (rf"--(?:test-coverage-|coverage\.(?:thresholds\.)?){_METRIC}", "js", "", 1),
    (rf"--{_METRIC}", "js", _NYC, 1),
    (r"\bthreshold-(?P<metric>file|package|total)", "go", "", 1),
)
_PROGRAMS = rf"{_NYC}|\b(?:coverage|diff[-_]cover|tarpaulin|pylint|interrogate|docstr-coverage)\b"


def flag_bars(text: str) -> Iterator[Bar]:
    text = re.sub(r"(?im)(?:^|(?<=\s))#.*|^[ \t]*+(?:;|//|rem ).*", "", text)
    for flag, measure, program, scale in _FLAGS:
        for found in re.finditer(f"(?P<flag>{flag}){_VALUE}", text):
            if re.search(program, _program_before(found)):
                name = f"{measure} {found.groupdict().get('metric', '')}".strip()
                value = found["value"]
                if "$" not in value:
                    value = value.rstrip(")}")
                yield _placed(bar_of(name, found["flag"], value, 0, text, scale), found)
    for found in re.finditer(
        r"(?:--|\b(?=check-coverage))check-coverage(?:=(\w+))?(?![\w\"']*:)", text
    ):
        if re.search(_NYC, _program_before(found)):
            value = "false" if text.endswith("--no-", 0, found.start()) else found[1] or "true"
            yield _placed(bar_of("js check", "--check-coverage", value, 0, text), found)
    for found in re.finditer(r"--(?:coverage\.thresholds\.)?100\b", text):
        if "coverage" in found[0] or re.search(_NYC, _program_before(found)):
            yield from (_placed(Bar(f"js {m}", found[0], "100", 100, 0), found) for m in METRICS)
    for found in re.finditer(r"--(coverageThreshold)[= ][\\\"']*+(\{.*\})", text):
        tree = from_program(f"{found[1]} {found[2]}".replace("\\", ""))
        yield from (_placed(bar, found) for bar in javascript_bars(tree, text))
    yield from _coverlet(text)


def _coverlet(text: str) -> Iterator[Bar]:
    value = r"""[\\"']*+((?>%2c|\$\{\{[^}\n]*+\}\}|[\w$(){}.,])++)"""
    kinds = ",".join(re.findall(rf"(?i)(?:ThresholdType=|--threshold-type ){value}", text))
    for found in re.finditer(
        rf"(?i)((?:[/-]p(?:roperty)?:|;)Threshold|--threshold)[= ]{value}", text
    ):
        if found[1] != "--threshold" or "coverlet" in text.lower():
            bars = coverlet_bars(found[1].lstrip(";"), found[2], kinds, 0, text)
            yield from (_placed(bar, found) for bar in bars)


def _program_before(found: re.Match[str]) -> str:
    """Return the nearest of the programs that share a flag's spelling."""
    before = found.string[max(0, found.start() - _REACH) : found.start()].lower()
    programs = re.findall(rf"(?<![\w.=-])(?:{_PROGRAMS})(?![/.=-])|\bcargo-tarpaulin", before)
    if "tarpaulin" in before.rpartition("\n")[2]:  # its own arguments often say "coverage"
        return "tarpaulin"
    for program in reversed(programs):
        if program != "coverage" or "under" in found[0]:
            return str(program)
    return ""


def _placed(bar: Bar, found: re.Match[str]) -> Bar:
    text = found.string
    start = text.rfind("\n", 0, found.start()) + 1
    rest = text[start : found.start()].rstrip() + text[found.end() :][:_REACH].partition("\n")[0]
    return bar._replace(line=text.count("\n", 0, start) + 1, command=rest.strip())
