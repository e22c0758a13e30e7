"""What may be published of a command line or a path. Whatever is not on the allow list goes.

In a step, masking only replaces stretches of text, so it cannot come to match a pattern.
"""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from posixpath import normpath
from shlex import quote

from scopegate.core.command_line import CommandLine, Step
from scopegate.core.command_set import CommandSet
from scopegate.core.contract import Contract
from scopegate.core.limits import NESTING
from scopegate.core.rules.commands import judge_host
from scopegate.shell.hosts import url_host
from scopegate.shell.lexer import (
    KEYWORDS,
    PLAIN,
    PROCESS,
    Lexer,
    Redirect,
    Token,
    UnreadableError,
    Word,
)
from scopegate.shell.programs.registry import CLASSIFIERS, PLAIN_READERS
from scopegate.shell.readings import GLOBAL_OPTIONS, NORMAL_MARKS, NORMAL_NAMES
from scopegate.shell.wrappers import PREFIXES, SHELLS, WRAPPERS

PLACEHOLDER = "…"

_PROGRAMS = (
    "python python3 node deno ruby perl php java dotnet mvn gradle cmake ninja bazel just mise "
    "pytest unittest tox nox ruff mypy black pyright eslint prettier tsc jest vitest playwright "
    "gofmt rake rspec terraform vault psql mysql sqlite3 redis-cli az su eval trap chmod chown ln "
    "kill ps tar zip unzip dd systemctl pre-commit"
)
_SUBCOMMANDS = (
    "add am api apply archive audit auth bisect blame branch build cat-file check checkout "
    "checkpoint checks cherry-pick ci clean clear clippy clone close comment commit compose config "
    "create delete deploy describe destroy diff dlx doctor down drop edit exec explain feature "
    "fetch fmt format generate get hooks init inspect install issue lint list lock log login "
    "logout logs ls-files ls-remote ls-tree merge merge-base mod new plan pop pr prune publish "
    "pull push rebase reflog release remote remove replan repo reset restore rev-list rev-parse "
    "revert review run seal search show start stash status stop submodule switch sync tag tidy "
    "tool uninstall up update upgrade verify version vet view widen workflow worktree"
)
# After one dash, only a list can tell `-rf` from `-pSECRET`.
_OPTIONS = (
    "-rf -fr -la -al -lh -lah -rn -rl -ri -rni -rin -nE -iE -rnE -am -qm -qam -fd -fdx -df -lc "
    "-sL -sS -fsSL -xzf -czf -eu -euo -vv -name -iname -path -type -maxdepth -not -exec -execdir "
    "-delete -print -print0 -run -count -race -tags -r -f --force"
)
_MARKS = "- -- . .. {} ; + ] = == != 0 1 2 /dev/null /dev/stdout /dev/stderr HEAD pipefail"
_KNOWN = frozenset(f"{_PROGRAMS} {_SUBCOMMANDS} {_OPTIONS} {_MARKS}".split()).union(
    KEYWORDS, CLASSIFIERS, PLAIN_READERS, GLOBAL_OPTIONS, PREFIXES, SHELLS, WRAPPERS
)
_OPTION = re.compile(r"--(?:[a-z]{1,20}+\d{0,3}+(?:-|[A-Z](?=[a-z]{2}))?){1,5}(?==|\Z)|-[a-zA-Z]")
_LONGEST_LINE = 2000
_DEEPEST_PATH = 64


class Mask:
    def __init__(self, contracts: Iterable[Contract], tracked: Container[str]) -> None:
        """`tracked` holds the tracked files and their folders, with no final slash."""
        self._contracts, self._tracked = list(contracts), tracked
        self._allowing: list[CommandSet] = []
        self._restricting: list[CommandSet] = []
        self._spelled: set[str] = set()  # whole lines and steps
        for contract in self._contracts:
            sign_offs = [sign_off.commands for sign_off in contract.approvals_required]
            self._allowing += filter(None, [contract.allowed_commands])
            self._restricting += filter(None, [contract.forbidden_commands, *sign_offs])
            self._spelled.update(contract.acceptance_criteria, contract.acceptance_steps)
        for commands in self._allowing + self._restricting:
            self._spelled.update(text for text, _ in commands.entries + commands.patterns)
            self._spelled.update(commands.lines)
        self._words = _KNOWN.union(
            *(text.split() + re.split(r"""[\s'"=;&|()<>]""", text) for text in self._spelled)
        )

    def path(self, path: str) -> str:
        """A tracked path stays. Of any other, its tracked folders do."""
        return _masked_path(path, ".", self._tracked)

    def line(self, line: CommandLine) -> CommandLine:
        """The rules judge the result as they judge the original."""
        line = line._replace(hosts=tuple(self._host(host, line.text) for host in line.hosts))
        words = _Words(line, self._words, self._tracked)

        def whole(text: str) -> str:
            if text.strip() in self._spelled:
                return text
            masked = words.script(text)
            while masked.strip() in self._spelled:
                masked += PLACEHOLDER
            return masked

        words.script(line.text)
        return CommandLine(
            text=whole(line.text),
            steps=tuple(self._step(step, words.step) for step in line.steps),
            opaque=line.opaque and re.sub(r"\$\w+", "$" + PLACEHOLDER, line.opaque),
            writes=tuple(map(self.path, line.writes)),
            stray_write=line.stray_write and self.path(line.stray_write),
            hosts=line.hosts,
            unknown_host=line.unknown_host,
            inner=line.inner and whole(line.inner),
            at_root=line.at_root and whole(line.at_root),
        )

    def _host(self, host: str, line: str) -> str:
        """In `https://user:pass/word@example.com`, the host that a client sees is `user`."""
        if "@" not in line:
            return host
        after = (rest.partition(" ")[0] for rest in line.lower().split(host)[1:])
        may_be_credential = any("@" in rest.replace("/@", "") for rest in after)
        listing = (c for c in self._contracts if c.network_egress is not None)
        is_listed = any(not list(judge_host([contract], host)) for contract in listing)
        return host if is_listed or not may_be_credential else PLACEHOLDER

    def _step(self, step: Step, masked: Callable[[str], str]) -> Step:
        def safely(text: str) -> str:
            if text in self._spelled:
                return text
            # A contract may itself hold the placeholder.
            unmatched = [c for c in self._allowing + self._restricting if not c.match(text)]
            shown = masked(text)
            gains = shown in self._spelled or any(c.match(shown) for c in unmatched)
            return "" if gains else shown

        originals = (step.text, *step.readings)
        text, *readings = shown = list(map(safely, originals))
        readings += _lost_patterns(self._restricting, originals, shown)
        return step._replace(
            text=text,
            readings=tuple(reading for reading in dict.fromkeys(readings) if reading != text),
            program="",
            matched=_lost_patterns(self._allowing, (step.text, *step.matched), [text]),
        )


def _lost_patterns(
    lists: list[CommandSet], originals: Sequence[str], masked: Sequence[str]
) -> tuple[str, ...]:
    """A pattern matches its own text, so it can stand in for a command that it matched."""
    lost = []
    for commands in lists:
        entry = next(filter(None, map(commands.match, originals)), None)
        if entry and not any(map(commands.match, masked)):
            own = (pattern for pattern, source in commands.patterns if source == entry)
            alone = {p: CommandSet([], [(p, entry)], commands.restricts) for p in own}
            lost += [pattern for pattern in alone if any(map(alone[pattern].match, originals))]
    return tuple(dict.fromkeys(lost))


def _masked_path(path: str, directory: str, tracked: Container[str]) -> str:
    """Name by name, since `secret/../src` leads to a tracked folder too."""
    if path.startswith("/"):
        return PLACEHOLDER
    names = path.split("/")
    for count, name in enumerate(names):
        so_far = normpath("/".join([directory, *names[: count + 1]]))
        if count > _DEEPEST_PATH or not (name in ("", ".", "..") or so_far in tracked):
            return "/".join([*names[:count], PLACEHOLDER])
    return path


class _Words:
    """The words of one line. A step keeps only what the line kept as a whole word."""

    def __init__(self, line: CommandLine, allowed: Container[str], tracked: Container[str]) -> None:
        self._allowed, self._tracked, self._hosts = allowed, tracked, set(line.hosts)
        functions = {step.text.removeprefix("function ") for step in line.steps if " " in step.text}
        self._programs = set() if line.opaque else {step.program for step in line.steps} - functions
        self._directories = [".", *line.directories[:8]]
        self._seen: dict[str, str] = {}

    def script(self, text: str, depth: int = 0) -> str:
        lexer = Lexer(text)
        try:
            lexer.read()
            # The lexer drops comments, and what follows a NUL in `$'...'`.
            is_whole = "#" not in text and "$'" not in text
        except (UnreadableError, RecursionError):
            is_whole = False
        masked = self._tokens(lexer.tokens, depth)
        if PLACEHOLDER not in masked:
            return text if is_whole else f"{masked} {PLACEHOLDER}".lstrip()
        return masked if len(masked) <= _LONGEST_LINE else masked[:_LONGEST_LINE] + PLACEHOLDER

    def step(self, text: str) -> str:
        return _joined(map(self._in_step, text.split(" ")))

    def _in_step(self, text: str) -> str:
        if text in self._seen:
            return self._seen[text]
        # The analysis spells some words itself: `git` and `--force` for `/bin/git push -f`.
        if text in self._programs or text in NORMAL_NAMES or text in NORMAL_MARKS:
            return text
        if text.startswith("-") and text in _KNOWN:
            return text
        return f"{PLACEHOLDER}={PLACEHOLDER}" if re.match(r"\w+\+?=", text) else PLACEHOLDER

    def _tokens(self, tokens: Sequence[Token], depth: int) -> str:
        if depth > NESTING:
            return PLACEHOLDER
        shown: list[str] = []
        for token in tokens:
            if isinstance(token, str):
                shown.append(token)
            elif isinstance(token, Redirect):
                target = PLACEHOLDER if token.is_heredoc else self._word(token.target, depth)
                shown.append(self._value(token.descriptor) + token.operator + target)
            elif shown[-1:] in (["-c"], ["-lc"]) and shown[-2:-1] and shown[-2] in SHELLS:
                script = self.script(token.text, depth + 1)
                is_literal = all(part.literal for part in token.parts)
                shown.append(quote(script) if is_literal else PLACEHOLDER)
            else:
                shown.append(self._word(token, depth))
        return re.sub(r" ?\n\s*", "\n", _joined(shown)).replace(" ; ", "; ").strip()

    def _word(self, word: Word, depth: int) -> str:
        if any(part.script for part in word.parts):
            return "".join(
                f"{part.text[0] if part.kind == PROCESS else '$'}"
                f"({self._tokens(part.script, depth + 1)})"
                if part.script
                else self._value(part.text)
                for part in word.parts
            )
        text = word.text
        name, equals, value = text.partition("=")
        option = word.parts and word.parts[0].kind == PLAIN and _OPTION.match(word.parts[0].text)
        masked = self._value(text)
        if masked != text and option and option[0] != name and name not in self._allowed:
            masked = option[0] + PLACEHOLDER
        elif masked != text and (option or word.assigns):
            masked = (name if option else self._value(name)) + equals + self._value(value)
        self._seen.setdefault(text, masked)
        return quote(masked) if re.search(r"""[\s;|&<>()'"]|^$""", masked) else masked

    def _value(self, text: str) -> str:
        if not text or text in self._allowed or text in self._programs or text in self._hosts:
            return text
        host = url_host(text)
        if host and host in self._hosts and host in text:
            before, _, after = text.partition(host)
            before = before if before in ("", "http://", "https://") else PLACEHOLDER
            return before + host + (after and PLACEHOLDER)
        paths = [_masked_path(text, folder, self._tracked) for folder in self._directories]
        masked = text if text in paths else max(paths, key=len)
        name = text.rpartition("/")[2]
        if masked == text or not name or name not in self._programs:
            return masked
        return text if masked == text.removesuffix(name) + PLACEHOLDER else f"{masked}/{name}"


def _joined(words: Iterable[str]) -> str:
    """One placeholder stands for any number of words."""
    kept: list[str] = []
    for word in words:
        if word != PLACEHOLDER or kept[-1:] != [PLACEHOLDER]:
            kept.append(word)
    return " ".join(kept)
