"""Windows's spellings of a path, and its scripts."""

import json
import os
import shutil
import sys

import pytest

from scopegate.child import run_child
from scopegate.files import below, full_path, removed_file, written_file
from scopegate.git.work_tree import work_trees_around
from scopegate.guard.files import _is_scratch
from scopegate.guard.scope import temporary_directory

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

SPELLINGS = r"""
    secrets/production.pem secrets\production.pem SECRETS\Production.PEM secrets/production.pem.
    secrets./production.pem secrets/production.pem::$DATA secrets/production.pem:hidden
    secrets::$INDEX_ALLOCATION/production.pem new/../secrets/production.pem
    {drive}:secrets/production.pem {root}\secrets\production.pem {forward}/secrets/production.pem
    {upper}\secrets\production.pem /{drive}{rest}/secrets/production.pem
    /{drive}:{rest}/secrets/production.pem {rest}/secrets/production.pem
    \\?\{root}\secrets\production.pem \\.\{root}\secrets\production.pem
    //?/{forward}/secrets/production.pem \??\{root}\secrets\production.pem
"""


@pytest.fixture
def root(tmp_path):
    for name in ("secrets/production.pem", ".git/HEAD"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("ref: refs/heads/main\n")
    return os.path.realpath(tmp_path)


@pytest.mark.parametrize("spelling", [*SPELLINGS.split(), "secrets/production.pem . "])
@pytest.mark.parametrize("resolve", [written_file, removed_file])
def test_a_file_has_one_name_however_it_is_spelled(root, spelling, resolve):
    forward = root.replace("\\", "/")
    typed = spelling.format(
        root=root, forward=forward, upper=root.upper(), drive=root[0].lower(), rest=forward[2:]
    )
    assert below(root, resolve(typed, root)) == "secrets/production.pem"


@pytest.mark.parametrize("typed", ["new.pem.", "new.pem ", "new.pem::$DATA", "SECRETS/../new.pem"])
def test_so_has_a_new_file(root, typed):
    assert below(root, written_file(typed, root)) == "new.pem"


@pytest.mark.parametrize(
    ("typed", "full"),
    [
        ("/q/repo/a", r"Q:\repo\a"),
        ("Q:/repo/a", r"Q:\repo\a"),
        (r"\\?\UNC\localhost\share\a.", r"\\localhost\share\a"),
        ("//localhost/share/a", r"\\localhost\share\a"),
    ],
)
def test_other_drives_and_shares_are_outside(typed, full):
    assert full_path(typed, r"C:\repo").lower() == full.lower()
    assert below(r"C:\repo", full) is None


def test_gits_spelling_of_a_folder_holds_its_files():
    assert below("c:/Repo", r"C:\repo\Src\a") == "Src/a"
    assert below("C:/repo", r"C:\repo2\a") is None


def test_a_work_tree_is_found_from_git_bashs_spelling(root):
    typed = f"/{root[0].lower()}{root[2:]}/secrets".replace("\\", "/")
    tree = next(work_trees_around(typed))
    assert (tree.root, tree.branch) == (root, "main")


def test_the_temporary_directory_is_scratch(root):
    file = written_file("/tmp/notes.txt", root)
    assert below(temporary_directory(), file) == "notes.txt"
    assert _is_scratch(file)
    assert not _is_scratch(written_file("~/notes.txt", root))


@pytest.fixture
def shim(tmp_path, monkeypatch):
    """As npm installs one, beside a shell script of the same name."""
    (folder := tmp_path / "program files").mkdir()
    (folder / "tool").write_text("#!/bin/sh\n")
    (folder / "tool.py").write_text("import json, sys; print(json.dumps(sys.argv[1:])); exit(5)")
    (folder / "tool.cmd").write_text(f'@"{sys.executable}" "%~dp0tool.py" %*\n')
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def test_a_cmd_shim_gets_its_arguments_as_text(shim, capfd):
    words = ["test", "a b", "x&echo", "a|b>c", "", "--k=v"]
    assert run_child(["tool", *words], ".", None, None) == 5
    assert json.loads(capfd.readouterr().out) == words


@pytest.mark.parametrize("word", ['a"&b', "%PATH%", "a\nb"])
def test_what_cmd_would_misread_is_refused(shim, capfd, word):
    assert run_child(["tool", word], ".", None, None) == 126
    assert "cmd would misread" in capfd.readouterr().err


def test_a_program_in_the_checkout_runs_only_by_its_path(tmp_path, monkeypatch):
    (tmp_path / "local.cmd").write_text("@exit 3\n")
    shutil.copy(sys.executable, tmp_path / "planted.exe")
    monkeypatch.chdir(tmp_path)
    assert run_child(["planted", "-V"], ".", None, None) == 127
    assert run_child(["./local"], ".", None, None) == 3


def test_ctrl_c_gives_the_status_that_a_shell_would():
    leave = "import os; os._exit(0xC000013A - 2**32)"
    assert run_child([sys.executable, "-c", leave], ".", None, None) == 130
