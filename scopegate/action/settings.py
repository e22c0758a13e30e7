"""Read and check the action's inputs and the runner's variables."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from scopegate.core.errors import CheckError, Problem
from scopegate.github.connection import Connection

_MODES = ("enforce", "observe")
_COMMENT_CHOICES = ("always", "on-findings", "never")
_DEFAULT_TIMEOUT = "30"


class Settings(NamedTuple):
    connection: Connection
    policy_token: str  # for the shared policy; empty: the job's own token
    members_token: str  # for reading teams; empty: none can be read
    event_name: str
    event_path: str
    workflow: str | None  # its path, unless a ruleset brings it from another repository
    contracts: tuple[str, ...]
    tasks: tuple[str, ...]
    context: str | None
    logs: tuple[str, ...]
    observe_only: bool
    comment: str
    report_file: str | None
    sarif_file: str | None


def read_input(environ: Mapping[str, str], name: str) -> str:
    """Return the value of one of the action's inputs, or "" if it is not set.

    The variable's name may have hyphens, as the runner writes it, or underscores, as a composite
    action must, since its shell may drop a name with hyphens.
    """
    variable = f"INPUT_{name.upper()}"
    return (environ.get(variable) or environ.get(variable.replace("-", "_"), "")).strip()


def read_settings(environ: Mapping[str, str]) -> Settings:
    """Return the action's settings, or raise one error that names every bad value."""
    reader = _InputReader(environ)
    repository = reader.variable("GITHUB_REPOSITORY")
    api_url = reader.variable("GITHUB_API_URL").rstrip("/")
    settings = Settings(
        connection=Connection(
            server_url=reader.variable("GITHUB_SERVER_URL").rstrip("/"),
            api_url=api_url,
            graphql_url=environ.get("GITHUB_GRAPHQL_URL") or f"{api_url}/graphql",
            repository=repository,
            token=reader.token(),
            timeout=reader.timeout(),
        ),
        policy_token=reader.optional_token("policy-token"),
        members_token=reader.optional_token("members-token"),
        event_name=reader.variable("GITHUB_EVENT_NAME"),
        event_path=reader.variable("GITHUB_EVENT_PATH"),
        workflow=_workflow_path(environ.get("GITHUB_WORKFLOW_REF", ""), repository),
        contracts=reader.paths("contract"),
        tasks=reader.lines("task"),
        context=read_input(environ, "context") or None,
        logs=tuple(map(os.path.abspath, reader.paths("command-log"))),
        observe_only=reader.choice("mode", _MODES) == "observe",
        comment=reader.choice("comment", _COMMENT_CHOICES),
        report_file=reader.output_file("report-file"),
        sarif_file=reader.output_file("sarif-file"),
    )
    if reader.problems:
        raise CheckError("github_error", *reader.problems)
    return settings


def _workflow_path(workflow_ref: str, repository: str) -> str | None:
    found = re.match(re.escape(repository) + r"/(\.github/workflows/.+?\.ya?ml)@", workflow_ref)
    return found[1] if found else None


def _as_mounted(path: str, environ: Mapping[str, str]) -> str:
    """Translate a path on the runner's host to where the action's container sees it.

    The runner does this itself only for a path at the very start of an input.
    """
    # This folder is not mounted, so its variable still tells where the host keeps the other two.
    if above_workspace := environ.get("RUNNER_WORKSPACE"):
        name = environ.get("GITHUB_REPOSITORY", "").partition("/")[2]
        on_host = {
            "GITHUB_WORKSPACE": f"{above_workspace}/{name}/",
            "RUNNER_TEMP": f"{os.path.dirname(above_workspace)}/_temp/",
        }
        for variable, folder in on_host.items():
            if path.startswith(folder) and environ.get(variable):
                return f"{environ[variable]}/{path.removeprefix(folder)}"
    return path


class _InputReader:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self.problems: list[Problem] = []

    def _refuse(self, cause: str, fix: str) -> None:
        self.problems.append(Problem(cause, fix))

    def variable(self, name: str) -> str:
        value = self._environ.get(name, "")
        if not value:
            self._refuse(f"{name} is not set.", "Outside GitHub Actions, use `scopegate check`.")
        return value

    def lines(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, read_input(self._environ, name).splitlines())))

    def paths(self, name: str) -> tuple[str, ...]:
        return tuple(_as_mounted(path, self._environ) for path in self.lines(name))

    def choice(self, name: str, choices: tuple[str, ...]) -> str:
        value = read_input(self._environ, name) or choices[0]
        if value not in choices:
            self._refuse(f"The `{name}` input is `{value}`.", f"Use one of: {', '.join(choices)}.")
        return value

    def token(self, name: str = "token") -> str:
        token = read_input(self._environ, name)
        if not re.fullmatch(r"[!-~]+", token):
            fix = "Leave it out to use the job's own token, or check the secret's name and value."
            self._refuse(f"The `{name}` input is empty or is no token.", fix)
        return token

    def optional_token(self, name: str) -> str:
        return self.token(name) if read_input(self._environ, name) else ""

    def timeout(self) -> float:
        text = self._environ.get("SCOPEGATE_TIMEOUT") or _DEFAULT_TIMEOUT
        seconds = float(text) if re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", text) else 0
        if not seconds:
            self._refuse(
                f"SCOPEGATE_TIMEOUT is `{text}`.", "Give seconds, above 0 and below 10000."
            )
        return seconds

    def output_file(self, name: str) -> str | None:
        """Return the path that an input names, if any, and create or empty that file.

        Doing so now reveals a bad path before a verdict has been posted.
        """
        path = read_input(self._environ, name)
        if not path:
            return None
        try:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            open(path, "w").close()
        except OSError as error:
            cause = f"The `{name}` input, `{path}`, cannot be written: {error.strerror}."
            self._refuse(cause, "Name a file in the workspace or under `runner.temp`.")
        return path
