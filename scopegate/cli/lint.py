"""`scopegate lint`."""

from scopegate.app.adopt.linting import Linter
from scopegate.cli.terminal import parser_for, wants_colour
from scopegate.core.text import plural
from scopegate.render.remarks import render_remarks
from scopegate.store.checkout import work_trees_around


def lint(argv: list[str]) -> int:
    parser = parser_for(
        "lint",
        "Report every error in the work tree's contracts (exit 2), and warn of likely mistakes.",
        "lint",
        "lint --strict .scopegate/tasks/fix-timeout.yml",
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="default: all under .scopegate/")
    add("--policy", metavar="FILE", help="read this file as the policy")
    add("--strict", action="store_true", help="exit 1 on warnings")
    args = parser.parse_args(argv)
    linter = Linter(next((tree.root for tree in work_trees_around(".")), None))
    linter.run(args.files, args.policy)
    if linter.remarks:
        print(render_remarks(linter.remarks, linter.texts, wants_colour()))
    errors = sum(remark.tone == "error" for remark in linter.remarks)
    warnings = len(linter.remarks) - errors
    counts = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}"
    print(
        f"{plural(len(linter.texts), 'file')} read: {counts if linter.remarks else 'no problems'}."
    )
    return 2 if errors else int(args.strict and warnings > 0)
