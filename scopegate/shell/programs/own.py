"""Classify scopegate's own commands. Most need no permission, and some are for a person only."""

import re
from shlex import join

from scopegate.core.command_line import UNDO, WIDEN, Step
from scopegate.shell.analysis import Analysis, Presets, ProgramCall
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.lexer import Lexer, UnreadableCommandError, Word
from scopegate.shell.programs.network import APPROVAL

UNDO_FILES, RESTORE_SAVED = "undo_files", "restore_saved"  # kinds of `GitAct`
_PERSON_ONLY = ("start", "widen", "replan", "close", "hooks", "hook", "init")
_RUNS_CODE = r"(python|pypy)[\d.]*|node|deno|bun|perl|ruby|php|[gm]?awk|fish|pwsh|ssh|tmux|screen"


def classify_scopegate(call: ProgramCall) -> Presets:
    options = Options(call.arguments, "--output --goal --allow --command --issue")
    first = options.operands[0] if options.operands else Argument("")
    command = first.value
    leading = call.arguments[
        : next((n for n, w in enumerate(call.arguments) if w.value == "--"), None)
    ]
    if any(word.value in ("-h", "--help") for word in leading) and not options.unsure:
        call.free = True
    elif command is None or first.glob:
        call.analysis.give_up("scopegate's command is computed")
        call.person_only = "a computed scopegate command"
    elif command in _PERSON_ONLY:
        call.person_only = f"scopegate {command}"
        call.free = call.person_only == WIDEN  # once confirmed, it must pass the gate in a log
    elif command == "run" and Options(call.arguments[1:], in_order=True).has("--agent"):
        call.person_only = "scopegate run --agent"
    elif command == "new" and (options.has("--start") or options.unsure):
        call.person_only = "scopegate new --start"
    elif command == "undo":
        _classify_undo(call)
    else:
        # A computed word may be `--output` with any file, or a feature's `next`.
        call.free = not (options.unsure and command in ("check", "checkpoint", "feature", "run"))
        for target in options.values("--output"):
            call.analysis.redirect_to(target, call.state)
    return ()


def _classify_undo(call: ProgramCall) -> None:
    """Decide whether a `scopegate undo` is for a person only, and note the files that it names.

    It is judged by those files, so they have to show in the line.
    """
    options = Options(call.arguments, "--from --base")
    paths = options.operands[1:]
    is_hidden = any(path.vague or not path.values for path in paths)
    if options.has("--all"):
        call.person_only = f"{UNDO} --all"
    elif options.has("--list") and not options.unsure:
        call.free = True
    elif options.has("--base"):
        call.person_only = f"{UNDO} --base"
    elif options.unsure or is_hidden or None in call.state.directories:
        call.person_only = f"{UNDO} of files that the line does not spell out"
    else:
        call.free = True
        operands = [value for path in paths for value in path.values]
        if options.has("--restore"):
            call.analysis.git_act(RESTORE_SAVED, operands, call.state)
        else:
            call.analysis.git_act(UNDO_FILES, operands, call.state)
            call.readings.append(UNDO)


def widens_in_code(call: ProgramCall) -> bool:
    """Say whether code given to a program such as `python -c` seems to run `scopegate widen`.

    Code in another language can't be analysed, but the words show in it.
    """
    code = " ".join(argument.text for argument in call.arguments)
    if "widen" not in code:
        return False
    runs_it = re.fullmatch(_RUNS_CODE, call.program) or (call.program == "git" and "alias." in code)
    names_it = r"\bscopegate[\s'\",\[]+widen\b|\b(from|import) scopegate\b"
    return bool(runs_it and re.search(names_it, code))


def command_to_run(arguments: list[Argument]) -> list[Argument]:
    """Return X if scopegate's arguments are `run -- X` or `run X`, and otherwise nothing."""
    if not arguments or arguments[0].value != "run":
        return []
    options = Options(arguments[1:], "--agent", in_order=True)
    return [] if options.has("-h --help") else options.operands


def inner_command(line: str) -> str | None:
    """Return X, as the wrapper will record it, if the line is nothing but `scopegate run -- X`."""
    if "scopegate" not in line:
        return None
    try:
        tokens = Lexer(line.strip()).read()
    except UnreadableCommandError:
        return None
    words = [t.text for t in tokens if isinstance(t, Word) and all(p.literal for p in t.parts)]
    wrapper = ["scopegate", "run", *["--confine"] * (words[2:3] == ["--confine"]), "--"]
    if len(words) < max(len(tokens), len(wrapper) + 1) or words[: len(wrapper)] != wrapper:
        return None
    return join(words[len(wrapper) :])


def glimpsed_steps(analysis: Analysis) -> list[Step]:
    """Return a step for each person-only act that shows in a line that could not be analysed."""
    text = re.sub(r"""\\\n|["'\\]""", "", analysis.line)
    text = re.sub(r"(?i)\bscopegate(?:\.exe)?\b", "scopegate", text)
    acts = [
        f"scopegate {c}" for c in re.findall(rf"\bscopegate\s+({'|'.join(_PERSON_ONLY)})\b", text)
    ]
    if any("--start" in rest for rest in re.findall(r"\bscopegate\s+new\b(.*)", text)):
        acts.append("scopegate new --start")
    if re.search(r"\bscopegate\s+undo\b(?!\s+--list)", text) and not _has_plain_undo(analysis):
        acts.append(f"{UNDO} in a line that cannot be analysed")
    if analysis.mentions_approval and re.search(r"\b(gh|curl|wget)\s", text):
        acts.append(APPROVAL)
    seen = {step.person_only for step in analysis.steps}
    return [Step(act, person_only=act) for act in dict.fromkeys(acts) if act not in seen]


def _has_plain_undo(analysis: Analysis) -> bool:
    return any(step.reads_as(UNDO) for step in analysis.steps)
