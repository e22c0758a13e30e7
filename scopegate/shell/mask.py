"""What may be published of a command line, a host or a path.

The vocabulary is closed: a word stays only if a contract, the repository, the machine's programs or
scopegate's tables hold it already, and never because of where it stood.
In a step, masking only replaces stretches of text, so it cannot come to match a pattern.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from posixpath import normpath
from shlex import quote

from scopegate.core.command_line import PLACEHOLDER, CommandLine, Step
from scopegate.core.command_set import CommandSet
from scopegate.core.contract import Contract
from scopegate.core.limits import NESTING
from scopegate.core.rules.commands import covering_entries
from scopegate.shell.hosts import hosts_with_scheme, url_host
from scopegate.shell.lexer import (
    PLAIN,
    PROCESS,
    Lexer,
    Redirect,
    Token,
    UnreadableCommandError,
    Word,
)
from scopegate.shell.readings import NORMAL_MARKS
from scopegate.shell.vocabulary import KNOWN_WORDS
from scopegate.shell.wrappers import SHELLS

_SINGLE_LETTER_OPTION = re.compile(r"-[a-zA-Z]")
_DOMAIN = re.compile(r"[\w-]+\.[^\W\d][\w-]*")  # two labels, and not the end of an IP address
_LONGEST_LINE = 2000
_DEEPEST_PATH = 64


class Mask:
    def __init__(
        self,
        contracts: Iterable[Contract],
        tracked: Container[str],
        is_installed: Callable[[str], bool] = lambda program: False,
    ) -> None:
        """Collect the words that may be published.

        `tracked` holds the tracked files and their folders, with no final slash.
        """
        self._tracked, self._is_installed = tracked, is_installed
        self._egress: set[str] = set()
        self._allowing: list[CommandSet] = []
        self._restricting: list[CommandSet] = []
        self._spelled: set[str] = set()  # whole lines and steps
        for contract in contracts:
            self._egress.update(contract.network_egress or ())
            sign_offs = [sign_off.commands for sign_off in contract.approvals_required]
            self._allowing += filter(None, [contract.allowed_commands])
            self._restricting += filter(None, [contract.forbidden_commands, *sign_offs])
            self._spelled.update(contract.acceptance_criteria, contract.acceptance_steps)
        for commands in self._allowing + self._restricting:
            self._spelled.update(text for text, _ in commands.entries + commands.patterns)
            self._spelled.update(commands.lines)
        self._words = set(KNOWN_WORDS) | self._egress
        for text in self._spelled:
            self._words.update(text.split(), re.split(r"""[\s'"=;&|()<>]""", text))
            self._words.update(hosts_with_scheme(text))

    def path(self, path: str) -> str:
        """Mask a path. A tracked one stays whole, and any other keeps only its tracked folders."""
        return _masked_path(path, ".", self._tracked)

    def host(self, host: str, has_scheme: bool) -> str:
        """Mask a host. One that a contract spells stays whole, and any other keeps at most its end.

        That end is the longest `*.` entry that covers it, so the result carries what matched. The
        placeholder in front, which no entry can hold, keeps it from passing as another host.
        """
        if host in self._words:
            return host
        entries = covering_entries(host)
        if matched := entries & self._egress:
            return PLACEHOLDER + max(matched, key=len).removeprefix("*")
        domain = ".".join(host.split(".")[-2:])
        if not (has_scheme and _DOMAIN.fullmatch(domain)):
            return PLACEHOLDER
        if host == domain:
            return host
        return f"{PLACEHOLDER}.{domain}" if f"*.{domain}" in entries else PLACEHOLDER

    def line(self, line: CommandLine) -> CommandLine:
        """Mask a command line, so that the rules judge the result as they judge the original."""
        with_scheme = hosts_with_scheme(line.text)
        hosts = {host: self.host(host, host in with_scheme) for host in line.hosts}
        named = {step.program for step in line.steps if step.program}
        programs = {name for name in named if name in self._words or self._is_installed(name)}
        words = _Words(self._words, self._tracked, programs, hosts, line.directories)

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
            opaque=line.opaque and re.sub(r"\$[^\s,]+", "$" + PLACEHOLDER, line.opaque),
            writes=tuple(map(self.path, line.writes)),
            stray_write=line.stray_write and self.path(line.stray_write),
            hosts=tuple(dict.fromkeys(hosts.values())),
            unknown_host=line.unknown_host,
            inner=line.inner and whole(line.inner),
            at_root=line.at_root and whole(line.at_root),
        )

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
    """Return the patterns that matched a command before masking, where their list no longer does.

    A pattern matches its own text, so it can stand in for a command that it matched.
    """
    lost = []
    for commands in lists:
        entry = next(filter(None, map(commands.match, originals)), None)
        if entry and not any(map(commands.match, masked)):
            own = (pattern for pattern, source in commands.patterns if source == entry)
            alone = {p: CommandSet([], [(p, entry)], commands.restricts) for p in own}
            lost += [pattern for pattern in alone if any(map(alone[pattern].match, originals))]
    return tuple(dict.fromkeys(lost))


def _masked_path(path: str, directory: str, tracked: Container[str]) -> str:
    """Return the path with a placeholder for everything from its first untracked name on.

    It goes name by name, since `secret/../src` leads to a tracked folder too.
    """
    if path.startswith("/"):
        return PLACEHOLDER
    names = path.split("/")
    for count, name in enumerate(names):
        so_far = normpath("/".join([directory, *names[: count + 1]]))
        if count > _DEEPEST_PATH or not (name in ("", ".", "..") or so_far in tracked):
            return "/".join([*names[:count], PLACEHOLDER])
    return path


class _Words:
    """Masks the words of one line. A step keeps only what the line kept as a whole word."""

    def __init__(
        self,
        allowed: Container[str],
        tracked: Container[str],
        programs: Container[str],
        hosts: Mapping[str, str],
        directories: Sequence[str],
    ) -> None:
        """Take what may stay unmasked.

        `programs` are those of the line that may stay. `hosts` gives each host's masked name.
        """
        self._allowed, self._tracked = allowed, tracked
        self._programs, self._hosts = programs, hosts
        self._directories = [".", *directories[:8]]
        self._seen: dict[str, str] = {}

    def script(self, text: str, depth: int = 0) -> str:
        lexer = Lexer(text)
        try:
            lexer.read()
            # The lexer drops comments, and what follows a NUL in `$'...'`.
            is_whole = "#" not in text and "$'" not in text
        except (UnreadableCommandError, RecursionError):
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
        if text in self._programs or text in NORMAL_MARKS:
            return text
        if text.startswith("-") and text in KNOWN_WORDS:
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
        masked = self._value(text)
        if masked != text:
            name, equals, value = text.partition("=")
            is_option = word.parts[0].kind == PLAIN and word.parts[0].text.startswith("-")
            if word.assigns:
                masked = self._value(name) + equals + self._value(value)
            elif is_option and (name in self._allowed or _SINGLE_LETTER_OPTION.fullmatch(name)):
                masked = name + equals + self._value(value)
            elif is_option and _SINGLE_LETTER_OPTION.match(name):
                masked = name[:2] + PLACEHOLDER
        self._seen.setdefault(text, masked)
        return quote(masked) if re.search(r"""[\s;|&<>()'"]|^$""", masked) else masked

    def _value(self, text: str) -> str:
        if not text or text in self._allowed or text in self._programs:
            return text
        host = url_host(text)
        if host and host in self._hosts and host in text:
            before, _, after = text.partition(host)
            before = before if before in ("", "http://", "https://") else PLACEHOLDER
            shown = before + self._hosts[host] + (after and PLACEHOLDER)
            return re.sub(f"{PLACEHOLDER}+", PLACEHOLDER, shown)
        paths = [_masked_path(text, folder, self._tracked) for folder in self._directories]
        masked = text if text in paths else max(paths, key=len)
        name = text.rpartition("/")[2]
        if masked == text or not name or name not in self._programs:
            return masked
        return text if masked == text.removesuffix(name) + PLACEHOLDER else f"{masked}/{name}"


def _joined(words: Iterable[str]) -> str:
    """Join the words with spaces, with one placeholder for each run of placeholders."""
    kept: list[str] = []
    for word in words:
        if word != PLACEHOLDER or kept[-1:] != [PLACEHOLDER]:
            kept.append(word)
    return " ".join(kept)
