"""This machine's home and temporary directories, and keeping its secrets out of the log."""

import os


def home_directory() -> str:
    return os.path.expanduser("~")


def temporary_directory() -> str:
    return os.environ.get("TMPDIR", "").rstrip("/") or "/tmp"


def scrub(command_or_path: str) -> str:
    from scopegate.shell.redact import redact, secret_values

    return redact(command_or_path, secret_values(os.environ), home_directory())


def scrub_text(text: str) -> str:
    from scopegate.shell.redact import redact_secrets, secret_values

    return redact_secrets(text, secret_values(os.environ))
