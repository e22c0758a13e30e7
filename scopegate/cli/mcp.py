"""`scopegate mcp`."""

import gc
from importlib.util import find_spec

from scopegate.cli.check import add_contract_options, contract_request
from scopegate.cli.terminal import parser_for
from scopegate.core.errors import RefusedError


def mcp(argv: list[str]) -> int:
    description = "Serve the contract and its checks as read-only MCP tools, over stdio."
    parser = parser_for("mcp", description, "mcp --base origin/main")
    add_contract_options(parser)
    request = contract_request(parser.parse_args(argv))
    if find_spec("mcp") is None:
        fix = "Install scopegate with its extra: `pip install '.[mcp]'` in its checkout."
        raise RefusedError(f"The MCP SDK is not installed. {fix}")
    from scopegate.mcp.server import build

    gc.enable()  # unlike the other commands, this one stays
    build(request).run("stdio")
    return 0
