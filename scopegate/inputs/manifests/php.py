"""Read composer.json."""

import json

from scopegate.inputs.manifests.entries import Entries, Entry, indexes, members, unversioned


def composer(text: str) -> Entries:
    manifest = json.loads(text)
    yield Entry("own", str(manifest.get("name")))
    for kind in ("require", "require-dev"):
        # A name with no vendor is the platform's: PHP itself or an extension.
        yield from (Entry("name", name.lower()) for name in manifest.get(kind) or {} if "/" in name)
    repositories = manifest.get("repositories") or []
    for one in repositories.values() if isinstance(repositories, dict) else repositories:
        if one and one.get("type") == "path":
            yield from members([one["url"]])
        else:
            yield from (e._replace(where=unversioned(e.where)) for e in indexes(one, "url"))
