"""Take secrets and bulk data out of a command before it is logged or posted."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from scopegate.core.command_line import Place
from scopegate.core.limits import COMMAND_BYTES
from scopegate.core.shells import BASH
from scopegate.shell.analyse import analyse
from scopegate.shell.analysis import mentions_approval
from scopegate.shell.lexer import SUBSTITUTION, Lexer, Redirect, Token, UnreadableCommandError, Word
from scopegate.shell.patch import file_lines
from scopegate.shell.wrappers import SHELLS

Span = tuple[int, int]

_SHORTEST_SECRET = 6
# What the text must hold, and the token's shape. All consist of characters that a shell ignores.
_TOKENS = (
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9_]{20,}"),
    (("github_pat_",), r"github_pat_\w{20,}"),
    (("glpat-",), r"glpat-[\w-]{16,}"),
    (("sk-",), r"sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}"),
    (("k_live_", "k_test_"), r"[sr]k_(?:live|test)_\w{16,}"),
    (("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[\w-]{10,}"),
    (("AKIA", "ASIA"), r"A[KS]IA[0-9A-Z]{16}\b"),
    (("AIza",), r"AIza[\w-]{30,}"),
    (("ya29.",), r"ya29\.[\w-]{20,}"),
    (("npm_", "hf_"), r"(?:npm|hf)_[A-Za-z0-9]{30,}"),
    (("pypi-",), r"pypi-Ag[\w-]{30,}"),
    (("eyJ",), r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
)
_PRIVATE_KEY = r"PRIVATE KEY-----(?>\s|\\n)*+((?:[A-Za-z0-9+/=\s]|\\n)+)(?=-----END)"
_VALUE = r"""(?:'([^'\n]+)'|"([^"$`\\\n]+)"|([^\s'"$`\\;&|<>(){}=-][^\s'"$`\\;&|<>(){}]*))"""
_LABEL = r"(?<![\w-])(?:--([\w-]++)(?:=| +)|([\w-]++)=|\$[Ee]nv:(\w++) *+= *+)"
_NAME_HINTS = ("token", "secret", "pass", "pwd", "key", "credential", "auth", "_pat")
_SECRET_ENDINGS = (
    *("token", "secret", "password", "passwd", "passphrase", "apikey", "credential"),
    *("credentials", "api_key", "access_key", "secret_key", "private_key"),
)
# Common in ordinary code, so they count only in the name of an environment variable.
_SECRET_WORDS = frozenset({"key", "pass", "pwd", "pat", "auth", *_SECRET_ENDINGS})
_NOT_THE_SECRET = ("file", "path", "dir", "sock", "name", "user", "url", "host", "type", "id")
# What the text must hold, in lower case, and a regex whose last group is the secret.
_LABELLED = (
    (("@",), r"""://([^\s/:@'"]*+:(?!\$)[^\s/'"]+|[\w-]{16,})@"""),
    (
        ("authorization", "key:", "token:", "cookie:"),
        r"(?i)\b(?:authorization|api-key|(?:private|auth|access)-token|cookie)['\"]?: *+['\"]?+"
        r"""(?>(?:bearer|basic|token) ++)?+([^\s'"$`\\;&|<>(){}]+)""",
    ),
    (("bearer ",), r"\bBearer ++(?=\S{0,40}[0-9])([\w.~+/=-]{12,})"),
    (
        ("curl",),
        r"""\s(?:-[A-Za-z]{0,6}[uU] *|--(?:proxy-)?user[ =])['"]?[\w.@-]*+:([^\s'"$`;&|)]+)""",
    ),
    (("sshpass", " login"), rf"(?:sshpass|\slogin\b[^\n;&|]{{0,200}}?) -p *{_VALUE}"),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[^\n;&|]{{0,200}}? -p{_VALUE}"),
    (('":',), r'(?i)"(?:\w{0,20}_)?(?:password|secret|token|api_?key)": *"([^"$`\\\n]+)"'),
)
_RUNS_INPUT = SHELLS | {"eval", "source", "ssh", "su", "xargs"}
Replacement = tuple[int, int, str]
# Letters only, so that it means the same inside and outside quotes.
PLACEHOLDER = "REDACTED"
_MOST_TRIALS = 24
_MOST_TRIED_CHARACTERS = 100_000


def is_secret_name(name: str) -> bool:
    lower = name.lower().replace("-", "_")
    if lower.endswith(_SECRET_ENDINGS):
        return True
    words = lower.split("_")
    shouted = name.isupper() and len(words) > 1
    return shouted and words[-1] not in _NOT_THE_SECRET and not _SECRET_WORDS.isdisjoint(words)


def token_spans(text: str) -> Iterator[Span]:
    """Yield the span of each secret that its own shape gives away, such as a GitHub token."""
    for hints, shape in _TOKENS:
        if any(hint in text for hint in hints):
            yield from (found.span() for found in re.finditer(r"(?a)(?<![\w-])" + shape, text))
    if "PRIVATE KEY" in text:
        yield from (found.span(1) for found in re.finditer(_PRIVATE_KEY, text))


def labelled_spans(text: str) -> Iterator[Span]:
    """Yield the span of each secret that the text around it gives away, as `--password` does."""
    lower = text.lower()
    for hints, pattern in _LABELLED:
        if any(hint in lower for hint in hints):
            yield from (found.span(found.lastindex or 0) for found in re.finditer(pattern, text))
    if ("=" in text or "--" in text) and any(hint in lower for hint in _NAME_HINTS):
        yield from _named_values(text)


def _named_values(text: str) -> Iterator[Span]:
    at = 0
    while label := re.compile(_LABEL).search(text, at):
        at, name = label.end(), label[1] or label[2] or label[3]
        is_secret = is_secret_name(name) and not name.startswith("no-")
        if is_secret and (value := re.compile(_VALUE).match(text, at)):
            yield value.span(value.lastindex or 0)
            at = value.end()


def known_spans(text: str, secrets: Iterable[str]) -> Iterator[Span]:
    """Yield the span of each place where one of the given secrets occurs."""
    for secret in secrets:
        # A logged command is quoted for the shell, which respells a quote inside the secret.
        for spelling in {secret, secret.replace("'", "'\"'\"'"), secret.replace("'", "'\\''")}:
            at = text.find(spelling) if secret.strip() else -1
            while at >= 0:
                yield at, at + len(spelling)
                at = text.find(spelling, at + len(spelling))


def is_worth_hiding(value: str) -> bool:
    """Say whether a secret-looking variable's value should be hidden wherever it occurs.

    Short values, switches and paths are not, since they also occur in ordinary commands.
    """
    is_path = value.startswith(("/", "~/", "./")) and (value.islower() or "." in value)
    is_switch = value.lower() in ("enabled", "disabled", "default", "required", "optional")
    return len(value) >= _SHORTEST_SECRET and not (is_path or is_switch)


def data_bodies(line: str, placeholder: str) -> Iterator[Replacement]:
    """Yield the span of each heredoc body that is only data, and the text to put there.

    The lines that a verdict rests on are kept.
    """
    patches = "apply_patch" in line or "applypatch" in line
    for start, end in _spans(line, inside_shell=False):
        body = line[start:end]
        kept = file_lines(body) if patches else []
        kept += ["/scopegate approve"] if mentions_approval(body) else []
        yield start, end, "\n".join([*kept, placeholder, ""])


def _spans(line: str, inside_shell: bool) -> Iterator[tuple[int, int]]:
    lexer = Lexer(line)
    with suppress(UnreadableCommandError):  # the heredocs read so far are still known
        lexer.read()
    for pipeline in _pipelines(lexer.tokens):
        words = [token.text for token in pipeline if isinstance(token, Word)]
        if _RUNS_INPUT.isdisjoint(word.rpartition("/")[2] for word in words):
            for heredoc in _data_heredocs(pipeline, in_word=False):
                if heredoc.span[0] < heredoc.span[1]:
                    yield heredoc.span
        elif not inside_shell and len(words) == 3 and re.fullmatch("-l?c", words[1]):
            # Some agents put every command inside `bash -lc '...'`.
            offset = line.find(words[2]) if len(lexer.tokens) == len(pipeline) else -1
            for start, end in _spans(words[2], inside_shell=True) if offset >= 0 else ():
                yield offset + start, offset + end


def _pipelines(tokens: Sequence[Token]) -> list[list[Token]]:
    pipelines: list[list[Token]] = [[]]
    for token in tokens:
        continues = token == "\n" and pipelines[-1][-1:] == ["|"]
        if not isinstance(token, str) or token in ("|", "|&") or continues:
            pipelines[-1].append(token)
        else:
            pipelines.append([])
    return pipelines


def _data_heredocs(tokens: Sequence[Token], in_word: bool) -> Iterator[Redirect]:
    after_option = False
    for token in tokens:
        if isinstance(token, Redirect) and token.is_heredoc:
            body = token.target
            substitutes = any(
                not p.literal and ("$(" in p.text or "`" in p.text) for p in body.parts
            )
            # One word on its own may be a subcommand or an option that a rule names.
            if not substitutes and not (in_word and len(body.text.split()) == 1):
                yield token
        elif isinstance(token, Word):
            for part in token.parts:
                if part.kind == SUBSTITUTION and part.text.startswith("$("):
                    yield from _data_heredocs(part.script, not after_option)
            after_option = token.text in ("-m", "-am", "--message", "--body", "--title")


def secret_values(environ: Mapping[str, str]) -> list[str]:
    """Return the values of secret-looking variables, longest first."""
    values = {value.strip() for name, value in environ.items() if is_secret_name(name)}
    return sorted(filter(is_worth_hiding, values), key=lambda value: (-len(value), value))


def redact_secrets(text: str, secrets: Iterable[str] = ()) -> str:
    """Replace the secrets in any text with a placeholder.

    Unlike `redact`, it does not care what a shell would make of the result.
    """
    spans = [*token_spans(text), *labelled_spans(text)]
    return _applied(text, _edits(text, [*spans, *known_spans(text, secrets)]))


def redact(
    text: str, secrets: Iterable[str] = (), home: str | None = None, shell: str = BASH
) -> str:
    """Return a command line without its secrets and heredoc data, and with `~` for `home`.

    An edit that would change what the line is seen to do is left out.
    """
    if len(text) > COMMAND_BYTES // 4 and len(text.encode(errors="replace")) > COMMAND_BYTES:
        return _without_home(redact_secrets(text, secrets), home)
    if "<<" in text and shell == BASH:
        text = _applied_faithfully(text, sorted(data_bodies(text, PLACEHOLDER)), shell)
    known = list(known_spans(text, secrets))
    text = _applied_faithfully(text, _edits(text, known), shell, insist=True)
    text = _applied(text, _edits(text, token_spans(text)))
    text = _applied_faithfully(text, _edits(text, labelled_spans(text)), shell)
    return _without_home(text, home)


def _without_home(text: str, home: str | None) -> str:
    home = (home or "").rstrip("/")
    spelled = re.escape(home)
    if home[1:3] == ":\\":  # also with `/`, and as Git Bash has it
        names = r"[\\/]+".join(map(re.escape, home[2:].split("\\")))
        spelled = f"(?i:(?:{home[0]}:|/{home[0]}){names})"
    elif not home or home not in text:
        return text
    starts_path = r"(?:(?<![\w./~})-])|(?<=\s-[A-Za-z])|(?<=://))"
    return re.sub(starts_path + spelled + r"(?![\w-]|\.\w)", "~", text)


def _edits(text: str, spans: Iterable[Span]) -> list[Replacement]:
    """Return the edits that hide these spans, in order and with overlapping spans joined."""
    edits: list[Replacement] = []
    for start, end in sorted(spans):
        if edits and start < edits[-1][1]:
            edits[-1] = (edits[-1][0], max(end, edits[-1][1]), PLACEHOLDER)
        elif text[start:end] not in PLACEHOLDER:
            edits.append((start, end, PLACEHOLDER))
    return edits


def _applied(text: str, edits: list[Replacement]) -> str:
    pieces, at = [], 0
    for start, end, replacement in edits:
        pieces += [text[at:start], replacement]
        at = end
    return "".join([*pieces, text[at:]])


def _applied_faithfully(
    text: str, edits: list[Replacement], shell: str, insist: bool = False
) -> str:
    """Make each edit that leaves the line's meaning alone.

    With `insist`, a secret that cannot be an ordinary word goes even so, say as a command's name.
    It then becomes a variable, so that the line reads as unknown and not as something harmless.
    """
    whole = _applied(text, edits)
    if whole == text or _meaning(whole, shell) == (meaning := _meaning(text, shell)):
        return whole
    kept: list[Replacement] = []
    for trial, (start, end, replacement) in enumerate(edits):
        old = text[start:end]
        if trial >= min(_MOST_TRIALS, _MOST_TRIED_CHARACTERS // len(text)):
            kept += [(start, end, replacement)] if re.fullmatch(r"[\w+=-]+", old) else []
        elif _meaning(_applied(text, [*kept, (start, end, replacement)]), shell) == meaning:
            kept.append((start, end, replacement))
        elif insist and re.fullmatch(r"[\w./+=:@-]+", old) and re.search(r"\d|.{16}", old):
            kept.append((start, end, "${" + replacement + "}"))
            meaning = _meaning(_applied(text, kept), shell)
    return _applied(text, kept)


def _meaning(line: str, shell: str) -> object:
    """Return what `analyse` concludes about the line, less the text of arguments, to compare."""
    if len(line.encode(errors="replace")) > COMMAND_BYTES:
        return None
    try:
        length = len(Lexer(line).read())
    except UnreadableCommandError:
        length = 0
    seen = analyse(line, Place(shell=shell))
    steps = [(_program(s.text), s.presets, s.free, s.person_only) for s in seen.steps]
    domains = {tuple(host.split(".")[-2:]) for host in seen.hosts}
    contained = seen.stray_write is None, [path.count("/") for path in seen.writes]
    return length, steps, seen.opaque, contained, domains, seen.unknown_host


def _program(step_text: str) -> str:
    found = re.match(r"(?>\w+\+?=(?>'[^']*'|\\'|\S)*+ ?)*+(\S*)", step_text)
    return redact_secrets(found[1]) if found else ""
