"""What `stats` prints for people: the same sections, as text or as Markdown."""

from collections.abc import Callable
from typing import NamedTuple

from scopegate.core.stats import Firings, LeftOut, PullOutcome, Rate, RecordedPull, Stats, is_noise
from scopegate.core.text import plural
from scopegate.render.text import BOLD, RED, painter
from scopegate.render.wording import Quote, aligned, clip, code_span, inert, percent

_LEFT_OUT: dict[LeftOut, str] = {
    "no_record": "with no record",
    "forged": "forged (the comment is not by the gate's account)",
    "edited": "edited (or GitHub did not say who edited it last)",
    "unreadable": "unreadable (damaged, or from a later release)",
}
_OUTCOMES: dict[PullOutcome, str] = {
    "mended": "Mended",
    "widened": "Widened",
    "approved": "Approved",
    "overridden": "Overridden",
    "merged": "Merged as is",
    "closed": "Closed",
    "open": "Open",
}
_RATE = ["Pull requests", "Blocked", "Out of scope", "Share"]
_PATHS = 15
_CHART_WEEKS = 26

Cell = str | int


class _Section(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    remarks: tuple[str, ...] = ()


class _TableStyle(NamedTuple):
    quote: Quote
    name_pull: Callable[[RecordedPull], str]


def stats_text(stats: Stats, colour: bool = False) -> str:
    paint = painter(colour)
    style = _TableStyle(lambda text: inert(clip(text, 500)), _pull_name)
    head = [paint(BOLD, f"scopegate: {_headline(stats)}")]
    head += [paint(RED, f"  {line}") for line in partial_notes(stats, style.quote)]
    head += [f"  {line}" for line in _coverage(stats)]
    parts = [head]
    for section in _sections(stats, style):
        remarks = [f"  {remark}" for remark in section.remarks]
        parts.append([paint(BOLD, section.title), *_text_table(section), *remarks])
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def stats_markdown(stats: Stats) -> str:
    style = _TableStyle(lambda text: code_span(clip(text, 500)), _pull_link)
    parts = [f"## scopegate: {_headline(stats)}"]
    parts += [f"> [!WARNING]\n> {line}" for line in partial_notes(stats, style.quote)]
    parts.append(" ".join(_coverage(stats)))
    if stats.by_week:
        parts += _chart(stats)
    for section in _sections(stats, style):
        parts += [f"### {section.title}", _markdown_table(section), *section.remarks]
    return "\n\n".join(filter(None, parts)) + "\n"


def partial_notes(stats: Stats, quote: Quote) -> list[str]:
    return [
        f"This result is partial: {unread.repository} was not read in full. {quote(unread.cause)}"
        for unread in stats.unread
    ]


def left_out_note(stats: Stats) -> str:
    counts = [f"{count:,} {_LEFT_OUT[why]}" for why, count in stats.left_out.items() if count]
    return f"Left out: {', '.join(counts) or 'none'}."


def _headline(stats: Stats) -> str:
    rate, whose = stats.all_agents, " by agents"
    if not rate.pulls:
        rate, whose = stats.total, ""
    headline = "no pull request with a record"
    if rate.pulls:
        counted = f"{rate.out_of_scope:,} of {plural(rate.pulls, 'pull request')}{whose}"
        headline = f"{counted} ({percent(rate.out_of_scope, rate.pulls)}) went out of scope"
    return f"{headline} (partial)" if stats.unread else headline


def _coverage(stats: Stats) -> list[str]:
    where = stats.repositories[0]
    if len(stats.repositories) > 1:
        where = f"{len(stats.repositories):,} repositories"
    lines = [
        f"Read {plural(stats.total.pulls, 'record')} in {where}, since {stats.since[:10]}.",
        left_out_note(stats),
    ]
    if stats.left_out["forged"]:
        lines.append("If the gate posts under an account of its own, pass `--gate-login LOGIN`.")
    if stats.restarted:
        lines.append(f"Earlier runs are missing from {plural(stats.restarted, 'record')}.")
    return lines


def _sections(stats: Stats, style: _TableStyle) -> list[_Section]:
    if not stats.total.pulls:
        return []
    sections = [_by_agent(stats, style), _by_week(stats, style)]
    if len(stats.repositories) > 1:
        rows = [[name, *_figures(rate)] for name, rate in stats.by_repository.items()]
        sections.append(_Section("By repository", ["Repository", *_RATE], rows))
    for section in (_rules, _paths, _overrides, _blocked_merges):
        sections.append(section(stats, style))
    return [one if one.rows else one._replace(remarks=("None.",)) for one in sections]


def _figures(rate: Rate) -> list[Cell]:
    share = percent(rate.out_of_scope, rate.pulls) if rate.pulls else "-"
    return [rate.pulls, rate.blocked, rate.out_of_scope, share]


def _agent(agent: str | None, style: _TableStyle) -> str:
    return style.quote(agent) if agent else "(no mark)"


def _by_agent(stats: Stats, style: _TableStyle) -> _Section:
    agents = sorted(stats.by_agent.items(), key=lambda item: (-item[1].pulls, item[0] or ""))
    rows = [[_agent(agent, style), *_figures(rate)] for agent, rate in agents]
    return _Section("By agent", ["Agent", *_RATE], rows)


def _by_week(stats: Stats, style: _TableStyle) -> _Section:
    rates = stats.by_week_and_agent
    rows = [
        [week, _agent(agent, style), *_figures(rates[week, agent])]
        for week, agent in sorted(rates, key=lambda key: (key[0], key[1] or ""))
    ]
    return _Section("By week", ["Week of", "Agent", *_RATE], rows)


def _endings(firings: Firings) -> list[Cell]:
    return [firings.pulls, *(firings.outcomes[outcome] for outcome in _OUTCOMES)]


def _rules(stats: Stats, style: _TableStyle) -> _Section:
    rows, remarks = [], []
    for code, firings in stats.rules():
        name = style.quote(code)
        rows.append([name if firings.blocked else f"{name} (warning)", *_endings(firings)])
        if is_noise(code, firings):
            how_often = f"{firings.waved_through:,} of {firings.settled:,} times"
            remarks.append(f"{name} looks like noise: it was waved through {how_often}.")
    return _Section("Rules", ["Rule", "Fired", *_OUTCOMES.values()], rows, tuple(remarks))


def _paths(stats: Stats, style: _TableStyle) -> _Section:
    paths = stats.paths()
    rows: list[list[Cell]] = []
    for (repository, path, code), firings in paths[:_PATHS]:
        place = style.quote(path)
        if len(stats.repositories) > 1:
            place += f" in {repository}"
        counts = [(label, firings.outcomes[outcome]) for outcome, label in _OUTCOMES.items()]
        ended = ", ".join(f"{count:,} {label.lower()}" for label, count in counts if count)
        rows.append([style.quote(code), firings.pulls, place, ended])
    remarks = _rest(rows, len(paths))
    if stats.forgot_paths:
        remarks = ("There were too many paths to count each, so these counts may be low.",)
    return _Section("Paths", ["Rule", "Fired", "Path", "Ended"], rows, remarks)


def _overrides(stats: Stats, style: _TableStyle) -> _Section:
    rows: list[list[Cell]] = [
        [style.name_pull(pull), *map(style.quote, (one.by, one.code, one.reason))]
        for pull, one in stats.overrides
    ]
    people = [f"{style.quote(by)} {count:,}" for by, count in stats.overrides_by.most_common()]
    remarks = (*_rest(rows, stats.overrides_by.total()), f"By person: {', '.join(people)}.")
    return _Section("Overrides", ["Pull request", "By", "Rule", "Reason"], rows, remarks)


def _blocked_merges(stats: Stats, style: _TableStyle) -> _Section:
    rows: list[list[Cell]] = []
    for pull in stats.blocked_merges:
        codes = ", ".join(map(style.quote, pull.still_blocked_by))
        if pull.record.observe_mode:
            codes += " (observe mode)"
        by = style.quote(pull.merged_by or "ghost")
        rows.append([style.name_pull(pull), by, codes, style.quote(pull.title)])
    columns = ["Pull request", "Merged by", "Blocked by", "Title"]
    return _Section("Merged while blocked", columns, rows, _rest(rows, stats.merged_while_blocked))


def _rest(rows: list[list[Cell]], total: int) -> tuple[str, ...]:
    if total == len(rows):
        return ()
    return (f"… and {total - len(rows):,} more. `--format json` has them all.",)


def _pull_name(pull: RecordedPull) -> str:
    return f"{pull.repository}#{pull.number}"


def _pull_link(pull: RecordedPull) -> str:
    return f"[{_pull_name(pull)}]({pull.url})"


def _shown(cell: Cell) -> str:
    return f"{cell:,}" if isinstance(cell, int) else cell


def _text_table(section: _Section) -> list[str]:
    if not section.rows:
        return []
    table = [section.columns, *([_shown(cell) for cell in row] for row in section.rows)]
    sides = "".join(">" if isinstance(cell, int) else "<" for cell in section.rows[0])
    return [f"  {line}".rstrip() for line in aligned(table, sides)]


def _markdown_table(section: _Section) -> str:
    if not section.rows:
        return ""
    rule = ["--:" if isinstance(cell, int) else "---" for cell in section.rows[0]]
    # A bar would end the cell, even in a code span.
    rows = [[_shown(cell).replace("|", "\\|") for cell in row] for row in section.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (section.columns, rule, *rows))


def _chart(stats: Stats) -> list[str]:
    """The chart holds only dates and numbers, so no text of a user's can alter it."""
    weeks = sorted(stats.by_week)[-_CHART_WEEKS:]
    pulls = [stats.by_week[week].pulls for week in weeks]
    labels = ", ".join(f'"{week}"' for week in weeks)
    lines = [
        "```mermaid",
        "xychart-beta",
        f'  title "Out of scope, by week{" (partial)" if stats.unread else ""}"',
        f"  x-axis [{labels}]",
        f'  y-axis "Pull requests" 0 --> {max(pulls)}',
        f"  bar {pulls}",
        f"  bar {[stats.by_week[week].out_of_scope for week in weeks]}",
        "```",
    ]
    return [
        "\n".join(lines),
        "Each bar is a week's pull requests. Its lower part went out of scope.",
    ]
