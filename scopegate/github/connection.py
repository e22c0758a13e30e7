"""Where GitHub is, the token for it, and how long to wait for it."""

import base64
import re
from collections.abc import Mapping
from typing import NamedTuple

# `https://HOST/OWNER/NAME`, `ssh://git@HOST:22/OWNER/NAME.git` or `git@HOST:OWNER/NAME.git`.
_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?P<host>[^/:@]*)(?::\d+(?=/))?[:/](?:.*/)?"
    r"(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


class Connection(NamedTuple):
    """The addresses, token and timeout with which one repository is reached."""

    server_url: str
    api_url: str
    graphql_url: str
    repository: str  # OWNER/NAME
    token: str
    timeout: float  # seconds of silence before a request fails; every other wait scales with it

    @property
    def git_credentials(self) -> str:
        return encode_for_git(self.token)

    @property
    def is_enterprise_server(self) -> bool:
        return self.api_url.endswith("/api/v3")

    @property
    def pause(self) -> float:
        """The seconds to wait before a failed call is tried again."""
        return self.timeout / 60

    @property
    def longest_rate_limit_wait(self) -> float:
        return self.timeout * 2

    @property
    def longest_task(self) -> float:
        """The seconds to wait for one git command, or for another workflow run to finish."""
        return self.timeout * 10


def encode_for_git(token: str) -> str:
    """Return the token as the value of a basic authorization header, as git sends it."""
    return base64.b64encode(f"x-access-token:{token}".encode(errors="replace")).decode()


def local_connection(remote_url: str, environ: Mapping[str, str]) -> Connection | None:
    """Return the connection for a clone's remote, or None if that is no known GitHub.

    A token goes only to the host that it was set for, never to whatever host a remote names.
    """
    remote = _REMOTE.fullmatch(remote_url.strip())
    if remote:
        host = remote["host"].lower()
        repository = remote["repository"]
    else:
        host = ""
        repository = environ.get("GITHUB_REPOSITORY", "")

    token_variables = ("GH_TOKEN", "GITHUB_TOKEN")
    api_url = environ.get("GITHUB_API_URL", "").rstrip("/")
    if api_url:
        server_url = environ.get("GITHUB_SERVER_URL", "").rstrip("/")
        graphql_url = environ.get("GITHUB_GRAPHQL_URL") or f"{api_url.removesuffix('/v3')}/graphql"
        repository = environ.get("GITHUB_REPOSITORY") or repository
    elif host in ("github.com", "ssh.github.com", "www.github.com"):
        server_url = "https://github.com"
        api_url = "https://api.github.com"
        graphql_url = f"{api_url}/graphql"
    elif host.endswith(".ghe.com"):  # GitHub's own cloud, with data residency
        server_url = f"https://{host}"
        api_url = f"https://api.{host}"
        graphql_url = f"{api_url}/graphql"
    elif host and host == environ.get("GH_HOST", "").lower():
        server_url = f"https://{host}"
        api_url = f"{server_url}/api/v3"
        graphql_url = f"{server_url}/api/graphql"
        token_variables = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
    else:
        return None
    if not repository:
        return None

    first, second = (environ.get(name, "").strip() for name in token_variables)
    return Connection(server_url, api_url, graphql_url, repository, first or second, timeout=15)
