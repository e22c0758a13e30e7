"""Check that GitHub requires the gate, and a code owner's review of what could replace it."""

from collections.abc import Iterator

from scopegate.commands.doctor.set_up import Result, SetUp, UncheckedError
from scopegate.core import layout
from scopegate.core.codeowners import read_code_owners
from scopegate.core.text import decode
from scopegate.github.rules import rejected_owner_lines

_RULES_PAGE = "Under Settings, Rules on GitHub,"
_NO_RULES = "On its plan, this private repository can have no branch rules"
_CHANGE_PLAN = "Change the plan, or make the repository public. Until then the gate only reports."


def check_requirement(set_up: SetUp) -> Iterator[Result]:
    if set_up.plan_lacks_rules:
        yield Result("problem", f"{_NO_RULES}, so a blocked change can merge.", _CHANGE_PLAN)
        return
    rules, branch = set_up.rules, set_up.branch
    names = [job.name for job in set_up.jobs] or [layout.GATE_JOB]
    paths = {job.workflow for job in set_up.jobs}
    workflows = (path for path in rules.workflows if path in paths or "scopegate" in path)
    if required := next(filter(rules.require, names), None) or next(workflows, None):
        yield Result("ok", f"{branch} requires `{required}`.")
    elif any("${{" in name for name in names):
        yield Result("unchecked", "The job's name is computed.", "Give it a plain `name`.")
    else:
        message = f"{branch} does not require `{names[0]}`, so a blocked change can merge."
        yield Result("problem", message, f"{_RULES_PAGE} require that status check for {branch}.")


def check_code_owners(set_up: SetUp) -> Iterator[Result]:
    if set_up.plan_lacks_rules:
        raise UncheckedError(f"{_NO_RULES}, so no review can be required.")
    is_required, branch = set_up.rules.code_owner_review, set_up.branch
    places = layout.CODE_OWNERS
    file = next((path for path in places if set_up.on_base(path) is not None), places[0])
    text = decode(set_up.on_base(file) or b"", file, "contract_invalid")
    rejected = rejected_owner_lines(set_up.client, branch) if text else set()
    # Any workflow, a new one too, can report a check of the required name.
    workflows = [*set_up.workflows, f"{layout.WORKFLOWS}*"]
    # Owners are removed by an edit of this file, or by a new one that GitHub reads first.
    owner_files = places[: places.index(file) + 1]
    owners = read_code_owners(text, rejected)
    bare = [path for path in (*workflows, *owner_files) if not owners.of(path)]
    if bare:
        lines = ", ".join(map(str, sorted(rejected)))
        why = f" GitHub rejects line {lines} of {file}." if rejected else ""
        patterns = dict.fromkeys(".github/" if p.startswith(".github/") else p for p in bare)
        wanted = " and ".join(f"`/{pattern} @OWNER`" for pattern in patterns)
        fix = f"End {file} with {wanted}, naming an owner who can write, {set_up.merge}."
        yield Result("problem", f"{bare[0]} has no code owner on {set_up.base}.{why}", fix)
    if not is_required:
        fix = f"{_RULES_PAGE} require a review from code owners for {branch}."
        yield Result("problem", f"{branch} takes changes without their code owner's review.", fix)
    elif not bare:
        yield Result("ok", "A change to a workflow needs its code owner's review.")
