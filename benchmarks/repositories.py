"""Generated repositories, packed as a clone would be."""

import random
import subprocess
import time

from benchmarks.harness import ENV

_RAW = "surrogateescape"


def git(repo, *args, stdin=None):
    done = subprocess.run(
        ["git", *args], cwd=repo, env=ENV, input=stdin, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def source_path(number):
    ending = ("py", "ts", "go", "md")[number % 4]
    return f"src/area{number % 23}/part{number // 400}/file{number}.{ending}"


def source_text(number, version=0, length=40):
    """Two of its lines differ between versions."""
    noise = random.Random(number)
    lines = [f"value_{n} = compute({noise.getrandbits(48):#x}, {n})\n" for n in range(length)]
    if version:
        lines[7] = lines[31] = f"edited = {version}\n"
    return "".join(lines)


def binary_text(number, size):
    return random.Random(number).randbytes(size).decode(errors=_RAW)


def build(repo, commits, checkout=None):
    """`commits` are (branch, files) in order; a new branch starts from `main`."""
    repo.mkdir()
    git(repo, "init", "-q", "-b", "main")
    stream, seen = [], {"main"}
    for number, (branch, files) in enumerate(commits):
        stream.append(f"commit refs/heads/{branch}\n")
        stream.append(f"committer bench <bench@example.invalid> {1_900_000_000 + number} +0000\n")
        stream.append("data 7\nchange\n")
        if branch not in seen:
            seen.add(branch)
            stream.append("from refs/heads/main\n")
        for path, text in files.items():
            if text is None:
                stream.append(f"D {path}\n")
            else:
                stream.append(
                    f"M 100644 inline {path}\ndata {len(text.encode(errors=_RAW))}\n{text}\n"
                )
    git(repo, "fast-import", "--quiet", "--depth=0", stdin="".join(stream).encode(errors=_RAW))
    git(repo, "repack", "-adfqb")
    git(repo, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    if checkout:
        git(repo, "reset", "-q", "--hard")
    return repo


def with_change(repo, changed, base_files, change_files=None, total=None, checkout=False):
    """`main` with `total` source files, and a branch that edits `changed` of them."""
    base = {source_path(n): source_text(n) for n in range(total or max(changed, 2000))}
    edits = {source_path(n): source_text(n, 1) for n in range(changed)}
    commits = [("main", base | base_files), ("work", edits | (change_files or {}))]
    return build(repo, commits, checkout)


def settle_index(repo):
    """Make the index newer than its files. Until it is, git has to read them all to be sure."""
    time.sleep(1.1)
    git(repo, "update-index", "--really-refresh", "--force-write-index")
