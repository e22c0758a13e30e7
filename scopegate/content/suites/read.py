"""Reads a file's text into a `Suite`."""

from functools import cache, lru_cache
from importlib import import_module

import tree_sitter

from scopegate.content.suites.dialect import Dialect
from scopegate.content.suites.languages import Language, language_of
from scopegate.content.suites.model import Suite
from scopegate.content.suites.resolve import asserting_helpers, declared_tests, folder_mark
from scopegate.content.suites.source import SourceTokens
from scopegate.content.suites.syntax_errors import unread_switches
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
    clean = text.removeprefix("\ufeff").replace("\r\n", "\n")
    clean = clean.replace("\0", "\ufffd")  # valid in a string, but the end of the text to a grammar
    module = import_module(f"scopegate.content.suites.dialects.{language.dialect}")
    dialect: type[Dialect] = module.DIALECT
    clean = dialect.parsable(clean)
    tree = _parser(language).parse(clean.encode(errors="replace"))
    source = SourceTokens(tree.root_node, dialect.string_types, dialect.literal_types)
    walk = Walk(dialect(source))
    walk.run()
    suite = Suite(
        declared_tests(walk),
        tuple(walk.focus_lines),
        source.error_lines,
        *folder_mark(walk),
        helpers=asserting_helpers(walk),
    )
    if not suite.error_lines:
        return suite
    return suite._replace(
        is_broken=walk.dialect.is_broken(clean), unread_switches=unread_switches(source.root)
    )


@cache
def _parser(language: Language) -> tree_sitter.Parser:
    load = getattr(import_module(language.grammar), language.loader)
    return tree_sitter.Parser(tree_sitter.Language(load()))
