"""Reads a file's text into a `Suite`."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module

import tree_sitter

from scopegate.content.suites.dialect import Dialect
from scopegate.content.suites.languages import Language, language_of
from scopegate.content.suites.model import Suite
from scopegate.content.suites.resolve import asserting_helpers, declared_tests, folder_mark
from scopegate.content.suites.source import SourceTokens
from scopegate.content.suites.syntax_errors import error_lines, unread_switches
from scopegate.content.suites.walk import Walk


def read_suite(path: str, text: str) -> Suite:
    """Return the tests in a file, whether or not its name has it collected.

    A syntax error is listed, and the tests around it are still read.
    """
    language = language_of(path)
    if language is None:
        return Suite()
    return _read(language, text)


@lru_cache(32)  # in a replay, one change's new version is the next one's old version
def _read(language: Language, text: str) -> Suite:
    file = ParsedFile(language, text)
    file.source.hold(file.source.root)
    walk = file.walk()
    suite = suite_of(walk)
    lines = error_lines(file.source.root)
    if not lines:
        return suite
    return suite._replace(
        error_lines=lines,
        is_broken=walk.dialect.is_broken(file.text),
        unread_switches=unread_switches(file.source.root),
    )


class ParsedFile:
    """One version of a file, as a syntax tree."""

    def __init__(self, language: Language, text: str) -> None:
        clean = text.removeprefix("\ufeff").replace("\r\n", "\n")
        # NUL is valid in a string, but the end of the text to a grammar.
        clean = clean.replace("\0", "\ufffd")
        module = import_module(f"scopegate.content.suites.dialects.{language.dialect}")
        dialect: type[Dialect] = module.DIALECT
        self._dialect = dialect
        self.text = dialect.parsable(clean)
        data = self.text.encode(errors="replace")
        root = _parser(language).parse(data).root_node
        self.source = SourceTokens(data, root, dialect.string_types, dialect.literal_types)

    def walk(self, passes_over: Callable[[str], bool] | None = None) -> Walk:
        """Find the file's blocks. The body of a test that is passed over is not looked into."""
        walk = Walk(self._dialect(self.source), passes_over)
        walk.run()
        return walk


def suite_of(walk: Walk) -> Suite:
    """Return what a walk found, less any syntax errors."""
    mark = folder_mark(walk)
    return Suite(
        declared_tests(walk),
        tuple(walk.focus_lines),
        folder_state=mark.state,
        folder_line=mark.line,
        helpers=asserting_helpers(walk),
    )


@cache
def _parser(language: Language) -> tree_sitter.Parser:
    load = getattr(import_module(language.grammar), language.loader)
    return tree_sitter.Parser(tree_sitter.Language(load()))
