"""Sit at a real agent's terminal: read what it shows, and press keys."""

import os
import pty
import re
import select
import subprocess
import termios
import time

from tests.support.scratch import PATIENCE

_CONTROL = re.compile(r"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*|\s")


class Terminal:
    def __init__(self, agent, *steps):
        agent.on_terminal = True
        self.answers = 0
        self._unread = b""
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (60, 200))
        self._process = subprocess.Popen(
            agent.command(*steps),
            cwd=agent.root,
            env=agent.repo.env,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._ours)

    def wait_for(self, *texts):
        """What is shown until one of these is, without blanks, for which the cursor just moves."""
        deadline = time.monotonic() + PATIENCE
        while not any(map(self.shows, texts)):
            assert time.monotonic() < deadline, self._shown()
            self._watch(0.1)
        shown, self._unread = self._shown(), b""
        return shown

    def answer(self, key, is_taken):
        """A key that comes as the prompt appears may be dropped, so press until it is taken."""
        self.answers += 1
        deadline = time.monotonic() + PATIENCE
        self._watch(1.5)
        while not is_taken():
            assert time.monotonic() < deadline, self._shown()
            os.write(self._ours, key.encode())
            self._watch(15, is_taken)

    def shows(self, text):
        return text.replace(" ", "") in self._shown()

    def _shown(self):
        return _CONTROL.sub("", self._unread.decode(errors="replace"))

    def _watch(self, seconds, is_enough=lambda: False):
        end = time.monotonic() + seconds
        while time.monotonic() < end and not is_enough():
            if select.select([self._ours], [], [], 0.1)[0]:
                try:
                    self._unread += os.read(self._ours, 65536)
                except OSError:
                    raise AssertionError(f"The agent has ended: {self._shown()}") from None
