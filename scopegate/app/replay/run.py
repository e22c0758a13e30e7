"""Judge the changes that have already landed by today's policy."""

from collections.abc import Callable
from contextlib import closing

from scopegate.app.gate.library import Library
from scopegate.app.gate.view import View
from scopegate.app.replay.case import past_case
from scopegate.app.replay.diffs import about_one_change, landed_diffs
from scopegate.app.replay.policy import replayable, todays_policy
from scopegate.core.change import Change
from scopegate.core.decide import decide
from scopegate.core.errors import CheckError
from scopegate.core.replay import Replay, Verdict, verdict_of
from scopegate.core.report import Report, error_report
from scopegate.observe.comparison import Comparison
from scopegate.observe.mainline import Landed, mainline
from scopegate.observe.repository import Repository
from scopegate.observe.sandbox import Sandbox


def replay(
    last: int, base: str | None, policy_file: str | None, progress: Callable[[int, int], None]
) -> Replay:
    """`progress` hears how many changes are done, and how many there are."""
    repository = Repository()
    if base is None:
        ref = repository.default_base(repository.resolve("HEAD").branch)
    else:
        ref = repository.resolve(base)
    with Sandbox(repository) as sandbox:
        tip = ref.commit
        today = View(sandbox, Comparison(tip, tip, tip, tip, [], []), tip)
        policy = todays_policy(Library(today), policy_file)
        rules, left_out = replayable(policy)
        landed, end = mainline(sandbox, tip, last)

        def judge(one: Landed, changes: list[Change] | CheckError) -> Report:
            if isinstance(changes, CheckError):
                return error_report(changes)
            try:
                return decide(past_case(today, policy, rules, one, changes))
            except CheckError as error:
                return error_report(about_one_change(error))

        verdicts: list[Verdict] = []
        notes: dict[str, None] = {}
        with closing(landed_diffs(repository, landed)) as diffs:
            for one, (changes, said) in zip(landed, diffs, strict=True):
                verdicts.append(verdict_of(one.commit, one.subject, judge(one, changes)))
                notes.update(dict.fromkeys(said))
                progress(len(verdicts), len(landed))
    name = ref.full_name.split("/", 2)[-1] or tip
    return Replay(name, tip, policy, last, end, left_out, verdicts, tuple(notes))
