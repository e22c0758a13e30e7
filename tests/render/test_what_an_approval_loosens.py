"""What an approver is shown: edits to the rules, tasks without limits, and the ways to approve."""

import json

import pytest

from scopegate.contract.load import load_contract, posted_task
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide
from scopegate.core.report import Report, RuleEdit
from scopegate.render.markdown import render_markdown
from scopegate.render.text import render_text
from tests.render.reports import POLICY_PATH, TASK_PATH, Page

POLICY = 'allowed_paths: ["src/**"]\nforbidden_paths: ["*.pem"]\nmax_files_changed: 10\n'
APPROVED = ".scopegate/approved/docs.yml"


def shown(repo, *args):
    """The rows under the text report's headings on edits."""
    done = repo.scopegate("check", *args)
    assert done.returncode == 1, done.stdout
    (block,) = (b for b in done.stdout.split("\n\n") if b.startswith("This change "))
    return block.splitlines()


def policy(text=POLICY):
    return load_contract(text.encode(), POLICY_PATH, "policy")


def test_an_edited_policy_shows_each_key_before_and_after(repo):
    repo.begin(POLICY + "applies_to: {branches: [work]}\n")
    loosened = 'allowed_files: ["src/**", "deploy/**"]\nmax_files_changed: 500\n'
    repo.commit({POLICY_PATH: loosened + "allow_self_approval: true\napplies_to: {branches: []}\n"})
    assert shown(repo) == [
        f"This change edits {POLICY_PATH}",
        "  - allowed_paths: src/** → src/**, deploy/**",
        "  - forbidden_paths: *.pem → not set",
        "  - max_files_changed: 10 → 500",
        "  - allow_self_approval: not set → true",
        "  - applies_to.branches: work → none",
    ]


def test_another_spelling_is_no_change_of_meaning(repo):
    repo.begin('allowed_paths: ["a/**", "b/**"]\nmax_files_changed: 10\n')
    same = {"max_files_changed": 10, "allowed_files": ["b/**", "a/**", "a/**"], "x-note": "new"}
    repo.commit({POLICY_PATH: None, ".scopegate/policy.json": json.dumps(same)})
    heading = "This change edits .scopegate/policy.json"
    assert shown(repo) == [heading, "  - No key changes its meaning."]


def test_added_and_deleted_rules_are_shown_even_outside_the_audience(repo):
    repo.begin("applies_to: {branches: [agent]}\n", {APPROVED: "allowed_paths: [docs/**]\n"})
    repo.commit({APPROVED: None, ".scopegate/approved/all.yml": 'allowed_paths: ["**"]\n'})
    assert shown(repo, "--branch", "work", "--author", "person") == [
        "This change adds .scopegate/approved/all.yml",
        "  - allowed_paths: not set → **",
        f"This change deletes {APPROVED}",
        "  - allowed_paths: docs/** → not set",
    ]
    assert "As changed, task all allows every path." in repo.scopegate("check").stdout


def test_an_unreadable_new_text_is_said_to_be_so(repo):
    repo.begin(files={"rules.yml": POLICY})
    repo.commit({"rules.yml": "allowed_paths: [\n"})
    assert shown(repo, "--policy", "rules.yml") == [
        "This change edits rules.yml",
        "  - The new text cannot be read as a contract, so what it allows is unknown.",
    ]


def edit_report(before, after, count=1):
    texts = (json.dumps({"allowed_paths": paths}) for paths in (before, after))
    return Report(rule_edits=(RuleEdit(POLICY_PATH, *map(policy, texts)),) * count)


def test_unchanged_entries_do_not_bury_the_new_one():
    paths = [f"src/part{number}/**" for number in range(900)]
    markdown = render_markdown(edit_report(paths, [*paths, "billing/**"]), max_bytes=1000)
    assert "900 unchanged entries → 900 unchanged entries, `billing/**`" in markdown


def test_large_edits_fit_and_say_how_much_is_left_out():
    paths = [f"src/part{number}/**" for number in range(900)]
    markdown = render_markdown(edit_report([], paths, count=40), max_bytes=5000)
    assert len(markdown.encode()) <= 5000
    assert "(900 in all)" in markdown and "(40 in all)" in markdown


def test_the_values_are_inert():
    entry = "@team <img src=x> [a](http://b.example) `` | #1"
    page = Page(render_markdown(edit_report([], [entry])))
    assert entry in page.code and "@team" not in page.prose
    assert not {"a", "img"} & set(page.tags)


@pytest.mark.parametrize("render", [render_text, render_markdown])
@pytest.mark.parametrize(
    ("keys", "ending"),
    [
        ({"allowed_paths": ["**"]}, "."),
        ({"allowed_paths": ["./**/*"]}, "."),
        ({"allowed_paths": ["/**/**/"]}, "."),
        ({"allowed_paths": ["*", "*/"]}, "."),
        ({"allowed_paths": ["{src,**}/?*"]}, "."),
        ({"allowed_paths": ["**", "!nothing"]}, " that its `!` patterns leave."),
        ({"allowed_paths": ["a"], "warn_paths": ["**"]}, ", as `warn_paths` covers the rest."),
        ({"allowed_paths": [], "violation_severity": "warning"}, ", as `violation_severity` only"),
        ({"allowed_paths": ["*"]}, None),
        ({"allowed_paths": ["*/**"]}, None),
        ({"allowed_paths": ["**/*.py", "src/**"]}, None),
        ({"allowed_paths": ["**", "!**"]}, None),
    ],
)
def test_a_task_that_allows_every_path_is_pointed_out(render, keys, ending):
    task = load_contract(json.dumps(keys).encode(), TASK_PATH, "task")
    output = render(Report(applied_contracts=(AppliedContract(task),)))
    assert f"allows every path{ending}" in output if ending else "every path" not in output


@pytest.mark.parametrize("render", [render_markdown, lambda r: render_text(r, on_github=True)])
@pytest.mark.parametrize(
    ("switch", "vouched", "path", "said"),
    [
        (True, False, "src/a.py", "An Approve review will do instead."),
        (True, True, ".github/workflows/ci.yml", "An Approve review will do instead."),
        (True, False, POLICY_PATH, "An Approve review will do for `contract_unapproved` only."),
        (True, True, POLICY_PATH, None),
        (True, True, "src/key.pem", None),
        (False, False, "src/a.py", None),
    ],
)
def test_a_review_is_offered_only_where_it_will_do(render, switch, vouched, path, said):
    rules = policy(f"{POLICY}allow_overrides: true\napprove_by_review: {str(switch).lower()}\n")
    task = load_contract(b"allowed_paths: [src/**]", TASK_PATH, "task")
    report = decide(Case((AppliedContract(rules), AppliedContract(task, vouched)), (Change(path),)))
    output = render(report)
    assert said in output if said else "review" not in output
    assert f"/scopegate approve {report.approvals_needed[0].digest}" in output
    assert "--approved" not in output and "review" not in render_text(report)


@pytest.mark.parametrize("render", [render_text, render_markdown])
def test_a_posted_task_says_where_it_is_and_how_to_widen_it(render):
    block = "allowed_paths: [src/**]\nmax_files_changed: 0"
    task = posted_task(block, "a comment on #7", "issue-7", "Retry", None)
    output = render(
        decide(Case((AppliedContract(task, origins=("posted",)),), (Change("docs/a.md"),)))
    )
    assert ", posted in a comment on #7" in output
    for advice in ("with `/scopegate allow`", "block again, with a wider `max_files_changed`"):
        assert advice in " ".join(output.split())
    assert "replan" not in output


@pytest.mark.parametrize("line", ["sudo ls", "make", "curl https://example.org"])
def test_explain_does_not_advise_as_if_the_line_had_run(repo, line):
    repo.begin('forbidden_commands: ["sudo *"]\nallowed_commands: ["curl *"]\nnetwork_egress: []\n')
    output = repo.scopegate("explain", "--command", line).stdout
    assert "Next: Do the work without it." in output and "new branch" not in output
