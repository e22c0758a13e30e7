"""Sit at a real agent's terminal: read what it shows, and press keys."""

import os
import pty
import re
import select
import subprocess
import termios
import time

_CONTROL = re.compile(r"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*|\s")
_SILENT_SECONDS = 60


class Terminal:
    def __init__(self, agent, *steps):
        agent.on_terminal = True
        self.keys_pressed = 0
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
        while True:
            shown = _CONTROL.sub("", self._unread.decode(errors="replace"))
            if any(text.replace(" ", "") in shown for text in texts):
                self._unread = b""
                return shown
            assert select.select([self._ours], [], [], _SILENT_SECONDS)[0], shown
            try:
                self._unread += os.read(self._ours, 65536)
            except OSError:
                raise AssertionError(f"The agent has ended: {shown}") from None

    def press(self, key):
        time.sleep(1.5)  # a key that comes as the prompt appears may be dropped
        self.keys_pressed += 1
        os.write(self._ours, key.encode())
