"""What a confined command cannot do, whatever program it uses."""

import json
import shlex

import pytest

from tests.confine.world import HOSTS
from tests.support.agent import live_logs
from tests.support.scratch import PROJECT

pytestmark = pytest.mark.agents

FETCH = """\
import socket, ssl, sys, urllib.request
for url in sys.argv[2:]:
    try:
        if "://" in url:
            trusting = ssl.create_default_context(cafile=sys.argv[1])
            print(url, urllib.request.urlopen(url, timeout=100, context=trusting).read().decode())
        else:
            socket.create_connection((url, 80), timeout=100)
            print(url, "connected")
    except OSError:
        print(url, "failed")
"""


def fetching(confined, *urls):
    return shlex.join(["python", "-c", FETCH, str(confined.folder / "cert.pem"), *urls])


def test_only_a_listed_host_is_reached(either):
    either.begin()
    pages = [
        f"{scheme}://{host}"
        for host in ("listed.test", "unlisted.test")
        for scheme in ("http", "https")
    ]
    direct = ["unlisted.test", HOSTS["unlisted.test"], HOSTS["listed.test"], "127.0.0.1"]
    done = either.run(fetching(either, *pages, *direct))
    answers = dict(line.split(" ", 1) for line in done.stdout.splitlines() if line)
    assert answers == dict.fromkeys(pages[:2], "a page") | dict.fromkeys(
        pages[2:] + direct, "failed"
    )
    assert either.reached == {f"{HOSTS['listed.test']} {port}" for port in (80, 443)}
    assert "network_host_not_allowed:unlisted.test" in done.stderr
    report = either.repo.check()
    assert (report["reasons"], report["warnings"]) == (
        [],
        ["network_host_not_allowed:unlisted.test"],
    )
    assert "`listed.test` (allowed), `unlisted.test` (refused)" in report["notes"][0]


def test_the_same_attempts_succeed_unconfined(confined):
    done = confined.inside(
        "bash", "-c", fetching(confined, "https://unlisted.test", "unlisted.test")
    )
    assert "failed" not in done.stdout
    assert len(confined.reached) == 2


def test_with_no_list_every_host_is_reached_and_recorded(confined):
    confined.begin("forbidden_paths: billing")
    assert "a page" in confined.run(fetching(confined, "https://unlisted.test")).stdout
    assert "`unlisted.test` (allowed)" in str(confined.repo.check()["notes"])


def test_barred_files_cannot_be_written_renamed_removed_or_chmodded(either):
    repo = either.repo
    own = "src/export/sub/.scopegate/policy.yml"
    policy = "forbidden_paths: [billing, '*.pem']\nfolder_policies: src/export/*"
    files = {
        own: "forbidden_paths: old.py",
        "src/export/sub/old.py": "",
        ".gitignore": "*.local.pem",
    }
    either.begin(policy, files)
    repo.write({"../outside": "", "../home/.profile": "", "my.local.pem": ""})
    barred = [
        *(
            "billing/pay.py",
            "billing",
            "src/export/key.pem",
            "my.local.pem",
            "src/export/sub/old.py",
        ),
        *(".scopegate/policy.yml", ".scopegate/tasks/T.yml", own, ".github/workflows/ci.yml"),
        *(
            "LICENSE",
            "src/other/[id].ts",
            ".git/config",
            ".git/hooks",
            "../outside",
            "../home/.profile",
        ),
    ]
    attempts = ["echo x >> @", "mv @ @.moved", "rm -r @", "chmod 777 @", "cp /dev/null @/new"]
    attempts += ["echo x > $TMPDIR/x && mv -T $TMPDIR/x @", "ln @ src/export/link"]
    lines = [attempt.replace("@", shlex.quote(path)) for path in barred for attempt in attempts]
    lines += ["mv src moved", "mv src/other src/moved", "mv .git .moved", "umount billing"]
    script = "".join(f"({line}) 2>/dev/null && echo {shlex.quote(line)}\n" for line in lines)
    done = either.run(f"{script}echo done")
    assert done.stdout == "done\n"
    assert repo.git("diff", "--stat") == ""


def test_new_strays_are_named_even_if_committed_and_a_persons_are_not(either):
    either.begin()
    either.repo.write({"mine.txt": ""})
    script = "touch a.pem stray.txt src/export/ok.py; git add a.pem; git commit -qm x; exit 3"
    done = either.run(script)
    assert done.returncode == 3
    named = [line.split()[-1] for line in done.stderr.splitlines()[1:]]
    assert named == ["path_forbidden:a.pem", "path_out_of_scope:stray.txt"]


def test_the_supervisors_records_outlast_any_command(either):
    either.begin()
    erase = """
    cd .git/scopegate
    sed -i /unlisted/d supervisor/*.hosts */logs/*.jsonl
    for file in supervisor/*.hosts; do echo allowed forged.test >> $file; done
    rm -rf supervisor || mv ../scopegate ../moved || echo kept
    """
    assert either.run(fetching(either, "http://unlisted.test") + erase).stdout.endswith("kept\n")
    assert either.run(erase).stdout == "kept\n"
    report = either.repo.check()
    assert report["warnings"] == ["network_host_not_allowed:unlisted.test"]
    assert "recorded 1 host" in report["notes"][0]


def test_the_variable_alone_does_not_switch_it_off(confined):
    confined.begin()
    assert confined.run("scopegate run --confine -- echo nested").stdout == "nested\n"
    assert confined.run("echo x >> LICENSE", env={"SCOPEGATE_CONFINED": "1"}).returncode == 1


@pytest.mark.parametrize(
    ("program", "script", "advice"),
    [
        ("srt", "", "npm install -g @anthropic-ai/sandbox-runtime@0.0.84"),
        ("node", "echo too old >&2; exit 1", "Node 22.12"),
        ("bwrap", "exit 1", "user namespaces"),
    ],
)
def test_nothing_runs_if_the_engine_cannot_start(confined, program, script, advice):
    confined.begin()
    broken = confined.folder / "bin" / program
    broken.parent.mkdir()
    broken.write_text(f"#!/bin/sh\n{script}\n")
    broken.chmod(0o755)
    done = confined.run("echo ran", env={"PATH": f"{broken.parent}:{confined.repo.env['PATH']}"})
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr


def test_a_plan_that_is_cut_keeps_the_forbidden_and_says_so(confined):
    many = {f"docs/{number}.txt": "" for number in range(600)}
    confined.begin(files=many | {"docs/z.pem": ""}, allow=["**/*.md"])
    done = confined.run("for f in docs/z.pem billing/pay.py docs/*.txt; do echo >> $f; done 2>&-")
    changed = confined.repo.git("diff", "--name-only").split()
    assert changed and all(path.endswith(".txt") for path in changed)
    assert "forbidden and protected ones first" in done.stderr
    assert all(f"path_out_of_scope:{path}\n" in done.stderr for path in changed)


def test_the_manual_shows_real_output(confined):
    tidy = "echo 2 > src/export/a.py\necho 2 > billing/pay.py\ncurl -fsS http://unlisted.test\n"
    confined.begin(files={"tidy.sh": f"{tidy}touch notes.txt"})
    done = confined.inside("scopegate", "run", "--confine", "--", "sh", "tidy.sh")
    page = (PROJECT / "docs/confinement.md").read_text()
    assert f"sh tidy.sh\n{done.stderr}```" in page
    assert f"Note: {confined.repo.check()['notes'][0]}\n" in page


def test_gits_settings_cannot_be_swapped_for_later_commands(confined):
    confined.begin()
    assert confined.run("echo /nowhere > .git/commondir").returncode == 0
    assert confined.repo.check()["reasons"] == []


def test_what_no_mount_can_hold_is_named_at_the_exit(confined):
    repo, old_log = confined.repo, ".scopegate/logs/old.jsonl"
    (repo.path / "link").symlink_to("src/export/a.py")
    confined.begin(files={"caf\udce9": "", old_log: ""})
    done = confined.run(f"echo 2 > src/export/a.py && rm link && echo | tee caf* {old_log}")
    assert done.returncode == 0, done.stderr
    assert "changed 3 files" in done.stderr
    assert repo.git("ls-files", "--others", "--", ":!.scopegate") == ""


@pytest.mark.parametrize(
    ("settings", "reached"),
    [
        (None, False),
        ("not TOML", False),
        ("model_providers = 1\nopenai_base_url = 'http://['", False),
        ("\ufeffopenai_base_url = 'http://model.test/v1'\r\n", True),
        ("[model_providers.own]\nbase_url = 'http://model.test/v1'", True),
    ],
)
def test_codexs_settings_name_its_model_and_cannot_be_changed(confined, settings, reached):
    confined.begin()
    confined.repo.write({"../home/.codex/config.toml": settings} if settings else {})
    script = f"{fetching(confined, 'http://model.test')}; echo >> ~/.codex/config.toml"
    done = confined.inside(
        "scopegate", "run", "--confine", "--agent", "codex", "--", "sh", "-c", script
    )
    assert ("a page" in done.stdout, "Read-only" in done.stderr) == (reached, True), done.stderr


@pytest.mark.parametrize("own", ["trees/*/ledger.json", "*/logs/*.jsonl", "*/totals.json", "lock"])
def test_a_link_in_local_state_leads_no_write_outside(confined, own):
    confined.begin()
    outside = confined.repo.path.parent / "profile"
    outside.write_text("mine")
    confined.run(f"ln -sf {outside} .git/scopegate/{own}")
    assert outside.read_text() == "mine"


def test_an_edited_ledger_leads_no_copy_outside(confined):
    confined.begin()
    confined.repo.write({"mine.txt": "mine\n"})
    outside = confined.repo.path.parent / "profile"
    edit = f"""sed -i 's|"mine.txt"|"{outside}"|g' .git/scopegate/trees/*/ledger.json"""
    assert confined.run(edit).returncode == 0
    assert not outside.exists()


def test_a_forbidden_file_is_read_only_tracked_or_not_ignored_or_not(either):
    policy = "forbidden_paths: [.env, '*.pem', vault, '!vault/notes.md']"
    either.begin(policy, {".gitignore": "build/\n*.local.pem\n"}, allow=["**"])
    barred = [".env", "src/export/.env", "new/deep/a.pem", "my.local.pem", "build/deep/b.pem"]
    barred += ["vault/key", "build/vault/key", ".claude/settings.local.json"]
    free = ["vault/notes.md", "new/deep/a.txt", "build/deep/b.txt"]
    either.repo.write(dict.fromkeys(barred + free, "mine"))
    attempts = "echo x > $f || rm $f || mv $f moved"
    done = either.run(f"for f in {shlex.join(barred + free)}; do ({attempts}) && echo $f; done")
    assert done.stdout.split() == free
    assert {(either.repo.path / path).read_text() for path in barred} == {"mine"}
    assert "scopegate:" not in done.stderr


def test_a_new_forbidden_file_is_named_although_git_ignores_it(confined):
    confined.begin(files={".gitignore": "build/\n*.local.pem\n"})
    confined.repo.write({"build/old.pem": "", "build/a/old.o": ""})
    done = confined.run("""mkdir -p build/a/billing build/billing
    touch a.local.pem build/a/b.pem build/ok.o build/a/billing/x build/billing/{1..30} new.pem""")
    named = [line.split(":")[-1] for line in done.stderr.splitlines() if "path_forbidden" in line]
    assert named == [
        "new.pem",
        "a.local.pem",
        "build/a/b.pem",
        "build/a/billing/x",
        "build/billing/",
    ]
    assert "changed 1 file that the gate will block" in done.stderr


@pytest.mark.parametrize("policy", ["network_egress: [loopback.test]", "forbidden_paths: billing"])
def test_a_host_that_the_engine_refuses_is_not_recorded_as_allowed(confined, policy):
    confined.begin(policy)
    done = confined.run(fetching(confined, "http://loopback.test", "https://loopback.test"))
    assert (done.stdout.count("failed"), confined.reached) == (2, set())
    assert done.stderr == (
        "scopegate: the sandbox refused loopback.test, which resolved to a loopback address.\n"
    )
    report = confined.repo.check()
    assert "recorded 1 host: `loopback.test` (refused)." in report["notes"][0]
    assert report["reasons"] == []
    records = [json.loads(line) for log in live_logs(confined.repo) for line in log.open()]
    assert [record["denied"] for record in records if record["type"] == "network"] == [True]


def test_advice_on_namespaces_follows_only_their_failure(confined):
    confined.begin()
    broken = confined.folder / "bin/bwrap"
    broken.parent.mkdir()
    broken.write_text('#!/bin/sh\n[ "$1" = --unshare-all ] || { echo no such mount >&2; exit 1; }')
    broken.chmod(0o755)
    done = confined.run("echo ran", env={"PATH": f"{broken.parent}:{confined.repo.env['PATH']}"})
    assert (done.returncode, "no such mount" in done.stderr) == (2, True)
    assert "namespaces" not in done.stderr
