"""For each limit, a `scopegate check` whose input has a given size."""

import json

from scopegate.core import limits

GIGABYTE_CAP = ("sh", "-c", 'ulimit -v 976562 && exec "$@"', "sh")
POLICY = "allowed_paths: [src]\n"
_AT = "2030-05-06T10:00:00Z"


def _with_policy(repo, name, text):
    repo.write({f"../{name}": text})
    return ["--policy", f"../{name}"]


def contract_bytes(repo, size):
    ids = "".join(f"- AC-{number:07}\n" for number in range(size // 14))
    return _with_policy(repo, "p.yml", f"acceptance_ids:\n{ids}".ljust(size, "#"))


def nesting(repo, levels):
    return _with_policy(repo, "p.yml", "x-a: " + "[" * (levels - 1) + "]" * (levels - 1))


def patterns(repo, count):
    lines = (f"- src/area{number}/**/*_a*.py\n" for number in range(count))
    return _with_policy(repo, "p.yml", "forbidden_paths:\n" + "".join(lines))


def expanded_patterns(repo, count):
    return _with_policy(repo, "p.yml", f"forbidden_paths: 'src/{{1..{count}}}/*.py'")


def _record(command, **more):
    return json.dumps({"type": "command", "at": _AT, "command": command, **more}) + "\n"


def log_records(repo, count):
    repo.write({"../a.jsonl": "".join(_record(f"pytest -q t{n}.py") for n in range(count))})
    return ["--log", "../a.jsonl"]


def log_bytes(repo, size):
    """In two files, as it is the total that counts."""
    record = _record("pytest -q", note="n" * 1000)
    for name, share in (("a", size // 2), ("b", size - size // 2)):
        repo.write({f"../{name}.jsonl": (record * (share // len(record))).ljust(share)})
    return ["--log", "../a.jsonl", "--log", "../b.jsonl"]


def command(size):
    return ("ls" + " src/a.py" * (size // 9))[:size].ljust(size, "a")


def command_bytes(repo, size):
    repo.write({"../a.jsonl": _record(command(size))})
    return ["--log", "../a.jsonl"]


def observed_files(repo, count):
    paths = [f"src/part{number // 1000}/file{number}.py" for number in range(count)]
    observation = {"paths_changed": paths, "diff_added": 1, "diff_removed": 1, "commands": []}
    repo.write({"../o.json": json.dumps(observation)})
    return ["--observation", "../o.json"]


def changed_files(repo, count):
    """Folders that share one tree, so that git has next to nothing to write."""

    def tree(entries):
        return repo.git("mktree", stdin="".join(f"{entry}\n" for entry in entries))

    blob = repo.git("hash-object", "-w", "--stdin", stdin="a\n")
    files = [f"100644 blob {blob}\tfile{number}.py" for number in range(1000)]
    full = tree(files)
    folders = [f"040000 tree {full}\tpart{number}" for number in range(count // 1000)]
    source = tree(folders + files[: count % 1000])
    root = tree([repo.git("ls-tree", "main"), f"040000 tree {source}\tsrc"])
    head = repo.git("commit-tree", "-p", "main", "-m", "change", root)
    return ["--head", head]


def edited_files(repo, count):
    """Each has 200 lines and one edit, for the content checks to read."""

    def files(value):
        body = "".join(f"    total += step({number})  # one step\n" for number in range(198))
        return {f"src/m{n}.py": f"def f{n}():\n{body}    return {value}\n" for n in range(count)}

    repo.commit(files(1))
    repo.commit(files(2))
    return ["--base", "HEAD~", "--head", "HEAD"]


def features(repo, count):
    listed = [{"id": f"f{number}", "status": "todo", "goal": "Do it."} for number in range(count)]
    repo.commit({"f.json": json.dumps(listed, indent=2)})
    listed[0]["status"] = "done"
    repo.commit({"f.json": json.dumps(listed, indent=2)})
    return [*_with_policy(repo, "p.yml", "feature_list: f.json"), "--base", "HEAD~"]


LIMITS = {
    contract_bytes: limits.CONTRACT_BYTES,
    nesting: limits.NESTING,
    patterns: limits.PATTERNS,
    expanded_patterns: limits.PATTERNS,
    log_bytes: limits.LOG_BYTES,
    command_bytes: limits.COMMAND_BYTES,
    observed_files: limits.CHANGED_FILES,
    changed_files: limits.CHANGED_FILES,
}
