"""The contract and its checks, as read-only MCP tools. Each call reads the repository afresh."""

import json
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from scopegate import __version__
from scopegate.app.adopt.explaining import (
    Explanation,
    effective_layers,
    explain_command,
    explain_path,
)
from scopegate.app.gate.check import check
from scopegate.app.gate.request import Request
from scopegate.core.report import error_report
from scopegate.render.json import render_json
from scopegate.render.remarks import render_remarks

Answer = dict[str, Any]


def build(request: Request) -> MCPServer:
    instructions = (
        "Ask before you edit a file or run a command, and check the change before you stop."
    )
    server = MCPServer(
        "scopegate", version=__version__, instructions=instructions, log_level="ERROR"
    )
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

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
        """The gate's report on the work tree as it is now."""
        return _answer(lambda: json.loads(render_json(check(request, to_agent=True))))

    return server


def _answer(work: Callable[[], Answer]) -> Answer:
    """A failure comes back as the gate's own error report, which never reads as allowed."""
    try:
        return work()
    except Exception as error:
        return dict(json.loads(render_json(error_report(error))))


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
