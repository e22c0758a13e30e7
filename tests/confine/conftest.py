import sys

import pytest

from tests.action.tools import installed
from tests.confine import world

POLICY = """\
forbidden_paths: [billing, "*.pem"]
warn_paths: ["**/CHANGELOG.md"]
network_egress: [listed.test]
"""
FILES = (
    *("src/export/a.py", "src/other/b.py", "src/other/[id].ts", "src/export/key.pem"),
    *("billing/pay.py", "docs/CHANGELOG.md", "LICENSE", ".github/workflows/ci.yml"),
)
ISOLATED = ["unshare", "--map-root-user", "--net", "--mount"]


def engine_path():
    return f"{installed('node/bin')}:{installed('engine/node_modules/.bin')}"


class Confined:
    """Runs shell scripts under `run --confine`. The command's text shows the judge nothing."""

    def __init__(self, repo, as_root):
        self.repo, self.folder = repo, repo.path.parent / "world"
        self._user = [] if as_root else ["unshare", "--map-user=1000", "--map-group=1000"]
        repo.share_with_other_user_ids()
        self.folder.mkdir()
        (repo.path.parent / "tmp").mkdir()
        repo.env["PATH"] = f"{engine_path()}:{repo.env['PATH']}"
        repo.env["TMPDIR"] = str(repo.path.parent / "tmp")
        names = ",".join(f"DNS:{name}" for name in world.HOSTS)
        certificate = (
            "req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
        )
        repo.run(
            "openssl", *certificate.split(), "-addext", f"subjectAltName={names}", cwd=self.folder
        )

    def begin(self, policy=POLICY, files=None, allow=("src/export",)):
        self.repo.begin(policy, dict.fromkeys(FILES, "1\n") | (files or {}))
        allowed = [word for path in allow for word in ("--allow", path)]
        done = self.repo.scopegate("new", "T", "--goal", "Export", *allowed, "--start")
        assert done.returncode == 0, done.stderr

    def command(self, script):
        (self.folder / "script.sh").write_text(script)
        return ["scopegate", "run", "--confine", "--", "bash", str(self.folder / "script.sh")]

    def inside(self, *command, **options):
        outer = [*ISOLATED, sys.executable, world.__file__, self.folder, *self._user]
        return self.repo.run(*outer, *command, **options)

    def run(self, script, **options):
        return self.inside(*self.command(script), **options)

    @property
    def reached(self):
        file = self.folder / "reached"
        return set(file.read_text().splitlines()) if file.exists() else set()


@pytest.fixture
def confined(repo):
    return Confined(repo, as_root=False)


@pytest.fixture(params=["root", "user"])
def either(repo, request):
    """As root, and as an ordinary user."""
    return Confined(repo, as_root=request.param == "root")
