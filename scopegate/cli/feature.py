"""`scopegate feature`."""

from scopegate.app.guard.visit import state_here
from scopegate.app.task.feature_list import FeatureFile, list_path
from scopegate.cli.terminal import parser_for, say
from scopegate.contract.features import Feature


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
    state = state_here()
    root = state.tree.root
    file = FeatureFile(root, list_path(root))
    if args.action == "list":
        say(*map(_line, file.list.features.values()))
    elif args.action == "next":
        begun = file.begin(args.id)
        with state:  # an agent gets one feature a branch
            record = state.record_for_command(state.tree) or state.new_record_on(state.tree)
            record.feature_begun = True
        say(_line(begun), *([f"Done when: {begun.done_when}"] if begun.done_when else []))
    else:
        say(_line(file.end(args.id, "done" if args.action == "done" else "blocked")))
    return 0


def _line(found: Feature) -> str:
    return f"{found.status:<12} {found.id}" + (f": {found.goal}" if found.goal else "")
