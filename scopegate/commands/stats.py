"""`scopegate stats`: add up the records that the gate left on pull requests."""

import argparse
import gc
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryFile

from scopegate.commands.progress import Progress
from scopegate.commands.terminal import parse_with_format, parser_for, wants_colour
from scopegate.core.errors import RefusedError
from scopegate.core.pull_record import UnreadableRecordError
from scopegate.core.stats import LeftOut, RecordedPull, Stats, UnreadRepository
from scopegate.git.repository import origin_url
from scopegate.github.client import ApiError, Client
from scopegate.github.comments import read_record
from scopegate.github.connection import Connection, local_connection
from scopegate.github.past_pulls import PastPull, PastPulls
from scopegate.render.stats import left_out_note, partial_notes, stats_markdown, stats_text
from scopegate.render.stats_data import pull_row, write_csv, write_json
from scopegate.render.wording import inert

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def stats(argv: list[str]) -> int:
    args = _parse(argv)
    gc.enable()  # the command line turns it off, which suits only short runs
    connection = _connect(args.repo)
    # GitHub ignores case, and a repository that is named twice counts once.
    names = list({name.lower(): name for name in args.repo or [connection.repository]}.values())
    figures = Stats(names, args.since.isoformat(timespec="seconds"))
    progress = Progress(sys.stderr, "read {done} of about {total} pull requests")
    # The rows wait on disk, so that memory does not grow with their number.
    with TemporaryFile("w+", encoding="ascii") as waiting:
        with closing(progress):
            for pull in _read(connection, figures, args.since, args.gate_login, progress):
                figures.add(pull)
                print(json.dumps(pull_row(pull)), file=waiting)
        waiting.seek(0)
        if args.format == "json":
            write_json(figures, map(json.loads, waiting), sys.stdout)
        elif args.format == "csv":
            write_csv(figures, map(json.loads, waiting), sys.stdout)
            print(f"scopegate: {left_out_note(figures)}", file=sys.stderr)
        elif args.format == "markdown":
            sys.stdout.write(stats_markdown(figures))
        else:
            sys.stdout.write(stats_text(figures, wants_colour()))
    for note in partial_notes(figures, inert):
        print(f"scopegate: {note}", file=sys.stderr)
    return 2 if figures.unread else 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = parser_for(
        "stats",
        "Say how often agents went out of scope, which rules fired, and who overrode what.\n"
        "It reads the gate's comments on GitHub with GH_TOKEN, and writes nothing.\n"
        "Exit 0: it read everything; 1: no token or repository; 2: the result is partial.",
        "stats --since 7d",
        "stats --repo acme/shop acme/api --format markdown",
    )
    parser.add_argument(
        "--since",
        metavar="WHEN",
        type=_start_of_period,
        default="30d",
        help="such as 12h, 7d, 4w or 2030-05-06 (default: 30d)",
    )
    parser.add_argument(
        "--repo",
        metavar="OWNER/NAME",
        type=_repository_name,
        nargs="+",
        action="extend",
        default=[],
        help="the repositories (default: this clone's)",
    )
    parser.add_argument(
        "--gate-login",
        metavar="LOGIN",
        action="append",
        default=[],
        help="the account that the gate posts as, if it has a `token` of its own",
    )
    return parse_with_format(parser, argv, ("text", "markdown", "json", "csv"))


def _start_of_period(typed: str) -> datetime:
    length = re.fullmatch(r"([0-9]+)([hdw])", typed.lower())
    try:
        if length:
            return datetime.now(UTC) - int(length[1]) * _UNITS[length[2]]
        start = datetime.fromisoformat(typed)
    except (ValueError, OverflowError):
        fix = "give a length such as 12h, 30d or 4w, or a date such as 2030-05-06"
        raise argparse.ArgumentTypeError(fix) from None
    return start.replace(tzinfo=start.tzinfo or UTC)


def _repository_name(typed: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", typed, re.ASCII):
        raise argparse.ArgumentTypeError(f"`{inert(typed)}` is not OWNER/NAME")
    return typed


def _connect(named: list[str]) -> Connection:
    """Return the connection to GitHub, or refuse if there is no repository or no token.

    Named repositories are sought on this clone's GitHub, or else on GH_HOST or github.com.
    """
    connection = local_connection(origin_url(), os.environ)
    if connection is None and named:
        host = os.environ.get("GH_HOST") or "github.com"
        connection = local_connection(f"https://{host}/{named[0]}", os.environ)
    if connection is None:
        raise RefusedError(
            "`stats` takes `--repo OWNER/NAME`, or a remote `origin` on github.com."
            " Set GH_HOST for your own GitHub server."
        )
    if not connection.token:
        raise RefusedError("`stats` takes a token. Set GH_TOKEN, as to `gh auth token`.")
    return connection


def _read(
    connection: Connection,
    figures: Stats,
    since: datetime,
    gate_logins: list[str],
    progress: Progress,
) -> Iterator[RecordedPull]:
    """Yield each pull request that has a record. Note in `figures` what is left out or unread."""
    names = figures.repositories
    done = 0
    for index, name in enumerate(names):
        pulls = PastPulls(Client(connection._replace(repository=name)), since, gate_logins)
        try:
            for pull in pulls:
                found = _with_record(name, pull)
                if isinstance(found, RecordedPull):
                    yield found
                else:
                    figures.left_out[found] += 1
                done += 1
                share = (index + pulls.share_read) / len(names)
                progress.show(done, round(done / share) if share else done)
        except ApiError as error:
            cause = error.problems[0].cause
            if error.rate_limited:  # it holds for every repository
                cause = f"GitHub's rate limit was reached; run this again once it resets. {cause}"
                figures.unread += [UnreadRepository(rest, cause) for rest in names[index:]]
                return
            figures.unread.append(UnreadRepository(name, cause))


def _with_record(repository: str, pull: PastPull) -> RecordedPull | LeftOut:
    if pull.left_out:
        return pull.left_out
    try:
        record = read_record(pull.comment)
    except UnreadableRecordError:
        return "unreadable"
    if record is None:
        return "no_record"
    if (
        record.gap == "edited" or record.unverified
    ):  # the gate has written over an edit, or may have
        return "edited"
    opened = pull.opened.date()
    return RecordedPull(
        repository=repository,
        number=pull.number,
        title=pull.title,
        url=pull.url,
        state=pull.state,
        opened=opened.isoformat(),
        week=(opened - timedelta(days=opened.weekday())).isoformat(),
        merged_by=pull.merged_by,
        record=record,
    )
