"""On generated histories, the counts equal those of really merging with git."""

import random

import pytest

from tests.gate.outcomes import PNG, POLICY, committed, outcome

FOLDERS = ("src", "src/deep", "docs", "secret", "订 单")


def text(generator, count):
    return [f"{generator.getrandbits(64):x}\n" for _ in range(count)]


def new_name(generator):
    return f"{generator.choice(FOLDERS)}/{generator.getrandbits(32):x}"


def change_one_file(repo, generator):
    names = sorted(
        str(path.relative_to(repo.path))
        for folder in FOLDERS
        for path in (repo.path / folder).glob("*.txt")
    )
    name = generator.choice(names)
    content = (repo.path / name).read_text().splitlines(keepends=True)
    at = generator.randrange(len(content))
    content[at : at + generator.randint(0, 3)] = text(generator, generator.randint(1, 3))
    edited = "".join(content)
    match generator.choice(["edit", "edit", "add", "delete", "rename", "chmod", "binary"]):
        case "edit":
            repo.write({name: edited})
        case "add":
            repo.write({f"{new_name(generator)}.txt": "".join(text(generator, 20))})
        case "delete":
            repo.write({name: None})
        case "rename":
            repo.write({name: None, f"{new_name(generator)}.txt": edited})
        case "chmod":
            (repo.path / name).chmod(0o755)
        case "binary":
            repo.write({f"{new_name(generator)}.png": PNG + generator.randbytes(4000)})


def generate_history(repo, generator):
    files = {f"{new_name(generator)}.txt": "".join(text(generator, 30)) for _ in range(20)}
    repo.begin(POLICY, files)
    for branch in [*generator.choices(["main", "work"], k=4), "work"]:
        repo.git("switch", "-q", branch)
        if branch == "work" and generator.random() < 0.3:
            merge(repo, "main")
        for _ in range(3):
            change_one_file(repo, generator)
        repo.commit()


def merge(repo, branch):
    clean = repo.run("git", "merge", "--no-edit", branch).returncode == 0
    if not clean:
        repo.git("merge", "--abort")
    return clean


def what_lands(repo):
    repo.git("switch", "-q", "--detach", "main")
    ends = ["main", "HEAD"] if merge(repo, "work") else ["main...work"]
    counts = [line.split("\t")[:2] for line in repo.git("diff", "--numstat", *ends).splitlines()]
    added, removed = (sum(int(n) for n in side if n != "-") for side in zip(*counts, strict=True))
    paths = repo.git("diff", "--name-only", "--no-renames", "-z", *ends).split("\0")[:-1]
    return len(counts), added, removed, sorted(paths)


@pytest.mark.parametrize("seed", range(12))
def test_counts_agree_with_git(repo, seed):
    generate_history(repo, random.Random(seed))
    report = committed(repo) if seed % 2 else repo.check("--base", "main")
    files, added, removed, paths = what_lands(repo)
    forbidden = [f"path_forbidden:{path}" for path in paths if path.startswith("secret/")]
    assert outcome(report) == (files, added + removed, forbidden)
    observed = report["observation"]
    assert (observed["diff_added"], observed["diff_removed"]) == (added, removed)
    assert sorted(observed["paths_changed"]) == paths
