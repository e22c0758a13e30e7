"""What the git tests share: one policy, and short ways to read a report."""

import os

from tests.support.scratch import lines

POLICY = 'allowed_paths: ["**"]\nforbidden_paths: [secret]\n'
FILES = {"src/a.py": lines(20, "a"), "secret/key.py": lines(20, "key")}
PNG = b"\x89PNG\r\n\x1a\n\0" + bytes(range(256)) * 4


def committed(repo, base="main", **options):
    return repo.check("--base", base, "--head", "HEAD", **options)


def outcome(report):
    """Files changed, diff lines and reasons, of a check that must have reached a verdict."""
    assert report["state"] != "error", report["findings"]
    return report["checks"]["files_changed"], report["checks"]["diff_lines"], report["reasons"]


def git_error(report):
    """The cause and the fix, of a check that git must have stopped."""
    assert report["reasons"] == ["git_error"], report
    return " ".join(f"{one['message']} {one['next_step']}" for one in report["findings"])


def snapshot(folder):
    """Every file's content, the git directory's included."""
    return {
        os.path.relpath(path, folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
