"""GitHub's API for one repository. Every failure is an `ApiError`."""

import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from scopegate import __version__
from scopegate.core.errors import CheckError, Problem
from scopegate.github.connection import Connection


class ApiError(CheckError):
    """A call to GitHub that failed. `status` is None if no usable answer came."""

    def __init__(self, cause: str, status: int | None = None, rate_limited: bool = False) -> None:
        self.status = status
        self.rate_limited = rate_limited
        self.refused = status is not None and status < 500
        if rate_limited:
            fix = "Run the job again once the rate limit has reset."
        elif self.refused:
            fix = "Check the `token` input and the job's `permissions`."
        else:
            fix = "Check that the runner can reach GitHub, then run the job again."
        super().__init__("github_error", Problem(cause, fix))


RETRIES = 3
MOST_PAGES = 100
_MOST_REDIRECTS = 3


def segment(name: str) -> str:
    """Escape a name for use as one segment of a URL's path."""
    return quote(name, safe="")


class Client:
    """Sends REST and GraphQL requests, with retries, and only to the connection's host."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._root = f"{connection.api_url}/repos/{connection.repository}"
        self._session = requests.Session()
        self._session.auth = self._authorize  # a plain header would lose to a .netrc entry
        self._session.headers.update(
            {
                "Accept": "application/vnd.github+json",
                "User-Agent": f"scopegate/{__version__}",
                "X-GitHub-Api-Version": "2022-11-28",
            }
        )
        retry = Retry(
            total=RETRIES,
            other=0,
            allowed_methods=("GET", "PATCH", "DELETE"),  # a failed POST may have taken effect
            status_forcelist=(500, 502, 503, 504),
            backoff_factor=connection.pause,
            respect_retry_after_header=False,  # `_request` waits out rate limits
            raise_on_status=False,
        )
        adapter = HTTPAdapter(max_retries=retry)
        for scheme in ("https://", "http://"):
            self._session.mount(scheme, adapter)
        # A query is a POST that changes nothing, so it can be sent again.
        query_retry = retry.new(allowed_methods=("POST",))
        self._session.mount(connection.graphql_url, HTTPAdapter(max_retries=query_retry))

    def get(self, path: str, **query: str) -> Any:
        """Read a path under the repository's, and return its JSON."""
        return _decode(self._send("GET", self._root + path, params=query))

    def get_outside(self, path: str) -> Any:
        """Read a path that is not under the repository's, such as an organisation's."""
        return _decode(self._send("GET", self.connection.api_url + path))

    def get_all(self, path: str, key: str | None = None, **query: str) -> list[Any]:
        """Return the items on every page of a list, which some endpoints wrap under `key`."""
        items: list[Any] = []
        for page in range(1, MOST_PAGES + 1):
            params = {**query, "per_page": 100, "page": page}
            response = self._send("GET", self._root + path, params=params)
            found = _decode(response)
            if key and isinstance(found, dict):
                found = found.get(key)
            if not isinstance(found, list):
                raise ApiError(f"GitHub's answer to GET {path} holds no list.")
            items += found
            if "next" not in response.links:
                return items
        raise ApiError(f"GET {path} has more than {MOST_PAGES} pages.")

    def write(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        """Send a request that changes something. Return the answer's JSON, if it has any."""
        response = self._send(method, self._root + path, json=body)
        return _decode(response) if response.content else None

    def query(self, text: str, variables: Mapping[str, str]) -> dict[str, Any]:
        """Send a GraphQL query and return the whole answer, its `errors` included."""
        body = {"query": text, "variables": variables}
        answer = _decode(self._send("POST", self.connection.graphql_url, json=body))
        if not isinstance(answer, dict):
            raise ApiError("GitHub's answer to a query is not an object.")
        return answer

    def own_login(self) -> str:
        """Return the token's account. Uses GraphQL, since App tokens cannot read `/user`."""
        match self.query("query { viewer { login } }", {}):
            case {"data": {"viewer": {"login": str(login)}}}:
                return login
        raise ApiError("GitHub did not name the token's account.")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.connection.token}"
        return request

    def _send(self, method: str, url: str, **options: Any) -> requests.Response:
        """Send a request, follow redirects on the same host, and raise if it fails."""
        # Redirects are followed here because requests would turn a write into a GET.
        call = f"{method} {urlsplit(url).path}"
        for _ in range(_MOST_REDIRECTS + 1):
            if urlsplit(url)[:2] != urlsplit(self.connection.api_url)[:2]:
                raise ApiError(f"{call} leads to another host, which may not see the token.")
            try:
                response = self._request(method, url, **options)
            except requests.RequestException as error:
                raise ApiError(f"{call} got no answer ({type(error).__name__}).") from error
            if not response.is_redirect:
                break
            url = urljoin(response.url, response.headers["location"])
            options.pop("params", None)
        if response.status_code >= 300:
            raise _refusal(call, response)
        return response

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        """Send a request, and wait out short rate limits. A limited POST did nothing."""
        longest = self.connection.longest_rate_limit_wait
        for retries_left in range(RETRIES, -1, -1):
            response = self._session.request(
                method, url, timeout=self.connection.timeout, allow_redirects=False, **options
            )
            if not (retries_left and _is_rate_limit(response)):
                break
            wait = _wait_asked_for(response.headers, default=longest)
            if wait > longest:
                break
            time.sleep(wait)
        return response


def _is_rate_limit(response: requests.Response) -> bool:
    """Return whether the response reports a rate limit.

    A secondary limit may show only in the message, and GraphQL's has the status 200.
    """
    if response.status_code == 403:
        is_spent = response.headers.get("x-ratelimit-remaining") == "0"
        return is_spent or "retry-after" in response.headers or "rate limit" in _message(response)
    if response.status_code == 200 and response.url.endswith("/graphql"):
        try:
            return any(map(is_rate_limit_error, response.json()["errors"]))
        except (ValueError, LookupError, TypeError):
            return False
    return response.status_code == 429


def is_rate_limit_error(error: Any) -> bool:
    """Return whether one of the `errors` in a GraphQL answer is a rate limit."""
    return error.get("type") == "RATE_LIMITED" or "rate limit" in str(error.get("message"))


def _wait_asked_for(headers: Mapping[str, str], default: float) -> float:
    """Return the seconds that GitHub asks us to wait, or `default` if it does not say."""
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0.0, float(reset) - time.time())
    return default


def _decode(response: requests.Response) -> Any:
    try:
        return response.json()
    except ValueError as error:
        path = urlsplit(response.url).path
        raise ApiError(f"GitHub's answer for {path} is not JSON.") from error


def _message(response: requests.Response) -> str:
    try:
        return str(response.json()["message"])[:200].rstrip(".")
    except (ValueError, LookupError, TypeError):
        return response.reason


def _refusal(call: str, response: requests.Response) -> ApiError:
    cause = f"GitHub answered {call} with {response.status_code}: {_message(response)}."
    return ApiError(cause, response.status_code, _is_rate_limit(response))
