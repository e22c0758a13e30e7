"""Programs that change the files named in their arguments."""

from scopegate.shell.analysis import EDIT, Presets, ProgramCall
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.patch import moved_paths, patch_paths

_COMMON = "-v --verbose --help --version "
_COPYING = "-f -i -n -u -T --force --no-clobber --update --no-target-directory "
# Its flags, and its options with a value. Links and backups are left out: they reach other files.
_OPTIONS = {
    "rm": ("-f -r -R -d -i -I --force --recursive --dir --one-file-system", ""),
    "mv": (_COPYING, "-t --target-directory"),
    "cp": (
        _COPYING + "-r -R -a -p -L -P -H -d --recursive --archive --preserve --no-preserve",
        "-t --target-directory",
    ),
    "mkdir": ("-p --parents", "-m --mode"),
    "touch": ("-a -c -m --no-create", "-d -r -t --date --reference"),
    "tee": ("-a -i -p --append --ignore-interrupts", ""),
    "mktemp": ("-d -q -u -t --directory", ""),
}


def classify_edit(call: ProgramCall) -> Presets:
    if call.program not in _OPTIONS:
        return _apply_patch(call)
    flags, valued = _OPTIONS[call.program]
    options = Options(call.arguments, valued)
    safe = options.only(_COMMON + flags)
    targets, removed = options.operands, []
    if call.program in ("cp", "mv"):
        sources, targets = _sources_and_results(call, options)
        removed = sources if call.program == "mv" else []
        for source, result in zip(removed, targets, strict=False):
            call.analysis.move(source, result, call.state)
    elif call.program == "rm":
        targets, removed = [], targets
    for target in removed:
        safe &= call.analysis.write(target, call.state, removes=True)
    for target in targets:
        safe &= call.analysis.write(target, call.state, call.program not in ("mkdir", "mktemp"))
    for target in targets if call.program == "mkdir" else ():
        paths = call.analysis.paths(target, call.state)
        call.analysis.folders += (call.analysis.places.name(p) for p in paths if p)
    for target in removed:
        paths = call.analysis.paths(target, call.state)
        safe &= not any(path and call.analysis.places.holds_repository(path) for path in paths)
        safe &= not target.text.startswith("/dev/")
    safe &= call.program != "mv" or not any(t.text.startswith("/dev/") for t in targets)
    return EDIT if safe else ()


def _sources_and_results(
    call: ProgramCall, options: Options
) -> tuple[list[Argument], list[Argument]]:
    sources = options.operands
    directories = options.values("-t --target-directory")
    if not directories:
        sources, directories = sources[:-1], sources[-1:]
        several = len(sources) > 1 or any(source.glob or source.splits for source in sources)
        if options.has("-T") or not (several or any(_is_directory(call, d) for d in directories)):
            return sources, directories
    results = []
    for directory in directories[-1:]:
        for source in sources:
            names = [value.rstrip("/").rpartition("/")[2] for value in source.values] or ["*"]
            result = Argument(directory.text)
            result.values = tuple(f"{path}/{name}" for path in directory.values for name in names)
            result.splits = directory.splits or not source.values
            results.append(result)
    return sources, results


def _is_directory(call: ProgramCall, target: Argument) -> bool:
    if any(value.rpartition("/")[2] in ("", ".", "..", "~") for value in target.values):
        return True
    paths = call.analysis.paths(target, call.state)
    return any(path and call.analysis.places.holds_repository(path) for path in paths)


def _apply_patch(call: ProgramCall) -> Presets:
    patch = call.arguments[0] if call.arguments else call.stdin
    if patch is None:
        return ()
    safe = patch.value is not None
    for path in patch_paths(patch.value or patch.text):
        safe &= call.analysis.write(Argument(path), call.state)
    for source, result in moved_paths(patch.value or ""):
        call.analysis.move(Argument(source), Argument(result), call.state)
    return EDIT if safe else ()
