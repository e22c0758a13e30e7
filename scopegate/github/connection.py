"""Where GitHub is, the token for it, and how long to wait for it."""

import base64
from typing import NamedTuple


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
