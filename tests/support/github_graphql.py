"""GraphQL, answered by running each query against the schema. A query that is invalid crashes."""

from functools import cache, partial

import graphql

from tests.support.github_schema import served_schema

_MOST_NODES = 500_000


def answer(github, request):
    graph = _Graph(github)
    root = {"viewer": {"login": github.token_login}, "repository": graph.named, "node": graph.node}
    result = graphql.execute_sync(
        served_schema(),
        _validated(request["query"]),
        root,
        variable_values=request.get("variables"),
        field_resolver=partial(_resolve, github),
    )
    errors = []
    for error in result.errors or ():
        if not isinstance(error.original_error, _Refused):
            raise error
        kind, message = error.original_error.args
        errors.append({"type": kind, "path": error.path, "message": message})
    return {"data": result.data} | ({"errors": errors} if errors else {})


class _Refused(Exception):
    """Its arguments are the type and the message."""


def _forbidden():
    return _Refused("FORBIDDEN", "Resource not accessible by integration")


@cache
def _validated(text):
    document = graphql.parse(text)
    assert graphql.validate(served_schema(), document) == []
    assert _nodes_asked(document.definitions[0]) <= _MOST_NODES
    return document


def _nodes_asked(node):
    below = sum(map(_nodes_asked, node.selection_set.selections)) if node.selection_set else 0
    for argument in getattr(node, "arguments", None) or ():
        if argument.name.value in ("first", "last"):
            return int(argument.value.value) * (1 + below)
    return below


def _resolve(github, source, info, first=None, last=None, after=None, **arguments):
    if f"{info.parent_type}.{info.field_name}" in github.failing_fields:
        raise _Refused("SERVICE_UNAVAILABLE", "Something went wrong")
    value = source[info.field_name]
    value = value(**arguments) if callable(value) else value
    if not graphql.get_named_type(info.return_type).name.endswith("Connection"):
        return value
    assert 1 <= (first or last or 0) <= 100, "A connection needs `first` or `last`, up to 100"
    size = min(first or last, github.page_size)
    start = max(0, len(value) - size) if last else int(after or 0)
    place = {"hasNextPage": start + size < len(value), "endCursor": str(start + size)}
    return {"nodes": value[start : start + size], "pageInfo": place, "totalCount": len(value)}


def _actor(login):
    if login is None:  # a deleted account
        return None
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


def _for_admins():
    raise _forbidden()


def _rule(rule):
    kind, given = rule["type"].title().replace("_", "") + "Parameters", rule.get("parameters", {})
    parameters = {
        "__typename": kind,
        "requiredStatusChecks": given.get("required_status_checks", []),
        "requireCodeOwnerReview": given.get("require_code_owner_review", False),
        "workflows": given.get("workflows", []),
    }
    is_served = kind in served_schema().type_map
    return {"type": rule["type"].upper(), "parameters": parameters if is_served else None}


def _in_states(items, states):
    return [item for item in items if not states or item["state"] in states]


def _state_of(pull):
    return "MERGED" if pull.merged_by else pull.state.upper()


class _BuiltByPage:
    """A long list, of which only the slice that is asked for is built."""

    def __init__(self, build, items):
        self.build, self.items = build, items

    def __len__(self):
        return len(self.items)

    def __getitem__(self, page):
        return list(map(self.build, self.items[page]))


class _Graph:
    """Each object is a dict. A field that takes arguments, or costs something, is a function."""

    def __init__(self, github):
        self.github = github

    def node(self, id):
        kind, _, key = id.partition(":")
        build = {
            "Issue": lambda: self.issue_numbered(int(key)),
            "PullRequest": lambda: self.pull(self.github.pulls[int(key)]),
            "Commit": lambda: self.commit(key),
            "CheckSuite": lambda: self.suite(*key.split(":")),
            "Ref": lambda: self.ref(key),
        }
        return {"__typename": kind, **build[kind]()}

    def named(self, owner, name, **_):
        for github in (self.github, *self.github.neighbours):
            if f"{owner}/{name}".lower() == github.repository.lower():
                return _Graph(github).repository()
        raise _Refused("NOT_FOUND", f"Could not resolve to a Repository named {owner}/{name}.")

    def repository(self):
        github = self.github
        return {
            "id": "Repository:",
            "nameWithOwner": github.repository,
            "defaultBranchRef": lambda: self.ref(github.default_branch),
            "ref": lambda qualifiedName: self.ref(qualifiedName.removeprefix("refs/heads/")),
            "issue": self.issue_numbered,
            "issues": self.issues,
            "object": lambda expression: {"__typename": "Commit", **self.commit(expression)},
            "pullRequest": self.pull_numbered,
            "pullRequests": self.pulls,
        }

    def issues(self, states=None, **_):
        if "issues" not in self.github.may_read:
            raise _forbidden()
        return _in_states(map(self.issue, self.github.issues.values()), states)

    def issue_numbered(self, number):
        for issue in self.issues():
            if issue["number"] == number:
                return issue
        raise _Refused("NOT_FOUND", f"Could not resolve to an Issue with the number of {number}.")

    def pull_numbered(self, number):
        if number not in self.github.pulls:
            raise _Refused("NOT_FOUND", f"Could not resolve to a PullRequest numbered {number}.")
        return self.pull(self.github.pulls[number])

    def pulls(self, states=None, headRefName=None, baseRefName=None, orderBy=None):
        found = [
            pull
            for pull in self.github.pulls.values()
            if headRefName in (None, pull.head) and baseRefName in (None, pull.base)
            if not states or _state_of(pull) in states
        ]
        if orderBy and orderBy["field"] == "UPDATED_AT":
            found.sort(key=lambda pull: pull.updated_at)
        if orderBy and orderBy["direction"] == "DESC":
            found.reverse()
        return _BuiltByPage(self.pull, found)

    def thread(self, kind, thread):
        edits = [
            {"editor": _actor(edit.editor), "editedAt": edit.time, "diff": edit.body}
            for edit in reversed(thread.revisions)
        ]
        is_edited = len(edits) > 1
        return {
            "id": f"{kind}:{thread.number}",
            "number": thread.number,
            "title": thread.title,
            "state": thread.state.upper(),
            "repository": self.repository() | {"nameWithOwner": thread.repository},
            "author": _actor(thread.author),
            "body": thread.body,
            "createdAt": edits[-1]["editedAt"],
            "lastEditedAt": edits[0]["editedAt"] if is_edited else None,
            "editor": edits[0]["editor"] if is_edited else None,
            # Newest first. The first edit also lists the text as it was opened.
            "userContentEdits": edits if is_edited else [],
            "comments": [self.comment(thread, comment) for comment in thread.comments],
        }

    def comment(self, thread, comment):
        author = (comment["user"] or {}).get("login")
        editors = thread.comment_editors.get(comment["id"], [])
        # Newest first. GitHub keeps the last 99 edits, and the text as it was posted.
        history = [*editors[::-1][:99], author] if editors else []
        return {
            "id": f"IssueComment:{comment['id']}",
            "fullDatabaseId": str(comment["id"]),
            "author": _actor(author),
            "body": comment["body"],
            "createdAt": comment["created_at"],
            "lastEditedAt": thread.comment_edits.get(comment["id"]),
            "editor": _actor(editors[-1]) if editors else None,
            "userContentEdits": [{"editor": _actor(login)} for login in history],
        }

    def issue(self, issue):
        if "issues" not in self.github.may_read or issue.is_private:
            return _forbidden()  # returned, so that it takes the place of one item in a list

        def closed_by(includeClosedPrs=False, **_):
            pulls = (pull for pull in self.github.pulls.values() if issue in pull.closes)
            return _in_states(map(self.pull, pulls), None if includeClosedPrs else ["OPEN"])

        return self.thread("Issue", issue) | {"closedByPullRequestsReferences": closed_by}

    def pull(self, pull):
        def events(itemTypes=None):
            return [
                {
                    "__typename": kind.title().replace("_", ""),
                    "createdAt": time,
                    "beforeCommit": before and self.commit(before),
                }
                for kind, time, before in pull.timeline
                if not itemTypes or kind in itemTypes
            ]

        return self.thread("PullRequest", pull) | {
            "state": _state_of(pull),
            "url": f"{self.github.url}/{pull.repository}/pull/{pull.number}",
            "updatedAt": pull.updated_at,
            "closedAt": pull.closed_at,
            "mergedBy": _actor(pull.merged_by),
            "headRefName": pull.head,
            "headRefOid": lambda: pull.head_commit,
            "baseRefName": pull.base,
            "closingIssuesReferences": lambda **_: list(map(self.issue, pull.closes)),
            "commits": lambda: [{"commit": self.commit(oid)} for oid in pull.commits],
            "reviews": lambda states=None: _in_states(map(self.review, pull.reviews), states),
            "timelineItems": events,
        }

    def review(self, review):
        return {
            "id": f"PullRequestReview:{review.id}",
            "author": _actor(review.author),
            "body": review.body,
            "state": review.state,
            "commit": review.commit and self.commit(review.commit),
            "createdAt": review.time,
            "submittedAt": review.time,
            "lastEditedAt": review.edited_at,
        }

    def commit(self, oid):
        def suites(filterBy=None):
            if self.github.is_private and "checks" not in self.github.may_write:
                raise _forbidden()
            suite = self.suite(oid)
            wanted = {"checkName": (filterBy or {}).get("checkName"), "checkType": "ALL"}
            return [suite] if suite["checkRuns"](wanted) else []

        def history():
            return _BuiltByPage(self.commit, self.github.repo.git("rev-list", oid).split())

        return {"id": f"Commit:{oid}", "oid": oid, "checkSuites": suites, "history": history}

    def suite(self, oid):
        def runs(filterBy=None):
            wanted = filterBy or {}
            found = [
                {"name": run["name"], "externalId": run.get("external_id"), "startedAt": at}
                for run in self.github.check_runs
                if run["head_sha"] == oid and wanted.get("checkName") in (None, run["name"])
                for at in [run["started_at"]]
            ]
            latest = {run["name"]: run for run in found}
            return found if wanted.get("checkType") == "ALL" else list(latest.values())

        return {"id": f"CheckSuite:{oid}", "checkRuns": runs}

    def ref(self, name):
        if not self.github.repo.git("branch", "--list", name):
            return None
        classic = self.github.protection_of(name)
        rules = self.github.rules.get(name, [])
        return {
            "id": f"Ref:{name}",
            "name": name,
            "rules": lambda **_: list(map(_rule, rules)),
            "branchProtectionRule": _for_admins,
            "refUpdateRule": classic
            and {
                "requiredApprovingReviewCount": classic["reviews"],
                "requiredStatusCheckContexts": classic["checks"],
                "requiresCodeOwnerReviews": classic["code_owners"],
            },
        }
