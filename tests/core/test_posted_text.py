"""Tasks and approvals in Markdown, as people post them."""

import pytest

from scopegate.contract.load import load_contract, posted_task
from scopegate.contract.write import contract_text
from scopegate.core.comments import Comment, read_approvals
from scopegate.core.errors import CheckError
from scopegate.inputs.markdown import own_words
from scopegate.inputs.scope_text import read_scope

LINE = "allowed_paths: [src]\n"
BLOCK = f"```scopegate\n{LINE}```\n"
DIGEST = "ab" * 16
APPROVE = f"/scopegate approve {DIGEST}"


def indented(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    "body",
    [
        BLOCK,
        f"\ufeffFix it.\n{BLOCK}Thanks".replace("\n", "\r\n"),
        BLOCK.replace("```", "~~~~"),
        BLOCK.replace("scopegate", " ScopeGate "),
        BLOCK.replace("scopegate", "yaml scopegate"),
        BLOCK.replace(": [", ":\xa0["),
        BLOCK.removesuffix("```\n"),
        f"- Scope:\n{indented(BLOCK, '  ')}",
        f"<!-- Say what may change. -->\n{BLOCK}",
        f"<details>\n<summary>Scope</summary>\n\n{BLOCK}\n</details>",
        f"> Somebody asked.\n\n{BLOCK}",
        f"Use `<!--` or `<pre>` here.\n\n{BLOCK}",
        f"Text in a <code> tag is lost.\n\n{BLOCK}",
        f"The <pre> tag and <blockquote> look wrong.\n\n{BLOCK}",
        f"### Scope contract\n\n```yaml\n{LINE}```\n\n```\nother\n```\n### Logs\n```\nx\n```",
        f"## **Scope Contract:**\nAs agreed:\n\n{BLOCK}",
        f"{BLOCK}\n{BLOCK}",
    ],
)
def test_a_block_is_found(body):
    assert read_scope(body).blocks == (LINE,)


def quoted(text):
    return [
        indented(text, "> "),
        indented(text, "> > "),
        indented(text, "    "),
        f"<!--\n{text}\n-->",
        f"<!--\n\n{text}",
        f"<div>\n<!--\n\n{text}\n\n-->\n</div>",
        f"<blockquote>\n\n{text}\n\n</blockquote>",
        f"<pre>\n{text}\n</pre>",
        f"````markdown\n{text}\n````",
    ]


@pytest.mark.parametrize(
    "body",
    [
        *quoted(BLOCK),
        f"```yaml\n{LINE}```\nscopegate",
        "### Scope contract\n\n_No response_\n\n### Logs\n\n```\nx\n```",
        "### Scope contract\n\n```yaml\n\n```\n",
        f"> ### Scope contract\n\n```\n{LINE}```",
    ],
)
def test_a_quoted_hidden_or_empty_block_is_not(body):
    assert read_scope(body).blocks == ()


def approved(body):
    approvals, _ = read_approvals([Comment("lead", own_words(body), "write")], None, None)
    return [(approval.digest, approval.reason) for approval in approvals]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (APPROVE, ""),
        (f"Looks right.\r\n  {APPROVE}\r\n", ""),
        (f"> what about it?\n\n{APPROVE}\n\n> a quoted footer", ""),
        (f"- {APPROVE}", ""),
        (f"{APPROVE}: keep `a_b` and *c*\nfor now <!-- x -->", "keep `a_b` and *c*\nfor now"),
    ],
)
def test_an_approval_counts_on_any_line_of_its_own(body, reason):
    assert approved(body) == [(DIGEST, reason)]


@pytest.mark.parametrize(
    "body",
    [
        *quoted(APPROVE),
        f"> Paste this:\n{APPROVE}",
        f"`{APPROVE}`",
        f"`a\n{APPROVE}\nb`",
        f"<code>\n{APPROVE}\n</code>",
        f"Paste <code>\n{APPROVE}\n</code>",
        f"Do not run {APPROVE}",
        f"~~{APPROVE}~~",
        f"Hm <!--\n{APPROVE}\n-->",
    ],
)
def test_a_quoted_approval_does_not(body):
    assert approved(body) == []


def test_one_line_is_a_whole_task_and_the_same_as_a_file():
    policy = load_contract(b"forbidden_paths: ['*.pem', '!test.pem']", "p.yml", "policy")
    task = posted_task(LINE, "issue #7", "issue-7", "Fix: #3 {now", policy)
    assert task.stated == {
        "id": "issue-7",
        "goal": "Fix: #3 {now",
        "allowed_paths": ["src"],
        "forbidden_paths": ["*.pem", "!test.pem"],
        "rollback_plan": "Revert the pull request.",
    }
    assert load_contract(contract_text(task.stated).encode(), "x.yml", "task").digest == task.digest


def test_what_a_block_states_wins_but_for_its_id():
    block = f"task_id: T\ngoal: Mine\nforbidden_files: [a]\n{LINE}"
    task = posted_task(block, "issue #7", "issue-7", "Title", None)
    assert (task.id, task.goal, task.stated["forbidden_paths"]) == ("issue-7", "Mine", ["a"])


def test_a_bad_block_is_named_with_its_line():
    with pytest.raises(CheckError) as raised:
        posted_task(f"{LINE}max_file: 3", "issue #7", "issue-7", "Title", None)
    assert str(raised.value.problems[0].source) == "issue #7:2"
