"""`scopegate explain`."""

import os

from scopegate.app.adopt.explaining import effective_layers, explain_command, explain_path
from scopegate.cli.check import add_contract_options, contract_request
from scopegate.cli.terminal import parser_for, say, wants_colour
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.text import nearest
from scopegate.render.effective import render_effective
from scopegate.render.remarks import render_remarks


def explain(argv: list[str]) -> int:
    parser = parser_for(
        "explain",
        "Say which line of which contract decides a path or a command, or what a code means.\n"
        "With no argument, show the effective contract.",
        "explain src/billing/invoice.py",
        "explain --command 'pytest -q | tail'",
        "explain path_protected",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("subject", nargs="?", metavar="PATH|CODE")
    what.add_argument("--command", metavar="LINE", help="a shell command line")
    add_contract_options(parser)
    args = parser.parse_args(argv)
    if args.subject and not os.path.lexists(args.subject) and _explain_code(args.subject):
        return 0
    request, colour = contract_request(args), wants_colour()
    if args.subject is None and args.command is None:
        print(render_effective(effective_layers(request), colour), end="")
        return 0
    found = (
        explain_path(request, args.subject)
        if args.command is None
        else explain_command(request, args.command)
    )
    print(render_remarks(found.remarks, found.texts, colour), end="")
    return 0


def _explain_code(typed: str) -> bool:
    code = typed.partition(":")[0]
    if code not in CATALOGUE:
        if code.isidentifier() and (close := nearest(code, CATALOGUE, cutoff=0.8)):
            say(f"Reading this as a path. For the reason code, ask for `{close}`.")
        return False
    reason = CATALOGUE[code]
    who = "The agent can resolve it." if reason.resolver == "agent" else "It takes a person."
    say(f"{code}: {reason.meaning} {who}", f"Next: {reason.next_step}")
    return True
