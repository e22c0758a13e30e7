"""Where scopegate's files live in a user's repository."""

from scopegate.core.errors import failure

HOME = ".scopegate/"
APPROVED = ".scopegate/approved/"
TASKS = ".scopegate/tasks/"
LOGS = ".scopegate/logs/"
CLOSED = ".scopegate/closed/"
DEFERRED = ".scopegate/.deferred/"
STATE_DIR = "SCOPEGATE_STATE_DIR"  # the variable that moves the local state
WORKFLOWS = ".github/workflows/"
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
    return path.startswith(folder) and "/" not in path[len(folder) :] and path.endswith(ENDINGS)


def is_log(path: str) -> bool:
    return path.startswith(LOGS) and "/" not in path[len(LOGS) :] and path.endswith(".jsonl")


def is_log_of(run: str, path: str) -> bool:
    """A run is published in pieces, `RUN.DIGEST.jsonl`, or whole, as `RUN.jsonl`."""
    return is_log(path) and path.startswith(f"{LOGS}{run}.")


def _closed_name(path: str) -> str:
    return path[len(CLOSED) :].partition("/")[2] if path.startswith(CLOSED) else ""


def is_closed_contract(path: str) -> bool:
    return _closed_name(path) in ("contract.yml", "contract.yaml", "contract.json")


def closed_task(path: str) -> str | None:
    """The task that a file of `close`'s belongs to."""
    return path.split("/")[2] if is_closed_contract(path) or is_closed_record(path) else None


def closed_contracts(task: str) -> list[str]:
    return [f"{CLOSED}{task}/contract{ending}" for ending in ENDINGS]


def is_closed_record(path: str) -> bool:
    return _closed_name(path) in ("report.json", "evidence.json")


def default_id(path: str) -> str:
    """The id of a contract that states none: its stem, or its folder once it is closed."""
    parts = path.replace("\\", "/").split("/")
    if is_closed_contract("/".join(parts[-4:])):
        return parts[-2]
    return parts[-1].rpartition(".")[0] or parts[-1]


def is_safe_id(name: str) -> bool:
    """Usable as a file name on every system, and as a command-line argument."""
    return (
        0 < len(name.encode(errors="replace")) <= 200
        and name.isprintable()
        and not set(name) & set('/\\:*?"<>|')
        and name[0] not in ".- "
        and name[-1] not in ". "
    )


def ending(path: str) -> str:
    return next((ending for ending in ENDINGS if path.lower().endswith(ending)), ENDINGS[0])


def sole_policy(paths: list[str]) -> str | None:
    if len(paths) > 1:
        raise failure("contract_invalid", f"Two policies: {' and '.join(paths)}.", "Keep one.")
    return paths[0] if paths else None
