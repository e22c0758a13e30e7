"""Run one command confined: choose what it may write, judge each host, and name stray writes."""

import glob
import os
import shlex
import shutil
import signal
import socket
import struct
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import Thread
from urllib.parse import urlsplit

import scopegate
from scopegate.agents.common import Agent
from scopegate.child import TIMED_OUT, run_child
from scopegate.confine.engine import Engine, did_not_start, engine_folder
from scopegate.confine.output import OutputWatch
from scopegate.confine.plan import Plan, package_that_refused, plan_for
from scopegate.confine.untracked import files_below
from scopegate.core import layout
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import Change
from scopegate.core.text import plural
from scopegate.files import below
from scopegate.git.branches import head_commit
from scopegate.git.history import paths_between
from scopegate.git.listing import entries_in, ignored_among, listing_untracked
from scopegate.git.work_tree import WorkTree
from scopegate.guard.files import path_findings
from scopegate.guard.invocation import Invocation
from scopegate.guard.judge import CONFINED, Action, ActionVerdict, judge_action
from scopegate.guard.scope import Scope, home_directory
from scopegate.render.wording import inert
from scopegate.state.local_state import LocalState

_LAUNCH = "SCOPEGATE_LAUNCH"
# What git runs or obeys, so that a write there would act outside the sandbox later.
_GIT_SETTINGS = ("config", "config.worktree", "commondir", "hooks", "info")
# These tools fail where their cache is read-only.
_CACHES = (
    "GOCACHE",
    "UV_CACHE_DIR",
    "npm_config_cache",
    "YARN_CACHE_FOLDER",
    "PYTHONPYCACHEPREFIX",
)
_CREDENTIALS_BYTES = 64
_MOST_NAMED_IN_A_FOLDER = 20


def is_confined(state: LocalState) -> bool:
    """Say whether this process is already inside scopegate's sandbox, as sandboxes don't nest.

    Anyone could set the variable, so the supervisors' folder must also be read-only.
    """
    folder = state.supervisors_folder
    return CONFINED in os.environ and os.path.isdir(folder) and not os.access(folder, os.W_OK)


class _Inside:
    """The command within the sandbox, which writes to a socket as it starts."""

    def __init__(self, stack: ExitStack) -> None:
        self._listener, speaker = map(stack.enter_context, socket.socketpair())
        self._listener.setblocking(False)
        if sys.platform == "linux":  # the writer's id, as it is outside the sandbox
            self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
        speaker.set_inheritable(True)
        self.announcement = f"echo >&{speaker.fileno()}; exec {speaker.fileno()}>&-"
        self._id: int | None = None

    def has_started(self) -> bool:
        with suppress(BlockingIOError):
            _, extras, _, _ = self._listener.recvmsg(1, _CREDENTIALS_BYTES)
            self._id = struct.unpack_from("i", extras[0][2])[0] if extras else 0
        return self._id is not None

    def send(self, outermost: int, number: int) -> None:
        """Signal the command and all that it began. Signalling the sandbox would kill them."""
        import psutil  # only once there is a signal

        if not self.has_started():
            if number not in (signal.SIGWINCH, signal.SIGSTOP):
                with suppress(ProcessLookupError):
                    os.killpg(outermost, number)
            return
        with suppress(psutil.Error, ValueError):
            # Its parent is the sandbox's init, which also adopts the orphans.
            init, *around = psutil.Process(self._id).parents()
            is_ours = any(process.pid == outermost for process in around)  # ids are used again
            for process in init.children(recursive=True) if is_ours else ():
                with suppress(psutil.Error):
                    process.send_signal(number)


class Supervisor:
    def __init__(self, state: LocalState, agent: Agent | None, stack: ExitStack) -> None:
        self._state, self._agent = state, agent
        # A temporary directory that holds the repository or the home folder is not scratch.
        usual = dict.fromkeys(map(os.path.realpath, (gettempdir(), "/tmp")))
        kept = (state.tree.root, state.tree.common_dir, os.path.realpath(home_directory()))
        self._scratch = [tmp for tmp in usual if all(below(tmp, path) is None for path in kept)]
        if not self._scratch:
            private = TemporaryDirectory(prefix="scopegate-", ignore_cleanup_errors=True)
            self._scratch = [os.path.realpath(stack.enter_context(private))]
        os.makedirs(state.supervisors_folder, mode=0o700, exist_ok=True)
        # Not in TMPDIR: the engine's sockets go here, and their paths must be short.
        self._folder = stack.enter_context(TemporaryDirectory(prefix="scopegate-", dir="/tmp"))
        cache = os.path.join(state.supervisors_folder, "node")
        self._engine = Engine(self._folder, cache, self._scratch[0])
        stack.callback(self._engine.close)
        self._inside = _Inside(stack)
        self._outcomes: set[tuple[str, str]] = set()  # each host, and how it fared
        self._refusals: dict[str, str] = {}  # by host, what to say at the exit
        self._permitted: dict[str, bool] = {}

    def assign(self, scope: Scope, command: str, directory: str) -> None:
        """Say what will run, and where. The plan is made when it is first needed."""
        self._scope, self._command = scope, command
        self._root = os.path.realpath(scope.tree.root)
        self._directory = below(self._root, os.path.realpath(directory)) or ""

    @cached_property
    def _plan(self) -> Plan:
        return plan_for(self._scope, self._command, self._directory)

    @cached_property
    def _read_only(self) -> dict[str, None]:
        """The plan's places that can be mounted, absolute and in order."""
        places = (os.path.normpath(os.path.join(self._root, path)) for path in self._plan.read_only)
        return dict.fromkeys(filter(_can_be_mounted, places))

    def is_read_only(self, file: str) -> bool:
        """Whether the command will be unable to write this file, which need not exist."""
        if below(self._root, file) is None:
            return all(below(folder, file) is None for folder in self._scratch)
        while file != self._root and file not in self._read_only:
            file = os.path.dirname(file)
        return file != self._root

    def prepare(self) -> None:
        """Hand the engine its plan, to build the sandbox from while the caller goes on."""
        scope, root, plan = self._scope, self._root, self._plan
        if plan.left_out:
            _say(
                f"the engine takes {len(plan.read_only)} read-only places, forbidden and protected"
                f" ones first. Changes to the other {len(plan.left_out):,} are named at the exit."
            )
        writable = [root, scope.tree.common_dir, self._state.home, *self._scratch]
        writable += self._agents_folders()
        self._model_hosts = set(_model_hosts(self._agent)) if self._agent else set()
        read_only = [
            *self._read_only,
            *filter(os.path.exists, map(os.path.realpath, self._own_files())),
        ]
        self._engine.configure(f'eval "${_LAUNCH}"', writable, read_only)
        self._head = head_commit(scope.tree.git)

    def run(
        self,
        argv: Sequence[str],
        directory: str,
        seconds: float | None,
        stdout: int | None,
    ) -> int:
        """Run the command in the sandbox, print what was refused, and return its exit status."""
        line = self._engine.shell_line()
        # Through the environment, so that the engine's quoting never touches the words.
        launch = f"{self._inside.announcement}; unset {_LAUNCH}; export {CONFINED}=1"
        caches = {name: os.path.join(self._state.home, "caches", name) for name in _CACHES}
        environment = {**os.environ, **caches, "NODE_USE_ENV_PROXY": "1"}
        watch = None
        if self._plan.closed_packages and not self._agent:
            watch = OutputWatch(stdout or 1)
            launch += f"; {watch.redirection}"
        environment[_LAUNCH] = f"{launch}; exec -- {shlex.join(argv)}"
        judges = (self._is_permitted, self._may_connect)
        answering = Thread(target=self._engine.answer_hosts, args=judges, daemon=True)
        answering.start()
        with self._state:
            self._began = self._state.now()
        shell = [shutil.which("bash") or "sh", "-c", line]
        # On macOS the command stays in the child's process group.
        send = self._inside.send if sys.platform == "linux" else None
        status = run_child(shell, directory, seconds, stdout, environment, send)
        refused_writes = watch.finish() if watch else set()
        self._engine.close()
        answering.join()
        # Only a linked work tree has this file. Made here, it would swap all of git's settings.
        with suppress(FileNotFoundError):
            os.remove(os.path.join(self._scope.tree.common_dir, "commondir"))
        if not self._inside.has_started() and status < TIMED_OUT:
            raise did_not_start("The sandbox did not start.")
        for refusal in self._refusals.values():
            _say(refusal)
        closed, git = self._plan.closed_packages, self._scope.tree.git
        if status and (
            package := package_that_refused(git, closed, self._directory, refused_writes)
        ):
            _say(
                f"{plural(len(closed), 'package')} out of scope could take no new ignored output,"
                f" such as {package}. Start the command in the package, or run it once without"
                " `--confine`."
            )
        return status

    def name_strays(self) -> None:
        """Print the command's changes that the gate will block, and forbidden ones git ignores.

        Callers hold the lock, so that they share one look at the work tree.
        """
        tree = self._scope.tree
        with listing_untracked(tree.git) as untracked:
            changed = self._changed()
            ignored = self._forbidden_and_ignored(untracked())
        if WorkTree(tree.root, tree.git_dir).branch != tree.branch:
            changed -= self._name_half_switched(changed)
        if strays := self._blocks(changed):
            _say(f"the command changed {plural(len(strays), 'file')} that the gate will block:")
            for reason in strays:
                _say(f"  {reason}")
        if ignored:
            _say("the command wrote what is forbidden. git ignores it, so the gate won't see it:")
            for path in ignored:
                _say(f"  path_forbidden:{path}")

    def _is_permitted(self, host: str) -> bool:
        """Whether the contracts, or the agent's need of its model, allow the host."""
        if host not in self._permitted:
            blocks = self._judge(host).blocks
            is_refused = any(CATALOGUE[finding.code].about == "network" for finding in blocks)
            self._permitted[host] = host.lower() in self._model_hosts or not is_refused
            if not self._permitted[host]:
                self._record(host, "refused")
                self._refusals[host] = (
                    f"network_host_not_allowed:{host}: the connection was refused."
                )
        return self._permitted[host]

    def _may_connect(self, host: str, objection: str) -> bool:
        """Say whether to connect to a permitted host, and record the outcome.

        No host is reached without a record.
        """
        if objection:
            self._record(host, "refused")
            self._refusals[host] = f"the sandbox refused {host}, which {objection}."
            return False
        return self._record(host, "model" if host.lower() in self._model_hosts else "allowed")

    def _judge(self, host: str) -> ActionVerdict:
        address = f"https://[{host}]" if ":" in host else f"https://{host}"
        return judge_action(Action(self._scope.tree.root, urls=[address]), self._scope)

    def _record(self, host: str, outcome: str) -> bool:
        """Record how a connection to the host fared, and return whether that is now on record."""
        if (host, outcome) in self._outcomes:
            return True
        state = self._state
        try:
            for name in self._judge(host).hosts:
                state.note_host(self._scope.record, name, outcome)
                # The gate knows no model's hosts, so they stay out of the log.
                if host.lower() in self._model_hosts:
                    continue
                with state:
                    if (record := state.record(self._scope.record.key)) and record.runs:
                        Invocation(state).log(
                            record, "network", host=name, denied=outcome == "refused"
                        )
        except Exception as error:
            self._refusals[host] = f"{host} was refused, as it could not be recorded: {error}"
            return False
        self._outcomes.add((host, outcome))
        return True

    def _agents_folders(self) -> list[str]:
        if self._agent is None:
            return []
        places = [f"{os.path.dirname(self._agent.user_settings_file())}/"]
        places += (os.path.expanduser(f"~/{place}") for place in self._agent.own)
        for place in places:
            if place.endswith("/"):
                os.makedirs(place, exist_ok=True)
        return [os.path.realpath(place) for place in places if os.path.exists(place)]

    def _own_files(self) -> Iterator[str]:
        """Yield the paths to keep read-only because they judge the command, or run after it."""
        tree = self._scope.tree
        yield from (self._state.supervisors_folder, self._folder)
        yield os.path.join(tree.common_dir, layout.SHARED_COPIES)
        os.makedirs(os.path.join(tree.common_dir, "hooks"), exist_ok=True)
        others = glob.glob(f"{glob.escape(tree.common_dir)}/*/*/HEAD")  # work trees, submodules
        for folder in (tree.common_dir, *map(os.path.dirname, others)):
            yield from (os.path.join(folder, name) for name in _GIT_SETTINGS)
        if os.path.isfile(link := os.path.join(tree.root, ".git")):
            yield link
        yield str(engine_folder())
        if "site-packages" in scopegate.__file__:
            yield os.path.dirname(os.path.realpath(scopegate.__file__))
        if self._agent:
            yield from filter(None, (self._agent.user_settings_file(), _model_file(self._agent)))

    def _changed(self) -> set[str]:
        """Return the paths that the command wrote or committed, less ignored files."""
        tree, git = self._scope.tree, self._scope.tree.git
        uncommitted = self._state.look(tree).uncommitted
        paths = {path for path in uncommitted if _changed_since(tree.root, path, self._began)}
        paths.update(paths_between(git, self._head, "HEAD"))
        # A new task or log is paperwork, so these folders are open. An edit to an old one is not.
        if paperwork := {path for path in paths if path.startswith((layout.TASKS, layout.LOGS))}:
            old = entries_in(git, self._head, (layout.TASKS, layout.LOGS))
            paths -= paperwork.difference(old)
        return paths

    def _name_half_switched(self, changed: set[str]) -> set[str]:
        """Report and return the read-only files that a switch of branch could not rewrite.

        A switch inside a script can't be foreseen.
        """
        tree = self._scope.tree
        uncommitted = self._state.look(tree).uncommitted
        differing = changed.intersection(uncommitted, tree.git.differing(self._head, "HEAD"))
        left = {path for path in differing if self.is_read_only(os.path.join(self._root, path))}
        if left:
            count = plural(len(left), "read-only file")
            _say(
                f"the branch changed, but git could not rewrite {count}, such as {min(left)}."
                " `git status` shows what is left. Mend that, and switch, outside the sandbox."
            )
        return left

    def _forbidden_and_ignored(self, untracked: list[str]) -> list[str]:
        """Return the forbidden files that the command wrote and git ignores.

        A folder that holds many is given in place of its files.
        """
        lists = [c.forbidden_paths for c in self._scope.contracts if c.forbidden_paths]
        before, written = set(self._plan.untracked), []
        for place in self._plan.search.matches(untracked):
            if place.endswith("/") and os.path.join(self._root, place[:-1]) in self._read_only:
                continue
            files = [
                path
                for path in files_below(self._root, place)
                if any(paths.match(path) for paths in lists)
                and (place not in before or _changed_since(self._root, path, self._began))
            ]
            written += files if len(files) <= _MOST_NAMED_IN_A_FOLDER else [place]
        return sorted(ignored_among(self._scope.tree.git, written))

    def _blocks(self, paths: set[str]) -> list[str]:
        findings = path_findings(self._scope, map(Change, sorted(paths)))
        return list(
            dict.fromkeys(f.reason for f in findings if f.severity == "block" and f.subject)
        )


def _model_file(agent: Agent) -> str | None:
    folder = os.path.dirname(agent.user_settings_file())
    return agent.model_settings and os.path.join(folder, agent.model_settings)


def _model_hosts(agent: Agent) -> Iterator[str | None]:
    yield from agent.model_hosts
    addresses = [os.environ.get(name, "") for name in agent.model_variables]
    if file := _model_file(agent):
        with suppress(OSError, ValueError, AttributeError):  # the agent says what is wrong with it
            if not os.path.exists(file):
                Path(file).touch()  # or the command could make one, and choose the next run's hosts
            settings = tomllib.loads(Path(file).read_text("utf-8-sig"))
            for table in (settings, *settings.get("model_providers", {}).values()):
                addresses += (str(table[key]) for key in table if key.endswith("base_url"))
    for address in addresses:
        with suppress(ValueError):
            yield urlsplit(address).hostname


def _can_be_mounted(path: str) -> bool:
    """Say whether the path exists, goes through no symlink and is valid UTF-8.

    A mount on a link would freeze what it leads to, and the engine takes only UTF-8.
    """
    is_text = path.encode(errors="replace").decode() == path
    return is_text and os.path.exists(path) and os.path.realpath(path) == path


def _changed_since(root: str, path: str, began: int) -> bool:
    """Say whether the path was changed or removed at or after the time `began`.

    A removal shows in the time of the nearest folder that is left.
    """
    file = os.path.join(root, path)
    while not os.path.lexists(file):
        file = os.path.dirname(file)
    return os.lstat(file).st_ctime_ns >= began


def _say(line: str) -> None:
    print(inert(f"scopegate: {line}"), file=sys.stderr)
