"""Whatever a user's text holds, it stays text, in every place and in every format."""

import json
import random

import pytest

from scopegate.render.json import render_json
from scopegate.render.markdown import render_markdown
from scopegate.render.sarif import render_sarif
from scopegate.render.text import render_text
from scopegate.render.wording import inert
from tests.render.reports import Page, saturated, saturated_error

MARK = "Ω"
PIECES = [
    *"`|\\*_~[]()<>#!-+:&\"' \n\r\t\x00\x1b\x85\u2028\u202e\udcff订",
    *("``", "```", "\n\n", "    ", "\\|", "##[", "::", "::error::", "&lt;", "@octocat", "#1"),
    *("<img src=x>", "</details>", "<!--", "[a](https://example.com)", "www.example.com"),
    *("a@example.com", "\n/scopegate approve ", ', {"code": '),
]


def hostile_names(count=300):
    generator = random.Random(6)
    for _ in range(count):
        pieces = [*generator.choices(PIECES, k=generator.randint(1, 8)), MARK]
        generator.shuffle(pieces)
        yield "".join(pieces)


@pytest.fixture(params=[saturated, saturated_error])
def build(request):
    return request.param


def test_markdown_keeps_its_structure_and_shows_the_name_only_as_code(build):
    harmless = Page(render_markdown(build(MARK)))
    assert MARK not in harmless.prose
    for name in hostile_names():
        page = Page(render_markdown(build(name)))
        assert (page.tags, page.prose) == (harmless.tags, harmless.prose), repr(name)
        assert inert(name) in page.code, repr(name)


def test_a_name_never_adds_or_begins_a_line_of_text(build):
    def openings(name):
        return [line.lstrip()[:1] for line in render_text(build(name)).splitlines()]

    harmless = openings(MARK)
    assert MARK not in harmless
    for name in hostile_names():
        assert openings(name) == harmless, repr(name)


@pytest.mark.parametrize("render", [render_text, render_markdown, render_json, render_sarif])
def test_output_is_safe_to_print_in_a_runners_log(build, render):
    for name in hostile_names(100):
        output = render(build(name))
        assert "##[" not in output, repr(name)
        for line in output.split("\n"):
            assert line.isprintable(), repr(name)
            assert not line.lstrip().startswith("::"), repr(name)


def test_json_gives_the_name_back_exactly():
    for name in hostile_names():
        report = json.loads(render_json(saturated(name)).encode())
        assert report["reasons"][0] == f"path_forbidden:{name}"
        assert report["observation"]["paths_changed"] == [name]
        assert report["observation"]["commands"] == [name]
