"""Read Python's requirements, and pip's settings."""

import re

from scopegate.inputs.manifests.entries import Entries, Entry, index, unversioned


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirement(text: str) -> Entry:
    text = text.strip()
    named = re.match(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*\])?\s*+($|[<>=!~;(@]|--)", text)
    if named and named[2] != "@" and not named[1].endswith((".whl", ".zip", ".tar.gz")):
        return Entry("name", normalised(named[1]))
    name = normalised(named[1]) if named and named[2] == "@" else ""
    address = text[named.end() :].strip() if named and name else text
    if local := re.fullmatch(r"(?:(?:-e|--editable)[ =]*+)?(\.[^\s\[]*+)(\[.*\])?", address):
        return Entry("path", name, local[1])
    address = re.sub(r"(?<!\s)\s++--hash.*|#sha\d+=\w+", "", address)
    # The revision follows the path; an earlier `@` ends a user's name.
    address = re.sub(r"^([^:]*+://[^/\s]*+/[^@\s]*+)@[^#;\s]+", r"\1", address)
    return Entry("source", name, unversioned(address))


def requirements(text: str) -> Entries:
    for line in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        option = re.fullmatch(r"(--[\w-]++|-\w)[ \t=]*+(.*)", line)
        if not option or option[1] in ("-e", "--editable"):
            yield from [requirement(line)._replace(version="registry")] if line else ()
        elif option[1] in ("-r", "-c", "--requirement", "--constraint"):
            yield Entry("source" if ":" in option[2] else "path", "-r", option[2])
        elif option[1] in ("-i", "-f", "--index-url", "--extra-index-url", "--find-links"):
            yield index(option[2])
        elif not re.fullmatch(
            r"--(pre|prefer-binary|require-hashes|no-index|(no|only)-binary[ =]\S+)", line
        ):
            yield Entry("source", "", line)


def pip_conf(text: str) -> Entries:
    setting = r"(?im)^[ \t]*+(?:(?:extra[-_])?index[-_]url|find[-_]links)[ \t]*+[=:]"
    for value in re.findall(setting + r"(.*(?:\n++[ \t#;].*)*)", text):
        yield from map(index, re.sub(r"(?m)^[ \t]*+[#;].*", "", value).split())
