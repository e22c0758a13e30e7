"""The files and folders that a command line would write."""

import os

from scopegate.app.guard.actions import judge_files
from scopegate.app.guard.paths import judge_folders, off_limits
from scopegate.app.guard.session import Session
from scopegate.app.guard.targets import line_targets, written_file
from scopegate.core.command_line import CommandLine, Place
from scopegate.core.report import Finding
from scopegate.shell.analyse import analyse
from scopegate.store.files import below

_SIGNS_OF_GUARDED = (".scopegate/tasks/", ".git/scopegate", "settings.", "hooks.json", "/hooks/")


def judge_line_writes(session: Session, line: CommandLine, place: Place) -> Finding | None:
    return _names_what_it_may_not_write(session, line, place) or _files(session, line, place)


def _files(session: Session, line: CommandLine, place: Place) -> Finding | None:
    root = session.store.root
    if line.writes and any(step.text.startswith("cd ") for step in line.steps):
        # Unlike the gate, a hook can see that a `cd` will not fail.
        exists = place._replace(is_folder=lambda path: os.path.isdir(os.path.expanduser(path)))
        line = analyse(line.text, exists)
    folders = [written_file(folder, root) for folder in line.folders]
    return judge_folders(session, folders) or judge_files(session, *line_targets(line, root))


def _names_what_it_may_not_write(
    session: Session, line: CommandLine, place: Place
) -> Finding | None:
    """What an unknown program writes can't be told, so it is not handed these files at all."""
    root = session.store.root
    for step in line.steps:
        restores_other_text = step.reads_as("git restore") and (
            " -s" in step.text or "--source" in step.text
        )
        if step.free or (step.presets and not restores_other_text):
            continue
        for word in step.text.replace("=", " ").split()[1:]:
            if any(sign in word for sign in _SIGNS_OF_GUARDED):
                file = written_file(word, written_file(place.cwd, root))
                path = below(root, file)
                if path and (refusal := off_limits(session, file, path)):
                    return refusal
    return None
