"""`scopegate feature`."""

from scopegate.app.gate.local_lookup import store_of
from scopegate.app.task.feature_list import FeatureFile, list_path, note_feature_begun
from scopegate.cli.terminal import parser_for, say
from scopegate.contract.features import Feature
from scopegate.observe.repository import Repository
from scopegate.store.counter import Counter


def feature(argv: list[str]) -> int:
    parser = parser_for(
        "feature",
        "Work through the feature list, one feature at a time.",
        "feature next",
        "feature done search",
    )
    parser.add_argument("action", choices=("list", "next", "done", "block"))
    parser.add_argument("id", nargs="?", help="default: the first to do, or the one in progress")
    args = parser.parse_args(argv)
    if args.id is not None and args.action == "list":
        parser.error(f"`{args.action}` takes no id")
    repository = Repository()
    root = repository.work_tree()
    file = FeatureFile(root, list_path(root))
    if args.action == "list":
        say(*map(_line, file.list.features.values()))
    elif args.action == "next":
        begun = file.begin(args.id)
        store = store_of(repository)
        with Counter(store):
            note_feature_begun(store)
        say(_line(begun), *([f"Done when: {begun.done_when}"] if begun.done_when else []))
    else:
        say(_line(file.end(args.id, "done" if args.action == "done" else "blocked")))
    return 0


def _line(found: Feature) -> str:
    return f"{found.status:<12} {found.id}" + (f": {found.goal}" if found.goal else "")
