"""List a tree's files, and search many of them for many words at once."""

from collections.abc import Collection, Iterator, Mapping

from scopegate.git.diff import write_tree
from scopegate.git.process import git_failure
from scopegate.git.scratch import ScratchGit


def paths_of(scratch: ScratchGit, tree: str) -> list[str]:
    """Return every path in a tree or commit."""
    return _listed(scratch, "--name-only", tree)


def regular_files(scratch: ScratchGit, tree: str) -> dict[str, str]:
    """Return the object id of each regular file, by path."""
    rows = (row.split("\t", 1) for row in _listed(scratch, tree) if row.startswith("100"))
    return {path: about.split()[2] for about, path in rows}


def _listed(scratch: ScratchGit, *args: str) -> list[str]:
    scratch.fetch_for("ls-tree", "-rz", *args)
    return scratch.git.paths("ls-tree", "-rz", *args)


def learn_sizes(scratch: ScratchGit, object_ids: list[str]) -> None:
    """Put the files' sizes in `scratch.objects.sizes`. A partial clone fetches them in one go."""
    unknown = [one for one in object_ids if one not in scratch.objects.sizes]
    scratch.fetch_folder(_numbered_tree(scratch, unknown))
    scratch.objects.learn_sizes(unknown)


def words_in(
    scratch: ScratchGit, files: Mapping[str, str], words: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield a path and a word for each match in a text file. `files` has object ids by path.

    Of two words that overlap in the text, only the first and longest matches.
    """
    paths = list(files)
    tree = _numbered_tree(scratch, list(files.values()))
    asked = "".join(f"{word}\n" for word in words)
    status, found, complaint = scratch.git.attempt("grep", "-FIo", "-f", "-", tree, stdin=asked)
    if status > 1 or "error:" in complaint:  # git passes over a file that it cannot read
        raise git_failure("grep", complaint)
    for line in dict.fromkeys(found.split("\n")[:-1]):
        _, number, word = line.split(":", 2)
        yield paths[int(number)], word


def _numbered_tree(scratch: ScratchGit, object_ids: list[str]) -> str:
    """Store a flat tree of these files, which no command line could name one by one."""
    entries = (b"100644 %06d\0%b" % (n, bytes.fromhex(one)) for n, one in enumerate(object_ids))
    return write_tree(scratch, b"".join(entries))
