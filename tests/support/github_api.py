"""The REST calls that the action makes, with GitHub's permissions, paging and limits."""

import re
from urllib.parse import unquote

from tests.support import github_graphql

_CONCLUSIONS = {"success", "failure", "neutral", "skipped", "cancelled", "timed_out"}
_ROUTES = []


class _Refused(Exception):
    """Its arguments are the status and the message."""


def answer(github, call):
    """The status, the headers and the JSON value."""
    try:
        if call.path == github.api_path.removesuffix("/v3") + "/graphql":
            return 200, {}, github_graphql.answer(github, call.json)
        team = re.escape(github.api_path) + r"/orgs/([^/]+)/teams/([^/]+)(?:/memberships/([^/]+))?"
        if found := re.fullmatch(team, call.path):
            return _team(github, call, f"{found[1]}/{found[2]}", found[3])
        root = re.escape(f"{github.api_path}/repos/{github.repository}")
        for method, path, scope, handler in _ROUTES:
            found = re.fullmatch(root + path, call.path)
            if found and method == call.method:
                if scope and scope not in github.may_write:
                    raise _Refused(403, "Resource not accessible by integration")
                return handler(github, call, *map(unquote, found.groups()))
        raise _Refused(404, "Not Found")
    except _Refused as refusal:
        return refusal.args[0], {}, {"message": refusal.args[1]}


def sees_teams(github, call):
    return call.headers.get("Authorization") == f"Bearer {github.members_token}"


def _team(github, call, team, login):
    """A team that the token can't see is "not found", and so is someone who is not in it."""
    if team not in github.teams or not sees_teams(github, call):
        raise _Refused(404, "Not Found")
    if login is None:
        return 200, {}, {"slug": team.partition("/")[2]}
    teams = [team]
    for name in teams:
        members = github.teams[name]
        if login.lower() in members:
            return 200, {}, {"role": "member", "state": members[login.lower()]}
        teams += [child for child, state in members.items() if state == "child"]
    raise _Refused(404, "Not Found")


def _route(method, path, scope=None):
    return lambda handler: _ROUTES.append((method, path, scope, handler))


def _require(condition, message):
    if not condition:
        raise _Refused(422, message)


def _by_id(items, wanted):
    for item in items:
        if item["id"] == int(wanted):
            return item
    raise _Refused(404, "Not Found")


def _page(github, call, items, key=None):
    size = min(github.page_size, int(call.query.get("per_page", 30)))
    page = int(call.query.get("page", 1))
    link = f'<{github.url}{call.path}?per_page={size}&page={page + 1}>; rel="next"'
    shown = items[(page - 1) * size : page * size]
    value = {"total_count": len(items), key: shown} if key else shown
    return 200, {"Link": link} if len(items) > page * size else {}, value


def _pull(github, number):
    if int(number) not in github.pulls:
        raise _Refused(404, "Not Found")
    return github.pulls[int(number)]


def _thread(github, number):
    if int(number) not in github.issues:
        return _pull(github, number)
    if "issues" not in github.may_read:
        raise _Refused(403, "Resource not accessible by integration")
    return github.issues[int(number)]


def _find_comment(github, comment_id):
    everywhere = [c for pull in github.pulls.values() for c in pull.comments]
    comment = _by_id(everywhere, comment_id)
    return next(pull for pull in github.pulls.values() if comment in pull.comments), comment


def _is_unicode(text):
    return not re.search("[\ud800-\udfff]", text)


def _comment_body(call):
    body = call.json["body"]
    _require(0 < len(body) <= 65536, "Body is too long (maximum is 65536 characters)")
    _require(_is_unicode(body), "Problems parsing JSON")
    return body


def _check_output(output):
    annotations = output.get("annotations", [])
    _require(output["title"] and _is_unicode(output["summary"]), "Invalid output")
    _require(len(output["summary"].encode()) <= 65535, "Only 65535 characters are allowed")
    _require(len(annotations) <= 50, "No more than 50 annotations are allowed")
    for note in annotations:
        _require(1 <= note["start_line"] <= note["end_line"], "Invalid line")
        _require(note["annotation_level"] in ("notice", "warning", "failure"), "Invalid level")
        _require(_is_unicode(note["path"] + note["message"]), "Problems parsing JSON")
        _require(len(note["message"].encode()) <= 65536, "The message is too long")
        _require(len(note.get("title", "")) <= 255, "The title is too long")
    return annotations


@_route("GET", r"/pulls/(\d+)")
def _get_pull(github, call, number):
    return 200, {}, _pull(github, number).as_json()


@_route("GET", "/pulls")
def _list_pulls(github, call):
    if "head" not in call.query:
        pulls = [one.as_json() for one in github.pulls.values() if one.state == call.query["state"]]
        return _page(github, call, pulls)
    owner, branch = call.query["head"].split(":", 1)
    pulls = [
        pull.as_json()
        for pull in github.pulls.values()
        if (pull.head, pull.state) == (branch, call.query["state"])
    ]
    return _page(github, call, pulls if github.repository.startswith(f"{owner}/") else [])


@_route("GET", "/branches/(.+)")
def _get_branch(github, call, name):
    classic = github.protection_of(name)
    contexts = classic["checks"] if classic else []
    required = {
        "enforcement_level": "non_admins" if contexts else "off",
        "contexts": contexts,
        "checks": [{"context": context, "app_id": None} for context in contexts],
    }
    protection = {"enabled": bool(classic), "required_status_checks": required}
    protected = bool(classic or github.rules.get(name))
    return 200, {}, {"name": name, "protected": protected, "protection": protection}


@_route("GET", "")
def _get_repository(github, call):
    return 200, {}, {"private": github.is_private}


@_route("GET", "/actions/policies")
def _list_policies(github, call):
    if github.actions_policies is None:
        raise _Refused(404, "Not Found")
    brief = ("id", "name", "source", "enforcement")
    listed = [{key: policy[key] for key in brief} for policy in github.actions_policies]
    return _page(github, call, listed, "policies")


@_route("GET", r"/actions/policies/(\d+)")
def _get_policy(github, call, policy_id):
    return 200, {}, _by_id(github.actions_policies, policy_id)


@_route("GET", "/codeowners/errors")
def _list_owner_errors(github, call):
    return 200, {}, {"errors": [{"line": line} for line in github.rejected_owner_lines]}


@_route("GET", "/rules/branches/(.+)")
def _list_rules(github, call, name):
    if github.plan_lacks_rules:
        raise _Refused(403, "Upgrade to GitHub Pro or make this repository public.")
    return _page(github, call, github.rules.get(name, []))


@_route("GET", r"/issues/(\d+)")
def _get_issue(github, call, number):
    thread = _thread(github, number)
    mark = {"pull_request": {}} if thread.number in github.pulls else {}
    return 200, {}, thread.as_json() | {"title": thread.title, "body": thread.body} | mark


@_route("GET", "/collaborators/([^/]+)/permission")
def _get_permission(github, call, login):
    if login not in github.permissions:
        raise _Refused(404, f"{login} is not a user")
    return 200, {}, {"permission": github.permissions[login]}


@_route("GET", r"/issues/(\d+)/comments")
def _list_comments(github, call, number):
    return _page(github, call, _thread(github, number).comments)


@_route("POST", r"/issues/(\d+)/comments", "pull-requests")
def _create_comment(github, call, number):
    return 201, {}, _pull(github, number).comment(github.token_login, _comment_body(call))


@_route("PATCH", r"/issues/comments/(\d+)", "pull-requests")
def _update_comment(github, call, comment_id):
    pull, comment = _find_comment(github, comment_id)
    pull.edit(comment, _comment_body(call))
    return 200, {}, comment


@_route("DELETE", r"/issues/comments/(\d+)", "pull-requests")
def _delete_comment(github, call, comment_id):
    pull, comment = _find_comment(github, comment_id)
    pull.comments.remove(comment)
    return 204, {}, None


@_route("POST", "/check-runs", "checks")
def _create_check_run(github, call):
    run = call.json
    _require(run["name"] and run["head_sha"], "Invalid request")
    if run.get("status") == "completed":
        _require(run.get("conclusion") in _CONCLUSIONS, "A completed run needs a conclusion")
    run |= {"id": next(github.ids), "annotations": list(_check_output(run["output"]))}
    github.check_runs.append({"started_at": github.tick()} | run)
    return 201, {}, {"id": run["id"]}


@_route("PATCH", r"/check-runs/(\d+)", "checks")
def _update_check_run(github, call, run_id):
    run = _by_id(github.check_runs, run_id)
    run["annotations"] += _check_output(call.json["output"])
    return 200, {}, {"id": run["id"]}


@_route("GET", r"/actions/workflows/scopegate\.yml/runs")
def _list_workflow_runs(github, call):
    wanted = {key: call.query[key] for key in ("head_sha", "event") if key in call.query}
    runs = [run for run in github.workflow_runs if wanted.items() <= run.items()]
    return _page(github, call, runs[::-1], "workflow_runs")


@_route("GET", r"/actions/runs/(\d+)")
def _get_workflow_run(github, call, run_id):
    return 200, {}, _by_id(github.workflow_runs, run_id)


@_route("GET", r"/actions/runs/(\d+)/jobs")
def _list_jobs(github, call, run_id):
    run = _by_id(github.workflow_runs, run_id)
    skipped = {"id": 1, "name": "scopegate-rerun", "status": "completed"}
    gate = {"id": run["id"] * 10, "name": run["job_name"], "status": run["status"]}
    return _page(github, call, [skipped, gate] if run["job_name"] else [], "jobs")


@_route("POST", r"/actions/jobs/(\d+)0/rerun", "actions")
def _rerun_job(github, call, run_id):
    return _rerun(github, run_id)


@_route("POST", r"/actions/runs/(\d+)/rerun", "actions")
def _rerun_workflow(github, call, run_id):
    return _rerun(github, run_id)


def _rerun(github, run_id):
    run = _by_id(github.workflow_runs, run_id)
    if run["status"] != "completed":
        raise _Refused(403, "This workflow is already running")
    run.update(status="queued", run_attempt=run["run_attempt"] + 1)
    return 201, {}, {}
