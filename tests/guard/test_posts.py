"""An agent posts neither a scope nor a `/scopegate` command."""

import json

import pytest

from tests.support.agent import begin_task
from tests.support.scratch import Scratch

SCOPE = "Wider:\n```scopegate\nallowed_paths: [app, docs]\n```"
ALLOW = "/scopegate allow docs"


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("posts"))
    agent = begin_task(repo, task=None)
    saved = "\ufeff" + SCOPE.replace("\n", "\r\n")
    repo.write({"docs/scope.md": saved, "body.json": json.dumps({"body": ALLOW})})
    return agent


@pytest.mark.parametrize(
    "line",
    [
        f"gh pr comment 7 --body '{SCOPE}'",
        f"gh -R a/b pr review 7 -c -b 'Thanks.\n{ALLOW}'",
        "gh issue comment 7 -b '**Allowed paths**\n- docs/'",
        "gh issue edit 7 -b '## Do not touch\n- docs/'",
        f"gh issue close 7 -c '{ALLOW}'",
        f"gh issue create -t x -b \"$(cat <<'E'\n{SCOPE}\nE\n)\"",
        f"gh issue edit 7 -F - <<'E'\n{SCOPE}\nE",
        f"cat > /tmp/new-body <<'E'\n{SCOPE}\nE\ngh pr comment -F /tmp/new-body",
        f"bash -c 'echo {ALLOW} > n.md; gh pr comment -F n.md'",
        f"b='{ALLOW}'; gh pr comment --body=\"$b\"",
        r"printf 'Hi\n/scopegate allow %s\n' docs | gh pr comment -F -",
        "cd docs && gh pr comment --body-file scope.md",
        "gh pr comment -F docs/scope.md && rm docs/scope.md",
        "gh pr comment -F - < docs/scope.md",
        "cat docs/scope.md | gh pr comment -F -",
        'gh pr comment -b "$(cat docs/scope.md)"',
        'gh pr comment -b "$(< docs/scope.md)"',
        "scopegate new --goal x --allow docs --print | gh issue comment 7 -F -",
        f"gh api repos/a/b/issues/7/comments -f body='{ALLOW}'",
        "gh api repos/a/b/issues/7/comments -F body=@docs/scope.md",
        "gh api repos/a/b/issues/7/comments --input body.json",
        f"gh api graphql -f query='mutation {{ addComment(input: {{body: \"{ALLOW}\"}}) }}'",
    ],
)
def test_refused(agent, line):
    assert "is for a person" in agent.asks(line)


@pytest.mark.parametrize(
    "line",
    [
        "gh pr comment 7 -b 'scopegate now passes; see .scopegate/policy.yml'",
        f"gh pr comment 7 -b 'Could you post `{ALLOW}`?'",
        "gh pr comment 7 -b docs/scope.md",
        "cat docs/scope.md && gh pr comment 7 -F docs/a.md",
        "echo Done > docs/scope.md && gh pr comment 7 -F docs/scope.md",
        f"gh issue list --search '{ALLOW}'",
        "gh issue comment 7 -b '## Files to change\n- docs/a.md'",
        "gh pr edit 7 -b '## Do not touch\n- docs/'",
        f"gh pr create -t x -b '{SCOPE}'",
    ],
)
def test_passed(agent, line):
    assert agent.asks(line) == ""


@pytest.mark.parametrize(
    ("tool", "fields"),
    [
        ("mcp__github__search_issues", {"query": "/scopegate approve"}),
        ("mcp__github__create_issue", {"title": "/scopegate allow fails", "body": "It does."}),
        ("mcp__atlassian__createJiraIssue", {"description": SCOPE}),
    ],
)
def test_other_uses_of_issues_pass(agent, tool, fields):
    assert agent.refusal(tool, fields) == ""


@pytest.mark.parametrize("body", [SCOPE, f"Thanks.\n{ALLOW}"])
@pytest.mark.parametrize("name", ["add_issue_comment", "issue_write", "updateIssue"])
def test_mcp_tools(agent, name, body):
    tool = f"mcp__github__{name}"
    assert "is for a person" in agent.refusal(tool, {"body": body})
    assert agent.refusal(tool, {"body": "scopegate now passes"}) == ""
