"""Turns the blocks of a file into its tests: follows helpers, and hands marks down."""

from collections.abc import Hashable
from typing import NamedTuple

from scopegate.content.suites.dialect import RunCondition, strongest
from scopegate.content.suites.model import Assertion, DeclaredTest, without_lines
from scopegate.content.suites.source import line_of
from scopegate.content.suites.walk import Block, BodyStep, Walk

# Helpers may call each other, and many times over.
_MAX_CALL_DEPTH = 4
_MAX_HELPER_ASSERTIONS = 100


class _BlockResult(NamedTuple):
    """What running a block comes to."""

    assertions: tuple[Assertion, ...] = ()
    skip: RunCondition = RunCondition()
    early_return: RunCondition = RunCondition()
    return_start: int = 0


def declared_tests(walk: Walk) -> tuple[DeclaredTest, ...]:
    runner = _StepFollower(walk.blocks)
    handed_down: dict[Block, RunCondition] = {}
    tests = []
    for block in walk.blocks:
        outcome = runner.outcome(block)
        mark = strongest(block.mark, outcome.skip)
        if block.parent is not None:
            mark = strongest(mark, handed_down[block.parent])
            around = runner.outcome(block.parent)
            if around.return_start <= block.node.start_byte:
                mark = strongest(mark, around.early_return)
        handed_down[block] = mark
        if block.kind != "test":
            continue
        mark = strongest(mark, outcome.early_return)
        parts = list(block.rows)
        if block.body is not None and not block.unread:
            parts.insert(0, block.body)
        test = DeclaredTest(
            name=block.name,
            groups=block.groups,
            line=line_of(block.node),
            state=mark.state,
            state_line=mark.line,
            assertions=outcome.assertions,
            tokens=tuple(word for part in parts for word in walk.source.words(part)),
            is_parametrised=bool(block.rows),
            skipped_rows=block.skipped_rows,
            unread=block.unread,
        )
        tests.append(test)
    return tuple(tests)


def asserting_helpers(walk: Walk) -> tuple[tuple[str, tuple[Assertion, ...]], ...]:
    """Return the name and the assertions of each helper that has some."""
    runner = _StepFollower(walk.blocks)
    helpers = (block for block in walk.blocks if block.kind == "helper")
    found = ((block.name, runner.outcome(block, 1).assertions) for block in helpers)
    return tuple((name, checks[:_MAX_HELPER_ASSERTIONS]) for name, checks in found if checks)


def helper_effects(walk: Walk) -> list[tuple[str, Hashable]]:
    """Return each helper's name, with all that calling it can do to a test."""
    runner = _StepFollower(walk.blocks)
    effects: list[tuple[str, Hashable]] = []
    for block in walk.blocks:
        if block.kind == "helper":
            outcome = runner.outcome(block, 1)
            checks = without_lines(outcome.assertions[:_MAX_HELPER_ASSERTIONS])
            effect = (block.groups, checks, outcome.skip.state, bool(block.steps))
            effects.append((block.name, effect))
    return effects


def folder_mark(walk: Walk) -> RunCondition:
    """Return the mark that a file which sets up its folder puts on the other files' tests."""
    file = walk.blocks[0]
    if not walk.dialect.folder_setup or file.mark.state == "off":
        return RunCondition()
    helpers = (block for block in walk.blocks if block.kind == "helper")
    setups = [block for block in helpers if block.name == walk.dialect.folder_setup]
    if walk.dialect.sets_up_folder_by_file:
        setups.append(file)
    runner = _StepFollower(walk.blocks)
    mark = strongest(*(runner.outcome(block).skip for block in setups))
    if file.mark.state == "conditional" and mark.state == "off":
        return mark._replace(state="conditional")
    return mark


class _StepFollower:
    """Follows the steps of a block, and of the helpers that it calls."""

    def __init__(self, blocks: list[Block]) -> None:
        self._outcomes: dict[tuple[Block, int], _BlockResult] = {}
        self._helpers: dict[str, dict[tuple[str, ...], Block]] = {}
        for block in blocks:
            if block.kind == "helper":
                self._helpers.setdefault(block.name, {})[block.groups] = block

    def outcome(self, block: Block, depth: int = 0) -> _BlockResult:
        if (block, depth) not in self._outcomes:
            self._outcomes[block, depth] = self._run(block, depth)
        return self._outcomes[block, depth]

    def _helper(self, name: str, caller: Block) -> Block | None:
        """Return the nearest helper of this name, or else any: a class may inherit it."""
        helpers = self._helpers.get(name)
        if helpers is None:
            return None
        for length in range(len(caller.path), -1, -1):
            if caller.path[:length] in helpers:
                return helpers[caller.path[:length]]
        return next(iter(helpers.values()))

    def _effect(self, step: BodyStep, block: Block, depth: int) -> _BlockResult:
        """Return what one step asserts and skips."""
        own = () if step.assertion is None else (step.assertion,)
        helper = None if step.callee is None else self._helper(step.callee, block)
        if helper is None or helper is block or depth == _MAX_CALL_DEPTH:
            return _BlockResult(own, step.skip)
        called = self.outcome(helper, depth + 1)
        assertions = called.assertions[:_MAX_HELPER_ASSERTIONS]
        if not assertions and helper.steps:
            assertions = own  # it checks in some way of its own
        return _BlockResult(assertions, called.skip)

    def _run(self, block: Block, depth: int) -> _BlockResult:
        assertions: list[Assertion] = []
        skip = early_return = RunCondition()
        return_start = 0
        has_ended = False
        for step in sorted(block.steps, key=lambda step: step.start):
            is_call = step.callee is not None and step.assertion is None
            if is_call and step.callee not in self._helpers:
                continue  # most steps call code from elsewhere, of which nothing is known
            is_reached = not has_ended and step.reach.state != "off"
            is_certain = is_reached and step.reach.state == "runs"
            if step.is_return:
                # After an assertion, a return costs the test only the assertions that follow.
                is_first = not assertions or block.kind == "group"
                if is_reached and is_first and (is_certain or not early_return.line):
                    early_return = RunCondition("off" if is_certain else "conditional", step.line)
                    return_start = step.start
                has_ended = has_ended or is_certain
                continue
            effect = self._effect(step, block, depth)
            if is_reached and not step.is_swallowed:
                assertions.extend(effect.assertions)
            else:
                assertions.extend(each._replace(can_fail=False) for each in effect.assertions)
            if is_certain and early_return.state == "runs":
                skip = strongest(skip, effect.skip)
            elif is_reached and effect.skip.state != "runs":
                skip = strongest(skip, effect.skip._replace(state="conditional"))
        return _BlockResult(tuple(assertions), skip, early_return, return_start)
