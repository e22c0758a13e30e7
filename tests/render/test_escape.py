import pytest

from scopegate.core.finding import Finding
from scopegate.render.wording import code_span, inert, sentence
from tests.render.reports import Page


@pytest.mark.parametrize(
    "text",
    ["src/a b.py", "订单/导出.py", "校验　登录", "é e\u0301 🙂", "a\\n", "a::b", "## [x]", ""],
)
def test_ordinary_text_is_unchanged(text):
    assert inert(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\nb\rc\td", r"a\nb\rc\td"),
        ("\x1b[2J\x00\x7f", r"\x1b[2J\x00\x7f"),
        ("\x85\x9b\u2028", r"\u0085\u009b\u2028"),
        ("a\u202eyp.b\u2066", r"a\u202eyp.b\u2066"),
        ("tag\U000e0041", r"tag\U000e0041"),
        ("caf\udce9", r"caf\xe9"),
        ("\ud800", r"\ud800"),
        ("x ###[error]y", r"x ###\[error]y"),
        ("::error::x", r"\::error::x"),
        (" \u3000::error::x", " \u3000\\::error::x"),
    ],
)
def test_active_text_becomes_a_visible_escape(text, shown):
    assert inert(text) == shown
    assert inert(shown) == shown


@pytest.mark.parametrize("text", ["a", "`", "a``b`", " a ", "a|b", "a\\|b", "a\\", "<b>&amp;"])
def test_a_code_span_shows_its_text_exactly(text):
    assert Page(f"- {code_span(text)}").code == [text]


def test_a_very_long_run_of_backticks_cannot_end_the_span():
    page = Page("x " + code_span("`" * 1500 + " [link](https://example.com)"))
    assert page.tags == ["p", "code"]
    assert page.prose.strip() == "x"


@pytest.mark.parametrize("text", ["", "  "])
def test_blank_text_gets_a_placeholder(text):
    assert Page(code_span(text)).prose.strip() == "(blank)"


def test_a_sentence_is_the_message_then_its_details():
    finding = Finding("source_commit_mismatch", message="These files moved.")
    assert sentence(finding) == "These files moved."
    assert sentence(finding._replace(details=("a", "b"))) == "These files moved: a, b"
