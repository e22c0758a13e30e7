"""`install` and `uninstall` leave the rest of a settings file as it was typed."""

import codecs
import json
import random

import pytest

from scopegate.agents.installation import load_settings
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.hooks.install.agent_settings import settings_of

THEIRS = {"command": 'echo "// /* , ]" scopegate'}
GAPS = ["", "", " ", "\n", "\n  ", "\n\t", "\n\n ", " \n", ' // "a", ] \n', "/* },\n */"]
SAVED = [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]


def typed(value, rng):
    def gap():
        return rng.choice(GAPS)

    if isinstance(value, dict):
        members = [f'"{key}"{gap()}: {gap()}{typed(one, rng)}' for key, one in value.items()]
    elif isinstance(value, list):
        members = [typed(one, rng) for one in value]
    else:
        return json.dumps(value)
    inside = ",".join(gap() + member + gap() for member in members)
    inside += rng.choice(["", ","] if members else [""]) + gap()
    return f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}"


def some(rng, mapping):
    return dict(rng.sample(list(mapping.items()), rng.randint(0, len(mapping))))


def settings_in(folder, name, data):
    settings = settings_of(agent_named(name), str(folder))
    file = folder / settings.shown
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    return settings, file


@pytest.mark.parametrize("name", AGENTS)
def test_install_only_adds_and_uninstall_gives_the_bytes_back(tmp_path, name):
    rng, agent = random.Random(name), agent_named(name)
    for _ in range(120):
        lists = [[], [THEIRS], [{"hooks": [THEIRS]}, {"hooks": []}]]
        hooks = some(rng, {event: rng.choice(lists) for event in [*agent.entries, "Other"]})
        theirs = some(rng, {"名": [1.5, None], "hooks": hooks, **agent.settings_header})
        body = typed(theirs, rng) if theirs or rng.random() < 0.6 else ""
        text = rng.choice(GAPS) + body + rng.choice(GAPS)
        mark, encoding = rng.choice(SAVED)
        before = mark + text.replace("\n", rng.choice(["\n", "\r\n"])).encode(encoding)
        settings, file = settings_in(tmp_path, name, before)
        assert (settings.edit(False), settings.edit(True), settings.edit(True)) == (0, 1, 0), text
        rest = iter(file.read_bytes())
        assert all(byte in rest for byte in before), text
        hooks = theirs.get("hooks", {})
        hooks = hooks | {event: [*hooks.get(event, []), e] for event, e in agent.entries.items()}
        expected = {**agent.settings_header, **theirs, "hooks": hooks}
        assert load_settings(file.read_bytes(), "")[1] == expected, text
        settings.edit(False)
        assert file.read_bytes() == before


def test_what_was_added_since_stays(tmp_path):
    ours = '{"command": "scopegate hook claude"}'
    text = (
        f'{{"hooks": {{"Stop": [{{"hooks": [{ours}, {{"command": "a"}}]}}],'
        f' "SessionStart": [ // why\n{ours}]}}}}'
    )
    settings, file = settings_in(tmp_path, "claude", text.encode())
    file.chmod(0o600)
    settings.edit(True)
    assert settings.positions()["Stop"] == 1
    settings.edit(False)
    assert file.read_text() == (
        '{"hooks": {"Stop": [{"hooks": [{"command": "a"}]}], "SessionStart": [ // why\n]}}'
    )
    assert file.stat().st_mode & 0o777 == 0o600
