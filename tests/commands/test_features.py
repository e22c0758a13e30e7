import json

import pytest

POLICY = "feature_list: plan.json\n"
PLAN = """\
{
\t"owner": "团队",
\t"features": [
\t\t{"id": "cart", "status": "done"},
\t\t{"id": "pay", "status": "todo", "goal": "Take payments", "done_when": "a card is charged",
\t\t "allowed_paths": ["app/pay/**"], "size": 1.50},
\t\t{"id": "mail", "status": "todo"}
\t]
}
"""


def begin(repo, plan=PLAN):
    tasks = {
        f".scopegate/approved/{name}.yml": "allowed_paths: app" for name in ("cart", "pay", "x")
    }
    repo.begin(POLICY, {"plan.json": plan, **tasks})


def plan_of(repo):
    return (repo.path / "plan.json").read_bytes()


def test_moving_a_status_changes_nothing_else(repo):
    begin(repo, PLAN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "a card is charged" in repo.scopegate("feature", "next").stdout
    begun = PLAN.replace('"pay", "status": "todo"', '"pay", "status": "in_progress"')
    begun = begun.replace("{\n", '{\n\t"active": "pay",\n', 1)
    assert plan_of(repo) == begun.replace("\n", "\r\n").encode("utf-8-sig")
    refused = repo.scopegate("feature", "next")
    assert (refused.returncode, "pay" in refused.stderr) == (1, True)
    repo.scopegate("feature", "done")
    assert json.loads(plan_of(repo))["active"] is None
    assert repo.scopegate("feature", "list").stdout.split()[:4] == ["done", "cart", "done", "pay:"]


@pytest.mark.parametrize(
    ("plan", "begun", "finished"),
    [
        ('[{"id": 1, "passes": true}, {"id": 2, "passes": false}]',
         {"status": "in_progress", "id": 2, "passes": False},
         {"id": 2, "passes": True}),
        ('[{"status": "pass"}, {"status": "fail"}]', {"status": "in_progress"}, {"status": "pass"}),
        ('[{"status": "complete", "passes": true}, {"status": "todo", "passes": false}]',
         {"status": "in_progress", "passes": False}, {"status": "complete", "passes": True}),
        ('[{"name": "a", "status": "completed"}, {"name": "b", "status": "not_started"}]',
         {"name": "b", "status": "in_progress"}, {"name": "b", "status": "completed"}),
    ],
)  # fmt: skip
def test_other_spellings_are_read_and_kept(repo, plan, begun, finished):
    begin(repo, plan)
    for action, expected in (("next", begun), ("done", finished)):
        repo.scopegate("feature", action)
        assert json.loads(plan_of(repo))[1] == expected
        assert repo.check()["reasons"] == []


def test_a_status_is_paperwork_and_the_feature_is_a_layer(repo):
    begin(repo)
    repo.write({"app/pay/a": "x\n"})
    assert repo.check("--task", "pay")["reasons"] == ["feature_not_active:pay"]
    repo.scopegate("feature", "next")
    report = repo.check("--task", "pay")
    assert (report["reasons"], report["checks"]["files_changed"]) == ([], 1)
    assert "a card is charged" in repo.scopegate("check", "--task", "pay").stdout
    for task in ("cart", "x"):
        assert repo.check("--task", task)["reasons"] == [f"feature_not_active:{task}"]
    repo.write({"app/b": "x\n", "plan.json": plan_of(repo).replace(b"app/pay/**", b"**")})
    assert repo.check("--task", "pay")["reasons"] == [
        "path_protected:plan.json",
        "path_out_of_scope:app/b",
    ]


def test_one_feature_at_a_time_and_the_way_back(repo):
    begin(repo)
    repo.write({"plan.json": PLAN.replace("todo", "in-progress")})
    assert repo.check()["reasons"] == ["feature_multiple_in_progress", "feature_multiple_changed"]
    repo.scopegate("feature", "block", "mail")
    assert repo.check()["reasons"] == ["feature_multiple_changed"]
    repo.write({"plan.json": plan_of(repo).replace(b"blocked", b"todo")})
    assert repo.check()["reasons"] == []


def test_a_move_on_the_base_is_not_charged_to_a_conflicting_change(repo):
    begin(repo)
    repo.scopegate("feature", "next")
    repo.commit({"app/pay/a": "ours\n"})
    repo.on_main({"app/pay/a": "theirs\n", "plan.json": PLAN.replace('"todo"}', '"done"}')})
    assert repo.check("--task", "pay")["reasons"] == []


def test_a_replanned_task_keeps_its_feature_and_a_standing_one_needs_none(repo):
    repo.commit({".scopegate/approved/deps.yml": "allowed_paths: '**'\nbranches: work"})
    begin(repo)
    assert repo.check()["reasons"] == []
    repo.scopegate("feature", "next")
    repo.write({"../t.yml": "allowed_paths: '**'\nsupersedes: pay", "app/b": ""})
    assert repo.check("--contract", "../t.yml")["reasons"] == ["path_out_of_scope:app/b"]


@pytest.mark.parametrize(
    ("plan", "says"),
    [
        ('{"features": [\n{"id": "a",\n"status": "todo"},]}', "plan.json:3: Not valid JSON"),
        ('{"features": {}}', "no list of features"),
        ('[\n{"id": "a", "status": "dong"}]', "plan.json:2: Unknown status `dong`"),
        ('[{"id": [], "status": "todo"}]', "`id` or `name`"),
        ('[{"id": 1, "passes": false}, {"id": "1", "passes": false}]', "Two features"),
        ("", "empty"),
    ],
)
def test_a_broken_list_is_named_and_left_alone(repo, plan, says):
    begin(repo)
    repo.write({"plan.json": plan})
    done = repo.scopegate("feature", "next")
    assert (done.returncode, says in done.stderr, plan_of(repo)) == (2, True, plan.encode())
    assert repo.check()["reasons"] == ["contract_invalid"]


def test_a_failed_write_leaves_the_old_file_whole(repo):
    begin(repo)
    done = repo.run("bash", "-c", "ulimit -f 0; scopegate feature next")
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert repo.git("status", "--porcelain") == ""


def test_a_bad_base_can_be_mended(repo):
    begin(repo, PLAN.replace('"done"', '"todo"').replace("todo", "in_progress"))
    for name in ("cart", "mail"):
        repo.scopegate("feature", "block", name)
    assert repo.check()["reasons"] == []
    repo.commit()
    repo.on_main({"plan.json": "[1]"})
    repo.git("reset", "--hard", "main")
    repo.write({"plan.json": PLAN})
    assert repo.check()["reasons"] == ["path_protected:plan.json"]


def test_a_named_feature_can_go_first(repo):
    begin(repo)
    repo.scopegate("feature", "next", "mail")
    assert json.loads(plan_of(repo))["active"] == "mail"


def unnamed(*features):
    return json.dumps({"features": [{"goal": g, "passes": p} for g, p in features]}, indent=2)


def test_a_list_with_no_ids_goes_by_position_and_keeps_only_passes(repo):
    begin(repo, unnamed(("a", True), ("b", False)))
    assert repo.scopegate("feature", "next").stdout.split() == ["in_progress", "2:", "b"]
    repo.scopegate("feature", "block")
    repo.scopegate("feature", "done", "2")
    assert plan_of(repo).decode() == unnamed(("a", True), ("b", True))
    assert repo.check()["reasons"] == []


@pytest.mark.parametrize("goals", ["ba", "cab", "b"])
def test_shifting_positions_is_not_paperwork(repo, goals):
    begin(repo, unnamed(("a", True), ("b", False)))
    repo.write({"plan.json": unnamed(*((goal, goal == "a") for goal in goals))})
    assert repo.check()["reasons"] == ["path_protected:plan.json"]
