"""`scopegate init`."""

import sys

from scopegate.app.adopt import origin
from scopegate.app.adopt.initialising import WORKFLOW, initialise
from scopegate.app.adopt.survey import survey
from scopegate.cli.hooks import set_up
from scopegate.cli.terminal import parser_for, say
from scopegate.hooks.settings import SETTINGS
from scopegate.observe.repository import Repository

_ORDER = (
    "",
    "Next, in this order:",
    "  1. Commit these files, and merge them into the default branch.",
    "  2. In a public repository, allow the workflow's events under Settings, Actions, Policies:",
    "     pull_request_target, merge_group and issue_comment.",
    "  3. Add a code-owner rule for /.github/, and require code-owner review.",
    "  4. Open a pull request, and see the job run once.",
    "  5. Require the `scopegate` check in the branch's protection rule.",
)
_SOLO_RISK = (
    "Self-approval is on. The risk: an agent that holds your GitHub token can approve its own"
    " contract. Give agents a token that cannot comment as you."
)


def init(argv: list[str]) -> int:
    parser = parser_for(
        "init",
        "Write a commented policy and the workflow for this repository. Overwrites nothing.",
        "init",
        "init --solo --hooks claude",
    )
    add = parser.add_argument
    add("--solo", action="store_true", help="let a pull request's author approve it")
    add("--hooks", choices=(*SETTINGS, "git"), action="append", help="also install these hooks")
    add("--source", metavar="OWNER/NAME", help=origin.HELP)
    args = parser.parse_args(argv)
    repository, source = Repository(), origin.hosted_at(args.source)
    found = survey(repository.work_tree())
    written = initialise(repository.work_tree(), found, args.solo, source)
    for path, is_new in written.items():
        say(f"{path}: {'written' if is_new else 'already there, and left alone'}")
    if written.get(WORKFLOW) and source == origin.UNKNOWN:
        say(f"  Replace {origin.UNKNOWN} there with the repository that hosts scopegate.")
    if args.solo:
        policy_is_new = next(iter(written.values()))
        say(_SOLO_RISK if policy_is_new else "For --solo, add `allow_self_approval: true` to it.")
    agents = args.hooks or [agent for agent in found.agents if _agrees(agent)]
    for agent in agents:
        set_up(repository, agent, True, source)
    if not agents:
        names = " ".join(found.agents) or "AGENT"
        say(f"To hold an agent to the contract while it works: scopegate hooks install {names}")
    say(*_ORDER)
    return 0


def _agrees(agent: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    print(f"Install the hooks for {agent}? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
