"""The hosts that a line would reach. Nothing here is run."""

import pytest

from scopegate.shell.analyse import analyse
from scopegate.shell.hosts import url_host
from tests.shell.verdicts import PLACE


@pytest.mark.parametrize(
    ("line", "hosts", "unknown"),
    [
        (
            "curl -sSLo out.txt -H 'Referer: https://no.test' HTTPS://A.test.:8443/x",
            "a.test",
            False,
        ),
        ("curl a.test/x --url b.test -x c.test:3128", "a.test b.test c.test", False),
        ("curl https://a.test@b.test/", "b.test", False),
        (r"curl 'https://a.test\@b.test/'", "a.test b.test", False),
        ("curl --connect-to a.test:443:b.test:443 https://a.test", "a.test b.test", False),
        ('curl "https://a.test/$page"', "a.test", False),
        ("url=https://a.test; curl $url", "a.test", False),
        ("https_proxy=http://p.test curl a.test", "a.test p.test", False),
        ('curl "https://a.test$rest"', "", True),
        ("curl -K options", "", True),
        ("ls | xargs wget", "", True),
        ("curl --version; curl file:///etc/hosts", "", False),
        ("wget -qO out.html http://[2001:db8::1]:80/", "2001:db8::1", False),
        ("sudo ssh -p 22 -J j.test me@a.test ping b.test", "a.test j.test", False),
        ("scp -i key a.txt me@a.test:dir/", "a.test", False),
        ("rsync -a src/ ./b:c", "", False),
        ("rsync -e ssh a.test::module rsync://b.test/x", "a.test b.test", False),
        ("nc -w 3 a.test 80", "a.test", False),
        ("cat < /dev/tcp/a.test/80", "a.test", False),
        ("git clone --depth 1 git@a.test:x/y.git", "a.test", False),
        ("git push https://me:pw@a.test/x.git HEAD:topic", "a.test", False),
        ("git fetch origin a:b; git push; git pull upstream; gh pr view 3", "", False),
        ("gh api --hostname a.test user", "a.test", False),
        ("python -m pip install requests", "", True),
        ("pip install -i https://a.test/simple requests", "a.test", False),
        ("pip install git+https://a.test/x.git", "a.test", True),
        ("npm --prefix web ci", "", True),
        ("go mod download", "", True),
        ("pip list; npm test; go test ./...; pip install --no-index x", "", False),
        ("echo https://a.test; git commit -m 'see https://a.test'", "", False),
    ],
)
def test_hosts(line, hosts, unknown):
    seen = analyse(line, PLACE)
    assert (sorted(seen.hosts), seen.unknown_host) == (hosts.split(), unknown)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://me:p@ss@A.test.:1/x@y", "a.test"),
        ("https://a.test#@b.test", "a.test"),
        ("a.test:80/x?u=https://b.test", "a.test"),
        ("https://a.test\\@b.test", None),
        ("file:///etc/hosts", None),
        ("https://", None),
        ("two words", None),
    ],
)
def test_url_host(url, host):
    assert url_host(url) == host
