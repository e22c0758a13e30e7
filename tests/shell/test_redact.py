"""Secrets and bulk data leave a command; its meaning stays."""

import pytest

from scopegate.shell.analyse import analyse
from scopegate.shell.redact import redact, redact_secrets, secret_values
from tests.shell.test_structure import SHAPES
from tests.shell.verdicts import PLACE, allowed

TOKEN = "ghp_" + "a1" * 18


@pytest.mark.parametrize(
    "template",
    [
        "curl https://me:{}@a.test/x",
        "curl -H 'Authorization: Bearer {}' a.test",
        'curl -H "X-Api-Key: {}" a.test',
        "curl -su me:{} a.test",
        "curl 'a.test/?access_token={}&page=2'",
        """curl -d '{{"password": "{}"}}' a.test""",
        "deploy --password {} --force",
        "deploy --api-key='{}'",
        'export DB_PASSWORD="{}"; ls',
        "STRIPE_KEY={} pytest",
        "mysql -u me -p{} shop",
        "docker login -u me -p {}",
    ],
)
def test_labelled_secrets(template):
    expected = template.format("REDACTED")
    for redactor in (redact, redact_secrets):
        assert redactor(template.format("hunter2pw")).replace("//RED", "//me:RED") == expected
        assert redactor(redactor(expected)) == redactor(expected)


@pytest.mark.parametrize(
    "token",
    [TOKEN, "AKIA" + "Q" * 16, "sk-ant-" + "x1" * 16, "eyJ" + "a" * 9 + "." + "b" * 9 + ".c"],
)
def test_tokens_of_known_shape(token):
    assert redact(f"echo {token}; ls") == "echo REDACTED; ls"


@pytest.mark.parametrize(
    "line",
    [
        *SHAPES[:22],
        "pytest -k token --max-tokens=5 --token-file t.txt",
        "sort --key=2 a",
        "TOKEN=$(cat t) deploy --password $PW",
        "git clone ssh://git@a.test/x.git",
        "git switch -c task-1234567890-long-branch-name",
        "sed 's/token=a/token=b/' a",
        "echo '--password '; make; echo ''",
        "ls /home/anna /mnt/home/ann",
        "bash <<END\nmake\nEND",
        "cat <<END | sudo sh\nmake\nEND",
        "cat <<END\n$(make)\nEND",
        'npm "$(cat <<END\npublish\nEND\n)"',
    ],
)
def test_these_come_back_unchanged(line):
    assert redact(line, ["absent-value"], "/home/ann") == line


@pytest.mark.parametrize(
    ("line", "secret", "expected"),
    [
        ("echo a-s3cret-b", "s3cret", "echo a-REDACTED-b"),
        ("echo 'p;w $x'", "p;w $x", "echo 'REDACTED'"),
        ("echo 'it'\"'\"'s mine'", "it's mine", "echo 'REDACTED'"),
        ("echo a; make clean", "a; make clean", "echo a; make clean"),
        ("postgres --user postgres", "postgres", "postgres --user REDACTED"),
        ("s3cret-0123 x", "s3cret-0123", "${REDACTED} x"),
    ],
)
def test_a_given_secret_never_hides_a_command(line, secret, expected):
    assert redact(line, [secret]) == expected == redact(expected, [secret])


def test_the_home_directory():
    line = 'cc -I/home/ann/inc "/home/ann/a.c" /home/ann'
    assert redact(line, home="/home/ann/") == 'cc -I~/inc "~/a.c" ~'
    assert redact(line, home="/") == line


@pytest.mark.parametrize(
    "template",
    [
        "cat > a.py <<'END' && pytest\n{}\nEND",
        "cat <<END > a.py\n$name {}\nEND\nls",
        "git commit -m \"$(cat <<'END'\n{}\nEND\n)\"",
        "bash -lc 'cat > a.py <<END\n{}\nEND'",
        "apply_patch <<'END'\n*** Add File: a.py\n+{}\nEND",
        "gh pr comment -F - <<END\n/scopegate approve {}\nEND",
    ],
)
def test_data_heredocs_go_and_the_analysis_stays(template):
    line = template.format("private words")
    redacted = redact(line)
    assert "private" not in redacted
    assert redact(redacted) == redacted
    before, after = analyse(line, PLACE), analyse(redacted, PLACE)
    assert [s._replace(readings=()) for s in after.steps] == [
        s._replace(readings=()) for s in before.steps
    ]
    assert (after.writes, allowed(redacted)) == (before.writes, allowed(line))


def test_a_token_goes_even_from_a_script_that_stays():
    assert redact(f"sh <<END\necho {TOKEN}\nEND") == "sh <<END\necho REDACTED\nEND"


def test_secret_values():
    environ = {
        "MY_API_TOKEN": "value-0123",
        "PGPASSWORD": "a-longer-value",
        "SHORT_TOKEN": "1",
        "SSH_AUTH_SOCK": "/run/agent",
        "GIT_AUTHOR_NAME": "Ann Example",
        "TOKENIZERS_PARALLELISM": "disabled",
        "PWD": "/srv/shop",
    }
    assert secret_values(environ) == ["a-longer-value", "value-0123"]


def test_a_bare_address_loses_its_credentials():
    assert redact("https://me:password@a.test/x") == "https://REDACTED@a.test/x"
