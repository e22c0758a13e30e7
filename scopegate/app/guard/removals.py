"""Which removals the gate would see. Asked only of one about to be refused, as it runs git."""

from scopegate.app.guard.paths import off_limits
from scopegate.app.guard.session import Session
from scopegate.core.errors import CheckError
from scopegate.observe.process import user_git
from scopegate.store.files import below


def that_matter(session: Session, removed: list[str], files: list[str]) -> list[str]:
    """Less what the base never had: removing that undoes a slip, or clears a build's output."""
    root = session.store.root
    places = [path or "." for name in removed if (path := below(root, name)) is not None]
    if not places:
        return files
    git = user_git(root).but(GIT_LITERAL_PATHSPECS="1")
    try:
        listed = git.run("ls-tree", "-rz", "--name-only", session.compiled["base"], "--", *places)
        visible = git.run("ls-files", "-zco", "--exclude-standard", "--", *places)
    except CheckError:
        return files
    on_base, seen_by_git = set(listed.split("\0")), set(visible.split("\0"))
    forbidden = [c.forbidden_paths for c in session.contracts if c.forbidden_paths]

    def matters(file: str) -> bool:
        path = below(root, file)
        if path is None or path in on_base:
            return True
        # A forbidden file that git doesn't see, such as `.env`, is the user's and no slip.
        private = path not in seen_by_git and any(paths.match(path) for paths in forbidden)
        return private or off_limits(session, file, path) is not None

    return list(filter(matters, files))
