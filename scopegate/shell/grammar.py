"""Parse a script's outline with tree-sitter-bash. A node type not named here is refused."""

from functools import cache
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

from scopegate.shell.lexer import Item, UnreadableError
from scopegate.shell.outline import MASK, Outline, Statement

_BINDING = "tree_sitter_bash._binding"
_BLOCKS = {"subshell": "subshell", "compound_statement": "group"}


@cache
def _language() -> Language:
    """Loads the compiled grammar alone: its package's other imports would double a hook's time."""
    package = PathFinder.find_spec("tree_sitter_bash")
    binding = package and PathFinder.find_spec(_BINDING, package.submodule_search_locations)
    if not (binding and binding.loader and (module := binding.loader.create_module(binding))):
        raise ImportError("tree-sitter-bash is not installed")
    binding.loader.exec_module(module)
    return Language(module.language())


def parse(outline: Outline) -> Statement:
    root = Parser(_language()).parse(" ".join(outline.pieces).encode()).root_node
    if root.has_error:
        raise UnreadableError("it does not parse")
    converter = _Converter(outline)
    script = converter.sequence(root.children)
    if converter.unclaimed:
        raise UnreadableError("it does not parse")
    return script


class _Converter:
    def __init__(self, outline: Outline) -> None:
        # By the offset at which their piece ends. Each must be claimed, so that none is lost.
        self.unclaimed: dict[int, list[Item]] = {}
        end = -1
        for piece, items in zip(outline.pieces, outline.items, strict=True):
            end += len(piece) + 1
            if items:
                self.unclaimed[end] = items

    def sequence(self, nodes: list[Node]) -> Statement:
        statements: list[Statement] = []
        for node in nodes:
            if node.is_named:
                statements.append(self._statement(node))
            elif node.type == "&" and statements:
                statements[-1] = Statement("subshell", [statements[-1]])
        return Statement("sequence", statements)

    def _masked(self, node: Node) -> list[Item]:
        if node.text != MASK.encode():
            raise UnreadableError("it does not parse")
        return self.unclaimed.pop(node.end_byte, [])

    def _statement(self, node: Node) -> Statement:
        kind = node.type
        if kind == "command":
            return Statement("simple", items=self._masked(node))
        if kind in ("list", "pipeline"):
            return self._chain(node)
        if kind == "negated_command":
            return Statement("not", [self._statement(node.children[-1])])
        redirects = self.unclaimed.pop(node.end_byte, [])
        return Statement("redirected", [self._compound(node)], redirects)

    def _chain(self, node: Node) -> Statement:
        """Flattened without recursion: a long chain is a very deep tree."""
        links: list[Statement] = []
        operator = "&&"
        waiting = [node]
        while waiting:
            child = waiting.pop()
            if child.type == node.type:
                waiting += reversed(child.children)
            elif not child.is_named:
                operator = child.type
            elif child.type == "list":
                raise UnreadableError("it does not parse")
            else:
                links.append(Statement(operator, [self._statement(child)]))
        return Statement(node.type, links)

    def _compound(self, node: Node) -> Statement:
        kind, children = node.type, node.children
        if kind in _BLOCKS:
            return Statement(_BLOCKS[kind], [self.sequence(children)])
        if kind == "while_statement":
            body = self.sequence(children[-1].children)
            return Statement("loop", [self.sequence(children[:-1]), body])
        if kind in ("for_statement", "c_style_for_statement"):
            head = [item for child in node.named_children[:-1] for item in self._masked(child)]
            return Statement("for", [self.sequence(children[-1].children)], head)
        if kind == "if_statement":
            clauses = [child for child in children if child.type.endswith("_clause")]
            first = children[: -1 - len(clauses)]
            halves = [self._halves(nodes) for nodes in [first, *(c.children for c in clauses)]]
            return Statement("if", [half for pair in halves for half in pair])
        if kind == "case_statement":
            return self._case(node)
        if kind == "function_definition":
            raise UnreadableError("it defines a function")
        raise UnreadableError("it does not parse")

    def _halves(self, nodes: list[Node]) -> tuple[Statement, Statement]:
        """A condition and what follows `then`. An `else` has an empty condition."""
        middle = next((n for n, node in enumerate(nodes) if node.type == "then"), 0)
        return self.sequence(nodes[:middle]), self.sequence(nodes[middle:])

    def _case(self, node: Node) -> Statement:
        subject, *cases = node.named_children
        words = self._masked(subject)
        bodies = []
        for case in cases:
            children = case.children
            middle = next((n for n, child in enumerate(children) if child.type == ")"), 0)
            words += [item for c in children[:middle] if c.is_named for item in self._masked(c)]
            bodies.append(self.sequence(children[middle:]))
        return Statement("case", bodies, words)
