"""When a request is sent again, and after how long."""

import time
from collections.abc import Mapping
from typing import Any, Self

from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import MaxRetryError

from scopegate.github.connection import Connection

RETRIES = 3
_RATE_LIMIT_STATUSES = (403, 429)


def rate_limit_wait(status: int, headers: Mapping[str, str]) -> float | None:
    """The seconds that GitHub asks for, or None if this answer is no rate limit."""
    if status not in _RATE_LIMIT_STATUSES:
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0.0, float(reset) - time.time())
    return 60.0 if status == 429 else None


class GitHubRetry(Retry):
    """Also waits out short rate limits, for a POST too: a limited request did nothing."""

    # urllib3 copies `backoff_max` to each next attempt, so it also holds the longest wait.

    @classmethod
    def of(cls, connection: Connection) -> Self:
        return cls(
            total=RETRIES,
            other=0,
            allowed_methods=("GET", "PATCH", "DELETE"),  # a failed POST may have taken effect
            status_forcelist=(500, 502, 503, 504),
            backoff_factor=connection.pause,
            backoff_max=connection.longest_rate_limit_wait,
            raise_on_status=False,
        )

    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        return status_code in _RATE_LIMIT_STATUSES or super().is_retry(method, status_code)

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        return rate_limit_wait(response.status, response.headers)

    def increment(
        self,
        method: str | None = None,
        url: str | None = None,
        response: BaseHTTPResponse | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Self:
        if response is not None and response.status in _RATE_LIMIT_STATUSES:
            wait = self.get_retry_after(response)
            if wait is None or wait > self.backoff_max:
                raise MaxRetryError(kwargs["_pool"], url)  # urllib3 then returns the response
        return super().increment(method, url, response, *args, **kwargs)
