"""The action fetches in a thread. Imports in two threads at once can break `importlib`."""

import sys

from tests.support.github_runner import ENTRYPOINT, prepare_job

WATCHING_IMPORTS = """
import runpy, sys, threading

def watch(event, arguments):
    if event == "import" and threading.current_thread() is not threading.main_thread():
        print("imported in a thread:", arguments[0])

sys.addaudithook(watch)
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def test_only_the_main_thread_imports(github, pull):
    job = prepare_job(github, "pull_request_target", pull.event())
    run = job.run((sys.executable, "-I", "-c", WATCHING_IMPORTS, ENTRYPOINT[-1]))
    assert run.exit_code == 0
    assert "imported in a thread" not in run.log
