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
        """Before a failed call is tried again."""
        return self.timeout / 60

    @property
    def longest_rate_limit_wait(self) -> float:
        return self.timeout * 2

    @property
    def longest_task(self) -> float:
        """For one git command, or for another workflow run to finish."""
        return self.timeout * 10


def encode_for_git(token: str) -> str:
    return base64.b64encode(f"x-access-token:{token}".encode(errors="replace")).decode()


def local_connection(remote_url: str, environ: Mapping[str, str]) -> Connection | None:
    """From a clone. A token goes only to the host that it was set for, never to any remote's."""
    found = _REMOTE.fullmatch(remote_url.strip())
    host = ((found and found["host"]) or "").lower()
    repository = found["repository"] if found else environ.get("GITHUB_REPOSITORY", "")
    names = ("GH_TOKEN", "GITHUB_TOKEN")
    if api_url := environ.get("GITHUB_API_URL", "").rstrip("/"):
        server_url = environ.get("GITHUB_SERVER_URL", "").rstrip("/")
        graphql_url = environ.get("GITHUB_GRAPHQL_URL") or f"{api_url.removesuffix('/v3')}/graphql"
        repository = environ.get("GITHUB_REPOSITORY") or repository
    elif host in ("github.com", "ssh.github.com", "www.github.com"):
        server_url, api_url = "https://github.com", "https://api.github.com"
        graphql_url = f"{api_url}/graphql"
    elif host.endswith(".ghe.com"):  # GitHub's own cloud, with data residency
        server_url, api_url = f"https://{host}", f"https://api.{host}"
        graphql_url = f"{api_url}/graphql"
    elif host and host == environ.get("GH_HOST", "").lower():
        server_url, names = f"https://{host}", ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
        api_url, graphql_url = f"{server_url}/api/v3", f"{server_url}/api/graphql"
    else:
        return None
    token = next(filter(None, (environ.get(name, "").strip() for name in names)), "")
    connection = Connection(server_url, api_url, graphql_url, repository, token, timeout=15)
    return connection if repository else None
