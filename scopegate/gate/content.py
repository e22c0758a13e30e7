"""The one step that reads a change's content into its case."""

from scopegate.core.case import Case
from scopegate.core.levels import codes_on
from scopegate.gate.trees import Trees
from scopegate.git.history import own_subjects


def with_content(case: Case, trees: Trees) -> Case:
    """Add what the detectors see. Nothing is read for a check that is off."""
    codes = codes_on(case.contracts)
    if not (codes and case.changes):
        return case
    from scopegate.content.detect import read_content
    from scopegate.content.reader import GitContent

    comparison = trees.comparison
    content = GitContent(trees.scratch, comparison.old, case.changes)
    signs, not_read, counts = read_content(content, codes)
    titles = _titles(trees) if signs else ()
    return case._replace(signs=signs, not_read=not_read, counts=counts, titles=titles)


def _titles(trees: Trees) -> tuple[str, ...]:
    """Return what the change says it does: the pull request's title, or its commits' subjects."""
    if trees.request.title is not None:
        return (trees.request.title,)
    return tuple(own_subjects(trees.scratch, trees.comparison.base, trees.head))
