"""`scopegate mcp`: the contract and its checks, as read-only tools. Each call reads afresh."""

import gc
import json
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from scopegate import __version__
from scopegate.commands.check import add_contract_options, contract_request
from scopegate.commands.explain import Explanation, effective_layers, explain_command, explain_path
from scopegate.commands.terminal import parser_for
from scopegate.core.errors import RefusedError
from scopegate.core.report import error_report
from scopegate.gate.check import check
from scopegate.gate.request import Request
from scopegate.render.json import render_json
from scopegate.render.text import render_remarks
from scopegate.render.undo_line import undo_line

Answer = dict[str, Any]


def mcp(argv: list[str]) -> int:
    description = "Serve the contract and its checks as read-only MCP tools, over stdio."
    parser = parser_for("mcp", description, "mcp --base origin/main")
    add_contract_options(parser)
    request = contract_request(parser.parse_args(argv))
    if find_spec("mcp") is None:
        fix = "Install scopegate with its extra: `pip install '.[mcp]'` in its checkout."
        raise RefusedError(f"The MCP SDK is not installed. {fix}")

    gc.enable()  # unlike the other commands, this one keeps running
    _serve(request)
    return 0


def _serve(request: Request) -> None:
    from mcp import server as sdk, types  # noqa: I001  # an extra, which `--help` does without

    instructions = (
        "Ask before you edit a file or run a command, and check the change before you stop."
    )
    server = sdk.MCPServer(
        "scopegate", version=__version__, instructions=instructions, log_level="ERROR"
    )
    tool = server.tool(
        annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    )

    @tool
    def get_contract() -> Answer:
        """The contracts that this work is held to. All of them apply."""
        return _answer(lambda: _contracts(request))

    @tool
    def check_path(path: str) -> Answer:
        """Whether this file may change, and which contract line decides."""
        return _answer(lambda: _verdict(explain_path(request, path)))

    @tool
    def check_command(command: str) -> Answer:
        """Whether this shell command line may run, and which contract line decides."""
        return _answer(lambda: _verdict(explain_command(request, command)))

    @tool
    def check_change() -> Answer:
        """The gate's report on the work tree as it is now, and the command that undoes a slip."""
        return _answer(lambda: _change(request))

    server.run("stdio")


def _answer(work: Callable[[], Answer]) -> Answer:
    """Return the answer from `work`. If it raises, return the gate's own error report.

    That report can never be read as allowed.
    """
    try:
        return work()
    except Exception as error:
        return dict(json.loads(render_json(error_report(error))))


def _change(request: Request) -> Answer:
    report = check(request, to_agent=True)
    answer: Answer = json.loads(render_json(report))
    if undo := undo_line(report, report.findings, with_git=False):
        answer["undo"] = undo.command
    return answer


def _contracts(request: Request) -> Answer:
    return {
        "contracts": [
            {"kind": c.kind, "id": c.id, "path": c.path, "vouched_for": vouched, "rules": c.stated}
            for c, vouched, *_ in effective_layers(request)
        ]
    }


def _verdict(explanation: Explanation) -> Answer:
    reasons, warnings, remarks, texts = explanation
    why = render_remarks(remarks, texts, colour=False)
    return {"allowed": not reasons, "reasons": reasons, "warnings": warnings, "why": why}
