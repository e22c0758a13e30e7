"""A published log holds only words on the allow list, and is judged as the live log is."""

import json
import random

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.command_line import PRESETS
from scopegate.core.contract import Layer
from scopegate.core.decide import decide
from scopegate.inputs.logs import published_records, read_runs
from scopegate.render.markdown import render_markdown
from scopegate.shell.analyse import analyse
from scopegate.shell.mask import Mask
from scopegate.state.local_state import timestamp
from tests.shell.verdicts import PLACE, lines

TRACKED = {"src", "src/cart.py", "tests", "tests/test_cart.py"}
# Each § is a private value, bare where a shell word can stand.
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
""")
PATTERNS = [
    *("git commit --no-verify *", "git clean -fd *", "Bash(vault login:*)", "Bash(ls # a)"),
    *("vault *", "mysql -p*", "pytest *", "pytest -k *q*", "* *q*", "*7", "A=* *", "A=* B=* make"),
    *("git push --force *", "rm -rf *", "echo …", "vault login …", "*…*", "curl *://*", "make *"),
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
        "network_egress": rng.choice([[], ["example.com"]]),
        "max_commands": rng.randint(0, 3),
    }
    return policy(**{key: value for key, value in keys.items() if rng.random() < 0.6})


def filled(rng, shape):
    """Every private value holds `zq`, and a digit that no option's name would."""
    value = rng.choice(["zq7k7", "Azq7k=", "zq7k.x/y", "zq7k_9", "0zq7k"])
    return shape.replace("§", value + str(rng.randrange(3)) * rng.randrange(2))


def live_log(rng, commands):
    records = [{"type": "start", "run": "r", "root": PLACE.root, "tmp": "/zq7k", "user": "zq7k"}]
    for command in commands:
        place = rng.choice([{}, {}, {"cwd": "src/zq7k"}, {"cwd": "/zq7k"}, {"work_tree": "/zq7k"}])
        place |= rng.choice([{}, {"on_branch": "zq7k"}, {"denied": rng.random() < 0.3}])
        records.append({"type": "command", "id": len(records), "command": command, **place})
        records.append({"type": "result", "id": len(records) - 1, "exit_code": rng.randrange(2)})
    records.append({"type": "network", "host": "https://zq7k@example.com/zq7k"})
    return jsonl({**record, "at": timestamp(1e9 + n * 7.001)} for n, record in enumerate(records))


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def report(contract, log):
    return decide(Case((Layer(contract),), runs=tuple(read_runs([("r.jsonl", log)], PLACE))))


def gist(judged):
    codes = {(finding.code, finding.severity) for finding in judged.findings}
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
        assert "zq" not in shown
        assert PLACE.root not in shown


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
    ],
)
def test_what_stays(line, masked):
    assert Mask([], TRACKED).line(analyse(line, PLACE)).text == (masked or line)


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
