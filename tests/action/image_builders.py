"""Build the Dockerfile and run its entry point: with Docker, or with buildah if no engine runs."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

from tests.support.scratch import PROJECT


def _output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr
    return done.stdout.strip()


def _flags(flag, values):
    return [part for value in values for part in (flag, value)]


class Docker:
    def __init__(self):
        self.image = f"scopegate-test-{uuid.uuid4().hex}"
        _output("docker", "build", "-t", self.image, PROJECT)
        self.config = json.loads(_output("docker", "inspect", self.image))[0]["Config"]

    def command(self, argv, mount, workdir, env):
        options = ["--rm", "--network", "host", "-v", mount, "-w", workdir, *_flags("-e", env)]
        return ["docker", "run", *options, "--entrypoint", argv[0], self.image, *argv[1:]]

    def remove(self):
        _output("docker", "rmi", self.image)


class Buildah:
    def __init__(self):
        assert shutil.which("buildah"), "No Docker engine and no buildah: run .ci/install-tools"
        # The store is root's, so it stays out of anyone else's home.
        own_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        cache = Path("/var/cache" if os.geteuid() else own_cache)
        as_root = PROJECT / ".ci/as-root"  # for debootstrap, and buildah's chroot isolation
        folder = cache / "scopegate-tests/container"
        _output(as_root, PROJECT / ".ci/make-base-image", folder)
        store = ("--root", folder / "store", "--runroot", folder / "run")
        self._buildah = (as_root, "buildah", *store, "--storage-driver", "vfs")
        self.image = f"localhost/scopegate-test-{uuid.uuid4().hex}"
        base = ("--pull-never", "--build-arg", "BASE_IMAGE=localhost/scopegate-base:trixie")
        _output(*self._buildah, "build", "--isolation", "chroot", *base, "-t", self.image, PROJECT)
        described = _output(*self._buildah, "inspect", "--type", "image", self.image)
        self.config = json.loads(described)["OCIv1"]["config"]
        self._container = _output(*self._buildah, "from", "--pull-never", self.image)

    def command(self, argv, mount, workdir, env):
        options = ["--isolation", "chroot", "-v", mount, "--workingdir", workdir]
        return [*self._buildah, "run", *options, *_flags("-e", env), self._container, "--", *argv]

    def remove(self):
        _output(*self._buildah, "rm", self._container)
        _output(*self._buildah, "rmi", self.image)


def build_image():
    engine = shutil.which("docker") and subprocess.run(["docker", "info"], capture_output=True)
    return Docker() if engine and engine.returncode == 0 else Buildah()
