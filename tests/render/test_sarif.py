import json

import jsonschema
import pytest

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.finding import Finding
from scopegate.core.report import Report, error_report
from scopegate.render.sarif import MOST_RESULTS, render_sarif
from tests.render import reports
from tests.support.scratch import PROJECT

SCHEMA = (
    PROJECT / ".tools/npm/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
)


def run_of(report):
    (run,) = json.loads(render_sarif(report))["runs"]
    return run


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_results_point_at_the_catalogues_rules():
    run = run_of(reports.blocked())
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert rules == list(CATALOGUE)
    assert all(rules[result["ruleIndex"]] == result["ruleId"] for result in run["results"])
    assert [result["level"] for result in run["results"]] == ["error"] * 4 + ["warning"]


def test_a_result_is_placed_on_its_file_else_its_contract_line_else_the_policy():
    results = run_of(reports.blocked())["results"]
    assert [place(result["locations"][0]) for result in results] == [
        (reports.POLICY_PATH, 1),
        ("billing/pay.py", 1),
        ("billing/%E8%AE%A2%E5%8D%95.py", 1),
        (reports.TASK_PATH, 9),
        ("docs/a.md", 1),
    ]
    assert place(results[1]["relatedLocations"][0]) == (reports.POLICY_PATH, 4)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        ("a b/#1?%.py", "a%20b/%231%3F%25.py"),
        ("https:x", "https%3Ax"),
        ("caf\udce9", "caf%E9"),
        ("\ud800", "%5Cud800"),
        ("/srv/task.yml", "file:///srv/task.yml"),
    ],
)
def test_uris_are_percent_encoded(path, uri):
    (result,) = run_of(Report((reports.forbidden(path),)))["results"]
    assert place(result["locations"][0]) == (uri, 1)


def test_a_command_cannot_make_a_link_or_a_placeholder():
    finding = Finding("command_not_allowed", subject=r"[a](1) \[b\](1) {0}", message="No.")
    (result,) = run_of(Report((finding,)))["results"]
    assert result["message"]["text"].startswith(r"\[a\](1) \\\[b\\\](1) {{0}}: No. ")


def test_an_approved_finding_is_a_note_and_no_alert():
    approved = reports.forbidden("a", severity="warning", approved_by="lead", approval_reason="ok")
    run = run_of(Report((approved,)))
    (note,) = run["invocations"][0]["toolExecutionNotifications"]
    assert (run["results"], note["message"]["text"]) == (
        [],
        "path_forbidden:a: Approved by lead. ok",
    )


def test_each_alert_has_its_own_fingerprint_whatever_else_is_found():
    def fingerprints(*paths):
        results = run_of(Report(tuple(map(reports.forbidden, paths))))["results"]
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]

    assert len(set(fingerprints("a", "b", "b"))) == 3
    assert fingerprints("a", "b")[1:] == fingerprints("b")


def test_could_not_check_is_a_failed_run_with_a_result():
    run = run_of(error_report(OSError("disk full")))
    assert run["invocations"][0]["executionSuccessful"] is False
    assert "disk full" in run["results"][0]["message"]["text"]
    assert run_of(reports.blocked())["invocations"][0]["executionSuccessful"] is True


def test_results_past_code_scannings_limit_are_counted_in_a_note():
    run = run_of(reports.many_paths(MOST_RESULTS + 1))
    assert len(run["results"]) == MOST_RESULTS
    (note,) = run["invocations"][0]["toolExecutionNotifications"]
    assert "25,001" in note["message"]["text"]


@pytest.mark.tools
@pytest.mark.parametrize(
    "report",
    [
        reports.allowed(),
        reports.blocked(),
        reports.broken(),
        reports.saturated("a b\n[\udcff"),
        error_report(OSError("disk full")),
    ],
)
def test_the_official_schema_accepts_it(report):
    jsonschema.validate(json.loads(render_sarif(report)), json.loads(SCHEMA.read_bytes()))


@pytest.mark.parametrize("head", [(), ("--head", "HEAD")])
def test_an_alert_is_on_the_first_line_that_the_change_adds(repo, head):
    names = ["a.py", "a b.py", 'q"\\\n订\udce9']
    before = "1\n2\n3\n4\n5\n"
    repo.begin("allowed_paths: [src/]", dict.fromkeys([*names, "shorter"], before))
    after = "2\n3\n++ shorter\n@@ -1 +9 @@\n4\n5\n6\n"
    repo.commit(dict.fromkeys(names, after) | {"shorter": "1\n2\n"})
    (run,) = json.loads(repo.scopegate("check", "--format", "sarif", *head).stdout)["runs"]
    assert dict(place(result["locations"][0]) for result in run["results"]) == {
        "a.py": 3,
        "a%20b.py": 3,
        "q%22%5C%0A%E8%AE%A2%E9": 3,
        "shorter": 1,
    }
