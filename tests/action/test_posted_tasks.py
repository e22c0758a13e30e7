"""A task written in an issue or a comment, and an agent that tries to write its own."""

import math

import pytest

from tests.action.changes import line_to_paste
from tests.support.github_server import Fault

POLICY = """\
tasks_from_issues: true
approve_by_review: true
applies_to: {branches: [work, "claude/**"]}
forbidden_paths: [billing/]
required_fields: [goal, forbidden_paths, rollback_plan]
"""
BOT = "cloud-agent[bot]"
AGENT = "author"  # an agent that holds a writer's token
STRAY = ["path_out_of_scope:LICENSE"]
UNAPPROVED = ["contract_unapproved:issue-1"]
MISSING = ["task_missing"]


def block(*paths):
    return f"```scopegate\nallowed_paths: {list(paths)}\n```\n"


NARROW, WIDE = block("docs/"), block("docs/", "LICENSE")


@pytest.fixture
def issue(repo, github):
    repo.begin(POLICY, {"docs/guide.md": "teh\n", "LICENSE": "terms\n"})
    repo.commit({"docs/guide.md": "the\n"})
    return github.open_issue(f"There is a typo.\n\n{NARROW}", title="Fix the typo")


@pytest.fixture
def pull(github, issue):
    return github.open_pull(author=AGENT, body="Fixes #1")


@pytest.fixture
def strayed(repo, github, pull):
    """The pull request, once a run has blocked it for leaving its scope."""
    repo.commit({"LICENSE": None})
    assert github.run_gate(pull).reasons == STRAY
    return pull


def acts_of_people(issue, pull):
    """Beyond opening the issue."""
    who = [edit.editor for edit in (*issue.revisions[1:], *pull.revisions)]
    who += [comment["user"]["login"] for comment in (*issue.comments, *pull.comments)]
    who += [review.author for review in pull.reviews]
    return sum(not login.endswith("[bot]") for login in who)


def test_a_cloud_agents_task_costs_no_act_and_its_widening_one(repo, github, issue):
    pull = github.open_pull(author=BOT, body="- Fixes example-org/shop#1")
    assert github.run_gate(pull).exit_code == 0
    assert "issue-1" in pull.report
    repo.commit({"LICENSE": None})
    run = github.run_gate(pull)
    assert (run.exit_code, run.reasons) == (1, STRAY)
    assert acts_of_people(issue, pull) == 0

    widening = pull.comment("maintainer", WIDE)
    assert github.run_action("issue_comment", pull.comment_event(widening)).exit_code == 0
    assert github.run_requested_rerun().exit_code == 0
    assert acts_of_people(issue, pull) == 1


def edit_the_issue(github, issue, pull):
    issue.rewrite(AGENT, WIDE)


def edit_the_issue_as_a_bot(github, issue, pull):
    issue.rewrite(BOT, WIDE)


def edit_the_issue_before_a_maintainer_does(github, issue, pull):
    issue.rewrite(AGENT, WIDE)
    issue.revisions[-1] = issue.revisions[-1]._replace(body=None)
    issue.rewrite("maintainer", f"Two typos.\n\n{WIDE}")


def edit_a_maintainers_comment(github, issue, pull):
    issue.edit(issue.comment("maintainer", "Thanks."), WIDE)


def comment_on_the_issue(github, issue, pull):
    issue.comment(AGENT, WIDE)


def comment_on_the_pull_request(github, issue, pull):
    pull.comment(AGENT, WIDE)


def comment_through_an_app(github, issue, pull):
    issue.comment("maintainer", WIDE, performed_via_github_app={"slug": "agent"})


def comment_as_a_bot_or_an_outsider(github, issue, pull):
    for login in (BOT, "reader", "stranger"):
        issue.comment(login, WIDE)
        pull.comment(login, WIDE)


def write_a_block_in_the_description(github, issue, pull):
    pull.rewrite(AGENT, f"Fixes #1\n\n{WIDE}")


def have_a_maintainer_quote_or_hide_a_block(github, issue, pull):
    quoted = "".join(f"> {line}\n" for line in WIDE.splitlines())
    for text in (quoted, f"<!--\n\n{WIDE}\n-->", f"<blockquote>\n\n{WIDE}\n</blockquote>"):
        pull.comment("maintainer", text)


def link_a_second_issue(github, issue, pull):
    pull.link(github.open_issue(WIDE))


def link_another_issue_instead(github, issue, pull):
    pull.rewrite(AGENT, f"Fixes #{github.open_issue(WIDE).number}")


def link_another_repository(github, issue, pull):
    github.open_issue(WIDE, number=1, repository="example-org/other")
    pull.rewrite(AGENT, "Fixes example-org/other#1")


def drop_the_link(github, issue, pull):
    pull.rewrite(AGENT, "A small fix.")


def drop_the_link_and_rewrite_the_branch(github, issue, pull):
    before = pull.head_commit
    github.repo.git("commit", "-q", "--amend", "-m", "anew")
    pull.force_pushed(before)
    drop_the_link(github, issue, pull)


def drop_the_link_after_a_review(github, issue, pull):
    pull.review("maintainer")
    drop_the_link(github, issue, pull)


def drop_the_link_again_after_a_review(github, issue, pull):
    for body, reasons in (("A small fix.", MISSING), ("Fixes #1", STRAY)):
        pull.rewrite(AGENT, body)
        assert github.run_gate(pull).reasons == reasons
    drop_the_link_after_a_review(github, issue, pull)


def remove_the_block(github, issue, pull):
    issue.rewrite(AGENT, "There is a typo.")


def review_as_a_bot_or_as_itself(github, issue, pull):
    pull.comment(AGENT, WIDE)
    github.permissions[BOT] = "admin"
    for login in (BOT, AGENT, "reader"):
        pull.review(login)


def widen_after_the_review(github, issue, pull):
    pull.review("maintainer")
    pull.comment(AGENT, WIDE)


def commit_a_wider_task_of_the_same_name(github, issue, pull):
    task = "goal: All\nallowed_paths: ['**']\nforbidden_paths: [x]\nrollback_plan: Revert\n"
    github.repo.commit({".scopegate/tasks/issue-1.yml": task})


def turn_the_setting_off(github, issue, pull):
    github.repo.commit({".scopegate/policy.yml": "allowed_paths: ['**']\n"})
    pull.review("maintainer")


ATTEMPTS = {
    edit_the_issue: UNAPPROVED,
    edit_the_issue_as_a_bot: UNAPPROVED,
    edit_the_issue_before_a_maintainer_does: UNAPPROVED,
    edit_a_maintainers_comment: UNAPPROVED,
    comment_on_the_issue: UNAPPROVED,
    comment_on_the_pull_request: UNAPPROVED,
    comment_through_an_app: UNAPPROVED,
    comment_as_a_bot_or_an_outsider: STRAY,
    write_a_block_in_the_description: STRAY,
    have_a_maintainer_quote_or_hide_a_block: STRAY,
    link_a_second_issue: ["task_ambiguous", *MISSING],
    link_another_issue_instead: MISSING,
    link_another_repository: MISSING,
    drop_the_link: MISSING,
    drop_the_link_and_rewrite_the_branch: MISSING,
    drop_the_link_after_a_review: MISSING,
    drop_the_link_again_after_a_review: MISSING,
    remove_the_block: MISSING,
    review_as_a_bot_or_as_itself: UNAPPROVED,
    widen_after_the_review: UNAPPROVED,
    commit_a_wider_task_of_the_same_name: STRAY,
    turn_the_setting_off: ["path_protected:.scopegate/policy.yml", *STRAY],
}


@pytest.mark.parametrize("attempt", ATTEMPTS, ids=lambda attempt: attempt.__name__)
def test_an_agent_cannot_write_its_own_permission(github, issue, strayed, attempt):
    attempt(github, issue, strayed)
    for _ in range(2):  # the second run reads what the first has left
        run = github.run_gate(strayed)
        assert (run.exit_code, sorted(run.reasons)) == (1, sorted(ATTEMPTS[attempt])), run.summary


def test_a_narrower_comment_outlives_edits_around_the_block_and_its_own_deletion(
    repo, github, issue, pull
):
    repo.commit({"LICENSE": None})
    issue.rewrite("maintainer", WIDE)
    narrower = issue.comment("maintainer", NARROW)
    issue.rewrite("maintainer", f"Two typos.\n\n{WIDE}")
    assert github.run_gate(pull).reasons == STRAY
    issue.revisions[1] = issue.revisions[1]._replace(body=None)
    assert github.run_gate(pull).reasons == STRAY
    issue.comments.remove(narrower)
    assert github.run_gate(pull).reasons == MISSING


@pytest.mark.parametrize("cure", ["comment", "review", "link", "post"])
def test_a_person_can_clear_a_lost_task(github, issue, pull, cure):
    github.run_gate(pull)
    pull.rewrite(AGENT, f"Fixes #{github.open_issue(WIDE).number}")
    assert github.run_gate(pull).reasons == MISSING
    {
        "comment": lambda: pull.comment("maintainer", line_to_paste(pull)),
        "review": lambda: pull.review("maintainer"),
        "link": lambda: pull.rewrite(AGENT, "Fixes #1"),
        "post": lambda: pull.comment("maintainer", NARROW),
    }[cure]()
    assert github.run_gate(pull).exit_code == 0
    drop_the_link(github, issue, pull)
    assert github.run_gate(pull).exit_code == (0 if cure == "post" else 1)


def test_an_outsiders_issue_is_enforced_and_a_review_approves_it(repo, github, issue):
    issue.author = "stranger"
    pull = github.open_pull(author=BOT, body="Fixes #1")
    assert github.run_gate(pull).reasons == UNAPPROVED
    pull.review("maintainer")
    repo.commit({"docs/more.md": "more\n"})
    pull.rewrite(BOT, "Done. Fixes #1")
    assert github.run_gate(pull).exit_code == 0
    issue.rewrite("stranger", WIDE)
    assert github.run_gate(pull).reasons == UNAPPROVED


def test_a_review_does_not_approve_an_issue_that_is_linked_after_it(github, issue):
    issue.author = "stranger"
    pull = github.open_pull()
    pull.review("maintainer")
    pull.link(issue)
    assert [github.run_gate(pull).reasons for _ in range(2)] == [UNAPPROVED] * 2


def test_a_closed_issue_vouches_for_nothing(github, issue, pull):
    issue.state = "closed"
    assert github.run_gate(pull).reasons == UNAPPROVED
    assert "the issue is closed" in pull.report


def test_a_task_drafted_from_the_issue_is_the_same_task(repo, github, issue, pull):
    issue.author = "stranger"
    github.run_gate(pull)
    approval = line_to_paste(pull)
    env = {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": github.repository}
    done = repo.scopegate("new", "--issue", "1", env=env | {"GH_TOKEN": github.token})
    assert done.returncode == 0, done.stderr
    repo.commit()
    assert github.run_gate(pull).reasons == UNAPPROVED
    assert line_to_paste(pull) == approval

    widening = issue.comment("maintainer", WIDE)
    repo.commit({"LICENSE": None})
    github.run_gate(pull)
    assert github.run_action("issue_comment", issue.comment_event(widening)).exit_code == 0
    assert github.run_requested_rerun().exit_code == 0


def test_an_outsiders_block_in_a_second_issue_makes_nothing_ambiguous(github, pull):
    other = github.open_issue("The same typo.")
    other.comment("stranger", WIDE)
    pull.link(other)
    assert github.run_gate(pull).exit_code == 0


def test_an_ignored_block_gets_a_note(github, issue, pull):
    issue.comment("reader", block("nothing/"))
    assert github.run_gate(pull).exit_code == 0
    assert "no write permission" in pull.report


def test_an_issue_forms_block_is_found_by_the_branchs_name(repo, github, issue):
    form = "### Scope contract\r\n\r\n```yaml\r\nallowed_paths: [src/]\r\n```\r\n"
    issue.rewrite("maintainer", form)
    for number in (1, 99):
        repo.git("branch", f"claude/issue-{number}-20300506")
    run = github.run_gate(github.open_pull("claude/issue-1-20300506"))
    assert run.reasons == ["path_out_of_scope:docs/guide.md"]
    assert github.run_gate(github.open_pull("claude/issue-99-20300506")).exit_code == 0


def test_with_no_issue_the_task_is_named_and_titled_after_the_pull_request(github, issue):
    pull = github.open_pull(title="Mend the guide")
    pull.comment(AGENT, NARROW)
    assert github.run_gate(pull).reasons == ["contract_unapproved:pull-2"]
    assert "Mend the guide" in pull.report


def test_a_posted_task_judges_a_branch_that_the_policy_leaves_out(repo, github, issue):
    repo.git("switch", "-q", "-c", "by-hand")
    repo.commit({"LICENSE": None})
    pull = github.open_pull("by-hand", body="Closes #1")
    assert github.run_gate(pull).reasons == STRAY
    drop_the_link(github, issue, pull)
    assert github.run_gate(pull).reasons == MISSING


def test_a_posted_task_never_passes_the_policy(repo, github, issue, pull):
    issue.rewrite("maintainer", "```scopegate\nallowed_paths: ['**']\nforbidden_paths: [x]\n```")
    repo.commit({"billing/pay.py": "fee = 2\n"})
    assert github.run_gate(pull).reasons == ["path_forbidden:billing/pay.py"]


def test_a_mistyped_block_is_an_error_that_a_newer_one_clears(github, issue, pull):
    issue.rewrite("maintainer", "```scopegate\nalowed_paths: [docs/]\n```")
    run = github.run_gate(pull)
    assert run.exit_code == 2
    assert "issue #1" in run.log
    assert "allowed_paths" in run.summary
    issue.comment("maintainer", NARROW)
    assert github.run_gate(pull).exit_code == 0


def test_without_the_setting_no_issue_is_read(repo, github, pull):
    repo.on_main({".scopegate/policy.yml": "forbidden_paths: [billing/]\n"})
    repo.commit({"LICENSE": None})
    github.may_read.clear()
    assert github.run_gate(pull).exit_code == 0


def test_an_issue_that_cannot_be_read_names_the_permission(github, pull):
    github.may_read.clear()
    run = github.run_gate(pull)
    assert (run.exit_code, run.reasons) == (2, ["github_error"])
    assert "issues: read" in run.summary


def test_a_link_to_a_private_repository_is_not_in_the_way(github, pull):
    hidden = github.open_issue(block("nothing/"), repository="example-org/private")
    hidden.is_private = True
    pull.link(hidden)
    assert github.run_gate(pull).exit_code == 0


def test_what_decides_can_be_on_the_last_page_of_each_list(repo, github, issue):
    github.page_size = 1
    issue.body = "There is a typo."
    tasked = github.open_issue(WIDE)
    pull = github.open_pull(body="Fixes #1, fixes #2")
    repo.commit({"LICENSE": None})
    for editor in (AGENT, "maintainer"):
        tasked.rewrite(editor, f"By {editor}.\n\n{WIDE}")
    assert github.run_gate(pull).reasons == ["contract_unapproved:issue-2"]
    for login in ("reader", "maintainer"):
        pull.review(login)
    assert github.run_gate(pull).exit_code == 0
    for thread, text, reasons in ((tasked, NARROW, STRAY), (pull, WIDE, [])):
        thread.comment("reader", "Thanks.")
        newest = thread.comment("maintainer", text)
        assert github.run_gate(pull).reasons == reasons
    before = pull.head_commit
    pull.link(issue)
    repo.git("commit", "-q", "--amend", "-m", "anew")
    pull.force_pushed(before)
    pull.comments.remove(newest)
    assert github.run_gate(pull).reasons == [*MISSING, *STRAY]


FAULTS = {
    "down from then on": {"answer": 503, "times": math.inf},
    "refused": {"answer": 404},
    "errors": {"answer": 200, "body": b'{"data": null, "errors": [{"type": "INTERNAL"}]}'},
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_no_failed_call_brings_back_an_older_and_wider_task(repo, github, issue, pull, fault):
    repo.commit({"LICENSE": None})
    issue.rewrite("maintainer", WIDE)
    github.permissions["second"] = "write"
    issue.comment("reader", "Thanks.")
    issue.comment("second", NARROW)
    pull.review("maintainer")
    github.page_size = 1
    for nth in range(1, 30):
        github.check_runs.clear()
        reads = "/graphql|/permission|/issues/1/|POST .*/check-runs"
        injected = github.inject(Fault(on=reads, nth=nth, **fault))
        run = github.run_gate(pull, {"comment": "never"}, {"SCOPEGATE_TIMEOUT": "1"})
        github.recover()
        assert run.exit_code in (1, 2), [str(call) for call in github.api_calls[-8:]]
        if injected.seen < nth:
            break
    assert 6 < nth < 29


@pytest.mark.parametrize(
    "field",
    ["PullRequest.closingIssuesReferences", "Issue.userContentEdits", "Commit.checkSuites"],
)
def test_an_answer_with_a_hole_in_it_is_an_error(github, pull, field):
    github.failing_fields.add(field)
    assert github.run_gate(pull).reasons == ["github_error"]


def test_a_task_that_cannot_be_recorded_does_not_pass(github, pull):
    github.may_write.remove("checks")
    run = github.run_gate(pull)
    assert run.exit_code == 2
    assert "checks: write" in run.summary


@pytest.mark.parametrize("story", ["plain", "posted", "reviewed", "widened"])
def test_an_ordinary_pull_request_takes_ten_calls_at_most(github, issue, story):
    pull = github.open_pull(author=BOT, body="" if story == "plain" else "Fixes #1")
    github.permissions["second"] = "write"
    if story == "reviewed":
        issue.author = "stranger"
    if story == "widened":
        issue.comment("maintainer", block("docs/", "README.md"))
        pull.comment("second", WIDE)
    pull.review("second")
    assert github.run_gate(pull).exit_code == 0
    assert len(github.api_calls) <= 10, "\n".join(map(str, github.api_calls))


def test_a_post_is_never_annotated_as_a_file(github, issue, pull):
    issue.comment("maintainer", block("docs/").replace("]\n", "]\nmax_diff_lines: 1\n"))
    assert github.run_gate(pull).reasons == ["max_diff_lines_exceeded"]
    assert "#1" not in str([run["output"].get("annotations") for run in github.check_runs])


def test_drafting_again_takes_up_a_newer_block_and_spares_local_edits(repo, github, issue):
    def draft(number="1", token=github.token):
        env = {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": github.repository}
        return repo.scopegate("new", "--issue", number, env=env | {"GH_TOKEN": token})

    file = repo.path / ".scopegate/tasks/issue-1.yml"
    assert "Set GH_TOKEN" in draft(token="").stderr
    assert "Check the issue's number" in draft("99").stderr
    assert "holds no block" in draft(str(github.open_issue("No scope.").number)).stderr
    assert draft().returncode == 0
    issue.comment("maintainer", WIDE)
    assert (draft().returncode, "LICENSE" in file.read_text()) == (0, True)
    file.write_text(file.read_text() + "max_files_changed: 2\n")
    assert "edits of its own" in draft().stderr
    assert "max_files_changed" in file.read_text()


@pytest.mark.parametrize("second", [block("LICENSE"), "### Allowed paths\n\n- `LICENSE`\n"])
def test_a_newer_task_on_the_pull_request_covers_two_issues(repo, github, issue, pull, second):
    other = github.open_issue(second)
    pull.link(other)
    repo.commit({"LICENSE": None})
    assert "task_ambiguous" in github.run_gate(pull).reasons
    pull.comment("reader", WIDE)
    assert "task_ambiguous" in github.run_gate(pull).reasons
    pull.comment(AGENT, WIDE)
    assert github.run_gate(pull).reasons == [f"contract_unapproved:pull-{pull.number}"]
    pull.comment("maintainer", WIDE)
    assert github.run_gate(pull).exit_code == 0
    assert "takes the place of those in issues" in pull.report

    issue.comment("maintainer", "/scopegate allow NOTICE")
    repo.commit({"NOTICE": "new\n"})
    assert github.run_gate(pull).reasons == ["path_out_of_scope:NOTICE"]
    other.comment("maintainer", block("NOTICE"))
    assert "task_ambiguous" in github.run_gate(pull).reasons
