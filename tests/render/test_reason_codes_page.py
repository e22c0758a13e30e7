import json
import runpy

from scopegate.render.json import render_json
from tests.render import reports
from tests.support.scratch import PROJECT

PAGE = (PROJECT / "docs/reason-codes.md").read_text(encoding="utf-8")


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def test_the_page_is_up_to_date():
    generator = runpy.run_path(str(PROJECT / "docs/generate.py"))
    assert generator["page"]() == PAGE, "Run `python docs/generate.py`."


def test_the_page_names_every_field_of_the_json_report():
    samples = [json.loads(render_json(one)) for one in (reports.blocked(), reports.saturated("a"))]
    assert [key for key in keys(samples) if f"`{key}`" not in PAGE] == []
