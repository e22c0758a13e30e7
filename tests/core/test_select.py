"""Which contracts apply, and who vouches for each: the table in docs/approvals.md, row by row."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.errors import CheckError
from scopegate.core.select import Candidate, select


def found(origin, name="T", author="change", text="", **facts):
    kind = origin if origin in ("policy", "feature") else "task"
    contract = load_contract(f"id: {name}\nallowed_paths: a\n{text}".encode(), f"{name}.yml", kind)
    return Candidate(origin, name, contract, author, **facts)


def missing(origin, name="X", **facts):
    return Candidate(origin, name, None, **facts)


POLICY = found("policy", "P", "base")
U = "supersedes: T"
# The candidates; the ids that apply, with `?` where nobody vouches; and the reasons.
ROWS = [
    ([POLICY], "P", ""),
    ([found("policy", "P", "caller")], "P", ""),
    ([POLICY, found("shared", "S", "base"), found("folder", "F", "base")], "P S F", ""),
    ([found("standing", author="base")], "T", ""),
    ([found("named", author="base")], "T", ""),
    ([found("named", travels=True)], "T?", ""),
    ([found("file", author="caller")], "T", ""),
    ([found("file", author="base")], "T", ""),
    ([found("file", author="change")], "T?", ""),
    ([found("file", author="base", travels=True)], "T?", ""),
    ([found("file", author="caller", travels=True)], "T?", ""),
    ([found("started", author="person")], "T", ""),
    ([found("started")], "T?", ""),
    ([POLICY, found("brought")], "P T?", ""),
    ([found("logged", author="base")], "T?", ""),
    ([found("posted", poster="lead")], "T", ""),
    ([found("posted")], "T?", ""),
    # A posted task stands for its copy, but only if it is vouched for.
    ([found("posted", poster="lead"), found("brought", text="goal: old")], "T", ""),
    ([found("posted"), found("brought", text="goal: old")], "T? T?", ""),
    ([found("posted", poster="lead"), missing("logged", "T")], "T", ""),
    ([found("posted", poster="lead"), found("brought", "U")], "T U?", ""),
    # The change's own task: started, else brought, else logged.
    ([found("started", "S", "person"), found("brought"), found("logged", "L")], "S", ""),
    ([found("brought"), found("logged", "L")], "T?", ""),
    ([found("standing", "S", "base"), found("brought")], "S T?", ""),
    ([found("brought"), found("brought", "V")], "T? V?", "task_ambiguous"),
    ([found("logged"), found("logged", "V")], "T? V?", "task_ambiguous"),
    # One meaning is one layer, and one voucher is enough.
    ([found("brought"), found("named", author="base")], "T", ""),
    ([found("named", author="base"), found("logged", author="base")], "T", ""),
    ([found("named", author="base"), found("brought", text="goal: more")], "T T?", ""),
    # A replanned task gives way to its successor.
    ([found("brought"), found("brought", "U", text=U)], "U?", ""),
    ([found("logged"), found("logged", "U", text=U), found("superseded")], "U?", ""),
    ([found("named", "U", "base", U), found("logged"), found("superseded")], "U", ""),
    # A feature applies to its task, and to that task's successors.
    ([found("brought"), found("feature", text="goal: f"), found("feature", "F")], "T? T", ""),
    ([found("brought", "U", text=U), found("feature")], "U? T", ""),
    ([found("standing", author="base"), found("feature", text="goal: f")], "T", ""),
    ([missing("named")], "", "task_missing"),
    ([POLICY, missing("logged")], "P", "task_missing"),
    ([found("file", author="caller"), missing("logged")], "T", ""),
    ([missing("named", closed_at="closed.yml")], "", "task_closed:X"),
    ([found("brought", closed_at="closed.yml")], "T?", "task_closed:T"),
]


@pytest.mark.parametrize(("candidates", "applied", "reasons"), ROWS)
def test_the_table(candidates, applied, reasons):
    selection = select(candidates)
    shown = [layer.contract.id + "?" * (not layer.vouched) for layer in selection.applied_contracts]
    assert shown == applied.split()
    assert [finding.reason for finding in selection.findings] == reasons.split()


def test_a_chain_runs_newest_first_and_cannot_loop():
    chain = [found("brought", "V", text="supersedes: U"), found("superseded", "U", text=U)]
    assert select(chain).superseded["V"] == ("U", "T")
    with pytest.raises(CheckError, match="V -> U -> T -> V"):
        select([*chain, found("superseded", text="supersedes: V")])
