"""What the gate makes of a session's own work, and how to undo what it objects to."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from scopegate.core import layout
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import Change, paths_in
from scopegate.core.decide import decide, for_the_agent
from scopegate.core.digest import digest
from scopegate.core.errors import CheckError
from scopegate.core.finding import Finding
from scopegate.core.report import Report, Summary, error_report
from scopegate.core.rules.logs import wants_log
from scopegate.files import native_path
from scopegate.gate.check import open_case
from scopegate.gate.request import Request, StoredState
from scopegate.gate.trees import Trees
from scopegate.guard.checkpoint import note_slips, record_verdict
from scopegate.guard.files import path_findings, softened
from scopegate.guard.leaks import new_forbidden
from scopegate.guard.scope import Scope
from scopegate.guard.writes import unaccounted_for
from scopegate.render import briefing
from scopegate.render.undo_line import diff_command, undo_line
from scopegate.state.local_state import LocalState


def request_for(scope: Scope, with_content: bool = True) -> Request:
    """Return the request that runs the gate on this scope's work tree and task."""
    # With no base branch in the clone, the commit that the contracts came from has to serve.
    base = None if scope.compiled.base.startswith("refs/") else scope.compiled.base
    stored = StoredState(scope.state, scope.tree, scope.record)
    return Request(scope.tree.root, base, stored=stored, with_content=with_content)


class Advisor:
    """Runs the whole gate for one session, which a hook can afford only now and then."""

    def __init__(self, state: LocalState, session: str, cwd: str | None = None) -> None:
        self._state, self._session, self._cwd = state, session, cwd

    def change_digests(self, scope: Scope) -> list[str]:
        """Return the digests of the change as it stands, to log with an acceptance result.

        Never empty for a change that can't be read: such a result would stand whatever is edited
        next.
        """
        try:
            with open_case(request_for(scope, with_content=False)) as (case, _):
                return sorted(case.change_digests)
        except CheckError:
            return ["the change could not be read"]

    def after_a_pass(self, scope: Scope) -> list[str]:
        """Return a reminder to commit an acceptance command's pass, if all else is committed.

        Without one more commit, its result would never be published.
        """
        ledger = self._state.ledger(scope.tree)
        to_commit = ledger.uncommitted.keys() - ledger.persons - ledger.stray_untracked
        if to_commit or not (ledger.authors and wants_log(scope.contracts)):
            return []
        return [
            "scopegate: no commit holds this pass yet. Before you push, run"
            " `scopegate seal && git commit -m 'Record the pass'`."
        ]

    def after_call(self, scope: Scope, paths: list[str]) -> list[str]:
        """Return what to tell the agent about the files that one call changed."""
        with open_case(request_for(scope, with_content=False)) as (case, trees):
            work = _SessionWork(scope, self._session, case, trees)
            note_slips(self._state, scope.tree, scope.record, case, trees, work.persons_alone)
            written = work.written.intersection(paths)
            blocks = []
            for found in work.findings(work.without_persons):
                finding = softened(scope, found)
                if CATALOGUE[finding.code].undoable:
                    is_from_call = finding.subject in written
                else:
                    is_from_call = (
                        finding.code == "contract_modified" and scope.record.file in paths
                    )
                if finding.severity == "block" and is_from_call:
                    blocks.append(finding)
            undoing = work.undoing(blocks, self._typed_root(scope))
            return [briefing.after_call(blocks, undoing)] if blocks else []

    def after_committing(self, scope: Scope, paths: list[str], acts: Collection[str]) -> list[str]:
        """Return what to tell the agent if its call put new forbidden files into a commit."""
        kept = [path for path in paths if os.path.lexists(scope.absolute(path))]
        forbidden = sorted(new_forbidden(scope, kept))
        return [briefing.in_a_commit(forbidden, "push" in acts)] if forbidden else []

    def after_committing_a_draft(self, scope: Scope) -> list[str]:
        """Return what to tell the agent if its commits now bring two tasks."""
        with open_case(request_for(scope, with_content=False)) as (case, _):
            found = [finding for finding in case.selection if finding.code == "task_ambiguous"]
        return [briefing.send_back(found, [])] if found else []

    def _typed_root(self, scope: Scope) -> str:
        """Return the work tree's root as the agent would type it. A `cd` might be refused."""
        root = scope.tree.root
        is_there = self._cwd is not None and os.path.realpath(native_path(self._cwd)) == root
        return "." if is_there else root.replace(os.sep, "/")

    def recount_slips(self, scope: Scope) -> None:
        """Count the slips in the change as it stands, and in the calls that have yet to write."""
        ledger, record = self._state.look(scope.tree), scope.record
        written = ledger.authors.keys() - ledger.edits.keys()
        awaited = [slip for slip in record.slips if written.isdisjoint(slip)]
        request = request_for(scope, with_content=False)
        with suppress(CheckError), open_case(request) as (case, trees):
            note_slips(self._state, scope.tree, record, case, trees, ledger.persons_alone)
            counted = {path for slip in record.slips for path in slip}
            record.set_slips(record.slips + [s for s in awaited if counted.isdisjoint(s)])

    def checkpoint(self, scope: Scope) -> None:
        """Run the gate, and record its verdict."""
        with open_case(request_for(scope)) as (case, trees):
            record_verdict(self._state, scope.tree, scope.record, "checkpoint", case, trees)

    def send_back(self, scope: Scope, was_sent_back: bool) -> str | None:
        """Return what to tell an agent that wants to stop. None lets it stop.

        It is sent back only once, and only for what it did itself and can resolve.
        """
        session, ledger = self._state.session(self._session), self._state.ledger(scope.tree)
        ledger.clear_calling_session()
        findings, undoing, remarks = [], [], []
        for root in filter(os.path.isdir, list(session.changed_in)):
            tree_scope = scope.for_root(root)
            if tree_scope:
                work, typed_root = self._at_stop(tree_scope), self._typed_root(tree_scope)
                found = list(work.own_findings())
                findings += found
                undoing += work.undoing(found, typed_root)
                if not was_sent_back:
                    remarks.append(self._mention_content(work, typed_root, found))
        # An edit that has not happened by now was refused, and the person may be about to make it.
        ledger.drop_edits_of(self._session)
        said = [self._send_back_once(was_sent_back, findings, undoing), *remarks]
        if not was_sent_back:
            said.append(self._mention_unreported(scope))
        return "\n".join(filter(None, said)) or None

    def _mention_content(
        self, work: "_SessionWork", typed_root: str, blocks: list[Finding]
    ) -> str | None:
        """Tell of each content finding once, unless its file is to be undone for a block."""
        session = self._state.session(self._session)
        to_undo = {f.subject for f in blocks if CATALOGUE[f.code].undoable}
        kept = (finding for finding in work.content_to_explain() if finding.subject not in to_undo)
        news = [finding for finding in kept if not session.has_been_told(finding.reason)]
        session.note_told([finding.reason for finding in news])
        return briefing.in_own_work(news, work.undoing(news, typed_root)) if news else None

    def _mention_unreported(self, scope: Scope) -> str | None:
        """Name the files that the gate blocks, if they changed in a call with no known end."""
        roots = {scope.tree.root}
        for call in self._state.session(self._session).calls:
            if call["watch"]:
                roots.update(call["watch"]["heads"])
        blocks = []
        for root in sorted(filter(os.path.isdir, roots)):
            tree_scope = scope.for_root(root)
            if tree_scope is None:
                continue
            paths = unaccounted_for(self._state, tree_scope.tree, self._session)
            found = path_findings(tree_scope, map(Change, paths))
            blocks += [f for f in found if f.severity == "block" and f.subject in paths]
        return briefing.unreported(blocks) if blocks else None

    def send_back_for_error(self, was_sent_back: bool, error: CheckError) -> str | None:
        """Send the agent back to mend a draft or a feature list that it has left unreadable."""
        findings = for_the_agent(error_report(error))
        if not findings:
            raise error
        with self._state as state:
            ledger = state.ledger(state.tree)
            state.settle_edits(state.tree, reported=ledger.edits)
            written = ledger.written_by(self._session)
            own = [f for f in findings if f.source and f.source.file in written]
            return self._send_back_once(was_sent_back, own, [])

    def _at_stop(self, scope: Scope) -> "_SessionWork":
        """Make a checkpoint. Returns the session's part in the change."""
        self._state.look(scope.tree)
        with open_case(request_for(scope)) as (case, trees):
            record_verdict(self._state, scope.tree, scope.record, "stop", case, trees)
            return _SessionWork(scope, self._session, case, trees)

    def _send_back_once(
        self, was_sent_back: bool, findings: list[Finding], undoing: list[str]
    ) -> str | None:
        """Return the message that sends the agent back, unless it has had that already."""
        session = self._state.session(self._session)
        mark = digest([finding.reason for finding in findings])
        # Not every agent says that a turn was forced, and one stop can arrive twice.
        repeated = session.note_sent_back(mark)
        if repeated or was_sent_back or not findings:
            return None
        return briefing.send_back(findings, undoing)


class _SessionWork:
    """One session's part in a change."""

    def __init__(self, scope: Scope, session: str, case: Case, trees: Trees) -> None:
        self._case, self._task_file = case, scope.record.file or ""
        ledger = scope.state.ledger(scope.tree)
        self.written = ledger.written_by(session)
        # Where no commit holds a session's version, what the branch's commits change is a person's.
        self.shared = (self.written & ledger.persons) | {
            path
            for path in self.written
            if ledger.authors[path]["committed"] is None and trees.has_commits_to(path)
        }
        self.persons_alone = ledger.persons - self.written
        self.without_persons = [c for c in case.changes if not self.persons_alone >= set(c.paths)]

    def findings(self, changes: list[Change]) -> list[Finding]:
        """Return the gate's findings, were these the only changes."""
        return list(decide(self._case._replace(changes=tuple(changes))).findings)

    def own_findings(self) -> Iterator[Finding]:
        """Yield the findings that this session caused, and can resolve."""
        own: list[Change] = []
        others: list[Change] = []
        for change in self.without_persons:
            if self.written.isdisjoint(change.paths):
                others.append(change)
            else:
                own.append(change)
        codes_of_own = {finding.code for finding in self.findings(own)}
        codes_of_others = {finding.code for finding in self.findings(others)}
        policy, written = self._case.policy, self.written
        case = self._case._replace(changes=tuple(self.without_persons))
        found = for_the_agent(decide(case))
        for finding in found:
            reason = CATALOGUE[finding.code]
            if reason.undoable or finding.is_about_content:
                is_own = finding.subject in written
            elif reason.about == "slips":
                is_own = any(f.code == "path_out_of_scope" and f.subject in written for f in found)
            elif reason.about == "size":
                is_own = finding.code in codes_of_own or finding.code not in codes_of_others
            elif reason.about == "feature_list":
                is_own = policy is not None and policy.feature_list in written
            elif reason.about == "task_file":
                is_own = any(path.startswith(layout.TASKS) for path in written)
                is_own |= finding.code == "task_ambiguous" and bool(own)
            else:
                is_own = bool(own)
            if is_own:
                yield finding

    def content_to_explain(self) -> list[Finding]:
        """Return the content findings in its files that only warn, or that a person may approve."""
        found = self.findings(self.without_persons)
        own = [f for f in found if f.is_about_content and f.subject in self.written]
        return [f for f in own if f.severity == "warning" or f.approvable]

    def undoing(self, findings: list[Finding], root: str) -> list[str]:
        """Return lines on how to undo the findings. `root` is as the agent would type it."""
        undo = self._case.undo
        assert undo
        changed = Summary(paths_changed=tuple(paths_in(self._case.changes)))
        undo = undo._replace(root=root, spared=(*self.persons_alone, self._task_file))
        line = undo_line(Report(observed=changed, undo=undo), findings, with_git=False)
        said = []
        if line:
            is_shared = any(finding.subject in self.shared for finding in findings)
            said += briefing.undoing(line.label, line.command, is_shared)
        command = diff_command(undo, findings)
        if command:
            said.append(briefing.undoing_in_part(command))
        return said
