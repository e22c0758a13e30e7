"""Generated histories of agents and a person who share a clone. HISTORIES=100 runs more."""

import itertools
import os
import random
import re

import pytest

from scopegate.git.work_tree import work_trees_around
from scopegate.state.local_state import LocalState
from scopegate.state.store import Store
from tests.guard.test_binding import begin, is_held, pointing
from tests.support.agent import TASK_FILE, Agent, begin_task, state_of
from tests.support.scratch import Scratch

STEPS = 12
TASK = "allowed_paths: [app]\nforbidden_paths: [vault]\nviolation_budget: 1\nmax_commands: 500\n"
SPARE_FILES = [f"vault/person-old-{n}" for n in range(STEPS + 1)]
PERSONS_FILES = ["notes/a", "notes/b"]
WIPE = "git checkout -q -- notes && git clean -qfd notes\n"
SEEDS = range(int(os.environ.get("HISTORIES", "3")))


class History:
    """No two steps write one file, so any conflict is scopegate's doing."""

    def __init__(self, repo, seed):
        self.random, self.numbers = random.Random(seed), itertools.count()
        tools = {"tool.sh": 'mkdir -p "${1%/*}" && echo "$1" >> "$1"\n'}
        repo.commit(tools | dict.fromkeys(SPARE_FILES, "old\n"))
        self.agent = begin_task(repo, TASK)
        self.first, self.here, self.spare = repo, repo, list(SPARE_FILES)
        self.ran, self.branches = [], ["work"]
        assert not self.agent.write("docs/slip.md", "This spends the violation budget.\n")
        self.call("git add docs && git commit -qm slip")

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    @property
    def branch(self):
        return self.here.git("branch", "--show-current")

    def persons_files(self):
        return {file: file.read_text() for file in self.first.path.parent.glob("*/*/person-*")}

    def call(self, command):
        print("agent:", command)
        assert self.agent.bash(command) == ""
        self.ran.append(command)
        self.follow(self.agent.told)

    def follow(self, advice):
        assert "person-" not in advice
        before = self.persons_files()
        for command in re.findall(r"To undo it, run `(.*)`", advice):
            self.call(command)
        assert self.persons_files() == before

    def person(self, command):
        print("person:", command)
        done = self.here.run("bash", "-c", command)
        assert done.returncode == 0, done.stdout + done.stderr

    def either(self, command):
        self.random.choice([self.call, self.person])(command)

    def free_branch(self):
        listed = self.here.git("worktree", "list", "--porcelain").split()
        free = [name for name in self.branches if f"refs/heads/{name}" not in listed]
        return self.random.choice(free) if free else None

    def agent_edits(self):
        assert not self.agent.write(self.name("app/edit-"), "text\n")
        self.follow(self.agent.told)

    def agent_runs_a_tool(self):
        self.call(f"sh tool.sh {self.name('app/made-')}")

    def agent_strays(self):
        path = self.name("vault/stray-")
        commits = self.random.choice(["", " && git add vau*/stray* && git commit -qm x"])
        self.call(f"sh tool.sh {path}{commits}")
        assert not (self.here.path / path).exists()
        if commits:
            self.call("git commit -qm undo")

    def agent_stashes(self):
        self.person_edits()
        before = self.persons_files()
        self.call("git stash -qu")
        self.call("git stash pop -q")
        assert self.persons_files() == before

    def agent_commits(self):
        path = self.name("app/commit-")
        assert not self.agent.write(path, "text\n")
        self.call(f"git add {path} && git commit -qm work")

    def agent_commits_one_file(self):
        path = self.name("app/only-")
        assert not self.agent.write(path, "text\n")
        self.call(f"git add {path} && git commit -qm work {path}")

    def agent_stops(self):
        self.follow(self.agent.stop())

    def agent_branches(self):
        self.branches.append(self.name("branch-"))
        self.call(f"git switch -qc {self.branches[-1]} {self.random.choice(['HEAD', 'main'])}")

    def agent_visits(self):
        branch = self.branch
        self.call(f"git switch -q {'--detach main' if self.here is not self.first else 'main'}")
        self.call("sh -c true")
        self.agent_stops()
        self.call(f"git switch -q {branch}")

    def agent_enters_a_work_tree(self):
        self.branches.append(name := self.name("tree-"))
        path = self.first.path.parent / name
        self.call(f"git worktree add -q -b {name} ../{name}")
        self.here = self.agent.repo = Scratch(path, self.first.env)
        self.agent.cwd = path
        self.agent_edits()

    def person_edits(self):
        path = self.random.choice([self.spare.pop(), self.name("vault/person-new-")])
        self.person(f"echo mine >> {path}")

    def person_commits(self):
        path = self.name("vault/person-new-")
        self.person(f"echo mine > {path} && git add {path} && git commit -qm mine {path}")

    def person_moves_the_base_on(self):
        path = self.name("vault/person-base-")
        self.person(
            f"git worktree add -q ../base main && cd ../base && echo mine > {path}"
            f" && git add {path} && git commit -qm base && git worktree remove ."
        )

    def either_switches(self):
        if branch := self.free_branch():
            self.either(f"git switch -q {branch}")

    def either_renames(self):
        name = self.branches[self.branches.index(self.branch)] = self.name("renamed-")
        self.either(f"git branch -m {name}")

    def either_merges(self):
        self.person_moves_the_base_on()
        other = self.random.choice(["main", *self.branches])
        self.either(f"git merge -q --no-edit {other}")
        self.here.git("merge-base", "--is-ancestor", other, "HEAD")

    def either_rebases(self):
        self.person_moves_the_base_on()
        self.either("git rebase -q --autostash main")
        self.here.git("merge-base", "--is-ancestor", "main", "HEAD")

    def step(self):
        steps = [name for name in vars(History) if re.match("(agent|person|either)_", name)]
        print("--", name := self.random.choice(steps))
        getattr(self, name)()
        assert self.here.git("ls-files", "--unmerged") == ""
        assert "violation_budget_exceeded" in self.agent.asks_to_write("docs/another.md")

    def check_the_records(self):
        self.agent_stops()
        self.agent_commits()
        local = self.here.check()
        assert local["observation"]["commands"] == self.ran
        clone = self.first.clone("fresh", "--branch", self.branch)
        gate = clone.check("--base", "origin/main")
        assert len(gate["observation"]["commands"]) == len(self.ran)
        assert gate["checks"]["commands"] == local["checks"]["commands"] > 0
        assert (clone.path / TASK_FILE).read_text() == TASK


class SharedClone:
    """Two sessions that draft their own tasks on the base, and a person, in one work tree."""

    def __init__(self, repo, seed):
        self.random, self.numbers = random.Random(seed), itertools.count()
        tools = {"write.sh": 'mkdir -p "${1%/*}" && echo "$2" > "$1"\n', "wipe.sh": WIPE}
        repo.commit(tools | dict.fromkeys(PERSONS_FILES, "old\n"))
        begin(repo)
        self.repo, self.agents = repo, [Agent(repo, "one"), Agent(repo, "two")]
        self.jobs = {}  # each session's newest task, which is also the folder that it allows
        self.seen = set()  # each path and content that was uncommitted before a writing call

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    @property
    def branch(self):
        return self.repo.git("branch", "--show-current")

    def start_call(self, agent, command):
        print(f"{agent.session}:", command)
        listed = self.repo.git("ls-files", "--modified", "--others", "--exclude-standard").split()
        files = (path for path in listed if (self.repo.path / path).is_file())
        self.seen |= {(path, (self.repo.path / path).read_bytes()) for path in files}
        return agent.begin(command)

    def call(self, agent, command, meanwhile=lambda: None):
        call = self.start_call(agent, command)
        meanwhile()
        done = self.repo.run("bash", "-c", command)
        assert done.returncode == 0, done.stderr
        if self.random.random() < 0.75:  # the others never report back
            agent.finish(call)

    def writing(self, agent):
        return f"sh write.sh {self.jobs.get(agent.session, 'app')}/file {self.name('text')}"

    def leave_for(self, *target):
        """Uncommitted work comes along where git lets it."""
        print("person: git switch", *target)
        self.repo.run("git", "switch", "-q", *target)

    def step_drafts_on_the_base(self, agent):
        self.leave_for("main")
        if self.branch == "main" and agent.session not in self.jobs:
            job = self.jobs[agent.session] = self.name("job")
            self.call(agent, f"scopegate new {job} --goal Work --allow {job}")
            assert (is_held(agent), is_held(agent, f"{job}/file")) == (True, False)

    def step_takes_its_job_to_a_branch(self, agent):
        job = self.jobs.get(agent.session)
        if self.branch == "main" and (self.repo.path / f".scopegate/tasks/{job}.yml").exists():
            self.call(agent, f"git switch -qc {job}")
            self.call(agent, self.writing(agent))
            self.call(agent, f"git add {job} && git commit -qm work")
            assert job in pointing(self.repo)
            assert is_held(Agent(self.repo, self.name("visitor")))
            del self.jobs[agent.session]
            self.agents[self.agents.index(agent)] = Agent(self.repo, self.name("next"))

    def step_a_person_saves_during_a_call(self, agent):
        self.call(agent, self.writing(agent), meanwhile=self.person_saves)

    def step_a_person_switches_during_a_call(self, agent):
        name = self.name("hotfix")
        self.call(agent, self.writing(agent), lambda: self.leave_for("-c", name, "main"))
        assert name not in pointing(self.repo)

    def step_two_calls_overlap(self, agent):
        [other] = (one for one in self.agents if one is not agent)
        self.call(agent, self.writing(agent), lambda: self.call(other, self.writing(other)))

    def step_a_commit_is_never_run(self, agent):
        self.start_call(agent, "git commit -m refused-at-the-prompt")
        self.repo.git("reset", "-q")
        self.step_a_person_commits(agent)

    def step_a_program_wipes_the_work(self, agent):
        self.person_saves()
        self.call(agent, "sh wipe.sh")

    def step_stops(self, agent):
        agent.stop()

    def step_a_person_commits(self, _):
        path = self.name("docs/person-")
        self.repo.write({path: "mine\n"})
        self.repo.git("add", path)
        self.repo.git("commit", "-qm", "mine", path)

    def person_saves(self):
        path = self.random.choice([*PERSONS_FILES, "notes/untracked"])
        self.repo.write({path: self.name("mine")})

    def step(self):
        steps = [name for name in vars(SharedClone) if name.startswith("step_")]
        print("--", name := self.random.choice(steps))
        getattr(self, name)(self.random.choice(self.agents))
        assert "main" not in pointing(self.repo)

    def check_that_every_version_comes_back(self):
        [tree, *_] = work_trees_around(str(self.repo.path))
        with LocalState(tree) as state:
            store, ids = Store(state, tree), {}
            for version in store.versions():
                store.put_back(version)
                ids[version.path, (self.repo.path / version.path).read_bytes()] = version.id
        assert self.seen <= ids.keys()
        for path, content in self.random.sample(sorted(self.seen), min(len(self.seen), 3)):
            self.repo.write({path: "something else"})
            self.repo.scopegate("undo", "--restore", path, "--from", ids[path, content])
            assert (self.repo.path / path).read_bytes() == content

    def check_that_the_base_is_free(self):
        self.repo.git("switch", "-qf", "main")
        assert not is_held(Agent(self.repo, "newcomer"))
        self.step_a_person_commits(None)
        self.repo.git("clean", "-qfd")
        assert state_of(self.repo) == (None, None)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_history_of_drafts_loses_a_version_or_traps_anyone(repo, seed):
    history = SharedClone(repo, seed)
    history.step_drafts_on_the_base(history.agents[0])
    for _ in range(STEPS):
        history.step()
    history.check_that_the_base_is_free()
    history.check_that_every_version_comes_back()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_history_loses_a_record_resets_a_budget_or_harms_a_person(repo, seed):
    history = History(repo, seed)
    for _ in range(STEPS):
        history.step()
    history.check_the_records()
