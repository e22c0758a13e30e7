"""Which commits, authors and branches are an agent's."""

import pytest

from scopegate.core.applies_to import Commit, mark_in_commit, mark_in_names

ALICE = "Alice <alice@example.invalid>"
HOST = "@users.noreply.github.com"
REVIEWER = f"Co-authored-by: Copilot <175728472+Copilot{HOST}>"


@pytest.mark.parametrize(
    ("footer", "is_marked"),
    [
        ("Copilot-Session: 1", True),
        ("🤖 Generated with [Claude Code](https://claude.com/claude-code)", True),
        ("Generated with Claude Code", True),
        ("Drop the line that says Generated with Claude Code", False),
        ("Generated with protoc", False),
        ("Assisted-by: Claude:claude-opus-4", True),
        ("Assisted-by: Claude\r", True),
        ("assisted-by: GitHub Copilot", True),
        ("Assisted-by: Claude <noreply@anthropic.com>", True),
        ("Assisted-by: Claude Dupont <claude@cursor.example>", False),
        ("Co-authored-by: Amp <amp@ampcode.com>", True),
        (REVIEWER, False),
        (f"{REVIEWER}\nCo-authored-by: Copilot <198982749+Copilot{HOST}>", True),
        (f"Co-authored-by: coderabbitai[bot] <1+coderabbitai[bot]{HOST}>", False),
        (f"Co-authored-by: Copilot Autofix <1+github-advanced-security[bot]{HOST}>", False),
    ],
)
def test_a_commits_footer(footer, is_marked):
    assert bool(mark_in_commit(Commit("0", ALICE, f"Fix\n\n{footer}\n"))) is is_marked


@pytest.mark.parametrize("author", ["Alice (aider) <a@x.test>", "coderabbitai[bot] <c@x.test>"])
def test_a_commits_author(author):
    assert "as its author" in mark_in_commit(Commit("0", author, "Fix"))


@pytest.mark.parametrize(
    "bot",
    ["dotnet-maestro", "sentry-release-bot", "microsoft-github-policy-service", "crowdin"],
)
def test_housekeeping_is_no_mark(bot):
    assert mark_in_names(f"{bot}[bot]", "work") is None
    assert mark_in_commit(Commit("0", f"{bot}[bot] <1+{bot}[bot]{HOST}>", "Update")) is None


def test_a_branch_for_an_issue():
    assert mark_in_names("alice", "claude-issue-12-20260101")
    assert not mark_in_names("alice", "claude-dupont")
