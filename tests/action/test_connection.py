"""Finding GitHub from a clone."""

import pytest

from scopegate.github.connection import local_connection


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("https://github.com/acme/app.git\n", ("https://api.github.com", "acme/app", "public")),
        ("https://me:x@GitHub.com/acme/a.js/", ("https://api.github.com", "acme/a.js", "public")),
        ("git@github.com:acme/app.git", ("https://api.github.com", "acme/app", "public")),
        ("ssh://git@ssh.github.com:443/acme/app", ("https://api.github.com", "acme/app", "public")),
        ("git@git.test:acme/app", ("https://git.test/api/v3", "acme/app", "own")),
        ("acme@acme.ghe.com:acme/app.git", ("https://api.acme.ghe.com", "acme/app", "public")),
        ("https://acme.ghe.com.test/acme/app", None),
        ("https://elsewhere.test/github.com/acme/app", None),
        ("/srv/acme/app.git", None),
        ("", None),
    ],
)
def test_a_token_goes_only_to_the_host_it_is_for(remote, expected):
    environ = {"GH_TOKEN": "public", "GH_HOST": "git.test", "GH_ENTERPRISE_TOKEN": "own"}
    found = local_connection(remote, environ)
    assert (found and (found.api_url, found.repository, found.token)) == expected
