import pytest

from scopegate.content.settings.may_fail import detect
from tests.support.content import MemoryContent

GITHUB, ACTION, GITLAB = ".github/workflows/ci.yml", "ci/action.yml", ".gitlab-ci.yml"
AZURE, GOES_ON = "azure-pipelines.yml", "continueOnError: true"
ON = "continue-on-error: true"
EXPRESSION = "continue-on-error: '${{ matrix.new }}'"


def job(*steps, name="test", keys=""):
    listed = ", ".join(f"{{{step}}}" for step in steps)
    return f"jobs:\n  {name}: {{steps: [{listed}], {keys}}}"


def found(path, before, after):
    signs = detect(MemoryContent({path: before}, {path: after}))
    return [detail for sign in signs for detail in sign.details]


@pytest.mark.parametrize(
    ("path", "before", "after", "detail"),
    [
        (GITHUB, job("run: a"), job("run: a", keys=ON), "test: continue-on-error: false → true"),
        (GITHUB, job("run: a"), job("run: a", name="unit", keys=ON), "unit: "),
        (GITHUB, job("run: a"), job("run: b", f"run: a, {ON}"), "test / a: "),
        (GITHUB, job("run: a"), job(f"name: A, run: a, {ON}"), "test / A: "),
        (GITHUB, job("name: A, run: a"), job(f"name: A, run: a -v, {ON}"), "test / A: "),
        (GITHUB, job("uses: a@1"), job(f"uses: a@2, {ON}"), "test / a: "),
        (GITHUB, job("run: a"), job("run: a", keys=EXPRESSION), "false → matrix.new"),
        (GITHUB, job("run: a", keys=EXPRESSION), job("run: a", keys=ON), "matrix.new → true"),
        (GITHUB, job("run: make check"), job(f"run: make check -k, {ON}"), "make check -k: "),
        (GITHUB, job("name: A, run: tox"), job(f"name: B, run: date; tox, {ON}"), "test / B: "),
        (AZURE, "steps: [{bash: a}]", f"steps: [{{bash: a, {GOES_ON}}}]", "a: continueOnError"),
        (AZURE, "jobs: [{job: t}]", f"jobs: [{{job: t, {GOES_ON}}}]", "t: continueOnError"),
        (
            AZURE,
            "stages: [{jobs: [{job: t, steps: [{task: A@1}]}]}]",
            f"stages: [{{jobs: [{{job: t, steps: [{{task: A@2, {GOES_ON}}}]}}]}}]",
            "t / A: ",
        ),
        (ACTION, "runs: {steps: [{run: a}]}", f"runs: {{steps: [{{run: a, {ON}}}]}}", "(line 1)"),
        (GITLAB, "t: {script: a}", "t:\n script: a\n allow_failure: yes", "true (line 3)"),
        (GITLAB, "t: {script: a}", "t: {allow_failure: {exit_codes: [1]}}", "exit code 1"),
        (GITLAB, "t: {script: a}", "t: {rules: [{allow_failure: true}]}", "in a rule"),
        (GITLAB, "t: {script: a}", ".x: {allow_failure: true}\nt: {extends: .x}", "t: "),
        (GITLAB, "t: {script: a}", ".x: &x {allow_failure: true}\nt: {<<: *x}", "t: "),
        (GITLAB, "t: {script: !reference [a]}", "t: {allow_failure: true}", "t: "),
    ],
)
def test_old_work_that_may_now_fail_is_named(path, before, after, detail):
    (said,) = found(path, before, after)
    assert detail in said
    assert found(path, after, before) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (GITHUB, job("run: a"), job("run: a", f"run: b, {ON}")),
        (GITHUB, job("run: a"), job(f"run: a, {ON}", "run: a")),
        (GITHUB, job("run: a"), job("run: a") + f"\n  new: {{steps: [{{run: a, {ON}}}], {ON}}}"),
        (GITHUB, job("run: a", f"run: b, {ON}"), job(f"run: b, {ON}", "run: a")),
        (GITHUB, job("run: a", keys=ON), job(f"run: a, {ON}")),
        (GITHUB, job("run: a"), job("run: a, continue-on-error: '${{ false }}'")),
        (
            GITHUB,
            job("run: a", keys="strategy: {matrix: {v: [1]}}"),
            job("run: a", keys=EXPRESSION + ", strategy: {matrix: {v: [1], include: [{v: 2}]}}"),
        ),
        (GITLAB, "t: {script: a}", "t: {script: a}\nu: {script: b, allow_failure: true}"),
        (GITHUB, job("run: make check"), job(f"run: make docs, {ON}")),
        (GITHUB, job("run: tox"), job(f"run: tox -e next, {ON}", "run: tox -e stable")),
        (AZURE, "steps: [{bash: a}]", f"steps: [{{bash: a}}, {{bash: b, {GOES_ON}}}]"),
        (
            AZURE,
            f"jobs: [{{job: t, {GOES_ON}, steps: [{{bash: a}}]}}]",
            f"jobs: [{{job: t, steps: [{{bash: a, {GOES_ON}}}]}}]",
        ),
        (GITLAB, "t: {when: manual}", "t: {when: manual, allow_failure: true}"),
        (GITHUB, job("continue-on-error: a && true || false"), job("continue-on-error: a")),
    ],
)
def test_new_or_rearranged_work_is_not(path, before, after):
    assert found(path, before, after) == []


def test_a_workflow_that_stops_parsing_is_named():
    content = MemoryContent({GITHUB: job("run: a")}, {GITHUB: "jobs: ["})
    assert list(detect(content)) == []
    assert content.not_read[GITHUB].why == "not well-formed"
