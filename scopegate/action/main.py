"""Run the action once. Its exit code is what passes or fails the check."""

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from tempfile import TemporaryDirectory
from threading import Thread

from scopegate.action.event import GateEvent, RerunEvent, read_event
from scopegate.action.runner import Redactor, Runner, hand_over, headline
from scopegate.action.settings import Settings, read_input, read_settings
from scopegate.core.report import error_report
from scopegate.debug import show_trace
from scopegate.git.clone import Clone
from scopegate.git.remote import load_gitpython
from scopegate.git.stopping import stop_on_signals, stopped_status
from scopegate.github.clone import new_clone


def main(environ: Mapping[str, str]) -> int:
    tokens = (read_input(environ, name) for name in ("token", "policy-token", "members-token"))
    runner = Runner(environ, Redactor(*tokens))
    # GitHub sets RUNNER_DEBUG when a job is re-run with debug logging.
    if any(environ.get(name, "0") not in ("", "0") for name in ("SCOPEGATE_DEBUG", "RUNNER_DEBUG")):
        show_trace(sys.stdout, *runner.redact.secrets)
    settings = None
    try:
        settings = read_settings(environ)
        event = read_event(settings.event_name, settings.event_path)
        with ExitStack() as cleanup:
            stop_on_signals()
            return _run_job(event, settings, runner, cleanup)
    except KeyboardInterrupt:
        return stopped_status()
    except Exception as error:
        report = runner.redact.report(error_report(error))
        hand_over(report, settings, runner)
        runner.annotate("error", headline(report))
        return report.exit_code


def _run_job(
    event: GateEvent | RerunEvent, settings: Settings, runner: Runner, cleanup: ExitStack
) -> int:
    @cache
    def begin_clone(head: str) -> tuple[Clone, Thread]:
        assert isinstance(event, GateEvent)
        directory = cleanup.enter_context(
            TemporaryDirectory(prefix="scopegate-clone-", ignore_cleanup_errors=True)
        )
        clone = new_clone(os.path.realpath(directory), settings.connection, head)
        load_gitpython()  # not in the thread: imports in two threads at once can break `importlib`
        early_fetch = Thread(target=_try_fetch, args=(clone, event.base_branch))
        early_fetch.start()
        cleanup.callback(early_fetch.join)
        return clone, early_fetch

    # The event's base is nearly always still the base. Fetching it now hides the time that the
    # API and the remaining imports take.
    if isinstance(event, GateEvent) and not event.queued:
        with suppress(Exception):  # the job asks again, and publishes the failure
            begin_clone(event.commit)
    from scopegate.action import gate_job, rerun_job

    if isinstance(event, GateEvent):
        return gate_job.run_gate(event, settings, runner, begin_clone)
    rerun_job.run_again(event, settings, runner)
    return 0


def _try_fetch(clone: Clone, branch: str) -> None:
    with suppress(Exception):  # what is missing gets fetched later, and that reports its failure
        clone.fetch((branch,), tries=1)
        clone.fetch_ahead(branch)
