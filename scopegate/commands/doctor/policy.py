"""Check that the default branch's policies load."""

from collections.abc import Iterator

from scopegate.commands.doctor.set_up import Result, SetUp, results_of
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError


def check_policy(set_up: SetUp) -> Iterator[Result]:
    try:
        policy = set_up.policy
    except CheckError as error:
        yield from results_of(error, "problem", f"It is invalid on {set_up.base}. ")
        return
    if policy:
        yield Result("ok", f"{policy.path} is on {set_up.base}.")
        yield from _folder_policies(set_up, policy)
    else:
        first = "Commit it," if set_up.has(*layout.POLICIES) else "Run `scopegate init`, commit it,"
        yield Result("problem", f"There is no policy on {set_up.base}.", f"{first} {set_up.merge}.")


def _folder_policies(set_up: SetUp, root: Contract) -> Iterator[Result]:
    files = set_up.contracts
    for folder in files.folders_with_policies(root):
        try:
            files.policy(files.trees.rules, folder)
        except CheckError as error:
            yield from results_of(error, "problem", f"It is invalid on {set_up.base}. ")
