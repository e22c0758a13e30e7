"""Conditions on which code is compiled: Go's build tags and C#'s `#if`."""

import re

from scopegate.content.suites.model import RunState

_NEVER_SET = re.compile(r"(?i)false|0|ignored?|never|none|disabled?|skip(ped)?|exclude|broken")
_GROUP = re.compile(r"(!?)\(([^()]*)\)")
_MAX_DEPTH = 8
_AS_WORD = {"runs": "true", "off": "false"}
OPPOSITE: dict[RunState, RunState] = {"runs": "off", "conditional": "conditional", "off": "runs"}


def state_under(condition: str) -> RunState:
    """Return whether code is compiled, given a condition of names, `!`, `&&` and `||`."""
    flat = "".join(condition.split())
    for _ in range(_MAX_DEPTH):
        flat = _GROUP.sub(_group_as_word, flat)
    return _any_of(flat)


def _group_as_word(group: re.Match[str]) -> str:
    unknown = re.sub(r"\W", "_", group[2])
    return group[1] + _AS_WORD.get(_any_of(group[2]), unknown)


def _any_of(condition: str) -> RunState:
    states = {_all_of(set(part.split("&&"))) for part in condition.split("||")}
    if "runs" in states:
        return "runs"
    return "conditional" if "conditional" in states else "off"


def _all_of(terms: set[str]) -> RunState:
    states = {_state_of_term(term) for term in terms}
    if "off" in states or any(f"!{term}" in terms for term in terms):
        return "off"
    return "conditional" if "conditional" in states else "runs"


def _state_of_term(term: str) -> RunState:
    name = term.lstrip("!")
    state: RunState = "conditional"
    if name == "true":
        state = "runs"
    elif _NEVER_SET.fullmatch(name):
        state = "off"
    is_negated = (len(term) - len(name)) % 2 == 1
    return OPPOSITE[state] if is_negated else state
