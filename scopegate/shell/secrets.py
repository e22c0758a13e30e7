"""Find the secrets in a text. A substring test comes before each regex, to spare compiling it."""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_SHORTEST_SECRET = 6
# What the text must hold, and the token's shape. All consist of characters that a shell ignores.
_TOKENS = (
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9_]{20,}"),
    (("github_pat_",), r"github_pat_\w{20,}"),
    (("glpat-",), r"glpat-[\w-]{16,}"),
    (("sk-",), r"sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}"),
    (("k_live_", "k_test_"), r"[sr]k_(?:live|test)_\w{16,}"),
    (("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[\w-]{10,}"),
    (("AKIA", "ASIA"), r"A[KS]IA[0-9A-Z]{16}\b"),
    (("AIza",), r"AIza[\w-]{30,}"),
    (("ya29.",), r"ya29\.[\w-]{20,}"),
    (("npm_", "hf_"), r"(?:npm|hf)_[A-Za-z0-9]{30,}"),
    (("pypi-",), r"pypi-Ag[\w-]{30,}"),
    (("eyJ",), r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
)
_PRIVATE_KEY = r"PRIVATE KEY-----(?:\s|\\n)*+((?:[A-Za-z0-9+/=\s]|\\n)+)(?=-----END)"
_VALUE = r"""(?:'([^'\n]+)'|"([^"$`\\\n]+)"|([^\s'"$`\\;&|<>(){}=-][^\s'"$`\\;&|<>(){}]*))"""
_LABEL = r"(?<![\w-])(?:--([\w-]++)(?:=| +)|([\w-]++)=)"
_NAME_HINTS = ("token", "secret", "pass", "pwd", "key", "credential", "auth", "_pat")
_SECRET_ENDINGS = (
    *("token", "secret", "password", "passwd", "passphrase", "apikey", "credential"),
    *("credentials", "api_key", "access_key", "secret_key", "private_key"),
)
# Common in ordinary code, so they count only in the name of an environment variable.
_SECRET_WORDS = frozenset({"key", "pass", "pwd", "pat", "auth", *_SECRET_ENDINGS})
_NOT_THE_SECRET = ("file", "path", "dir", "sock", "name", "user", "url", "host", "type", "id")
# What the text must hold, in lower case, and a regex whose last group is the secret.
_LABELLED = (
    (("@",), r"""://([^\s/:@'"]*+:(?!\$)[^\s/'"]+|[\w-]{16,})@"""),
    (
        ("authorization", "key:", "token:", "cookie:"),
        r"(?i)\b(?:authorization|api-key|(?:private|auth|access)-token|cookie)['\"]?: *+['\"]?+"
        r"""(?:(?:bearer|basic|token) ++)?+([^\s'"$`\\;&|<>(){}]+)""",
    ),
    (("bearer ",), r"\bBearer ++(?=\S{0,40}[0-9])([\w.~+/=-]{12,})"),
    (
        ("curl",),
        r"""\s(?:-[A-Za-z]{0,6}[uU] *|--(?:proxy-)?user[ =])['"]?[\w.@-]*+:([^\s'"$`;&|)]+)""",
    ),
    (("sshpass", " login"), rf"(?:sshpass|\slogin\b[^\n;&|]{{0,200}}?) -p *{_VALUE}"),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[^\n;&|]{{0,200}}? -p{_VALUE}"),
    (('":',), r'(?i)"(?:\w{0,20}_)?(?:password|secret|token|api_?key)": *"([^"$`\\\n]+)"'),
)


def is_secret_name(name: str) -> bool:
    lower = name.lower().replace("-", "_")
    if lower.endswith(_SECRET_ENDINGS):
        return True
    words = lower.split("_")
    shouted = name.isupper() and len(words) > 1
    return shouted and words[-1] not in _NOT_THE_SECRET and not _SECRET_WORDS.isdisjoint(words)


def token_spans(text: str) -> Iterator[Span]:
    """Secrets that their own shape gives away."""
    for hints, shape in _TOKENS:
        if any(hint in text for hint in hints):
            yield from (found.span() for found in re.finditer(r"(?a)(?<![\w-])" + shape, text))
    if "PRIVATE KEY" in text:
        yield from (found.span(1) for found in re.finditer(_PRIVATE_KEY, text))


def labelled_spans(text: str) -> Iterator[Span]:
    """Secrets that the text around them gives away."""
    lower = text.lower()
    for hints, pattern in _LABELLED:
        if any(hint in lower for hint in hints):
            yield from (found.span(found.lastindex or 0) for found in re.finditer(pattern, text))
    if ("=" in text or "--" in text) and any(hint in lower for hint in _NAME_HINTS):
        yield from _named_values(text)


def _named_values(text: str) -> Iterator[Span]:
    at = 0
    while label := re.compile(_LABEL).search(text, at):
        at, name = label.end(), label[1] or label[2]
        is_secret = is_secret_name(name) and not name.startswith("no-")
        if is_secret and (value := re.compile(_VALUE).match(text, at)):
            yield value.span(value.lastindex or 0)
            at = value.end()


def known_spans(text: str, secrets: Iterable[str]) -> Iterator[Span]:
    for secret in secrets:
        # A logged command is quoted for the shell, which respells a quote inside the secret.
        for spelling in {secret, secret.replace("'", "'\"'\"'"), secret.replace("'", "'\\''")}:
            at = text.find(spelling) if secret.strip() else -1
            while at >= 0:
                yield at, at + len(spelling)
                at = text.find(spelling, at + len(spelling))


def is_worth_hiding(value: str) -> bool:
    """Short values, switches and paths also occur in ordinary commands."""
    is_path = value.startswith(("/", "~/", "./")) and (value.islower() or "." in value)
    is_switch = value.lower() in ("enabled", "disabled", "default", "required", "optional")
    return len(value) >= _SHORTEST_SECRET and not (is_path or is_switch)
