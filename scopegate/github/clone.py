"""Set git up to fetch from GitHub with the job's token."""

from scopegate.git.clone import Clone
from scopegate.git.process import as_environment
from scopegate.github.connection import Connection


def new_clone(directory: str, connection: Connection, head: str) -> Clone:
    """Create an empty clone of the connection's repository, in which to judge `head`."""
    return Clone(
        directory,
        url=f"{connection.server_url}/{connection.repository}",
        head=head,
        environment=git_environment(connection),
        timeout=connection.longest_task,
        pause=connection.pause,
    )


def git_environment(connection: Connection) -> dict[str, str]:
    """Return the variables with which git fetches from GitHub.

    Settings go through the environment, which keeps the token off disk and command lines.
    """
    header = f"http.{connection.server_url}/.extraHeader"
    settings = (
        (header, ""),  # drops any header that the runner has set
        (header, f"Authorization: Basic {connection.git_credentials}"),
        ("http.followRedirects", "false"),  # git would send the header to the new host too
        ("http.lowSpeedLimit", "1"),
        ("http.lowSpeedTime", str(max(1, round(connection.timeout)))),
        ("credential.helper", ""),
        ("protocol.version", "2"),
        # Having a commit here does not mean having its trees, so claim to have nothing.
        ("fetch.negotiationAlgorithm", "noop"),
        ("maintenance.auto", "false"),
        ("safe.bareRepository", "all"),
    )
    return {"GIT_TERMINAL_PROMPT": "0", **as_environment(settings)}
