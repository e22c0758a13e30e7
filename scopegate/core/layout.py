"""Where scopegate's files live in a repository, and which paths are always protected."""

from collections.abc import Callable
from functools import cache, lru_cache

from scopegate.core.errors import failure
from scopegate.core.path_set import PathSet, Pattern, Segment, fold

HOME = ".scopegate/"
APPROVED = ".scopegate/approved/"
TASKS = ".scopegate/tasks/"
LOGS = ".scopegate/logs/"
CLOSED = ".scopegate/closed/"
DEFERRED = ".scopegate/.deferred/"
STATE_DIR = "SCOPEGATE_STATE_DIR"  # the variable that moves the local state
OFFLINE = "SCOPEGATE_OFFLINE"  # the variable that forbids fetching a shared policy
SHARED_COPIES = "scopegate-shared"  # in git's folder
WORKFLOWS = ".github/workflows/"
CODE_OWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # GitHub reads the first
GATE_JOB = "scopegate"  # its id and name in the workflow that `init` writes
ROOT_CONTRACT = "scope_contract.json"
# What a change adds to beside its own work, in projects that keep one.
CHANGELOGS = (
    "**/{CHANGELOG,Changelog,changelog,CHANGES,HISTORY,NEWS}.{md,rst,txt}",
    "{CHANGELOG,ChangeLog,CHANGES,NEWS}",
    "**/.changeset/*.md",
    "**/{changelog.d,newsfragments}/**",
)

ENDINGS = (".yml", ".yaml", ".json")
POLICIES = tuple(f"{HOME}policy{ending}" for ending in ENDINGS)


def is_contract_in(folder: str, path: str) -> bool:
    """Return whether a path is a contract's file directly inside a folder."""
    return path.startswith(folder) and "/" not in path[len(folder) :] and path.endswith(ENDINGS)


def is_log(path: str) -> bool:
    return path.startswith(LOGS) and "/" not in path[len(LOGS) :] and path.endswith(".jsonl")


def is_log_of(run: str, path: str) -> bool:
    """Return whether a path is a log of this run.

    A run is published in pieces, `RUN.DIGEST.jsonl`, or whole, as `RUN.jsonl`.
    """
    return is_log(path) and path.startswith(f"{LOGS}{run}.")


def _closed_name(path: str) -> str:
    return path[len(CLOSED) :].partition("/")[2] if path.startswith(CLOSED) else ""


def is_closed_contract(path: str) -> bool:
    return _closed_name(path) in ("contract.yml", "contract.yaml", "contract.json")


def closed_task(path: str) -> str | None:
    """Return the id of the closed task that a file belongs to, if any."""
    if is_closed_contract(path) or is_closed_record(path):
        return path.split("/")[2]
    return None


def is_paperwork(path: str) -> bool:
    """Whether this is a task, a log or a closed task's file."""
    return is_log(path) or is_contract_in(TASKS, path) or closed_task(path) is not None


def closed_contracts(task: str) -> list[str]:
    """Return each path that a task's contract may have once it is closed."""
    return [f"{CLOSED}{task}/contract{ending}" for ending in ENDINGS]


def is_closed_record(path: str) -> bool:
    """Return whether a path is the report or the evidence of a closed task."""
    return _closed_name(path) in ("report.json", "evidence.json")


def default_id(path: str) -> str:
    """Return the id of a contract that states none: its stem, or its folder once it is closed."""
    parts = path.replace("\\", "/").split("/")
    if is_closed_contract("/".join(parts[-4:])):
        return parts[-2]
    return parts[-1].rpartition(".")[0] or parts[-1]


def is_safe_id(name: str) -> bool:
    """Return whether an id works as a file name on every system, and as an argument."""
    return (
        0 < len(name.encode(errors="replace")) <= 200
        and name.isprintable()
        and not set(name) & set('/\\:*?"<>|')
        and name[0] not in ".- "
        and name[-1] not in ". "
    )


def ending(path: str) -> str:
    """Return a contract file's extension, or `.yml` if it has none of the known ones."""
    return next((ending for ending in ENDINGS if path.lower().endswith(ending)), ENDINGS[0])


def policy_folder(path: str) -> str | None:
    """Return the folder that a policy's file rules: `DIR/`, "" for the root, or else None."""
    name = next((name for name in POLICIES if f"/{path}".endswith(f"/{name}")), None)
    return path.removesuffix(name) if name else None


def find_policy(exists: Callable[[str], object], folder: str = "") -> str | None:
    """Return the path of a folder's policy, if `exists` finds one. Two are an error."""
    paths = list(filter(exists, (folder + path for path in POLICIES)))
    if len(paths) > 1:
        raise failure("contract_invalid", f"Two policies: {' and '.join(paths)}.", "Keep one.")
    return paths[0] if paths else None


_SETTINGS = ("settings", ".json", "")
_RULES: list[tuple[Segment, ...]] = [(".scopegate",)]
_CI: list[tuple[Segment, ...]] = [(".github", "workflows"), (".gitlab-ci.yml",)]
_HOOKS: list[tuple[Segment, ...]] = [
    (".claude", _SETTINGS),
    (".codex",),
    (".cursor", "hooks.json"),
    (".devin",),
    (".gemini", "settings.json"),
    (".github", "copilot", _SETTINGS),
    (".github", "hooks"),
    (".windsurf", "hooks.json"),
]


def _path_set(places: list[tuple[Segment, ...]], files: tuple[str, ...] = ()) -> PathSet:
    """Return a set of the places with their contents and parents, and of the files alone."""
    patterns = [Pattern("", 0, segments, True, True) for segments in places]
    patterns += [Pattern("", 0, segments, True, False) for segments in _literals(files)]
    # A link put in place of a parent folder would redirect everything in it.
    parents = {segments[:end] for segments in places for end in range(1, len(segments))}
    patterns += [Pattern("", 0, segments, True, False) for segments in parents]
    return PathSet(patterns, [], restricts=True)


@lru_cache(maxsize=4)
def protected_paths(*files: str) -> PathSet:
    """Return the paths whose change always needs an approval, with `files` added."""
    return _path_set(_RULES + _CI + _HOOKS + _literals(files), CODE_OWNERS)


def gate_paths(*workflows: str) -> PathSet:
    """Return the paths that are protected even from a change outside `applies_to`."""
    return _path_set(_RULES + _literals(workflows))


@cache
def hook_settings() -> PathSet:
    """Return the files in which agents keep their hooks."""
    return _path_set(_HOOKS)


def _literals(files: tuple[str, ...]) -> list[tuple[Segment, ...]]:
    return [tuple(fold(file, any_case=True).split("/")) for file in files]
