"""A published log holds only words on the allow list, and is judged as the live log is."""

import json
import random

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.command_line import PRESETS
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide
from scopegate.guard.seal import mask_for
from scopegate.inputs.logs import published_records, read_runs
from scopegate.render.markdown import render_markdown
from scopegate.shell.analyse import analyse
from scopegate.shell.mask import Mask
from scopegate.state.local_state import timestamp
from tests.shell.verdicts import PLACE, lines

TRACKED = {"src", "src/cart.py", "tests", "tests/test_cart.py"}
# Each § is a private value, bare where a shell word can stand. Each ¤ is one label of a host.
SHAPES = lines(r"""
    vault login §
    mysql -p§ -u § --password=§ --user § -e "select '§' from §"
    TOKEN=§ V§=§ make §
    A=1 B='§ §' make
    A=1 B=§ make
    export KEY=§; x=§; echo "$x" ${y:-§} $V§ $((1 + 2))
    echo § > src/§ 2>> /var/§/log < §
    cat > src/cart.py <<'§'⏎§ --§ = 1⏎§
    python3 - <<E⏎print("§ $(echo §)")⏎E
    bash <<E⏎echo §⏎E
    grep -e "--§" <<< § <(echo §) `echo §`
    git commit -m "$(cat <<'E'⏎fix §⏎E⏎)"
    curl -H 'Authorization: §' https://§:§@example.com/§?§=§#§
    curl "$URL/§"
    ssh §@build.test echo §
    ls # §
    # §
    bash -lc 'echo § | docker login -p § # §'
    sudo -X § uv run --env-file § pytest -k §
    echo "§
    if § then ) §
    eval §; § §
    $(echo §) §
    $V§ §; echo $((V§))
    f§() { echo $1; }; f§ §
    "$V§/bin/frob" §
    v§=$(grep -n § a | cut -d: -f1); echo $((v§))
    cd /home/§ && /opt/§/bin/frob §/../src ~/§
    for v in § §; do rm -fr "src/$v"; done
    case § in §) ls;; esac
    list=(§ §); echo {§,§} $'ls\0§' 9§
    git -C § push origin § -f
    git push origin fix-cart
    git commit -anm § && git clean -df §
    frob § git push -uf §
    find . -name § -exec rm {} \;
    scopegate run -- pytest -k §
    pytest -k §
    pytest -q tests/test_cart.py
    cd /srv/shop && pytest -q tests/test_cart.py
    echo …
    §
    TOKEN= § pytest
    ./§ -q; /opt/§; src/§; ~/§; sudo §; xargs §; uv run §; bash -c §
    tool § --§ -§ --§=§ ---§ --no-§ -x§ --user§ +§
    git § && npm run § && docker compose § && scopegate §
    §=1 make; §+=1; export §; unset §; read §; for § in a; do :; done
    §() { ls; }; function § { ls; }
    wget --http-password § https://files.example/a
    curl -H Authorization: Bearer § https://api.example.com
    curl https://¤.hooks.example/in https://a.¤.example.com http://¤ §.§ §.example.com
    curl https://¤.¤:¤/§@example.com; curl -x §.§:80 --resolve a:1:§ example.com
    ssh §; ssh -J §.§ §@§.§; scp a §.§:§; nc §.§ 1; echo > /dev/tcp/§.§/1
    git clone §@§.§:§; git push §://example.com; pip install -i https://¤.a.example §
    https_proxy=§.§ curl https://api.example.com
    ls {§}>a §>a >&§ <&§ >§ &>§ <>§ >|§
    ((§)); ((§ = 1)); echo $[§]; [[ § =~ § ]]; a[§]=1; for ((§;;)); do :; done
    $@§ a
    $*§ a
    ${§} a; ${!§}; ${a/§/§}; `§ '`
    coproc § { ls; }; select § in a; do :; done; alias §=§; trap § §
    pwsh -c '§ -§ §'; cmd /c § /§
    scopegate undo src/§ §
    scopegate undo --restore §
""")
# The secret takes the place of each of these words in turn, or goes before it or into it.
ORDINARY = lines(r"""
    cd src && A=1 timeout 5 pytest -q --tb=short tests/test_cart.py > out.txt 2>&1 | tail
    git -C src push -u origin fix-cart && gh pr create --title fix
    curl -sS -H x --proxy localhost https://example.com/a -o src/cart.py
    for f in src/* ; do if [ -f "$f" ] ; then cat "$( ls $f )" ; fi ; done
    sudo -u root bash -c ' ssh -p 22 build.test make test ' <<E ⏎ ls ⏎E
""")
FORMS = [
    "§",
    "-§",
    "--§",
    "--§=1",
    "§=1",
    "§.§",
    "./§",
    "/§",
    "$§",
    "'§'",
    ">§",
    "<<§",
    "#§",
    "§:",
    "https://¤.a.example",
    "§@§",
    "$(§)",
]
EGRESS = [[], ["example.com"], ["*.example.com"], ["*.hooks.example", "files.example"], ["*.test"]]
PATTERNS = [
    *("scopegate *", "sudo", "git push", "curl"),
    *("git commit --no-verify *", "git clean -fd *", "Bash(vault login:*)", "Bash(ls # a)"),
    *("vault *", "mysql -p*", "pytest *", "pytest -k *q*", "* *q*", "*7", "A=* *", "A=* B=* make"),
    *("git push --force *", "rm -rf *", "echo …", "vault login …", "*…*", "curl *://*", "make *"),
]
FETCHED = [
    {"host": "https://zq7k@example.com/zq7k"},
    {"host": "zq7k.hooks.example", "has_scheme": True},
    {"host": "zq7k.api.example.com", "has_scheme": True},
    {"host": "zq7k", "has_scheme": True},
    {"host": "zq7k.zq7k"},
    {"host": "zq 7k.example.com"},
]


def policy(**keys):
    return load_contract(json.dumps({"version": 1, **keys}).encode(), "policy.yml", "policy")


def generated_policy(rng, commands):
    def entries(most):
        return rng.sample(PATTERNS, rng.randint(1, most)) + rng.sample(commands, bool(commands))

    keys = {
        "allowed_commands": entries(6) + rng.sample(PRESETS, 2),
        "forbidden_commands": entries(2),
        "approvals_required": [{"name": "risky", "commands": entries(2)}],
        "acceptance_criteria": ["pytest -q tests/test_cart.py", *commands[:1]],
        "network_egress": rng.choice(EGRESS),
        "max_commands": rng.randint(0, 3),
    }
    return policy(**{key: value for key, value in keys.items() if rng.random() < 0.6})


def filled(rng, shape):
    """Every private value holds `zq`. Some could pass for a program, an option or a host."""
    letters = "".join(rng.choices("abcdefgh", k=rng.randint(1, 9)))
    value = rng.choice(["azq§", "azq§", "a-zq§", "AZQ§", "Azq7§=", "azq§.x/y", "azq_9§", "0zq§"])
    value = value.replace("§", letters)
    shape = shape.replace("¤", f"azq{letters}")
    return shape.replace("§", value + str(rng.randrange(3)) * rng.randrange(2))


def live_log(rng, commands):
    records = [{"type": "start", "run": "r", "root": PLACE.root, "tmp": "/zq7k", "user": "zq7k"}]
    for command in commands:
        place = rng.choice([{}, {}, {"cwd": "src/zq7k"}, {"cwd": "/zq7k"}, {"work_tree": "/zq7k"}])
        place |= rng.choice([{}, {"on_branch": "zq7k"}, {"denied": rng.random() < 0.3}])
        records.append({"type": "command", "id": len(records), "command": command, **place})
        records.append({"type": "result", "id": len(records) - 1, "exit_code": rng.randrange(2)})
    for host in rng.sample(FETCHED, 2):
        records.append({"type": "network", "denied": rng.random() < 0.3, **host})
    return jsonl({**record, "at": timestamp(1e9 + n * 7.001)} for n, record in enumerate(records))


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def report(contract, log):
    return decide(
        Case((AppliedContract(contract),), runs=tuple(read_runs([("r.jsonl", log)], PLACE)))
    )


def gist(judged):
    """A host that was refused and one that was reached can become one finding, which blocks."""
    codes = {(finding.code, finding.severity) for finding in judged.findings}
    if ("network_host_not_allowed", "block") in codes:
        codes.discard(("network_host_not_allowed", "warning"))
    return codes, [(usage.name, usage.used) for usage in judged.usages]


def published(contract, live):
    return jsonl(published_records(live, Mask([contract], TRACKED), PLACE))


@pytest.mark.parametrize("shape", SHAPES)
def test_no_private_value_is_published(shape):
    rng = random.Random(shape)
    for _ in range(8):
        contract = generated_policy(rng, [])
        log = published(contract, live_log(rng, [filled(rng, shape)]))
        shown = log.decode() + render_markdown(report(contract, log))
        assert "zq" not in shown.lower()
        assert PLACE.root not in shown


@pytest.mark.parametrize("line", ORDINARY)
def test_no_position_in_a_line_publishes_a_value(line):
    rng, words = random.Random(line), line.split(" ")
    for at, word in enumerate(words):
        commands = []
        for form in FORMS:
            secret = filled(rng, form)
            for change in ([secret], [secret, word], [word + secret]):
                commands.append(" ".join([*words[:at], *change, *words[at + 1 :]]))
        contract = generated_policy(rng, [])
        live = live_log(rng, commands)
        log = published(contract, live)
        assert [record for record in log.decode().lower().split("\n") if "zq" in record] == []
        assert gist(report(contract, log)) == gist(report(contract, live))


@pytest.mark.parametrize("seed", range(10))
def test_the_masked_log_gets_the_same_verdict(seed):
    rng = random.Random(seed)
    for _ in range(50):
        commands = [filled(rng, shape) for shape in rng.choices(SHAPES, k=rng.randint(1, 3))]
        spelled = [c for c in commands if c.isprintable() and rng.random() < 0.2]
        contract, live = generated_policy(rng, spelled), live_log(rng, commands)
        expected = gist(report(contract, live))
        assert gist(report(contract, published(contract, live))) == expected, commands


@pytest.mark.parametrize(("second", "count"), [("a", 1), ("b", 2)])
def test_only_the_same_command_pairs_with_its_wrapper(second, count):
    contract = policy(max_commands=9)
    live = live_log(random.Random(0), ["scopegate run -- make a", f"make {second}"])
    assert ("commands", count) in gist(report(contract, published(contract, live)))[1]


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("pytest  -q 'tests/test_cart.py' 2>&1|tail", None),
        ('cd "$(git rev-parse --show-toplevel)" && ./lint --no-cache src/', None),
        ("cd src && bash -c 'cat cart.py'", None),
        ("vault login s3cr3t # staging", "vault login …"),
        ("mysql -ps3cr3t --user=jane < src/dump.sql", "mysql -p… --user=… <src/…"),
        ("curl https://jane:s3cr3t@example.com/a?b", "curl …example.com…"),
        ("/home/jane/make 123456>src/cart.py", "…/make …>src/cart.py"),
        ("git commit -m 'add a test'", "git commit -m …"),
        ("# a\n\ngo test -count=7\n\nls\n", "go test -count=…\nls"),
        ("frob 'a", "…"),
        ("TOKEN= s3cr3t pytest --s3cr3t --tb=x", "…= … pytest … --tb=…"),
        ("wget --http-password s3cr3t https://a.test", "wget --http-password … https://a.test"),
        ("curl https://t0k3n.hooks.example/in", "curl https://….hooks.example…"),
        ("curl http://10.1.2.3/ http://intranet/ db.corp.test", "curl http://… http://… …"),
        ("scopegate undo --restore src/cart.py", None),
    ],
)
def test_what_stays(line, masked):
    assert Mask([], TRACKED).line(analyse(line, PLACE)).text == (masked or line)


def test_a_program_stays_if_it_is_installed(tmp_path, monkeypatch):
    for name in ("frob", "frob.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    line = analyse("frob a | /home/jane/frob | grob", PLACE)
    assert mask_for([], []).line(line).text == "frob … | …/frob | …"


@pytest.mark.parametrize(
    ("egress", "command", "shown", "passes"),
    [
        (["a.b.example.com"], "ssh a.b.example.com", "a.b.example.com", True),
        (["*.b.example.com"], "curl https://x.a.b.example.com", "….b.example.com", True),
        (["*.example.com"], "ssh a.example.com", "….example.com", True),
        (["example.com"], "curl https://a.example.com", "….example.com", False),
        (["*.b.example.com"], "curl https://a.example.com", "….example.com", False),
        (["*.example.com"], "curl https://example.com", "example.com", False),
        (["example.com"], "ssh a.example.com", "…", False),
    ],
)
def test_a_shortened_host_carries_what_it_matched(egress, command, shown, passes):
    contract = policy(network_egress=egress)
    live = jsonl([{"type": "command", "at": timestamp(0), "command": command}])
    log = published(contract, live)
    assert json.loads(log)["analysis"]["hosts"] == [shown]
    assert report(contract, log).reasons == (
        [] if passes else [f"network_host_not_allowed:{shown}"]
    )


def test_a_shortened_host_passes_for_no_host_that_is_listed_later():
    live = jsonl([{"type": "command", "at": timestamp(0), "command": "curl https://a.example.com"}])
    log = published(policy(max_commands=9), live)
    assert report(policy(network_egress=["example.com"]), log).state == "blocked"


def test_paths():
    paths = ["src/cart.py", "src/a/b.py", "notes.txt", "/src/cart.py", "~/a", "a/../src"]
    assert list(map(Mask([], TRACKED).path, paths)) == ["src/cart.py", "src/…", *"…………"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_later_pattern_matches_only_what_it_would_have(shape):
    later = policy(allowed_commands=[p for p in PATTERNS if "…" not in p]).allowed_commands
    line = analyse(filled(random.Random(shape), shape), PLACE)
    masked = Mask([policy(allowed_commands=["A=* ls"])], TRACKED).line(line)
    for before, after in zip(line.steps, masked.steps, strict=True):
        assert later.match(before.text) or not later.match(after.text)
