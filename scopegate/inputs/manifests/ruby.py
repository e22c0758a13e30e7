"""Read Gemfiles and gemspecs."""

import re

from scopegate.core import limits
from scopegate.inputs.manifests.entries import Entries, Entry, index
from scopegate.inputs.manifests.programs import QUOTED, TEXT, VERSION, code_entry, statements

_RUBY_TOKEN = re.compile(
    rf"(?m)((?<!\S)#(?!\{{).*|^=begin(?s:.*?)(?:^=end|\Z))|({QUOTED}|\w+|\\.|[^ \t])"
)
# A word with an argument after it is a call.
_RUBY_WORD = r"""[\w:]++(?:(?<=:)|(?!["%]| (?!(?:do|if|unless)\b)))"""
_RUBY_VALUE = rf"(?:{TEXT}(?:\.freeze)?|%[wi][\[(][\w .<>=~/-]*[\])]|{_RUBY_WORD}|[\[\],]|=>| )"
_RUBY_TEST = rf"(?>{TEXT}|{_RUBY_WORD}(?!\()|[-<>=!&|()\[\]])++"
_RUBY_CONDITION = rf"(?: ?(?:if|unless) ?{_RUBY_TEST})?"
_GEM = re.compile(
    r"(?:gem|plugin|\w+\.add_(?:runtime_|development_)?dependency)[( ]?"
    rf"(?:\"|%q<)([\w.-]+)[\">](?:\.freeze)?((?>(?! ?(?:if|unless)\b){_RUBY_VALUE})*+)\)?"
    + _RUBY_CONDITION
)
_GEM_OPTION = re.compile(
    rf"\b(git|github|gist|bitbucket|path|source)(?::|\"?=>|\":)({TEXT}|[\w:]*)"
)
_GEM_SOURCE = re.compile(
    rf"(source|git|github|path)[( ]?\"([^\"#]+)\"(?>{_RUBY_VALUE})*+\)?(?:do)?"
)
_RUBY_HARMLESS = re.compile(
    rf"(?:end|else|(?:if|elsif|unless) ?{_RUBY_TEST}|\w+_version={VERSION}|gemspec|"
    rf"Gem::Specification\.new do\|\w+\||(?:ruby|group|platforms?)\b\(?"
    rf"(?>{_RUBY_VALUE})*+\)?(?:do)?"
    r"|\w+\.(?:name|version|summary|description|authors?|email|homepage|licenses?|files|date"
    rf"|required_ruby(?:gems)?_version|metadata(?:\[\"\w+\"\])?)=(?>{_RUBY_VALUE}|[{{}}])++)?"
)


def ruby(text: str) -> Entries:
    blocks: list[str] = []  # the source that each open block gives its gems, if any
    for statement, _ in statements(text, _RUBY_TOKEN, "\n;"):
        source = _GEM_SOURCE.fullmatch(statement)
        if gem := _GEM.fullmatch(statement):
            options = _GEM_OPTION.findall(gem[2]) or [
                block.split(" ", 1) for block in blocks if block
            ]
            for option, value in options:
                if not re.fullmatch(r'"[^#]*"', value):
                    yield code_entry(statement)
                where = value.strip('"').rstrip("/").removesuffix(".git")
                yield Entry("path" if option == "path" else "source", gem[1], where)
            if not options:
                yield Entry("name", gem[1])
        elif source:
            yield Entry("member", "", source[2]) if source[1] == "path" else index(source[2])
        elif not _RUBY_HARMLESS.fullmatch(statement):
            yield code_entry(statement)
            yield from [Entry("name", gem[1])] if (gem := _GEM.match(statement)) else ()
        if re.search(r"\bdo(\|[^|]*\|)?$|^(if|unless|case|begin|def|while)\b", statement):
            blocks.append(f'{source[1]} "{source[2]}"' if source else "")
        elif statement == "end":
            del blocks[-1:]
        if len(blocks) > limits.NESTING:
            raise ValueError("it is nested too deeply")
