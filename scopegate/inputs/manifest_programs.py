"""What the manifests that are programs declare: Gradle scripts, Gemfiles and gemspecs.

Nothing is run. A statement is a declaration, or known to be harmless, or else it is `code`.
"""

import re
from collections.abc import Iterator

from scopegate.core import limits
from scopegate.inputs.manifest_data import Entries, Entry, index

_QUOTED = r""""(?>[$#]\{[^{}\n]*+\}|[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'"""
_GRADLE_TOKEN = re.compile(
    rf"""(//.*|/\*(?s:.*?)(?:\*/|\Z))|(\"{{3}}(?s:.*?)\"{{3}}|'{{3}}(?s:.*?)'{{3}}|{_QUOTED}"""
    r"|\w+|\\.|[^ \t])"
)
_RUBY_TOKEN = re.compile(
    rf"(?m)((?<!\S)#(?!\{{).*|^=begin(?s:.*?)(?:^=end|\Z))|({_QUOTED}|\w+|\\.|[^ \t])"
)
# A string that runs nothing: at most it holds the value of a variable or a property.
_TEXT = (
    r'"(?>[^"$#\\]|[$#](?!\{)|[$#]\{(?>[\w.:]|\[["\'][\w.-]+["\']\]|\.get\(\)'
    r'|(?<=roperty)\(["\'][\w.-]+["\']\))*+\})*+"'
)
_VERSION = r'"[\[(~<>=!^ v]*+\d(?:[\w.+,*\])<>= -]*+)"'


def _statements(text: str, token: re.Pattern[str], ends: str) -> Iterator[tuple[str, str]]:
    """Each statement in one spelling, with the character that ended it."""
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


def _code(statement: str) -> Entry:
    """A version may change in any statement, but not a number that may be a host's address."""
    if not re.search(r'(?i)"\d+(\.\d+){3}"', statement) or "ersion" in statement:
        statement = re.sub(_VERSION, '""', statement)
    statement = re.sub(r'("[^":/]++:[^":/]++:)\d[\w.+-]*+"', r'\1"', statement)
    return Entry("code", statement)


_VALUE = rf"(?:{_TEXT}|(?>[\w.]|(?<=\.get)\(\))++)"
_CONFIGURATION = (
    r'(?:"?\w*(?:[iI]mplementation|[aA]pi|[cC]ompile|[rR]untime|Only|Processor|Desugaring|Plugins'
    r'|[cC]lasspath|Checks)"?|k(?:apt|sp)\w*)'
)
_WRAPPERS = r"(?>\(|(?:platform|enforcedPlatform|testFixtures)\()*+"
_GRADLE_BLOCKS = re.compile(
    r"dependencies|constraints|plugins|repositories|buildscript|(all|sub)projects|ext|maven|java"
    r"|pluginManagement|dependencyResolutionManagement|dependencyManagement|imports|toolchain"
    r"|kotlin|android|defaultConfig|(compile|compiler|kotlin)Options|test|tasks\.test|version"
)
_GRADLE_HARMLESS = re.compile(
    rf"""(?x)[)]*
    |(?:(?:val|var|def|const\ val|String)\ )?[\w.]++(?:\["[\w.]+"\])?(?:=|\.set\(|\(|\ )
       (?:true|false|[\d.]+|(?:JavaVersion|JvmTarget)\.\w+|JavaLanguageVersion\.of\(\d+\))\)?
    |(?:rootProject\.name|group|version|description|versionName|namespace|applicationId
       |mainClass(?:Name)?|because|strictly|prefer|require)(?:=|\.set\(|\()?{_TEXT}\)?
    |(?:include|exclude)[( ]?(?>(?:\w+[:=])?{_TEXT},?)++\)?
    |{_CONFIGURATION}\ ?{_WRAPPERS}(?:project\((?:path[:=])?{_TEXT}|projects\.[\w.]+|gradleApi\()\)*
    |useJUnit(?:Platform)?\(\)|with(?:Sources|Javadoc)Jar\(\)
    """
)
_GRADLE_VERSION = re.compile(rf"(?:(?:val|var|def) )?[\w.]*[vV]ersion\w*={_VERSION}")
_GRADLE_DEPENDENCY = re.compile(
    rf"(?P<by>\w+|\"\w+\") ?{_WRAPPERS}(?:(?P<texts>(?>{_TEXT},?)++)|(?P<alias>libs\.[\w.]+)"
    rf"|kotlin\(\"(?P<kotlin>[\w.-]+)\"(?:,{_VALUE})?"
    rf"|group[:=]\"(?P<group>[\w.-]+)\",name[:=]\"(?P<name>[\w.-]+)\"(?:,version[:=]{_VALUE})?)"
    r"\)*(?:apply[ (](?:true|false)\)?)?"
)
_GRADLE_PLUGIN = re.compile(
    r"(?:(?P<by>id|kotlin|apply[ (]plugin[:=])\(?\"(?P<id>[\w.-]+)\"\)?|`?(?P<core>[a-z-]+)`?)"
    rf"(?:\.?version[ (]?{_VALUE}\)?)?(?:[ .]?apply[ (](?:true|false)\)?)?"
)
_GRADLE_REPOSITORY = re.compile(
    r"(?>(?:maven|url|setUrl|uri)[=( ]?)++\"([^\"$]+)\"\)*"
    r"|(mavenCentral|mavenLocal|google|jcenter|gradlePluginPortal)\(\)"
)


def gradle(text: str) -> Entries:
    blocks: list[str] = []
    for statement, end in _statements(text, _GRADLE_TOKEN, "\n;{}"):
        declared = list(_gradle_declared(statement, blocks))
        yield from declared
        harmless = _GRADLE_BLOCKS if end == "{" else _GRADLE_HARMLESS
        if not (declared or harmless.fullmatch(statement) or _GRADLE_VERSION.fullmatch(statement)):
            yield _code(" ".join((*blocks, statement)))
        if end == "{":
            blocks.append(re.split(r'["(]', statement)[0][:80])
        elif end == "}":
            blocks.pop()
        if len(blocks) > limits.NESTING:
            raise ValueError("it is nested too deeply")
    if blocks:
        raise ValueError("a block is left open")


def _gradle_declared(statement: str, blocks: list[str]) -> Entries:
    in_plugins = blocks[-1:] == ["plugins"]
    if (in_plugins or statement.startswith("apply")) and (
        plugin := _GRADLE_PLUGIN.fullmatch(statement)
    ):
        name = "org.jetbrains.kotlin." * (plugin["by"] == "kotlin") + (plugin["id"] or "")
        # Gradle's own plugins have no dot in their names, and are not downloaded.
        yield Entry("name", name) if "." in name else Entry("own", "")
    elif "repositories" in blocks and "publishing" not in blocks:
        if repository := _GRADLE_REPOSITORY.fullmatch(statement):
            yield index(repository[1] or repository[2])
    elif found := _GRADLE_DEPENDENCY.fullmatch(statement):
        declaring = any(block.lower().endswith(("dependencies", "imports")) for block in blocks)
        if not (declaring or in_plugins):
            return
        if found["alias"]:
            yield Entry("name", found["alias"], version="alias")
        elif found["kotlin"]:
            yield Entry("name", f"org.jetbrains.kotlin:kotlin-{found['kotlin']}")
        elif found["group"]:
            yield Entry("name", f"{found['group']}:{found['name']}")
        elif found["by"] != "because":
            texts = re.findall(_TEXT, found["texts"])
            named = [re.match(r'"([\w.-]+:[\w.-]+)[:@"]', text) for text in texts]
            if all(named):
                yield from (Entry("name", name[1]) for name in named if name)


# A word with an argument after it is a call.
_RUBY_WORD = r"""[\w:]++(?:(?<=:)|(?!["%]| (?!(?:do|if|unless)\b)))"""
_RUBY_VALUE = rf"(?:{_TEXT}(?:\.freeze)?|%[wi][\[(][\w .<>=~/-]*[\])]|{_RUBY_WORD}|[\[\],]|=>| )"
_RUBY_TEST = rf"(?>{_TEXT}|{_RUBY_WORD}(?!\()|[-<>=!&|()\[\]])++"
_RUBY_CONDITION = rf"(?: ?(?:if|unless) ?{_RUBY_TEST})?"
_GEM = re.compile(
    r"(?:gem|plugin|\w+\.add_(?:runtime_|development_)?dependency)[( ]?"
    rf"(?:\"|%q<)([\w.-]+)[\">](?:\.freeze)?((?>(?! ?(?:if|unless)\b){_RUBY_VALUE})*+)\)?"
    + _RUBY_CONDITION
)
_GEM_OPTION = re.compile(
    rf"\b(git|github|gist|bitbucket|path|source)(?::|\"?=>|\":)({_TEXT}|[\w:]*)"
)
_GEM_SOURCE = re.compile(
    rf"(source|git|github|path)[( ]?\"([^\"#]+)\"(?>{_RUBY_VALUE})*+\)?(?:do)?"
)
_RUBY_HARMLESS = re.compile(
    rf"(?:end|else|(?:if|elsif|unless) ?{_RUBY_TEST}|\w+_version={_VERSION}|gemspec|"
    rf"Gem::Specification\.new do\|\w+\||(?:ruby|group|platforms?)\b\(?"
    rf"(?>{_RUBY_VALUE})*+\)?(?:do)?"
    r"|\w+\.(?:name|version|summary|description|authors?|email|homepage|licenses?|files|date"
    rf"|required_ruby(?:gems)?_version|metadata(?:\[\"\w+\"\])?)=(?>{_RUBY_VALUE}|[{{}}])++)?"
)


def ruby(text: str) -> Entries:
    blocks: list[str] = []  # the source that each open block gives its gems, if any
    for statement, _ in _statements(text, _RUBY_TOKEN, "\n;"):
        source = _GEM_SOURCE.fullmatch(statement)
        if gem := _GEM.fullmatch(statement):
            options = _GEM_OPTION.findall(gem[2]) or [
                block.split(" ", 1) for block in blocks if block
            ]
            for option, value in options:
                if not re.fullmatch(r'"[^#]*"', value):
                    yield _code(statement)
                where = value.strip('"').rstrip("/").removesuffix(".git")
                yield Entry("path" if option == "path" else "source", gem[1], where)
            if not options:
                yield Entry("name", gem[1])
        elif source:
            yield Entry("member", "", source[2]) if source[1] == "path" else index(source[2])
        elif not _RUBY_HARMLESS.fullmatch(statement):
            yield _code(statement)
            yield from [Entry("name", gem[1])] if (gem := _GEM.match(statement)) else ()
        if re.search(r"\bdo(\|[^|]*\|)?$|^(if|unless|case|begin|def|while)\b", statement):
            blocks.append(f'{source[1]} "{source[2]}"' if source else "")
        elif statement == "end":
            del blocks[-1:]
        if len(blocks) > limits.NESTING:
            raise ValueError("it is nested too deeply")
