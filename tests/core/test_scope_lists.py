"""Scopes in people's words: lists under labels, notes after paths, and what was not read."""

import json
import random

import pytest

from scopegate.contract.load import load_contract
from scopegate.contract.patterns import literal
from scopegate.core.stated import StatedScope
from scopegate.inputs.path_items import leading_paths
from scopegate.inputs.scope_text import read_scope
from tests.core.test_posted_text import BLOCK, LINE, quoted
from tests.support.issue_bodies import FORMS, body_around


@pytest.mark.parametrize(
    ("item", "paths"),
    [
        ("src/a.py", "src/a.py"),
        ("`src/a.py` — only `b.py` calls it", "src/a.py"),
        ("src/a.py: the timeout", "src/a.py"),
        ("src/a.py (and b.py)", "src/a.py"),
        ("src/a.py:12-20 has it", "src/a.py"),
        ("src/a.py.", "src/a.py"),
        ("src/** is fine", "src/**"),
        ("**/tests/**", "**/tests/**"),
        ("*.md", "*.md"),
        ("**src/a.py** now", "src/a.py"),
        ("**`src/`**: all of it", "src/"),
        ("[`src/a.py`](https://example.com/a)", "src/a.py"),
        ("[x] ✅ src/", "src/"),
        ("src/__init__.py", "src/__init__.py"),
        ("__init__.py", "__init__.py"),
        (r"src/my\_file.py", "src/my_file.py"),
        ("app/(shop)/[id]/page.tsx", "app/(shop)/[id]/page.tsx"),
        ("`a/`, `b/` and `c.py` - why", "a/|b/|c.py"),
        ("src/*.{ts,tsx}, tests/", "src/*.{ts,tsx}|tests/"),
        ("src, docs", "src|docs"),
        ("src/ only", "src/"),
        ("src/ and its tests", "src/"),
        ("billing", "billing"),
        ("billing — ask first", "billing"),
        ("Makefile", "Makefile"),
        (".env", ".env"),
        ("docs/User Guide.md", "docs/User Guide.md"),
        ("`docs/a - b.md`", "docs/a - b.md"),
        ("| `src/a.py` | why |", "src/a.py"),
        ("`src/b/...`", "src/b/**"),
        ("`a/` and anything in `b/`", "a/|b/"),
        ("`a/` and anything in `b/` that charges cards", "a/"),
    ],
)
def test_an_item_starts_with_paths(item, paths):
    assert leading_paths(item) == paths.split("|")


@pytest.mark.parametrize(
    "item",
    [
        *("The public API", "anything in src/", "Authentication", "TBD", "everything"),
        *("CI/CD settings", "e.g. the tests", "Node.js version", "https://example.com/a"),
        *("`npm test`", "`run()`", "~~src/~~", "../outside", "**Note** this", "@team/core"),
        *("*really important* code", "tests, unless they fail", "**Very important**"),
        "`Invoice` in `src/pay.py`",
    ],
)
def test_prose_is_no_path(item):
    assert leading_paths(item) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "body",
    [
        "## Allowed paths\n- src/\n- `a.py`\n## Notes\n- b/",
        "\ufeff### ✅ ALLOWED FILES:\n\nsrc/\na.py\n\n### Do not touch\n\n_No response_",
        "Scope contract\n---\n1. src/\n2) a.py",
        "### :lock: Allowed paths (optional)\nOnly these:\n- [ ] src/\n- [x] a.py",
        "**Allowed paths:** `src/`, `a.py`\n**Notes**\n- b/",
        "Hello\n__Allowed paths__:\n* src/\n  b/ calls it\n* a.py\n\nSee also:\n- b/",
        "- **Allowed paths**\n  - src/\n  - a.py\n- b/ is slow",
        "<b>Allowed paths</b>\n- src/\n  - a.py",
        "<details><summary>Allowed paths</summary>\n\n- src/\n- a.py\n</details>\n\n- b/",
        "### Allowed paths\n<!-- b/ -->\n<img src='x.png'>\n\n- src/ <!-- b/ -->\n- a.py\n\n> - b/",
        "### Allowed paths\n\n```text\nsrc/\na.py\n```",
        "### Scope contract\n- src/\n- a.py\n\n```python\nmy_value = 1\n```",
        "### Allowed paths\nsrc/\na.py\n---\nb/",
        "### Allowed paths for this task\n- src/\n- a.py",
        "### Allowed files to modify\n- src/\n- a.py",
    ],
)
def test_a_list_is_read(body, newline):
    scope = read_scope(body.replace("\n", newline))
    assert scope._replace(line=0) == StatedScope(allowed=("src/", "a.py"))


def test_a_contracts_heading_may_stand_over_other_text():
    assert read_scope(f"## Scope contract\n**Note** this\n```\n{LINE}```") == StatedScope((LINE,))
    scope = read_scope("## Scope contract\n**Allowed paths**\n- a/\n\n**Do not touch**\n- b/")
    assert scope == StatedScope(allowed=("a/",), forbidden=("b/",), line=2)


def test_paths_apart_from_their_list_are_named():
    scope = read_scope("## Do not touch\n- a/\n\n**Front end**\n- b/")
    assert (scope.forbidden, [spot.line for spot in scope.unread]) == (("a/",), [5])


@pytest.mark.parametrize(
    ("body", "allowed", "forbidden"),
    [
        ("**Allowed paths:** `a/`. Do not touch `a/b/`.", ("a/", "!a/b/"), ()),
        ("**Allowed paths:** `a/` **Do not touch:** `a/b/`", ("a/",), ("a/b/",)),
        ("**Do not touch:** `a/b/` **Allowed paths:** `a/`", ("a/",), ("a/b/",)),
    ],
)
def test_a_whole_scope_may_be_on_one_line(body, allowed, forbidden):
    assert read_scope(body) == StatedScope(allowed=allowed, forbidden=forbidden, line=1)


def test_an_exception_is_not_counted_as_prose():
    assert read_scope("## Allowed paths\n- `src/`\n- Except `src/b/`").passed_over == 0


def test_each_label_has_its_meaning():
    labels = "Forbidden paths,Forbidden files,Do not touch,Do not modify,Do not change"
    labels += ",Files to change,Files to modify,Affected files"
    scope = read_scope("".join(f"**{x}**\n- d{n}/\n" for n, x in enumerate(labels.split(","))))
    assert scope.forbidden == ("d0/", "d1/", "d2/", "d3/", "d4/")
    assert (scope.suggested, scope.allowed, scope.unread) == (("d5/", "d6/", "d7/"), (), ())


def test_prose_is_counted_and_exceptions_widen_nothing():
    scope = read_scope("## Allowed paths\n- The UI\n- src/\n- But not:\n  - b/\n- ❌ c/\n- d/")
    assert (scope.allowed, scope.passed_over) == (("src/", "d/"), 2)


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        (f"Look:\n\n<img src='a.png'>\n{BLOCK}", 4, "block was not read"),
        (f"```\nlog\n\n{BLOCK}", 4, "block was not read"),
        (f"Hi\n```yaml\n{LINE}forbidden_paths: [b]\n```", 3, "fence that is not marked"),
        (LINE, 1, "outside a fence"),
        ("\n## Do not touch\n- The public API", 2, "has no paths"),
        ("### Scope contract\n```yaml\nJust the export code\n```", 1, "has no paths"),
        ("## Allowed paths\nEverything except:\n- b/", 1, "has no paths"),
        ("## Allowed paths\n- ❌ `*.md`", 1, "has no paths"),
        ("<img src='a.png'>\n## Allowed paths\n- src/", 2, "was not read"),
        ("*Allowed paths*\n- src/", 1, "neither a heading nor bold"),
        ('```json\n{"id": "a", "allowed_paths": ["b"]}\n```', 2, "fence that is not marked"),
        ("Allowed paths:\n- src/", 1, "neither a heading nor bold"),
    ],
)
def test_what_looks_like_a_scope_is_named(body, line, cause):
    scope = read_scope(body)
    (unread,) = scope.unread
    assert (unread.line, cause in unread.cause) == (line, True)
    assert not (scope.blocks or scope.has_lists)


@pytest.mark.parametrize("body", quoted("### Allowed paths\n- b/\n\n**Allowed files:** c/\n"))
def test_quoted_and_hidden_lists_widen_nothing(body):
    assert read_scope(f"### Allowed paths\n\nsrc/\n\n{body}").allowed == ("src/",)


@pytest.mark.parametrize("form", FORMS)
def test_a_scope_anywhere_is_read_or_named(form):
    text, wanted = FORMS[form]
    outcomes = set()
    for seed in range(150):
        body, lines = body_around(text, random.Random(seed))
        scope = read_scope(body)
        is_read = scope[:4] == wanted[:4]
        assert is_read or any(spot.line in lines for spot in scope.unread), body
        assert set(scope.allowed) <= set(wanted.allowed), body
        outcomes.add(is_read)
    assert outcomes == {True, False}


def test_a_body_with_no_scope_gives_nothing():
    for seed in range(200):
        body, _ = body_around("Do not change how scopegate reads it.", random.Random(seed))
        assert read_scope(body) == StatedScope(), body


def covers(key, entry, path):
    contract = load_contract(json.dumps({key: [entry]}).encode(), "p.json", "policy")
    assert contract.stated[key] == [entry]  # which is what the digest is made of
    return bool(getattr(contract, key).match(path))


@pytest.mark.parametrize("key", ["allowed_paths", "forbidden_paths"])
@pytest.mark.parametrize(
    ("entry", "path", "is_covered"),
    [
        ("docs/a.md — leave it alone", "docs/a.md", True),
        ("docs/a.md - see b.md", "docs/a.md", True),
        ("docs/a.md (generated)", "docs/a.md", True),
        ("docs/a.md is generated", "docs/a.md", True),
        ("docs/** — all of it", "docs/a.md", True),
        ("docs/ (generated)", "docs/a.md", True),
        ("docs -- all of it", "docs/a.md", True),
        ("docs/My Guide.md — why", "docs/My Guide.md", True),
        ("docs/a - b.md", "docs/a - b.md", True),
        ("docs - old/a.md", "docs/a.md", False),
        ("docs/User Guide.md", "docs/User/a.md", False),
        ("docs/* copy.md", "docs/a.md", False),
    ],
)
def test_a_note_after_a_path_in_a_contract(key, entry, path, is_covered):
    assert covers(key, entry, path) == is_covered


@pytest.mark.parametrize("name", ["docs - an old copy", "docs—an old copy", "docs (an old copy)"])
def test_a_files_own_name_is_never_taken_for_a_note(name):
    assert covers("allowed_paths", literal(name), name)
    assert not covers("allowed_paths", literal(name), "docs/a.md")


@pytest.mark.parametrize("label", ["**Don't touch:**", "### Don\u2019t modify\n"])
def test_a_label_may_be_contracted(label):
    assert read_scope(f"{label} `b/`") == StatedScope(forbidden=("b/",), line=1)


@pytest.mark.parametrize(
    "body",
    [
        "<h3>Allowed paths</h3>\r\n<ul>\r\n<li><code>src/</code></li>\r\n<li>a.py</li>\r\n</ul>",
        "### Allowed paths\n<ul><li>src/ (the fix)</li><li><p>a.py</p></li></ul>",
        '<p><b>Allowed paths:</b></p><ol dir="auto"><li>src/<li>a.py</ol><h3>Also</h3><li>b/',
        "## Allowed paths\n<ul><li>src/<li>And:<ul><li>a.py</ul></ul>",
    ],
)
def test_a_list_in_html_is_read(body):
    scope = read_scope(body)
    assert (scope.allowed, scope.unread) == (("src/", "a.py"), ())


def test_a_list_in_html_may_make_an_exception():
    scope = read_scope("## Allowed paths\n<ul><li>src/<li>But not:<ul><li>src/b/</ul><li>a.py</ul>")
    assert (scope.allowed, scope.unread) == (("src/", "a.py", "!src/b/"), ())


@pytest.mark.parametrize(
    "html",
    [
        "<ul><!-- <li>b/</li> --></ul>",
        "<blockquote><ul><li>b/</li></ul></blockquote>",
        "<ul><li><del>b/</del></li></ul>",
        "<ul><code><li>b/</li></code></ul>",
        '<ul><li><a title="<li>b/</li>">here</a></li></ul>',
        "> <ul><li>b/</li></ul>",
    ],
)
def test_quoted_and_hidden_html_widens_nothing(html):
    assert read_scope(f"### Allowed paths\n- src/\n\n{html}").allowed == ("src/",)


@pytest.mark.parametrize(
    ("body", "line", "cure"),
    [
        ("## Scope\n- `src/`", 1, "### Allowed paths"),
        ("**Files you may edit**\nThese:\n- `src/`", 1, "### Allowed paths"),
        ("Hi\n\n**In scope:** src/a.py", 3, "### Allowed paths"),
        ("**Out of scope:**\r\n- `b/`", 1, "### Do not touch"),
        ("Raise it. Do not touch `b/`.", 1, "### Do not touch"),
        ("Please only edit files under src/", 1, "### Allowed paths"),
        ("### Do not touch\n- a/\n- anything under `b/`", 3, "path first"),
        ("### Do not touch\n- anything under src/b/", 2, "path first"),
        ("### Do not touch\n<div><ul><li>b/</li></ul></div>", 2, "in Markdown"),
    ],
)
def test_paths_in_looser_words_are_named(body, line, cure):
    scope = read_scope(body)
    (unread,) = scope.unread
    assert (unread.line, cure in unread.cure, scope.allowed) == (line, True, ())


@pytest.mark.parametrize(
    "body",
    [
        "## Scope\n- The export page\n\n## Out of scope\n- billing",
        "Don't change the API, and only touch `timeout`.",
        "> Do not touch `b/`\n\n<!-- Only edit src/ -->",
        "### Allowed paths\n- src/ (only touch `a.py` if you must)",
        "### Do not touch\n- b/\n- The import/export format",
        "`config.timeout` is read-only, so I can't change it in tests.",
        "I changed it.\n- `tests/a.py` ❌\n- `.env`: no changes\n\n`/api/orders`: Forbidden (403)",
        "## Read-only file system error on Lambda\n`/var/task/.cache` can't be created.",
        "## Protected paths return 500\n`/admin/users` returns 500 rather than 401.",
        "## Files that can change at runtime\n- `cache/`",
        "## Do not touch\n- `vendor/`\n### Background\nThe crash is in `src/a.py`, which is fine.",
    ],
)
def test_ordinary_words_get_no_warning(body):
    assert read_scope(body).unread == ()


@pytest.mark.parametrize(
    ("items", "allowed", "named"),
    [
        ("- `src/` except `src/billing/`", "src/|!src/billing/", []),
        ("- src/ (but not src/b.py)", "src/|!src/b.py", []),
        ("- src/\n- But not:\n  - src/billing/", "src/|!src/billing/", []),
        ("- src/\n- ❌ src/billing/", "src/|!src/billing/", []),
        ("- src/ except for typos", "src/", []),
        ("- src/\n- `b/` (do not touch)", "src/", [3]),
        ("- src/\n- Read-only:\n  - b/", "src/", [4]),
        ("- Allowed:\n  - src/\n- Forbidden:\n  - b/", "src/", [5]),
        ("- src/\n\n`b/` is off limits.", "src/", [4]),
        ("- src/\n\n`b/a.py` is where it fails.", "src/", []),
        ("src/\n\ndocs/ (the guide)", "src/|docs/", []),
        ("- `a.py` (main), `b.py` (helper), and so on", "a.py|b.py", []),
        ("- `src/` (do not touch `src/b/`)", "src/|!src/b/", []),
        ("- `src/` (do not touch\n  `src/b/`)", "src/|!src/b/", []),
        ("- `src/` except anything under `src/b/`", "src/|!src/b/", []),
        ("- `src/` except `b/`", "src/", [2]),
        ("- `src/` except:\n  - `b/`\n- `docs/`", "src/|docs/", [3]),
        ("- src/ (not src/b.py), tests/", "src/|tests/|!src/b.py", []),
        ("- `src/`\n- `src/b/` (read-only, for reference)", "src/|src/b/", [3]),
        ("- `a.py`\n- `src/b/` (read-only, for reference)", "a.py|src/b/", [3]),
        ("- `a.py`\n- `src/b/` — do not modify, payments owns it", "a.py|src/b/", [3]),
        ("- `src/`\n- Except `src/b/`", "src/|!src/b/", []),
        ("- `src/`\n\nExcept `src/b/`.", "src/|!src/b/", []),
        ("- `src/`\n\nExcept:\n- `src/b/`", "src/|!src/b/", []),
        ("- `src/`\n#### Except\n- `src/b/`", "src/|!src/b/", []),
        ("- ❌ `src/b/`\n- ✅ `src/`", "src/|!src/b/", []),
        ("- ❌ `src/**`\n- ✅ `src/a.py`", "src/a.py", [2]),
        ("- `src/` — leave `src/b/` alone", "src/", [2]),
        ("- `src/` (`src/b/` is off limits)", "src/", [2]),
        ("- `src/` (do not touch anything except `src/a.py`)", "src/", [2]),
        ("- `src/a.py` — do not change, except the timeout", "src/a.py", [2]),
        ("- `src/b/` — payments owns it, do not modify", "src/b/", [2]),
        ("- `src/api.py` — do not change the public signatures", "src/api.py", []),
        ("- `src/` — do not change the signatures in `src/api.py`", "src/", []),
        ("- `src/` (don't change the API, see `src/README.md`)", "src/", []),
        ("- `tests/a.py` ❌ fails today", "tests/a.py", []),
        ("- `src/`\n- `src/b/` ❌ do not touch", "src/|!src/b/", []),
        ("- `src/db.py` (read-only queries)", "src/db.py", []),
        ("The agent must not leave these folders:\n- `docs/`", "docs/", []),
        ("Do not touch anything except these:\n- `docs/`", "docs/", []),
        ("Code is frozen for the release, so only these:\n- `docs/`", "docs/", []),
        ("These files alone need to change:\n- `a.py`", "a.py", [2]),
        ("The rest of the repo stays untouched:\n- `a.py`", "a.py", [2]),
        ("Keep the public API unchanged and edit:\n- `a.py`", "a.py", [2]),
        ("- Keep behaviour unchanged while refactoring:\n  - `a.py`\n- `b/`", "a.py|b/", [2]),
        ("- Add tests, but keep them small:\n  - `tests/`", "tests/", []),
        ("- `a/`\n- Do not touch other modules:\n  - `src/b/`", "a/|src/b/", [3]),
        ("- `src/` - leave these alone:\n  - `src/b/`", "src/|src/b/", [2]),
        ("- `src/`\n- Everything but:\n  - `src/b/`", "src/|!src/b/", []),
        ("- `src/`\n#### Exceptions:\n- `src/b/`", "src/|!src/b/", []),
        ("- `src/`\n- Except:\n  - `src/a.py` gets a new class", "src/", [4]),
        ("- `src/`\n\nException: `src/cli.py` may only get the new flag.", "src/", [4]),
        ("- `src/`\n- `docs/`\n\nExcept `gen/`.", "src/|docs/", [5]),
        ("- `src/`\n\nDo not touch anything outside `src/`.", "src/", []),
        ("- `src/` except `tests/`\n- `tests/`\n- `*.md`", "src/|tests/|*.md", [2]),
        ("- `src/` except `*.md`\n- `docs/`", "src/|docs/", [2]),
        ("- `**`\n- ❌ `vendor/`", "**|!vendor/", []),
        ("- `src/` - all commands except `build` crash", "src/", []),
        ("- `src/` except `build`", "src/", [2]),
        ("- `src/` - skip everything except `*.py`", "src/", [2]),
        ("- `src/{api,db}/` except `src/db/old/`", "src/{api,db}/|!src/db/old/", []),
        ("- `/src/` except `src/gen/`", "/src/|!src/gen/", []),
        ("- `src/` except `/src/gen/`", "src/|!/src/gen/", []),
        ("- `packages/api/`\n  - ❌ `gen/`", "packages/api/", [3]),
        ("- `src/`\n- `src/b/` - do not modify this folder", "src/|!src/b/", []),
        ("- `src/`\n- `src/b/` - do not modify\n- `src/b/a.py`", "src/|src/b/a.py", [3]),
        ("- ❌ `tests/a.py` (failing, fix it)", "tests/a.py", [2]),
        ("- `src/cache/` - avoid `time.sleep`", "src/cache/", []),
        ("- `src/` - avoid `src/b/`", "src/", [2]),
    ],
)
def test_a_path_that_the_text_rules_out_is_not_allowed(items, allowed, named):
    scope = read_scope(f"### Allowed paths\n{items}")
    assert list(scope.allowed) == allowed.split("|")
    assert [spot.line for spot in scope.unread] == named


@pytest.mark.parametrize(
    "note",
    [
        "(do not edit, just add new ones)",
        "- never edit, always add a new one",
        "(do not edit, regenerate with npm)",
        "- do not modify, append only",
        "- forbidden (403) handling",
        "❌ (fails today)",
        "(read-only for this task)",
    ],
)
def test_a_refusal_with_more_words_only_warns(note):
    scope = read_scope(f"### Allowed paths\n- `src/`\n- `src/b/` {note}")
    assert (scope.allowed, [spot.line for spot in scope.unread]) == (("src/", "src/b/"), [3])


@pytest.mark.parametrize(
    ("body", "forbidden", "named"),
    [
        ("### Do NOT modify the following files:\n- `b/`", "b/", []),
        ("**Do not touch these files or folders:**\n- `b/`", "b/", []),
        ("**Do not touch:** `b/` (payments), `LICENSE` (legal)", "b/|LICENSE", []),
        ("### Do not touch\n- b/\n\n`src/a.py` is where the bug is.", "b/", []),
        ("### Do not touch\n- b/ except b/README.md", "b/", [2]),
        ("**Do not touch**\n- b/\n\nAnd also:\n- c/", "b/", [5]),
        ("### Do not touch\n- b/\n#### Front end\n- c/", "b/", [4]),
        ("### Do not touch\n- b/\n### Notes\n- c/", "b/", []),
        ("### Please don't touch anything below\n- b/", "", [1]),
        ("- Do **not** touch `b/`", "", [1]),
        ("### Forbidden folders\n- b/", "", [1]),
        ("Hi\n\n> [!WARNING]\n> **Do not touch:** `b/`", "", [3]),
        ("> [!NOTE]\n> It is in `b/`", "", []),
        ("### Do not touch\n- `a/`,\n  `b/`", "a/|b/", []),
        ("### Do not touch\n- `a/`\n  `b/`", "a/", [2]),
        ("### Do not touch\n- `a/` (and `b/` too)", "a/", [2]),
        ("### Do not touch\n- `Invoice` in `b/pay.py`", "", [2]),
        ("### Do not touch\n`a/` is owned by ops.\n\n`b/` is owned by payments.", "a/", [4]),
        ("### Do not touch\n- `a/`\n\n```\nb/\n```", "a/", [5]),
        ("### Do not touch\n- `a/`\n\n**Payments:** `b/`", "a/", [4]),
        ("### Do not touch\n- `a/`\n- Changes to `b/` are not allowed", "a/", [3]),
        ("### Do not touch\n- `a/` (generated from `b/api.yaml`)", "a/", []),
        ("### Do not touch\n- `a/` — tested in `tests/a/`", "a/", []),
        ("### Do not touch\n- `a/`, above all `a/pay.py`", "a/", []),
        ("### Do not touch\n- `a/`\n\nThe bug is in `b/c.py`.", "a/", []),
        ("### Do not touch\n- `a/`\n\n```\nError in b/c.py\n```", "a/", []),
        ("### Do not touch\nThe agent is not allowed to change these:\n- `b/`", "b/", []),
        ("### Do not touch\nNo exceptions:\n- `b/`", "b/", []),
        ("### Forbidden paths for the agent\n- `b/`", "b/", []),
        ("## Requirements\n- **Do not modify the `src/client.py` public API**", "", [2]),
        ("**Do not modify `b/`.** The new code goes elsewhere.", "b/", []),
        ("### Files to change\n- `a.py`\n- `b/` - do not modify this folder", "", [3]),
        ("### Files not to touch\n- `b/`", "b/", []),
        ("### Forbidden paths on the server\n- `b/`", "", [1]),
        ("### Files to change\n- `a.py` (do not touch `b/`)", "", [2]),
        ("### Files to change\n- `a/` except `a/b/`", "", []),
        ("**Allowed paths:** `a/`\n\nKeep out of these:\n- `a/b/`", "", [4]),
    ],
)
def test_each_banned_path_is_read_or_named(body, forbidden, named):
    scope = read_scope(body)
    assert "|".join(scope.forbidden) == forbidden
    assert [spot.line for spot in scope.unread] == named


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        ("LICENSE legal owns it", "LICENSE"),
        ("web only the front end's team", "web/app.js"),
        ("`docs/a.md` no", "docs/a.md"),
        ("docs/a.md. Generated", "docs/a.md"),
    ],
)
def test_a_loose_note_leaves_a_ban_in_force(entry, path):
    assert covers("forbidden_paths", entry, path)
