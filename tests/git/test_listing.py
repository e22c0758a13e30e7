"""Listing many places at once gives what listing each would."""

import pytest

from scopegate.git.listing import committed_at, files_at, ignored_among, ignored_at
from scopegate.git.process import user_git


@pytest.mark.parametrize("count", [3, 300])
def test_each_place_gets_its_own_files(repo, count):
    folders = [f"packages/p{number}" for number in range(count)]
    tracked = {f"{folder}/index.js": "" for folder in folders}
    repo.commit({".gitignore": "*.log\n", "packages/other/index.js": "", **tracked})
    repo.write({"packages/p1/new [1].js": "", "packages/p2/run.log": "", "packages/p1x/a.js": ""})
    git = user_git(str(repo.path))

    files = files_at(git, folders)
    assert sorted(files.pop("packages/p1")) == ["packages/p1/index.js", "packages/p1/new [1].js"]
    assert all(paths == [f"{folder}/index.js"] for folder, paths in files.items())
    ignored = {folder: paths for folder, paths in ignored_at(git, folders).items() if paths}
    assert ignored == {"packages/p2": ["packages/p2/run.log"]}
    assert committed_at(git, "HEAD", folders) == set(tracked)


def test_more_paths_than_a_command_line_holds_are_ignored_but_for_the_tracked_one(repo):
    repo.commit({"dist/kept.js": ""})
    repo.commit({".gitignore": "dist/\n"})
    built = {f"dist/{'long-name-' * 20}{number}.js" for number in range(12_000)}
    built.add("dist/odd\nname \udcff.js")
    asked = {*built, "dist/kept.js", "src/a.js", ":(top)a"}
    assert ignored_among(user_git(str(repo.path)), asked) == built
