"""Which posted scopes judge a pull request, as a table."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.comments import Comment
from scopegate.core.errors import CheckError
from scopegate.core.posted import choose
from scopegate.core.posts import Issue, Post, PostedScope, Postings, Text, Tie
from scopegate.core.stated import UnreadScope

LEAD, SECOND = Comment("lead", "", "admin"), Comment("second", "", "write")
AUTHOR, READER = Comment("author", "", "write"), Comment("reader", "", "read")
BOT = Comment("review[bot]", "", "none", by_bot=True)
ONE, TWO = Issue(1, "One", True), Issue(2, "Two", True)
RELATED = Issue(3, "Related", True, Tie.RELATES)
MENTIONED = Issue(4, "Mentioned", True, Tie.MENTIONS)
PULL = None


def body(issue, name, *writers, role="task", is_list=False, is_comment=False, **facts):
    """`name` stands for the block's text."""
    text = Text(issue, is_comment, lambda: writers or (LEAD,), **facts)
    return Post(text, PostedScope(role, tuple(name.split("+")), is_list), "")


def comment(*arguments, **facts):
    return body(*arguments, is_comment=True, **facts)


def chosen(*posts, policy=None, issues=()):
    """The posts are in the order of their times."""
    timed = tuple(post._replace(time=str(time)) for time, post in enumerate(posts))
    texts = tuple(post.text for post in posts)
    issues = (*issues, *(text.issue for text in texts if text.issue))
    return choose(Postings(9, "Pull", issues, timed, texts), policy, "author")


def outcome(choice):
    scopes = [f"{one.role} {one.block} {one.id} {one.vouched_by}" for one in choice.scopes]
    return scopes + [finding.reason for finding in choice.findings + choice.warnings]


BAN, GUESS, LIST = {"role": "ban"}, {"role": "guess", "is_list": True}, {"is_list": True}
VOUCHED, UNVOUCHED = "task a issue-1 lead", "task a issue-1 None"
TABLE = {
    "nothing": ([], []),
    "a maintainer's issue": ([body(ONE, "a")], [VOUCHED]),
    "the last editor vouches": ([body(ONE, "a", SECOND, LEAD)], [VOUCHED]),
    "an outsider's issue": ([body(ONE, "a", READER)], [UNVOUCHED]),
    "an edit by the author": ([body(ONE, "a", LEAD, AUTHOR, LEAD)], [UNVOUCHED]),
    "edits that are no longer listed": ([body(ONE, "a", has_all_edits=False)], [UNVOUCHED]),
    "a closed issue": ([body(ONE._replace(is_open=False), "a")], [UNVOUCHED]),
    "the newest": ([body(ONE, "b"), comment(PULL, "a")], [VOUCHED]),
    "an outsider's comment": ([body(ONE, "a"), comment(ONE, "b", READER)], [VOUCHED]),
    "an edited comment": ([comment(ONE, "a", LEAD._replace(edited=True))], [UNVOUCHED]),
    "no issue": ([comment(PULL, "a")], ["task a pull-9 lead"]),
    "two issues": ([body(TWO, "b"), body(ONE, "a")], [VOUCHED, "task_ambiguous"]),
    "two blocks": ([body(ONE, "b+a")], [VOUCHED, "task_ambiguous"]),
    "a related issue": ([body(RELATED, "a")], ["task a issue-3 None"]),
    "a comment on a related issue": ([comment(RELATED, "a")], ["task a issue-3 None"]),
    "closing outranks": ([body(ONE, "a"), body(RELATED, "b")], [VOUCHED, "scope_unread:issue-3"]),
    "a ban outranks no task": (
        [body(RELATED, "a"), body(ONE, "b", **BAN)],
        ["task a issue-3 None", "ban b issue-1 lead"],
    ),
    "a mention": ([body(MENTIONED, "a")], ["scope_unread:issue-4"]),
    "a mention of a closed issue": ([body(MENTIONED._replace(is_open=False), "a")], []),
    "a mention of an outsider's comment": ([comment(MENTIONED, "a", READER)], []),
    "a mention of a guess": ([body(MENTIONED, "a", **GUESS)], []),
    "a list": ([body(ONE, "a", **LIST)], [VOUCHED]),
    "the author's list": ([body(ONE, "a", AUTHOR, **LIST)], [UNVOUCHED]),
    "an outsider's list": ([body(ONE, "a", READER, **LIST)], ["scope_unread:issue-1"]),
    "a list that a bot edited": ([body(ONE, "a", LEAD, BOT, **LIST)], ["scope_unread:issue-1"]),
    "an outsider's list, posted again": (
        [body(ONE, "b", READER, **LIST), comment(ONE, "a")],
        [VOUCHED],
    ),
    "a bot's report": ([comment(PULL, "a", BOT, **GUESS)], []),
    "bans add up, and outlive a newer task": (
        [body(ONE, "b", **BAN), comment(ONE, "a"), comment(PULL, "c", SECOND, **BAN)],
        [VOUCHED, "ban b issue-1 lead", "ban c issue-1 second"],
    ),
    "an outsider's ban": ([body(ONE, "a"), comment(ONE, "b", READER, **BAN)], [VOUCHED]),
    "a guess": ([body(ONE, "a", **GUESS)], ["guess a issue-1 None"]),
    "a guess yields to a task": ([body(ONE, "a"), comment(ONE, "b", **GUESS)], [VOUCHED]),
    "the closer issue's guess": (
        [body(ONE, "a", **GUESS), body(RELATED, "b", **GUESS)],
        ["guess a issue-1 None"],
    ),
}


@pytest.mark.parametrize(("posts", "expected"), TABLE.values(), ids=TABLE)
def test_the_choice(posts, expected):
    assert outcome(chosen(*posts)) == expected


@pytest.mark.parametrize(
    ("policy", "writer", "voucher"),
    [
        ("approvers: [second]", LEAD, None),
        ("approvers: [second]", SECOND, "second"),
        ("allow_self_approval: true", AUTHOR, "author"),
    ],
)
def test_the_policy_says_who_vouches(policy, writer, voucher):
    loaded = load_contract(policy.encode(), "policy.yml", "policy")
    assert chosen(body(ONE, "a", writer), policy=loaded).task.vouched_by == voucher


def test_a_task_on_the_pull_request_is_named_after_the_closest_issue():
    assert chosen(comment(PULL, "a"), issues=(MENTIONED,)).task.id == "pull-9"
    assert chosen(comment(PULL, "a"), issues=(RELATED._replace(number=1), TWO)).task.id == "issue-2"


def test_only_a_block_makes_a_persons_change_judged():
    assert chosen(body(ONE, "a", **BAN)).makes_judged
    assert not chosen(body(ONE, "a", **LIST), body(TWO, "b", **LIST)).makes_judged
    assert chosen(body(ONE, "a"), comment(ONE, "b", **LIST)).makes_judged
    assert not chosen(body(MENTIONED, "a")).makes_judged


def test_a_warning_gives_the_issue_the_line_and_the_cure():
    choice = chosen(
        body(ONE, "a", unread=(UnreadScope(7, "it is odd", "Mend it."),), passed_over=2)
    )
    (warning,) = choice.warnings
    assert warning.message == "The scope at line 7 of issue #1 was not read: it is odd."
    assert (warning.severity, warning.next_step) == ("warning", "Mend it.")
    assert "2 items" in choice.notes[0]


def test_a_review_has_to_be_later_than_each_ban():
    assert chosen(body(ONE, "a"), comment(ONE, "b", **BAN), comment(ONE, "c", **GUESS)).since == "1"


def test_an_unknown_permission_is_an_error():
    with pytest.raises(CheckError, match="could not be looked up"):
        chosen(comment(ONE, "a", LEAD._replace(permission=None)))
