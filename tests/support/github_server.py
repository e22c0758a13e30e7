"""The loopback GitHub's HTTP side: git's own backend, the REST routes, and injected faults."""

import base64
import json
import re
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support import github_api


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes
    is_git: bool
    status: int | None = None
    bytes_served: int = 0

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


@dataclass
class Fault:
    """Strikes the `nth` call that matches `on`, and those after it, `times` in all."""

    answer: int | str | None = 500  # a status, "hang", "drop", or None for the usual answer
    on: str = ""  # a regular expression, searched for in "METHOD PATH"
    nth: int = 1
    times: float = 1
    headers: dict = field(default_factory=dict)
    body: bytes = b'{"message": "Injected fault"}'
    takes_effect: bool = False  # the request is carried out, and only its answer goes wrong
    meanwhile: Callable | None = None  # runs before the call is answered
    seen: int = 0

    def strikes(self, call):
        if not re.search(self.on, str(call)):
            return False
        self.seen += 1
        return self.nth <= self.seen < self.nth + self.times


class Server(ThreadingHTTPServer):
    def __init__(self, github):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.github = github
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.stopping = threading.Event()
        self.crashes = []

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            self.crashes.append(traceback.format_exc())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        """Calls are kept in `github.calls`."""

    def _serve(self):
        github = self.server.github
        url = urlsplit(self.path)
        is_git = url.path.endswith(("/info/refs", "/git-upload-pack"))
        query = dict(parse_qsl(url.query))
        call = Call(self.command, url.path, query, self.headers, self._read_body(), is_git)
        with self.server.lock:
            github.calls.append(call)
            fault = github.fault_for(call)
        if fault and fault.meanwhile:
            fault.meanwhile()
        if not fault or fault.answer is None:
            self._send(call, *self._answer(call))
            return
        if fault.takes_effect:
            self._answer(call)
        if fault.answer == "hang":
            self.server.stopping.wait()
        if isinstance(fault.answer, str):
            self.close_connection = True
        else:
            self._send(call, fault.answer, fault.headers, fault.body)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _answer(self, call):
        github = self.server.github
        if call.is_git and not call.path.startswith(f"/{github.repository}"):
            return _other_repository(github, call, urlsplit(self.path).query)
        basic = _basic(github.token)
        expected = f"Basic {basic}" if call.is_git else f"Bearer {github.token}"
        if call.path.startswith(f"{github.api_path}/orgs/") and github_api.sees_teams(github, call):
            expected = f"Bearer {github.members_token}"
        if call.headers.get_all("Authorization") != [expected]:
            return 401, {}, b'{"message": "Bad credentials"}'
        if call.is_git:
            return _git_backend(github.repository, github.repo, call, urlsplit(self.path).query)
        with self.server.lock:
            status, headers, value = github_api.answer(github, call)
        return status, headers, b"" if value is None else json.dumps(value).encode()

    def _send(self, call, status, headers, body):
        call.status, call.bytes_served = status, len(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _basic(token):
    return base64.b64encode(f"x-access-token:{token}".encode()).decode()


def _other_repository(github, call, query):
    """A private one is "not found" to any other token, as on GitHub."""
    name = "/".join(call.path.split("/")[1:3]).removesuffix(".git")
    repo, token = github.other_repositories.get(name, (None, None))
    if not repo or (token and call.headers.get("Authorization") != f"Basic {_basic(token)}"):
        return 404, {}, b"Repository not found."
    return _git_backend(name, repo, call, query)


def _git_backend(name, repo, call, query):
    repository = re.match(f"/{re.escape(name)}(\\.git)?(/.*)", call.path)
    if not repository:
        return 404, {}, b"Repository not found."
    settings = ("-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true")
    env = repo.env | {
        "GIT_PROJECT_ROOT": str(repo.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": call.headers.get("Git-Protocol", ""),
        "PATH_INFO": repository[2],
        "QUERY_STRING": query,
        "REQUEST_METHOD": call.method,
        "CONTENT_TYPE": call.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(call.body)),
        "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
    }
    done = subprocess.run(
        ["git", *settings, "http-backend"], input=call.body, env=env, capture_output=True
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return int(headers.pop("Status", "200")[:3]), headers, body
