import asyncio
import sys

from mcp import Client, StdioServerParameters

from tests.support.scratch import BIN, PATIENCE


def test_the_official_client_reads_the_contract_and_its_checks(repo):
    repo.begin("allowed_paths: app\nforbidden_commands: 'rm *'")
    repo.write({"stray": ""})
    server = StdioServerParameters(
        command=str(BIN / "scopegate"), args=["mcp"], cwd=repo.path, env=repo.env
    )

    async def talk():
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            tools = (await client.list_tools()).tools
            assert [tool.annotations.read_only_hint for tool in tools] == [True] * 4
            [contract] = (await call("get_contract"))["contracts"]
            assert contract["rules"]["allowed_paths"] == ["app"]
            assert (await call("check_path", path="app/a"))["allowed"] is True
            assert (await call("check_path", path="b"))["reasons"] == ["path_out_of_scope:b"]
            assert (await call("check_path", path="/srv/b"))["allowed"] is False
            assert (await call("check_command", command="ls; rm app/a"))["reasons"] == [
                "command_forbidden:ls; rm app/a"
            ]
            assert await call("check_change") == repo.check() | {"undo": "scopegate undo stray"}
            repo.git("branch", "-qD", "main")
            assert (await call("check_change"))["state"] == "error"

    asyncio.run(asyncio.wait_for(talk(), PATIENCE))
    assert repo.git("status", "--porcelain") == "?? stray"
    assert not (repo.path / ".git/scopegate").exists()


def test_without_the_extra_it_says_what_to_install(repo):
    hidden = "import sys; sys.modules['mcp'] = None; from scopegate.cli import run; run()"
    assert repo.run(sys.executable, "-c", hidden, "mcp", "--help").returncode == 0
    assert "pip install '.[mcp]'" in repo.run(sys.executable, "-c", hidden, "mcp").stderr
