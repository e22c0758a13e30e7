"""The one way to build a `Case`: load, select, collect. It gives no verdict, and posts nothing."""

from scopegate.core.case import Case
from scopegate.core.comments import CALLER, Approval, read_approvals
from scopegate.core.errors import trace
from scopegate.core.select import select
from scopegate.gate.facts import collect_facts
from scopegate.gate.load import LoadedContracts, ReplayRules, load_contracts
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees


def build_case(request: Request, trees: Trees | None, replayed: ReplayRules | None = None) -> Case:
    """Gather all that a verdict needs: load the contracts, select among them, collect the facts.

    `trees` is None only for an observation that is checked outside any repository.
    """
    if trees:
        request = trees.request  # with the base and the branches filled in
    loaded = load_contracts(request, trees, replayed)
    selected = select_contracts(request, loaded)
    return collect_facts(request, loaded, selected)


def select_contracts(request: Request, loaded: LoadedContracts) -> Case:
    """Return a case with the contracts that apply and the approvals given. This reads nothing."""
    discussion = loaded.discussion
    is_exempt = loaded.exemption.is_exempt
    candidates = list(loaded.candidates)
    if is_exempt:
        candidates = [candidate for candidate in candidates if candidate.origin != "posted"]
    selection = select(candidates)
    for candidate in candidates:
        trace(selection.why(candidate))
    case = Case(selection.applied_contracts)
    protected = loaded.protected
    if case.policy and case.policy.feature_list:
        protected += (case.policy.feature_list,)
    comments = discussion.comments if discussion else ()
    approvals, ignored = read_approvals(comments, case.policy, request.author)
    case = case._replace(
        context=request.given.context,
        author=request.author,
        is_exempt=is_exempt,
        selection=selection.findings,
        superseded=selection.superseded,
        chains=selection.chains,
        protected_files=protected,
        approvals=(*approvals, *(Approval(digest, CALLER) for digest in request.given.approved)),
        ignored_approvals=tuple(ignored),
    )
    if discussion is None:
        return case
    from scopegate.gate.allowances import widen_case
    from scopegate.gate.posted import with_posting_notes

    case = with_posting_notes(case, discussion.choice, is_exempt)
    return widen_case(case, discussion.remarks, request.author)
