"""Where scopegate is hosted, for the workflows that it writes."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution

from scopegate.core.errors import RefusedError

UNKNOWN = "OWNER/scopegate"
HELP = "the GitHub repository that hosts scopegate (default: the one it was installed from)"


def hosted_at(given: str | None) -> str:
    if given is not None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", given, re.ASCII):
            raise RefusedError(f"`{given}` is not a repository. Write it as OWNER/NAME.")
        return given
    try:
        address = json.loads(distribution("scopegate").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return UNKNOWN
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", address.get("url", ""))
    return found[1] if found else UNKNOWN
