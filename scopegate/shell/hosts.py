"""Find the host in an address: lower-case, without port, user or trailing dot."""

import re


def url_host(url: str) -> str | None:
    """Return a URL's host, or None if it has none or clients would disagree on it.

    The scheme may be left out.
    """
    hosts = url_hosts(url)
    return hosts[0] if len(hosts) == 1 else None


def url_hosts(url: str) -> list[str]:
    """Return each host that some client would reach with this URL.

    There can be two: a browser ends the host at a backslash, and curl does not.
    """
    url = url.strip()
    scheme, colon, rest = url.partition(":")
    if scheme.lower() == "file":
        return []
    has_scheme = rest.startswith("/") and scheme.replace("+", "").replace("-", "").isalnum()
    if colon and (has_scheme or scheme.lower() in ("http", "https")):
        url = rest.lstrip("/\\")
    authority = url.removeprefix("//").split("/", 1)[0].split("?", 1)[0].split("#", 1)[0]
    hosts = (_host_in(authority), _host_in(authority.partition("\\")[0]))
    return [host for host in dict.fromkeys(hosts) if host]


def hosts_with_scheme(text: str) -> set[str]:
    """Return each host that follows a `://` in the text, unless it may be part of a credential.

    In `https://jo.doe:pass/word@example.com`, the host that a client sees is `jo.doe`.
    """
    hosts = set()
    for address in re.findall(r"\w://(\S+)", text):
        authority = re.split(r"""[/?#'"`;&|<>()]""", address, maxsplit=1)[0]
        if "@" not in address.removeprefix(authority).replace("/@", ""):
            hosts.update(url_hosts("//" + authority))
    return hosts


def remote_host(address: str) -> str | None:
    """Return the host in a URL or in `[user@]host:path`, as git, scp and rsync read it."""
    if "://" in address:
        return url_host(address)
    head, colon, _ = address.partition("]:" if "[" in address.partition(":")[0] else ":")
    return _host_in(head + colon) if colon and "/" not in head else None


def _host_in(authority: str) -> str | None:
    host = authority.rpartition("@")[2]
    if host.startswith("[") and "]" in host:
        host = host[1 : host.index("]")]
    elif host.count(":") < 2:
        host = host.partition(":")[0]
    host = host.lower().rstrip(".")
    return host if host and all(char.isalnum() or char in ".-_:%" for char in host) else None
