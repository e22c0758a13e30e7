"""The folder that holds one branch's local state in one work tree."""

import os
from zlib import crc32

from scopegate.store.checkout import current_branch

STATE_DIR = "SCOPEGATE_STATE_DIR"


class BranchStore:
    def __init__(self, root: str, git_dir: str, branch: str | None = None) -> None:
        self.root = root
        self.git_dir = git_dir
        self.branch = branch or current_branch(git_dir)
        moved = os.environ.get(STATE_DIR)
        self.moved_to = os.path.realpath(os.path.join(root, moved)) if moved else None
        self.home = os.path.join(git_dir, "scopegate")
        if self.moved_to:
            self.home = os.path.join(self.moved_to, _folder_name(root))
        self.folder = os.path.join(self.home, _folder_name(self.branch or "HEAD"))

    def path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def log_path(self, run: str) -> str:
        return self.path("logs", f"{run}.jsonl")

    def exists(self) -> bool:
        return os.path.isdir(self.folder)

    def create(self) -> None:
        if not self.exists():
            os.makedirs(self.home, mode=0o700, exist_ok=True)
            # Moved into the work tree, the state must still never reach a commit.
            with open(os.path.join(self.home, ".gitignore"), "w", encoding="ascii") as file:
                file.write("*\n")
            os.makedirs(self.folder, exist_ok=True)


def _folder_name(name: str) -> str:
    """Readable, and distinct even where names differ only in case or punctuation."""
    plain = "".join(char if char.isascii() and char.isalnum() else "-" for char in name[-40:])
    return f"{plain.strip('-')}-{crc32(os.fsencode(name)):08x}"
