"""The files that a work tree holds."""

from scopegate.observe.process import user_git


def project_files(root: str) -> list[str]:
    """Tracked files, and new ones that are not ignored."""
    listed = user_git(root).run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(listed.split("\0")) - {""})
