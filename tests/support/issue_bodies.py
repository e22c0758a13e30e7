"""Generated bodies of issues, with a scope in each of its forms."""

from scopegate.core.stated import StatedScope

_KEYS = "allowed_paths: [src/]\n"
_ALLOWED = StatedScope(allowed=("src/",))
_FORBIDDEN = StatedScope(forbidden=("billing/",))
# Each is broken by a change to `billing/`.
FORMS = {
    "block": (f"```scopegate\n{_KEYS}```", StatedScope((_KEYS,))),
    "headed block": (f"### Scope contract\n```yaml\n{_KEYS}```", StatedScope((_KEYS,))),
    "bullets": ("## Allowed paths\n- `src/` — the fix", _ALLOWED),
    "form": ("### Allowed paths\n\nsrc/\n\n### Do not touch\n\n_No response_", _ALLOWED),
    "bold": ("**🚫 Do not touch:**\n- [ ] billing/", _FORBIDDEN),
    "one line": ("**Forbidden files**: `billing/`", _FORBIDDEN),
}
_PARTS = (
    "The export times out after 30 seconds.",
    "## Steps\n1. Open the page\n2. Wait",
    "- [ ] Add a test\n- [x] Find the cause",
    '<img width="600" alt="Screenshot" src="https://example.com/a.png">',
    "![Screenshot](https://example.com/a.png)",
    "<details>\n<summary>Log</summary>",
    "</details>",
    "```\nTimeout: after 30 s\n```",
    "```python\nexport(timeout=30)",
    "> It was fine last week.",
    "<!--\n### Allowed paths\n- hidden/\n-->",
    "> **Allowed paths**\n> - quoted/",
    "### Version\n\n_No response_",
    "| Step | Time |\n|---|---|\n| Export | 31 s |",
    "---",
)


def body_around(scope, rng):
    """A body with `scope` somewhere in it, and the numbers of the lines that it is on."""

    def filler():
        return "".join(rng.choice(_PARTS) + gap() for _ in range(rng.randrange(5)))

    def gap():
        return rng.choice(["\n", "\n\n"])

    before = filler()
    first = before.count("\n") + 1
    body = before + scope + gap() + filler()
    lines = range(first, first + scope.count("\n") + 1)
    return body.replace("\n", rng.choice(["\n", "\r\n"])), lines
