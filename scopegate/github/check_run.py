"""The `scopegate report` check run. It is for display; the job's own result is the gate."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from scopegate.github.client import Client

NAME = "scopegate report"
MOST_ANNOTATIONS = 200
_PER_REQUEST = 50


class Annotation(NamedTuple):
    """A message that GitHub shows on one line of a changed file."""

    path: str
    line: int
    level: Literal["failure", "warning"]
    title: str
    message: str


def post_check_run(
    client: Client,
    commit: str,
    conclusion: str,
    title: str,
    summary: str,
    annotations: Sequence[Annotation],
) -> None:
    """Create the completed check run, sending its annotations in batches that GitHub accepts."""

    def output(start: int) -> dict[str, object]:
        batch = annotations[start : start + _PER_REQUEST]
        return {"title": title, "summary": summary, "annotations": list(map(_as_json, batch))}

    run = {"name": NAME, "head_sha": commit, "status": "completed", "conclusion": conclusion}
    created = client.write("POST", "/check-runs", {**run, "output": output(0)})
    for start in range(_PER_REQUEST, len(annotations), _PER_REQUEST):
        client.write("PATCH", f"/check-runs/{created['id']}", {"output": output(start)})


def _as_json(annotation: Annotation) -> dict[str, object]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    }
