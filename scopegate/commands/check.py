"""`scopegate check`: judge a change against its contracts, and print the report."""

import argparse
import sys
from collections.abc import Callable

from scopegate.commands.terminal import parser_for, wants_colour
from scopegate.core.errors import failure
from scopegate.core.report import Report, error_report
from scopegate.gate.check import check as run_check
from scopegate.gate.request import CallerInputs, Request

FORMATS = ("text", "json", "markdown", "sarif")


def check(argv: list[str]) -> int:
    request, form, output = _options(argv)
    request = request._replace(
        with_lines=form == "sarif", with_dependencies=form == "markdown", refreshes=True
    )
    return show(verdict(lambda: run_check(request)), form, output)


def _options(argv: list[str]) -> tuple[Request, str, str | None]:
    parser = parser_for(
        "check",
        "Judge a change against its contracts. Exit 0: allowed, 1: blocked, 2: could not check.",
        "check --base origin/main",
        "check --head HEAD --contract task.yml --log commands.txt --format json",
    )
    add_contract_options(parser)
    add = parser.add_argument
    head = parser.add_mutually_exclusive_group()
    head.add_argument("--head", metavar="REF", help="the commit to judge (default: the work tree)")
    head.add_argument("--staged", action="store_true", help="judge what the next commit would hold")
    add("--log", metavar="FILE", action="append", default=[], help="a .jsonl or plain-text log")
    add("--author", metavar="NAME", help="the change's author, for applies_to")
    add("--approved", metavar="DIGEST", action="append", default=[], help="approve this digest")
    add("--format", choices=FORMATS, default="text", help="the report's format (default: text)")
    add("--output", metavar="FILE", help="write the report here, not to standard output")
    add = parser.add_argument_group("what few teams need").add_argument
    add("--observation", metavar="FILE", help="a JSON description, in place of git and logs")
    add("--context", metavar="ID", help="compared with the contracts' context_id")
    args = parser.parse_args(argv)
    if args.observation is not None and (args.head is not None or args.staged or args.log):
        parser.error("--observation replaces git and logs: drop --head, --staged and --log")
    request = contract_request(args)
    given = request.given._replace(
        logs=tuple(args.log),
        context=args.context,
        approved=tuple(digest.strip().lower() for digest in args.approved),
        observation=args.observation,
    )
    request = request._replace(head=args.head, staged=args.staged, author=args.author, given=given)
    return request, args.format, args.output


def verdict(judge: Callable[[], Report]) -> Report:
    """Return the report from `judge`, or an error report if it raises."""
    try:
        return judge()
    except MemoryError:
        # Build the report after this block, once the traceback has freed what filled the memory.
        problem: Exception = failure("limit_exceeded", "Memory ran out.", "Split the input.")
    except Exception as error:
        problem = error
    return error_report(problem)


def add_contract_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--base", metavar="REF", help="the branch to merge into (default: origin's, else main)")
    add("--policy", metavar="FILE", help="use this policy in place of the base's")
    add("--task", metavar="ID", action="append", default=[], help="also apply this task")
    add("--contract", metavar="FILE", action="append", default=[], help="also apply this file")
    add("--branch", metavar="NAME", help="the change's branch (default: the head's)")


def contract_request(args: argparse.Namespace) -> Request:
    """Build a request from the options that `add_contract_options` added."""
    given = CallerInputs(policy=args.policy, tasks=tuple(args.task), contracts=tuple(args.contract))
    return Request(base=args.base, branch=args.branch, given=given)


def show(report: Report, form: str, output: str | None = None) -> int:
    """Print the report, or write it to the file `output`, and return the exit code."""
    text = _render(report, form, colour=output is None and wants_colour())
    text = text if text.endswith("\n") else text + "\n"
    if output is None:
        sys.stdout.write(text)
        return report.exit_code
    try:
        with open(output, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        print(f"scopegate: cannot write {output!r}: {error.strerror}.", file=sys.stderr)
        return 2
    print(f"scopegate: {report.state}; the report is in {output!r}.", file=sys.stderr)
    return report.exit_code


def _render(report: Report, form: str, colour: bool) -> str:
    renderer = getattr(__import__(f"scopegate.render.{form}", fromlist=["_"]), f"render_{form}")
    text: str = renderer(report, colour) if form == "text" else renderer(report)
    return text
