"""Read go.mod and go.work."""

import re

from scopegate.inputs.manifests.entries import Entries, Entry, members, with_sources


def go_mod(text: str) -> Entries:
    """Read go.mod or go.work."""
    names, sources, block = [], [], None
    for line in text.splitlines():
        words = line.partition("//")[0].replace("(", " ( ").replace("=>", " => ").split()
        words = [re.sub(r"[/.]v\d+$", "", word.strip('"`')) for word in words]
        if words[1:] == ["("] or words == [")"]:
            block = None if words == [")"] else words[0]
        elif words and words[1:] != ["(", ")"]:
            verb, *rest = [block, *words] if block else words
            if verb == "require":
                module, version = rest
                entry = Entry("name", module, pinned=version)
                if re.search(r"//\s*+indirect\s*+(;|$)", line):
                    entry = entry._replace(needed_by="dependency")
                names.append(entry)
            elif verb == "replace":
                target = rest[rest.index("=>") + 1]
                if rest[-1] == target:
                    sources.append(Entry("path", rest[0], target))
                elif target != rest[0]:
                    sources.append(Entry("source", rest[0], target))
            elif verb == "use":
                yield from members(rest)
            elif verb == "module":
                yield Entry("own", rest[0])
            elif not verb.isalpha():
                raise ValueError("not a directive")
    if block:
        raise ValueError("a block is left open")
    yield from with_sources(names, sources)
