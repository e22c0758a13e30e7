"""A scope in people's words, in whichever issue the pull request names."""

import pytest

POLICY = """\
tasks_from_issues: true
applies_to: {branches: [work, "claude*"]}
required_fields: [goal, forbidden_paths, rollback_plan]
"""
BOT = "cloud-agent[bot]"
STRAY, BANNED = "path_out_of_scope:LICENSE", "path_forbidden:LICENSE"
BLOCK = "A typo.\r\n\r\n```scopegate\r\nallowed_paths: [docs/]\r\n```\r\n"
FORM = (
    '### What is wrong?\r\n\r\n<img src="typo.png">\r\n\r\n'
    "### Allowed paths\r\n\r\n- [ ] `docs/` (the guide)\r\n- [ ] whatever else it takes\r\n\r\n"
    "### Do not touch\r\n\r\n_No response_\r\n"
)
BAN = "**Do not touch:**\r\n- `LICENSE`\r\n"
GUESS = "## Files to change\r\n\r\n- `docs/guide.md`\r\n"


@pytest.fixture
def begin(repo):
    def begin(policy=""):
        repo.begin(POLICY + policy, {"docs/guide.md": "teh\n", "LICENSE": "terms\n"})
        repo.commit({"docs/guide.md": "the\n", "LICENSE": "other terms\n"})

    return begin


def test_a_closing_keyword_counts_on_another_base_and_is_run_again(repo, github, begin):
    begin()
    repo.git("branch", "release", "main")
    issue = github.open_issue(FORM)
    pull = github.open_pull(base="release", author=BOT, body="Closes #1\r\nAfter #2, see #77")
    assert pull.closes == []
    assert github.run_gate(pull).reasons == [STRAY]
    assert "without 1 item that named no path" in pull.report

    issue.rewrite("maintainer", FORM.replace("whatever else it takes", "`LICENSE`"))
    assert github.run_action("issues", issue.event(before=FORM)).exit_code == 0
    assert github.run_requested_rerun().exit_code == 0


@pytest.mark.parametrize(
    ("scope", "reasons"),
    [
        (FORM, [STRAY]),
        (BAN, [BANNED]),
        ("```scopegate\nforbidden_paths: [LICENSE]\n```", [BANNED]),
        (BLOCK, ["feature_not_active:issue-1", STRAY]),
    ],
)
def test_only_a_block_with_allowed_paths_has_to_name_a_feature(repo, github, scope, reasons):
    plan = '{"features": [{"id": "search", "status": "todo"}]}'
    repo.begin(POLICY + "feature_list: plan.json\n", {"plan.json": plan})
    repo.commit({"LICENSE": "other terms\n"})
    github.open_issue(scope)
    run = github.run_gate(github.open_pull(author=BOT, body="Fixes #1"))
    assert sorted(run.reasons) == reasons


def test_a_listed_ban_outlasts_the_allowed_paths_beside_it(github, begin):
    begin()
    issue = github.open_issue(f"**Allowed paths:** `docs/`\n\n{BAN}")
    pull = github.open_pull(author=BOT, body="Fixes #1")
    assert BANNED in github.run_gate(pull).reasons
    issue.comment("maintainer", "**Allowed paths:** `docs/`, `LICENSE`")
    assert github.run_gate(pull).reasons == [BANNED]


def test_a_scope_in_a_reviews_summary_is_named(github, begin):
    begin()
    pull = github.open_pull(author=BOT)
    pull.review("maintainer", "CHANGES_REQUESTED", body=BAN)
    assert github.run_gate(pull).exit_code == 0
    assert "it is a review's summary" in pull.report


def test_a_scope_in_another_repository_is_named(github, begin):
    begin()
    github.open_issue(BAN, repository="example-org/plans", number=7)
    pull = github.open_pull(author=BOT, body="Fixes example-org/plans#7")
    assert github.run_gate(pull).exit_code == 0
    assert "it is in another repository" in pull.report


def test_a_related_issue_is_enforced_unvouched_and_is_run_again(github, begin):
    begin()
    issue = github.open_issue(BLOCK)
    pull = github.open_pull(author=BOT, body="Part of example-org/shop#1")
    assert github.run_gate(pull).reasons == ["contract_unapproved:issue-1", STRAY]
    ban = issue.comment("maintainer", BAN)
    assert github.run_action("issue_comment", issue.comment_event(ban)).exit_code == 0
    assert BANNED in github.run_requested_rerun().reasons


def test_a_branch_names_its_issue_and_a_mention_only_warns(repo, github, begin):
    begin()
    github.open_issue(BLOCK)
    github.open_issue(BAN)
    repo.git("branch", "claude-issue-1-typo")
    pull = github.open_pull("claude-issue-1-typo", author=BOT, body="Found beside #2.")
    assert github.run_gate(pull).reasons == [STRAY]
    assert "scope_unread" in pull.report
    assert "line 1 of issue #2" in pull.report
    assert "Closes #2" in pull.report


@pytest.mark.parametrize("ban", [BAN, "```scopegate\nforbidden_paths: [LICENSE]\n```"])
def test_a_ban_adds_to_a_committed_task_of_the_same_name(repo, github, begin, ban):
    begin()
    task = "goal: Mend\nallowed_paths: [LICENSE]\nforbidden_paths: [x]\nrollback_plan: Revert\n"
    repo.commit({".scopegate/tasks/issue-1.yml": task})
    github.open_issue(ban)
    run = github.run_gate(github.open_pull(author=BOT, body="Fixes #1"))
    assert run.reasons == ["contract_unapproved:issue-1", BANNED, "path_out_of_scope:docs/guide.md"]


def test_a_list_leaves_a_persons_change_unjudged_run_after_run(repo, github, begin):
    begin()
    repo.git("branch", "by-hand")
    github.open_issue(FORM)
    pull = github.open_pull("by-hand", body="Fixes #1")
    run = github.run_gate(pull)
    assert (run.exit_code, "scope_unread" in run.summary) == (0, True)
    pull.rewrite("author", "A small fix.")
    assert github.run_gate(pull).exit_code == 0


def test_a_guess_only_warns_and_is_never_missed(github, begin):
    begin("violation_severity: error\nblock_paths: [LICENSE]\n")
    github.open_issue(GUESS)
    pull = github.open_pull(body="Fixes #1")
    assert github.run_gate(pull).exit_code == 0
    assert "path_out_of_scope" in pull.report
    pull.rewrite("author", "A small fix.")
    assert github.run_gate(pull).exit_code == 0


def test_a_guess_is_no_task_where_one_is_required(github, begin):
    begin("require_task: true\n")
    github.open_issue(GUESS)
    assert github.run_gate(github.open_pull(body="Fixes #1")).reasons == ["task_missing"]


def test_an_outsiders_list_and_a_description_state_no_scope(github, begin):
    begin()
    github.open_issue(FORM, author="stranger")
    pull = github.open_pull(body=f"Fixes #1\r\n\r\n{BAN}")
    assert github.run_gate(pull).exit_code == 0
    assert "no write permission" in pull.report


def test_a_history_that_github_has_cut_vouches_for_nothing(github, begin):
    begin()
    issue = github.open_issue(BLOCK)
    for number in range(99):
        issue.rewrite("maintainer", f"{number}. {BLOCK}")
    run = github.run_gate(github.open_pull(author=BOT, body="Fixes #1"))
    assert run.reasons == ["contract_unapproved:issue-1", STRAY]


def test_named_issues_cost_no_calls_of_their_own(github, begin):
    begin()
    github.open_issue(FORM.replace("whatever else it takes", "`LICENSE`"))
    others = [github.open_issue(BLOCK, author=f"user{n}").number for n in range(12)]
    body = "Closes #1. See also " + ", ".join(f"#{number}" for number in others)
    assert github.run_gate(github.open_pull(author=BOT, body=body)).exit_code == 0
    assert len(github.api_calls) <= 10, "\n".join(map(str, github.api_calls))


def test_a_ban_in_html_is_enforced_and_a_loose_label_is_named(github, begin):
    begin()
    github.open_issue("## Scope\r\n- docs/\r\n\r\n<h3>Don't touch</h3><ul><li>LICENSE</li></ul>")
    pull = github.open_pull(author=BOT, body="Fixes #1")
    assert github.run_gate(pull).reasons == [BANNED]
    assert "line 1 of issue #1" in pull.report


@pytest.mark.parametrize("before", ["", "**Do not touch:** `deploy/`"], ids=["added", "edited"])
def test_an_edit_to_a_ban_brings_back_no_older_allowed_paths(github, begin, before):
    begin()
    wide = "**Allowed paths:** `docs/`, `LICENSE`\n\n"
    issue = github.open_issue(wide + before)
    narrower = issue.comment("maintainer", "**Allowed paths:** `docs/`")
    pull = github.open_pull(author=BOT, body="Fixes #1")
    assert github.run_gate(pull).reasons == [STRAY]
    issue.rewrite("maintainer", f"{wide}**Do not touch:** `deploy/`, `infra/`")
    assert github.run_gate(pull).reasons == [STRAY]
    issue.comments.remove(narrower)
    assert github.run_gate(pull).reasons == ["task_missing"]
    issue.rewrite("maintainer", issue.body.replace("`docs/`", "`docs/`, `src/`"))
    assert github.run_gate(pull).exit_code == 0


@pytest.mark.parametrize("after", ["", "**Do not touch:** `deploy/`"], ids=["removed", "edited"])
def test_a_review_does_not_approve_a_later_edit_to_a_tasks_ban(github, begin, after):
    begin("approve_by_review: true\n")
    wide = "**Allowed paths:** `docs/`, `LICENSE`\n\n"
    issue = github.open_issue(wide + BAN, author="author")
    pull = github.open_pull(body="Fixes #1")
    github.run_gate(pull)
    pull.review("maintainer")
    assert github.run_gate(pull).reasons == [BANNED]
    issue.rewrite("author", wide + after)
    for _ in range(2):
        assert github.run_gate(pull).reasons == ["contract_unapproved:issue-1"]
    pull.review("maintainer")
    assert github.run_gate(pull).exit_code == 0
