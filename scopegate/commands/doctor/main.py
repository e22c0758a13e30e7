"""`scopegate doctor`: what in the set-up does not hold yet, each with its fix. It writes nothing.

To add a check, write a function from a `SetUp` to its results, and name it in `CHECKS`.
"""

import os
from collections.abc import Callable, Iterator

from scopegate.commands.check import FORMATS
from scopegate.commands.doctor.actions_policy import check_actions_policy
from scopegate.commands.doctor.approvers import check_approvers
from scopegate.commands.doctor.branch_rules import check_code_owners, check_requirement
from scopegate.commands.doctor.confinement import check_confinement
from scopegate.commands.doctor.hooks import check_hooks
from scopegate.commands.doctor.memory import check_memory
from scopegate.commands.doctor.policy import check_policy
from scopegate.commands.doctor.set_up import Result, SetUp, UncheckedError, results_of
from scopegate.commands.doctor.workflow import check_workflow
from scopegate.commands.terminal import chosen_format, parser_for, say
from scopegate.core.errors import CheckError
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from scopegate.github.client import ApiError
from scopegate.render.json import encode
from scopegate.shell.redact import redact_secrets, secret_values

_EXIT_CODES = {"ok": 0, "unchecked": 0, "problem": 1, "error": 2}
CHECKS: dict[str, Callable[[SetUp], Iterator[Result]]] = {
    "policy": check_policy,
    "workflow": check_workflow,
    "hooks": check_hooks,
    "actions policy": check_actions_policy,
    "required check": check_requirement,
    "code owners": check_code_owners,
    "approvers": check_approvers,
    "task memory": check_memory,
    "confinement": check_confinement,
}


def doctor(argv: list[str]) -> int:
    description = (
        "Say what in the set-up does not hold yet, and how to fix it. With GH_TOKEN or\n"
        "GITHUB_TOKEN set, also check the default branch's rules on GitHub."
    )
    form = chosen_format(parser_for("doctor", description, "doctor"), argv, FORMATS[:2])
    repository = Repository()
    with ScratchGit(repository) as scratch:
        set_up = SetUp(repository, scratch)
        results = [(name, result) for name in CHECKS for result in _results(name, set_up)]
    status = max(_EXIT_CODES[result.state] for _, result in results)
    if form == "json":
        listed = [{"check": name, **result._asdict()} for name, result in results]
        print(encode({"version": 1, "ok": not status, "results": listed}))
        return status
    for name, (state, message, fix) in results:
        say(f"{state:<10} {name}: {message}", *([f"{'':<10} {fix}"] if fix else []))
    return status


def _results(name: str, set_up: SetUp) -> Iterator[Result]:
    """Yield one check's results. Its failure becomes a result too, so that the others still run."""
    try:
        yield from CHECKS[name](set_up)
    except UncheckedError as lack:
        yield Result("unchecked", *lack.args)
    except ApiError as error:
        cause = redact_secrets(error.problems[0].cause, secret_values(os.environ))
        yield Result("error", cause, "Check the network, and that the token can read this remote.")
    except CheckError as error:
        yield from results_of(error, "error")
