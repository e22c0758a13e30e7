"""A call to a running MCP server, beside asking the CLI the same thing."""

import asyncio
import statistics
import time

from mcp import Client, StdioServerParameters

from benchmarks.check import CONTRACTS
from benchmarks.harness import ENV, Job, once, row
from benchmarks.repositories import with_change

CALLS = (
    ("check_path", {"path": "src/a.py"}, ["explain", "src/a.py"]),
    ("check_change", {}, ["check"]),
)


async def compare(scopegate, repo, files):
    server = StdioServerParameters(command=str(scopegate), args=["mcp"], cwd=repo, env=ENV)
    async with Client(server) as client:
        for tool, arguments, command in CALLS:
            rounds = []
            for _ in range(9):
                started = time.perf_counter()
                answer = await client.call_tool(tool, arguments)
                rounds.append(
                    ((time.perf_counter() - started) * 1000, once(Job([scopegate, *command], repo)))
                )
                assert answer.structured_content["allowed"]
            times = map(statistics.median, zip(*rounds, strict=True))
            row(f"MCP `{tool}`, {files:,} changed files, against `{command[0]}`", *times)


def mcp(tools, folder):
    for files in (5, 10_000):
        repo = with_change(folder / f"mcp-{files}", files, CONTRACTS, checkout=True)
        asyncio.run(compare(tools / "scopegate", repo, files))
