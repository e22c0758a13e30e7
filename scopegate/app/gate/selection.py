"""Which contracts apply, and who vouches for each."""

from scopegate.app.gate import named_files
from scopegate.app.gate.library import Library
from scopegate.app.gate.named_files import NamedFile
from scopegate.app.gate.request import Request
from scopegate.core import layout
from scopegate.core.contract import Contract, Layer
from scopegate.core.errors import Source, failure
from scopegate.core.report import Finding


class Selection:
    """Gathers the layers. Without a library there is no repository, and only files count."""

    def __init__(self, library: Library | None) -> None:
        self.library = library
        self.policy: Contract | None = None
        self.findings: list[Finding] = []
        self.superseded: dict[str, tuple[str, ...]] = {}
        self.paperwork: set[str] = set()
        self.protected: list[str] = []
        self._tasks: dict[str, Layer] = {}
        self._brought: list[Contract] = []

    @property
    def layers(self) -> list[Layer]:
        return [*([Layer(self.policy)] if self.policy else []), *self._tasks.values()]

    def add_requested(self, request: Request, branch: str | None) -> None:
        library = self.library
        self._add_policy(request.policy)
        for task in library.standing(branch) if library else ():
            self.add(Layer(task, standing=True))
        for name in request.tasks:
            self._add_named(name, by_caller=True)
        for typed in request.contracts:
            file = (
                named_files.named_file(library, typed) if library else named_files.from_disk(typed)
            )
            self._add_file(file)
        if library and not self._has_own_folder(library):
            self._add_file(named_files.tracked_file(library, layout.ROOT_CONTRACT))

    def add_own(self, brought: list[Contract], logged: list[str], started: Layer | None) -> None:
        """The change's own task: started here, else brought, else named by a new log."""
        self._brought = brought
        known = {task.id: task for task in brought}
        if started:
            self.add(started)
            known[started.contract.id] = started.contract
        tasks = [*brought, *(layer.contract for layer in self._tasks.values())]
        self.superseded = {task.id: self._forerunners(task, known) for task in tasks}
        replaced = {name for names in self.superseded.values() for name in names}
        if started:
            return
        own = [task for task in brought if task.id not in replaced]
        for task in own:
            self.add(Layer(task, vouched=False))
        names = [task.path for task in own] or self._add_logged(sorted(set(logged) - replaced))
        if len(names) > 1:
            message = "The change brings more than one task"
            self.findings.append(
                Finding("task_ambiguous", None, "block", message, None, tuple(names))
            )

    def chains(self) -> dict[str, tuple[str, ...]]:
        """For each task that supersedes another, the digests of all its forerunners."""
        tasks = [layer.contract for layer in self._tasks.values()]
        at_hand = [*tasks, *self._brought]
        known = {task.id: task for task in at_hand}

        def versions(name: str) -> list[Contract]:
            same = [task for task in at_hand if task.id == name]
            return same or list(filter(None, [self._find(name)]))

        return {
            task.digest: tuple(
                sorted(
                    {c.digest for name in self._forerunners(task, known) for c in versions(name)}
                )
            )
            for task in tasks
            if task.supersedes
        }

    def add(self, layer: Layer) -> None:
        task = layer.contract
        same = self._tasks.get(task.digest)
        if same:
            layer = (layer if layer.vouched and not same.vouched else same)._replace(
                named_by_caller=same.named_by_caller or layer.named_by_caller,
                time_grants=max(same.time_grants, layer.time_grants),
            )
        self._tasks[task.digest] = layer
        self._note_if_closed(task.id)

    def _add_policy(self, typed: str | None) -> None:
        library = self.library
        if typed is None:
            self.policy = library.policy(library.view.rules) if library else None
            return
        if library is None:
            self.policy = named_files.load_file(typed, "policy")
            return
        file = named_files.named_policy(library, typed)
        self.policy = file.contract
        self.protected += filter(None, [file.protected])

    @staticmethod
    def _has_own_folder(library: Library) -> bool:
        """On the base, so that a change cannot shed the root contract; logs alone don't count."""
        return bool(set(library.view.names(library.view.rules, layout.HOME)) - {"logs"})

    def _add_file(self, file: NamedFile | None) -> None:
        if file:
            self.add(Layer(file.contract, file.vouched, named_by_caller=True))
            self.paperwork.update(filter(None, [file.paperwork]))
            self.protected += filter(None, [file.protected])

    def _add_named(self, name: str, by_caller: bool) -> None:
        library = self.library
        if self._note_if_closed(name):
            return
        approved = library.approved(name) if library else None
        task = approved or (library.travelling(name) if library else None)
        if task:
            vouched = by_caller and approved is not None
            self.add(Layer(task, vouched, named_by_caller=by_caller, named_by_log=not by_caller))
        elif by_caller or not any(layer.named_by_caller for layer in self._tasks.values()):
            whose = "The caller" if by_caller else "A log"
            message = (
                f"{whose} names a task that is in neither `approved/` on the base nor `tasks/`"
            )
            advice = "To name a file, use `--contract`." if name.endswith(layout.ENDINGS) else None
            self.findings.append(
                Finding("task_missing", None, "block", message, None, (name,), advice)
            )

    def _add_logged(self, names: list[str]) -> list[str]:
        """Add the tasks that logs name, and return those that are no other's forerunner."""
        chosen = {layer.contract.id for layer in self._tasks.values()}
        names = [name for name in names if name not in chosen]
        for name in names:
            if task := self._find(name):
                self.superseded[name] = self._forerunners(task, {})
        replaced = {name for chain in self.superseded.values() for name in chain}
        names = [name for name in names if name not in replaced]
        for name in names:
            self._add_named(name, by_caller=False)
        return names

    def _note_if_closed(self, name: str) -> bool:
        path = self.library.closed_on_base(name) if self.library else None
        if path:
            message = "It is closed on the base branch."
            self.findings.append(Finding("task_closed", name, "block", message, Source(path, 1)))
        return path is not None

    def _find(self, name: str) -> Contract | None:
        library = self.library
        return (library.travelling(name) or library.approved(name)) if library else None

    def _forerunners(self, task: Contract, known: dict[str, Contract]) -> tuple[str, ...]:
        chain = {task.id: None}
        current: Contract | None = task
        while current and (name := current.supersedes):
            if name in chain:
                cause = f"`supersedes` runs in a cycle: {' -> '.join([*chain, name])}."
                fix = "Only the newer task names the older."
                raise failure("contract_invalid", cause, fix, current.source("supersedes"))
            chain[name] = None
            current = known.get(name) or self._find(name)
        return tuple(chain)[1:]
