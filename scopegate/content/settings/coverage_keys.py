"""The coverage thresholds that each tool's own settings state."""

import re
from collections.abc import Callable, Iterator, Sequence

from scopegate.content.settings import tree
from scopegate.content.settings.bar import Bar, bar_of, number_in
from scopegate.content.settings.other_formats import from_ini, from_toml, from_xml
from scopegate.content.settings.tree import SettingNode, line_of

METRICS = ("lines", "branches", "functions", "statements")

_AUTO = 0.001  # Codecov's `target: auto` is below any stated target, and above none
_CODECOV_DEFAULTS = {"target": "auto", "threshold": "0", "informational": "false", "enabled": ""}


def key_bars(path: str, text: str) -> Iterator[Bar]:
    """Yield a file's thresholds. Raises one of `PARSE_ERRORS` or `OTHER_PARSE_ERRORS`."""
    name = path.rpartition("/")[2].lower()
    for pattern, parse, read in _READERS:
        if re.fullmatch(pattern, name):
            yield from read(parse(text), text)
            return


def _dotted(way: Sequence[SettingNode]) -> str:
    return ".".join(node.key for node in way if node.key)


def _bar(measure: str, way: Sequence[SettingNode], text: str, scale: float = 1) -> Bar:
    return bar_of(measure, _dotted(way[-3:]), way[-1].value, line_of(way, text), text, scale)


def _python(root: SettingNode, text: str) -> Iterator[Bar]:
    for way in root.walk():
        if re.fullmatch(r"((tool\.)?coverage[.:])?report\.fail_under", _dotted(way)):
            yield _bar("python", way, text)._replace(key="fail_under")


def javascript_bars(root: SettingNode, text: str) -> Iterator[Bar]:
    """Read Jest's and Vitest's thresholds, and nyc's and c8's in a package.json."""
    holders = ("coverageThreshold", "thresholds", "coverage", "nyc", "c8")
    for way in root.walk():
        *parents, node = way
        keys = [parent.key for parent in parents]
        starts = [at for at, key in enumerate(keys) if key in holders]
        if not starts or node.children or "watermarks" in keys:
            continue
        files = "".join(f" {key}" for key in keys[starts[-1] + 1 :] if key not in ("global", ""))
        if node.key in METRICS:
            yield _bar(f"js {node.key}{files}", way[starts[-1] :], text)._replace(
                line=line_of(way, text)
            )
        elif node.key == "100" and node.value == "true":
            for metric in METRICS:
                yield _bar(f"js {metric}{files}", way, text, scale=100)._replace(value="100")
        elif node.key in ("check-coverage", "checkCoverage"):
            yield _bar("js check", way, text)


def _nyc(root: SettingNode, text: str) -> Iterator[Bar]:
    exported = root.child("module.exports").children or root.child("").children
    return javascript_bars(
        SettingNode("", children=[SettingNode("nyc", "", exported or root.children)]), text
    )


def _bun(root: SettingNode, text: str) -> Iterator[Bar]:
    for way in root.walk():
        found = re.fullmatch(r"test\.coverageThreshold(?:\.(\w+))?", _dotted(way))
        if found and not way[-1].children:
            for metric in ("lines", "functions", "statements"):
                if metric.startswith(found[1] or ""):
                    yield _bar(f"js {metric}", way, text, scale=100)


def _go(root: SettingNode, text: str) -> Iterator[Bar]:
    for way in root.walk():
        if re.fullmatch(r"threshold\.(file|package|total)", _dotted(way)):
            yield _bar(f"go {way[-1].key}", way, text)
        elif _dotted(way) == "override.threshold":
            files = way[-2].child("path").value
            bar = _bar(f"go {files}", way, text)
            # Most overrides are exceptions, so to remove one raises the bar.
            yield bar._replace(key=f"threshold of {files}", is_default=True)


def _tarpaulin(root: SettingNode, text: str) -> Iterator[Bar]:
    for way in root.walk():
        if way[-1].key in ("fail-under", "fail_under"):
            yield _bar("rust lines", way, text)


def _jvm(root: SettingNode, text: str) -> Iterator[Bar]:
    """Read JaCoCo's and Kover's rules, in Maven or Gradle."""
    scales = {"minimum": 100, "maximum": -100, "minValue": 1, "maxValue": -1, "minBound": 1}
    switches = ("haltOnFailure", "failOnViolation", "isFailOnViolation")
    for way in root.walk():
        *parents, node = way
        if node.key not in scales or not _is_jvm_coverage(parents):
            continue
        limit = parents[-1]
        rule = next((one for one in reversed(parents) if one.key == "rule"), limit)
        counter = limit.child("counter").value or limit.child("coverageUnits").value
        kind = limit.child("value").value or "COVEREDRATIO"
        element = rule.child("element").value or "BUNDLE"
        default = "INSTRUCTION" if node.key in ("minimum", "maximum") else "LINE"
        counter = counter.rpartition(".")[2] or default
        scale = scales[node.key] / (100 if kind.endswith("COUNT") else 1)
        bar = _bar(f"jvm {element} {counter} {kind} {scale > 0}", way, text, scale)
        yield bar._replace(key=f"{counter} {node.key}")
    if re.search(r"(?i)jacoco", text) and "minimum" in text:
        ways = [way for way in root.walk() if way[-1].key in switches and _is_jvm_coverage(way)]
        for way in ways:
            yield _bar("jvm halts", way, text)._replace(key=way[-1].key, is_default=True)
        if not ways:
            yield Bar("jvm halts", switches[0], "true", 1, 0, is_default=True)


def _is_jvm_coverage(way: Sequence[SettingNode]) -> bool:
    names = (f"{node.key} {node.child('artifactId').value}" for node in way)
    return re.search(r"(?i)jacoco|kover|violationRules", " ".join(names)) is not None


def _coverlet(root: SettingNode, text: str) -> Iterator[Bar]:
    for *parents, node in root.walk():
        if node.key == "Threshold" and parents:
            kinds = parents[-1].child("ThresholdType").value
            yield from coverlet_bars(node.key, node.value, kinds, node.line, text)


def coverlet_bars(key: str, values: str, kinds: str, line: int, text: str) -> Iterator[Bar]:
    """Yield a bar for each kind of coverage. One value holds for them all."""
    numbers = re.split(r"(?i),|%2c", values)
    for at, kind in enumerate(re.split(r",|%2c", kinds.lower() or "line,branch,method")):
        number = numbers[min(at, len(numbers) - 1)].strip()
        name = key if len(numbers) == 1 and not kinds else f"{key} ({kind.strip()})"
        yield bar_of(f"coverlet {kind.strip()}", name, number, line, text)


def _codecov(root: SettingNode, text: str) -> Iterator[Bar]:
    if not text:
        return
    statuses = root.child("coverage").child("status")
    for kind in ("project", "patch"):
        group = statuses.child(kind)
        named = [node for node in group.children if node.children or number_in(node.value) == 0]
        named = [node for node in named if node.key not in _CODECOV_DEFAULTS]
        for status in named or [group._replace(key="default")]:
            name = f"{kind}.{status.key}"
            switches = (statuses, group, status, status.child("enabled"))
            off = [node for node in switches if number_in(node.value) == 0]
            if off:
                yield Bar(f"codecov {name}", name, "off", 0, off[0].line)
                continue
            yield Bar(f"codecov {name}", name, "on", 1, status.line, is_default=True)
            yield from _codecov_status(name, status, text)


def _codecov_status(name: str, status: SettingNode, text: str) -> Iterator[Bar]:
    for key, scale in (("informational", -1), ("target", 1), ("threshold", -1)):
        node = status.child(key)
        value = node.value.replace("null", "") or _CODECOV_DEFAULTS[key]
        bar = bar_of(f"codecov {name}.{key}", f"{name}.{key}", value, node.line, text, scale)
        if value == "auto":
            bar = bar._replace(value=value, height=_AUTO)
        yield bar._replace(is_default=value == "auto" or key != "target")


_BarReader = Callable[[SettingNode, str], Iterator[Bar]]
_READERS: tuple[tuple[str, Callable[[str], SettingNode], _BarReader], ...] = (
    (r"pyproject\.toml|\.?coveragerc\.toml", from_toml, _python),
    (r"\.?coveragerc.*|setup\.cfg|tox\.ini", from_ini, _python),
    (r"\.?(nyc|c8)rc(\.json)?", tree.from_json, _nyc),
    (r"\.nycrc\.ya?ml", tree.from_yaml, _nyc),
    (r"\.?(nyc|c8).*[jt]s", tree.from_program, _nyc),
    (r".*\.json", tree.from_json, javascript_bars),
    (r".*\.[cm]?[jt]s", tree.from_program, javascript_bars),
    (r"\.?bunfig\.toml", from_toml, _bun),
    (r"\.?testcoverage\.ya?ml", tree.from_yaml, _go),
    (r"\.?tarpaulin\.toml", from_toml, _tarpaulin),
    (r"pom\.xml", from_xml, _jvm),
    (r".*\.gradle(\.kts)?", tree.from_program, _jvm),
    (r".*\.(..proj|props|targets|runsettings)", from_xml, _coverlet),
    (r"\.?codecov\.ya?ml", tree.from_yaml, _codecov),
)
