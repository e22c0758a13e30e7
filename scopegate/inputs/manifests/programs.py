"""Split a manifest that is a program, such as a Gradle script or a Gemfile, into statements.

Nothing is run. A statement is a declaration, or known to be harmless, or else it is `code`.
"""

import re
from collections.abc import Iterator

from scopegate.inputs.manifests.entries import Entry

QUOTED = r""""(?>[$#]\{[^{}\n]*+\}|[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'"""
# A string that runs nothing: at most it holds the value of a variable or a property.
TEXT = (
    r'"(?>[^"$#\\]|[$#](?!\{)|[$#]\{(?>[\w.:]|\[["\'][\w.-]+["\']\]|\.get\(\)'
    r'|(?<=roperty)\(["\'][\w.-]+["\']\))*+\})*+"'
)
VERSION = r'"[\[(~<>=!^ v]*+\d(?:[\w.+,*\])<>= -]*+)"'


def statements(text: str, token: re.Pattern[str], ends: str) -> Iterator[tuple[str, str]]:
    """Yield each statement, with its spacing and quotes normalised, and the character ending it."""
    words: list[str] = []
    depth = 0
    for _comment, word in token.findall(text + "\n"):
        if not word:
            continue
        continued = depth > 0 or (words and words[-1] in ",=+\\")
        if word == "\n" and continued:
            continue
        if word in ends:
            yield "".join(words).replace(",)", ")").replace(",]", "]"), word
            words, depth = [], 0
            continue
        depth += (word in "([{") - (word in ")]}")
        if word[0] == "'" and len(word) > 1 and not re.search(r'["$#]', word):
            word = f'"{word[1:-1]}"'
        if words and re.match(r"\w\w", words[-1][-1] + word[0]):
            words.append(" ")
        words.append(word)
    if words:
        raise ValueError("a statement is left open")


def code_entry(statement: str) -> Entry:
    """Return a `code` entry for a statement, with versions blanked so that a bump is not new.

    A number that may be a host's IP address is kept.
    """
    if not re.search(r'(?i)"\d+(\.\d+){3}"', statement) or "ersion" in statement:
        statement = re.sub(VERSION, '""', statement)
    statement = re.sub(r'("[^":/]++:[^":/]++:)\d[\w.+-]*+"', r'\1"', statement)
    return Entry("code", statement)
