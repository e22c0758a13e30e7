"""Files as editors and shells save them give the clean file's result, or name the cause."""

import pytest

from scopegate.contract.features import load_features
from scopegate.contract.load import load_contract
from scopegate.core.command_line import Place
from scopegate.core.errors import CheckError
from scopegate.inputs.logs import read_runs
from scopegate.inputs.observation import read_observation
from tests.robustness import samples


def contract(path):
    return lambda data: load_contract(data, path, "task").stated


def log(path):
    return lambda data: [c.line.text for c in read_runs([(path, data)], Place())[0].commands]


def paths(data):
    return [change.path for change in read_observation(data, "o.json", Place())[1]]


def statuses(data):
    return load_features(data, "f.json").statuses


KINDS = {
    "yaml": (samples.YAML_CONTRACT, contract("c.yml"), samples.KEYS),
    "json": (samples.JSON_CONTRACT, contract("c.json"), samples.KEYS),
    "observation": (samples.OBSERVATION, paths, ["src/a.py", "文档/说明.md", "ключ.pem"]),
    "jsonl": (samples.JSONL_LOG, log("a.jsonl"), samples.COMMANDS),
    "plain": (samples.PLAIN_LOG, log("a.txt"), samples.COMMANDS),
    "features": (samples.FEATURES, statuses, {"搜索": "in_progress", "2": "todo", "café": "todo"}),
}
FORMS = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "tabs": lambda text: text.replace(": ", ":\t").replace("\n", "\t\n", 1).encode(),
    "trailing blank lines": lambda text: (text + "\n  \n\r\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_form_does_not_change_the_content(kind, form):
    text, read, expected = KINDS[kind]
    assert read(FORMS[form](text)) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_legacy_code_page_is_named(kind):
    text, read, _ = KINDS[kind]
    with pytest.raises(CheckError, match="Save it as UTF-8"):
        read(text.encode("cp1252", "replace"))


@pytest.mark.parametrize("kind", ["jsonl", "plain"])
def test_joined_logs_may_each_have_a_byte_order_mark(kind):
    text, read, expected = KINDS[kind]
    assert read(text.encode("utf-8-sig") * 2) == expected * 2


@pytest.mark.parametrize(
    "prompt",
    [
        *("$ ", "❯ ", "ann@box:~/r$ ", "ann@box r % ", "[ann@box r]$ ", "PS C:\\my r> ", "C:\\r>"),
        *("2030-05-06T10:00:00Z ", "2030-05-06 10:00 ", "[10:00:01] "),
    ],
)
def test_a_prompt_cannot_hide_a_command(prompt):
    with pytest.raises(CheckError, match=r"a\.txt:2: The line starts with a prompt"):
        log("a.txt")(f"ls\n{prompt}rm -rf a\n".encode())


@pytest.mark.parametrize("line", ["7z x a", "2to3 a", "2>&1 ls", "[ -f a ]", "ssh a@b ls", "ps >a"])
def test_commands_that_only_resemble_a_prompt(line):
    assert log("a.txt")(line.encode()) == [line]


@pytest.mark.parametrize(
    "typed", [r"\"\\303\\251.pem\"", r"M\tvault/a", r"1\t0\tvault/a", "{a => vault}/b", r"a.pem\r"]
)
def test_lines_of_git_output_are_not_taken_for_paths(typed):
    with pytest.raises(CheckError, match="a line of git's output"):
        paths(samples.OBSERVATION.replace("src/a.py", typed).encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("id: ", "id:\xa0", r"c\.yml:1: U\+00A0 only looks like"),
        ("id: ", "id\uff1a", r"c\.yml:1: U\+FF1A only looks like"),
        ("rm -rf", "rm\xa0-rf", r"c\.yml:15: .* no-break"),
        ("  - src", "\t- src", r"c\.yml:7: .* tab in indentation"),
    ],
)
@pytest.mark.parametrize("form", ["clean", "CR"])
def test_what_only_looks_right_in_yaml_is_named(old, new, message, form):
    with pytest.raises(CheckError, match=message):
        contract("c.yml")(FORMS[form](samples.YAML_CONTRACT.replace(old, new)))
