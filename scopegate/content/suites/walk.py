"""One pass over a syntax tree, which notes what each test, group and helper holds."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from scopegate.content.suites.dialect import (
    RUNS,
    Check,
    Declaration,
    Dialect,
    RunCondition,
    strongest,
)
from scopegate.content.suites.model import Assertion
from scopegate.content.suites.source import line_of, parts_of

_MAX_GROUPS = 32
_JUMPS = ("continue_statement", "break_statement")
_AT_LEAST = re.compile(r"Greater(ThanOr)?Equal")


class BodyStep(NamedTuple):
    """Something that a body does: it asserts, calls a helper, skips or returns."""

    start: int
    reach: RunCondition  # whether the run gets here
    assertion: Assertion | None = None
    callee: str | None = None
    is_swallowed: bool = False
    skip: RunCondition = RunCondition()
    is_return: bool = False
    line: int = 0


class Block:
    """The file, a group, a test or a helper."""

    def __init__(
        self, kind: Literal["test", "group", "helper"], node: Node, parent: "Block | None"
    ) -> None:
        self.kind = kind
        self.node = node
        self.parent = parent
        self.name = ""
        self.groups: tuple[str, ...] = parent.path if parent else ()
        self.path: tuple[str, ...] = self.groups  # the groups of what is declared inside it
        self.body: Node | None = node
        self.rows: tuple[Node, ...] = ()
        self.skipped_rows: tuple[tuple[str, ...], ...] = ()
        self.mark = RunCondition()
        self.steps: list[BodyStep] = []
        self.members: dict[str, Block] = {}
        self.unread = ""  # the text of a test whose body was passed over


class _Surroundings(NamedTuple):
    """What surrounds a node."""

    block: Block
    reach: RunCondition = RunCondition()  # from the branches around it, within its block
    in_closure: bool = False
    is_swallowed: bool = False
    rows: tuple[Node, ...] = ()  # the head of the nearest loop


class Walk:
    """Finds the blocks of a file. It keeps its own stack, so depth is no limit."""

    def __init__(self, dialect: Dialect, passes_over: Callable[[str], bool] | None) -> None:
        self.dialect = dialect
        self._passes_over = passes_over
        self.source = dialect.source
        self.blocks: list[Block] = []  # each comes after its parent
        self.focus_lines: list[int] = []
        self._inert_types = dialect.literal_types | dialect.string_types | {"identifier"}
        self._checked_starts: set[int] = set()
        self._pending: list[tuple[Node, _Surroundings, Sequence[Node]]] = []

    def run(self) -> None:
        file = Block("group", self.source.root, None)
        file.mark = self.dialect.file_mark()
        self.blocks.append(file)
        self._queue_children(self.source.root, _Surroundings(file))
        plain_types = self.dialect.plain_types
        while self._pending:
            node, place, attributes = self._pending.pop()
            if node.type in plain_types:
                self._look_inside(node, place)
            else:
                self._visit(node, place, attributes)

    def _look_inside(self, node: Node, place: _Surroundings) -> None:
        for child in reversed(node.named_children):
            if child.type not in self._inert_types and not child.is_extra:
                self._pending.append((child, place, ()))

    def _visit(self, node: Node, place: _Surroundings, attributes: Sequence[Node]) -> None:
        declaration = self.dialect.declaration(node, attributes)
        if declaration is not None:
            self._declare(node, attributes, declaration, place)
            return
        name = self.dialect.helper_name(node)
        if name is not None and place.block.kind == "group":
            helper = Block("helper", node, place.block)
            helper.name = name
            helper.mark = place.reach
            helper.body = node.child_by_field_name("body") or _function_body(node)
            self.blocks.append(helper)
            self.source.hold(node)
            self._pending.append((helper.body, _Surroundings(helper), ()))
            return
        is_local = name is not None and not attributes and not place.in_closure
        if is_local and self.source.is_mentioned_once(name or "", place.block.node):
            place = place._replace(reach=RunCondition("off", line_of(node)))  # nothing calls it
        if node.type in self.dialect.closure_types:
            place = place._replace(in_closure=True)
        self._note_step(node, place)
        self._queue_children(node, place)

    def _declare(
        self, node: Node, attributes: Sequence[Node], declaration: Declaration, place: _Surroundings
    ) -> None:
        parent = place.block
        if declaration.focus_line:
            self.focus_lines.append(declaration.focus_line)
        if declaration.kind == "setup":
            block = Block("helper", node, parent)
            block.name = declaration.name or f"set-up at {node.start_byte}"
            parent.steps.append(BodyStep(0, place.reach, callee=block.name))
        else:
            block = Block(declaration.kind, node, parent)
            block.name = declaration.name
            block.path = (*block.groups, block.name)[-_MAX_GROUPS:]
        block.body = declaration.body
        block.mark = strongest(declaration.mark, place.reach)
        block.rows = declaration.rows or place.rows or parent.rows
        block.skipped_rows = declaration.skipped_rows
        block.steps = [BodyStep(0, RunCondition(), callee=name) for name in declaration.uses]
        for mark in declaration.expected_failures:
            assertion = Assertion(self.source.spelling(mark), line_of(mark))
            block.steps.append(BodyStep(node.end_byte, RunCondition(), assertion))
        if self.dialect.later_name_wins and place.reach.state == "runs":
            if block.name in parent.members:
                parent.members[block.name].mark = RunCondition("off", line_of(node))
            parent.members[block.name] = block
        self.blocks.append(block)
        if block.body is None:
            return
        if block.kind == "test" and self._passes_over:
            text = self.source.text_between(attributes[0] if attributes else node, node)
            if self._passes_over(text):
                block.unread = text
                return
        if block.kind != "group":
            self.source.hold(node)
        inside = _Surroundings(block, is_swallowed=bool(declaration.expected_failures))
        self._pending.append((block.body, inside, ()))

    def _note_step(self, node: Node, place: _Surroundings) -> None:
        steps = place.block.steps
        if self.dialect.is_return(node):
            body = place.block.body or node
            if not place.in_closure and self.source.has_words_after(node, body):
                steps.append(
                    BodyStep(node.end_byte, place.reach, is_return=True, line=line_of(node))
                )
            return
        skip = self.dialect.skip(node)
        if skip is not None:
            if place.in_closure and skip.state == "off":
                skip = skip._replace(state="conditional")
            steps.append(BodyStep(node.start_byte, place.reach, skip=skip))
            return
        assertion = self._assertion(node)
        callee = self.dialect.called_name(node)
        if assertion is not None or callee is not None:
            steps.append(
                BodyStep(node.start_byte, place.reach, assertion, callee, place.is_swallowed)
            )

    def _assertion(self, node: Node) -> Assertion | None:
        check = self.dialect.check(node)
        if check is None:
            return None
        span = check.span or node
        if span.start_byte in self._checked_starts:
            return None
        self._checked_starts.add(span.start_byte)
        text = self.source.spelling(span)
        return Assertion(text, line_of(span), self._can_fail(check, text), check.is_weak)

    def _can_fail(self, check: Check, text: str) -> bool:
        operands = check.operands
        if not operands or not check.can_fail:
            return check.can_fail
        if len(operands) == 1:
            truth = self.source.truth(operands[0])
            if truth is not None:
                return not truth
        if len(operands) == 2:
            if _AT_LEAST.search(text) and self.source.is_length_and_zero(*operands):
                return False
            expects_true = self.source.spelling(operands[1]).lower() == "true"
            if (expects_true and self.source.truth(operands[0])) or self.source.are_same(*operands):
                return False
        return not all(self.source.is_constant(operand) for operand in operands)

    def _queue_children(self, node: Node, place: _Surroundings) -> None:
        children = parts_of(node)
        if not children:
            return
        queued: list[tuple[Node, _Surroundings, Sequence[Node]]] = []
        attributes: list[Node] = []
        after_return = RUNS
        for child, inner in zip(children, self._places(node, children, place), strict=True):
            kind = child.type
            if kind in self.dialect.attribute_types:
                attributes.append(child)
                continue
            if kind in self._inert_types:
                attributes = []
                continue
            if after_return.line:
                inner = inner._replace(reach=after_return)
            queued.append((child, inner, attributes))
            attributes = []
            leaves = kind in _JUMPS or self.dialect.is_return(child)
            if leaves and node.type not in self.dialect.branch_types:
                after_return = RunCondition("off", line_of(child))
        self._pending.extend(reversed(queued))

    def _places(
        self, node: Node, children: list[Node], place: _Surroundings
    ) -> list[_Surroundings]:
        """Return the place of each of a node's children."""
        dialect = self.dialect
        if node.type in dialect.branch_types:
            return self._places_in_branch(node, children, place)
        if node.type in dialect.choice_types or node.type in dialect.catch_types:
            return [_behind(place, RunCondition("conditional", line_of(node)))] * len(children)
        loop = dialect.loop(node)
        if loop is not None:
            part, head = loop
            inside = place._replace(rows=head)
            if head and self.source.spelling(head[-1]) in ("[ ]", "range 0"):
                inside = _behind(inside, RunCondition("off", line_of(node)))
        else:
            part = dialect.swallowed_part(node)
            if part is None:
                return [place] * len(children)
            inside = place._replace(is_swallowed=True)
        return [inside if child == part else place for child in children]

    def _places_in_branch(
        self, node: Node, children: list[Node], place: _Surroundings
    ) -> list[_Surroundings]:
        condition, consequence = self.dialect.branches(node)
        if condition is None or consequence is None:
            return [place] * len(children)
        places = []
        when_true = _behind(place, self.dialect.skip_when(node, condition, False))
        when_false = _behind(place, self.dialect.skip_when(node, condition, True))
        for child in children:
            if child == consequence:
                places.append(when_true)
            elif child != condition and child.start_byte >= consequence.end_byte:
                places.append(when_false)
            else:
                places.append(place)
        return places


def _behind(place: _Surroundings, mark: RunCondition) -> _Surroundings:
    return place._replace(reach=strongest(place.reach, mark))


def _function_body(node: Node) -> Node:
    """Return the body of the function that a node assigns to a name."""
    value = (parts_of(node) or [node])[-1]
    return value.child_by_field_name("body") or value
