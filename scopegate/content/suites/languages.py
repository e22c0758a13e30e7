"""Which files hold tests, and in which language. Nothing here loads a parser."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    dialect: str  # the module of `dialects/` that reads it
    grammar: str  # the grammar's package
    collected: str  # matches the paths in which its test runners look for tests
    loader: str = "language"  # the function of that package that returns the grammar


_SCRIPT_TESTS = (
    r"(^|[/._-])(test|spec|cy|e2e)\.\w+$|(^|/)test-[^/]*$|(^|/)(__tests__|tests?|specs?|e2e)/"
)
_JAVA_TESTS = r"(^|/)(tests?|it|\w+Test)/|(^|/)Test[^/]*$|(Tests?|TestCase|IT)\.java$"
_JAVASCRIPT = Language("javascript", "tree_sitter_javascript", _SCRIPT_TESTS)
_TYPESCRIPT = Language("javascript", "tree_sitter_typescript", _SCRIPT_TESTS, "language_typescript")

LANGUAGES = {
    "py": Language("python", "tree_sitter_python", r"(^|/)(test[^/]*|[^/]*_tests?)\.py$"),
    "js": _JAVASCRIPT,
    "jsx": _JAVASCRIPT,
    "mjs": _JAVASCRIPT,
    "cjs": _JAVASCRIPT,
    "ts": _TYPESCRIPT,
    "mts": _TYPESCRIPT,
    "cts": _TYPESCRIPT,
    "tsx": _TYPESCRIPT._replace(loader="language_tsx"),
    "go": Language("go", "tree_sitter_go", r"(^|/)[^/_.][^/]*_test\.go$"),
    "rs": Language("rust", "tree_sitter_rust", r"\.rs$"),
    "java": Language("java", "tree_sitter_java", _JAVA_TESTS),
    "cs": Language("csharp", "tree_sitter_c_sharp", r"(?i:test|spec)|(Facts?|Fixture)\.cs$"),
}


def language_of(path: str) -> Language | None:
    """Return the language that a path's extension names, if its tests can be read."""
    _, dot, extension = path.rpartition(".")
    if not dot:
        return None
    return LANGUAGES.get(extension)


def is_collected(path: str) -> bool:
    """Say whether a test runner with its usual settings would look for tests in this file."""
    language = language_of(path)
    return language is not None and re.search(language.collected, path) is not None
