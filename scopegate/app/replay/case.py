"""One past change as a `Case`: its diff less paperwork, under the policy alone."""

from scopegate.app.gate.bookkeeping import read_paperwork, without_paperwork
from scopegate.app.gate.gather import with_dependencies
from scopegate.app.gate.library import Library
from scopegate.app.gate.selection import Selection
from scopegate.app.gate.view import View
from scopegate.core import layout
from scopegate.core.case import Case
from scopegate.core.change import ABSENT, Change
from scopegate.core.contract import Contract, Layer
from scopegate.observe.comparison import Comparison
from scopegate.observe.mainline import Landed


def past_case(
    today: View, policy: Contract, rules: Contract, landed: Landed, changes: list[Change]
) -> Case:
    """`rules` is the part of `policy` that is replayed."""
    feature_list = policy.feature_list
    protected = [feature_list] if feature_list else []
    if any(change.paths[0] == policy.path and change.old_mode != ABSENT for change in changes):
        protected.append(policy.path)
    case = Case((Layer(rules),), tuple(changes), protected_files=tuple(protected))
    paths = [path for change in changes for path in change.paths]
    # Most changes hold no paperwork, and a view of one costs several questions to git.
    if feature_list in paths or any(path.startswith(layout.HOME) for path in paths):
        old, new = landed.parent, landed.commit
        view = View(today.sandbox, Comparison(old, old, old, new, changes, []), new)
        case = case._replace(changes=without_paperwork(view, _paperwork(view, policy)))
    return with_dependencies(case, today)


def _paperwork(view: View, policy: Contract) -> set[str]:
    library = Library(view)
    selection = Selection(library)
    if policy.feature_list and view.touches(policy.feature_list):
        from scopegate.app.gate.feature_facts import feature_facts

        feature_facts(view, policy, selection)  # only for noting a mere move of a status
    return read_paperwork(library).paths | selection.paperwork
