"""The smallest case for each reason code, trigger and protected path: none can be switched off."""

import pytest

from scopegate.commands.check import verdict
from scopegate.contract.load import load_contract
from scopegate.core.case import Case, Observation, SourceCommit, Statuses
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import ABSENT, EXECUTABLE, SUBMODULE, SYMLINK, Change
from scopegate.core.command_line import CommandLine, Place
from scopegate.core.content import Sign
from scopegate.core.contract import BUILT_IN_SIGN_OFFS, CONTENT_CHECKS, AppliedContract
from scopegate.core.decide import decide
from scopegate.core.run import Command, Run
from scopegate.inputs.logs import read_runs
from tests.support.github import LoopbackGitHub
from tests.support.github_server import Fault
from tests.support.scratch import BIN, log_text

TASK = "allowed_paths: [a]\nforbidden_paths: [z]\nrollback_plan: Revert.\n"
FILE = "100644"


def case(policy="version: 1", task=None, vouched=True, paths=(), **facts):
    layers = [AppliedContract(load_contract(policy.encode(), "policy.yml", "policy"))]
    if task:
        layers.append(AppliedContract(load_contract(task.encode(), "T.yml", "task"), vouched))
    return Case(tuple(layers), **{"changes": tuple(map(Change, paths)), **facts})


def ran(*commands, denied=False, **start):
    text = log_text(*commands, **start)
    text = text.replace('"command": ', '"denied": true, "command": ') if denied else text
    return tuple(read_runs([("a.jsonl", text.encode())], Place()))


def features(base, head, task=None):
    statuses = (dict(zip("TU", words.split(), strict=False)) for words in (base, head))
    return case("feature_list: f.json", task, features=Statuses(*statuses))


def pinned(premise, **facts):
    return case("source_commit: abcd", source_commits={"abcd": premise}, **facts)


# The blocks, and the warnings after a `~`, that each case must give, and no others.
DECIDED = [
    ("intent_id_mismatch", case(task=TASK, runs=ran(task="U"))),
    ("intent_id_mismatch", case(task=TASK, observation=Observation(0, 0, "U"))),
    ("context_id_mismatch", case("context_id: a", context="b")),
    ("context_id_mismatch", case("context_id: a", runs=ran(context_id="b"))),
    ("context_id_mismatch", case("context_id: a", observation=Observation(0, 0))),
    ("source_commit_mismatch", pinned(SourceCommit("ef01", False))),
    ("source_commit_mismatch", pinned(SourceCommit("ef01", True, ("a",)))),
    ("source_commit_mismatch", pinned(SourceCommit("abcd", True), runs=ran(source_commit="ef01"))),
    ("contract_unapproved:T", case(task=TASK, vouched=False)),
    ("contract_incomplete:goal", case("required_fields: goal", TASK)),
    ("~contract_incomplete:forbidden_paths", case(task=TASK.replace("[z]", "[]"))),
    ("task_missing", case("require_task: true")),
    ("path_forbidden:a", case("forbidden_paths: a", paths="a")),
    ("path_protected:f", case(paths="f", protected_files=("f",))),
    *((f"~{code}:a", case(paths="a", signs=(Sign(code, "a", "Why."),))) for code in CONTENT_CHECKS),
    ("path_protected:w", case(paths="aw", is_exempt=True, gate_workflows=("w",))),
    ("path_protected:.scopegate/a", case(paths=[".scopegate/a"], is_exempt=True)),
    ("path_out_of_scope:b", case("allowed_paths: a", paths="b")),
    ("~path_out_of_scope:b", case("{allowed_paths: a, warn_paths: b}", paths="b")),
    ("path_out_of_scope:b", case("{allowed_paths: a, warn_paths: b, block_paths: b}", paths="b")),
    ("path_out_of_scope:b path_out_of_scope:c violation_budget_exceeded",
     case("{allowed_paths: a, violation_budget: 1}", paths="bc")),
    ("max_files_changed_exceeded", case("max_files_changed: 0", paths="a")),
    ("max_diff_lines_exceeded", case("max_diff_lines: 1", changes=(Change("a", None, 1, 1),))),
    ("max_binary_bytes_exceeded",
     case("max_binary_bytes: 1", changes=(Change("a", binary=True, binary_bytes=2),))),
    ("command_forbidden:make", case("forbidden_commands: make", runs=ran("make"))),
    ("command_forbidden:$x", case("forbidden_commands: make", runs=ran("$x"))),
    ("command_not_allowed:make", case("allowed_commands: []", runs=ran("make"))),
    ("max_commands_exceeded", case("max_commands: 0", runs=ran("make"))),
    ("command_log_missing", case("max_commands: 0")),
    ("~command_denied:make", case("max_commands: 0", runs=ran("make", denied=True))),
    ("acceptance_missing:make", case("acceptance_criteria: make", runs=ran())),
    ("acceptance_failed:make", case("acceptance_criteria: make", runs=ran(("make", 1)))),
    (
        "acceptance_stale:make",
        case(
            "acceptance_criteria: make",
            runs=(Run((Command(CommandLine("make", at_root="make"), change_digests=("a",)),)),),
        )._replace(change_digests=frozenset("b")),
    ),
    ("time_budget_exceeded", case("time_budget_minutes: 1", runs=(Run(minutes=2),))),
    ("network_host_not_allowed:a.test", case("network_egress: []", runs=ran("curl a.test"))),
    ("network_host_not_allowed:h", case("network_egress: []", runs=(Run((), (("h", False),)),))),
    ("network_host_unknown:curl", case("network_egress: []", runs=ran("curl"))),
    ("approval_required:n", case("approvals_required: {name: n, paths: a}", paths="a")),
    ("approval_required:n", case("approvals_required: {name: n, commands: m}", runs=ran("m"))),
    ("~approval_unverifiable:taste", case("approvals_required: taste")),
    ("feature_multiple_in_progress", features("in_progress todo", "in_progress in_progress")),
    ("feature_multiple_changed", features("todo todo", "done done")),
    ("feature_not_active:T", features("todo", "todo", TASK)),
    ("feature_not_active:T", features("done", "done", TASK)),
    ("feature_not_active:T", features("", "in_progress", TASK)),
]  # fmt: skip


def found(case):
    return " ".join("~" * (f.severity == "warning") + f.reason for f in decide(case).findings)


@pytest.mark.parametrize(("expected", "case"), DECIDED, ids=[row[0] for row in DECIDED])
def test_each_rule_fires_alone(expected, case):
    assert found(case) == expected


TRIGGERED = {
    "new_dependency": {"new_dependencies": {"go.mod": ("x",)}},
    "file_deletion": {"changes": (Change("a", old_mode=FILE, new_mode=ABSENT),)},
    "binary_file": {"changes": (Change("a", binary=True, binary_bytes=1),)},
    "executable_bit": {"changes": (Change("a", old_mode=FILE, new_mode=EXECUTABLE),)},
    "symlink": {"changes": (Change("a", old_mode=ABSENT, new_mode=SYMLINK),)},
    "submodule": {"changes": (Change("a", old_mode=ABSENT, new_mode=SUBMODULE),)},
}


@pytest.mark.parametrize("name", BUILT_IN_SIGN_OFFS)
def test_each_trigger_fires_alone(name):
    policy = f"approvals_required: [{', '.join(BUILT_IN_SIGN_OFFS)}]"
    assert found(case(policy, **TRIGGERED[name])) == f"approval_required:{name}"


PROTECTED = """
    .scopegate/policy.yml .github/workflows/ci.yml .gitlab-ci.yml .claude/settings.local.json
    .codex/config.toml .cursor/hooks.json .devin/hooks.json .gemini/settings.json
    .github/copilot/settings.json .github/hooks/a.json .windsurf/hooks.json .github
"""


@pytest.mark.parametrize("path", PROTECTED.split())
def test_no_contract_opens_a_protected_path(path):
    assert found(case("allowed_paths: '**'", paths=[path])) == f"path_protected:{path}"


T, U = (f".scopegate/tasks/{name}.yml" for name in "TU")
# Codes from outside the core: the files in the work tree, and the options.
GATHERED = {
    "task_missing": ({}, "--task U"),
    "task_ambiguous": ({T: TASK, U: TASK}, ""),
    "task_closed": ({}, "--task C"),
    "contract_missing": ({}, "--contract none.yml"),
    "contract_invalid": ({T: "goal:"}, ""),
    "observation_invalid": ({"a": "[]"}, "--observation a"),
    "command_log_invalid": ({"a.jsonl": "ls"}, "--log a.jsonl"),
    "git_error": ({}, "--base none"),
    "limit_exceeded": ({T: "[" * 21}, ""),
}


def codes(report):
    return {reason.partition(":")[0] for reason in report["reasons"]}


@pytest.mark.parametrize("code", GATHERED)
def test_each_code_from_gathering_blocks(repo, code):
    files, options = GATHERED[code]
    repo.begin("version: 1", {".scopegate/closed/C/contract.yml": TASK})
    repo.write(files)
    assert code in codes(repo.check(*options.split()))


def test_contract_modified(repo):
    repo.begin()
    repo.write({T: TASK})
    repo.scopegate("start", "T")
    repo.write({T: TASK + "goal: More."})
    assert repo.check()["reasons"] == ["contract_modified:T"]


def test_github_error(repo):
    repo.begin("version: 1")
    with LoopbackGitHub(repo) as github:
        github.inject(Fault(401, on="/repos/", times=float("inf")))
        run = github.run_gate(github.open_pull())
    assert (run.exit_code, run.outputs["reasons"]) == (2, '["github_error"]')


def test_scope_unread(repo):
    repo.begin("tasks_from_issues: true")
    repo.commit({"b": ""})
    with LoopbackGitHub(repo) as github:
        github.open_issue("```scopegate\nallowed_paths: [a]\n```")
        pull = github.open_pull(body="See #1")
        run = github.run_gate(pull)
        assert (run.exit_code, "scope_unread" in pull.report) == (0, True)


def test_internal_error():
    report = verdict(lambda: 1 / 0)
    assert (report.exit_code, report.findings[0].code) == (2, "internal_error")


def test_confinement_unavailable(repo):
    repo.begin("goal: x")
    no_engine = {"PATH": f"{BIN}:/usr/bin:/bin"}
    for command in (("run", "--confine", "--", "touch", "ran"), ("verify", "--confine")):
        done = repo.scopegate(*command, env=no_engine)
        assert (done.returncode, "confinement_unavailable" in done.stdout + done.stderr) == (
            2,
            True,
        )
    assert not (repo.path / "ran").exists()


def test_forbidden_in_history(repo):
    repo.begin("forbidden_paths: a")
    repo.commit({"a": ""})
    repo.commit({"a": None})
    assert repo.check()["warnings"] == ["forbidden_in_history:a"]


def test_every_code_has_a_case():
    decided = {reason.strip("~").partition(":")[0] for row in DECIDED for reason in row[0].split()}
    on_their_own = {code for code in CATALOGUE if f"test_{code}" in globals()}
    assert {*decided, *GATHERED, *on_their_own} == set(CATALOGUE)
