"""The part of GitHub's GraphQL schema that the loopback serves.

After a change to `SERVED`, write the excerpt again: `python -m tests.support.github_schema`.
"""

from functools import cache
from pathlib import Path

import graphql

EXCERPT = Path(__file__).with_suffix(".graphql")
PUBLISHED = "graphql-schema/schema.graphql"
_CREDIT = "# Names and types from @octokit/graphql-schema (MIT). Written by github_schema.py.\n"
_TEXT = "id author body createdAt lastEditedAt"
# Connections, and the enums, scalars and inputs that these fields name, come along.
SERVED = {
    "Query": "node repository viewer",
    "Node": "id",
    "Actor": "login",
    "User": "login",
    "Bot": "login",
    "PageInfo": "endCursor hasNextPage",
    "Repository": "id defaultBranchRef issue issues nameWithOwner object pullRequest pullRequests"
    " ref",
    "Issue": f"{_TEXT} closedByPullRequestsReferences comments editor number repository state title"
    " userContentEdits",
    "PullRequest": f"{_TEXT} baseRefName closingIssuesReferences comments commits headRefName"
    " headRefOid number repository reviews state timelineItems title closedAt mergedBy updatedAt"
    " url",
    "IssueComment": f"{_TEXT} editor fullDatabaseId userContentEdits",
    "UserContentEdit": "diff editedAt editor",
    "PullRequestReview": f"{_TEXT} commit state submittedAt",
    "PullRequestTimelineItems": "",
    "BaseRefChangedEvent": "createdAt",
    "ConnectedEvent": "createdAt",
    "DisconnectedEvent": "createdAt",
    "HeadRefForcePushedEvent": "beforeCommit createdAt",
    "PullRequestCommit": "commit",
    "GitObject": "oid",
    "Commit": "id checkSuites history oid",
    "CheckSuite": "id checkRuns",
    "CheckRun": "externalId name startedAt",
    "Ref": "id name branchProtectionRule refUpdateRule rules",
    "BranchProtectionRule": "requiredStatusCheckContexts requiresCodeOwnerReviews",
    "RefUpdateRule": "requiredApprovingReviewCount requiredStatusCheckContexts"
    " requiresCodeOwnerReviews",
    "RepositoryRule": "parameters type",
    "RuleParameters": "",
    "RequiredStatusChecksParameters": "requiredStatusChecks",
    "StatusCheckConfiguration": "context",
    "PullRequestParameters": "requireCodeOwnerReview",
    "WorkflowsParameters": "workflows",
    "WorkflowFileReference": "path",
}


@cache
def served_schema():
    return graphql.build_schema(EXCERPT.read_text())


def published_schema(path):
    return graphql.build_schema(path.read_text(), assume_valid=True)


def excerpt_of(schema):
    waiting, written = list(SERVED), {}

    def typed(name, item):
        waiting.append(graphql.get_named_type(item.type).name)
        given = [typed(*argument) for argument in getattr(item, "args", {}).items()]
        default = getattr(item.ast_node, "default_value", None)
        arguments = f"({', '.join(given)})" if given else ""
        return f"{name}{arguments}: {item.type}" + (
            f" = {' '.join(graphql.print_ast(default).split())}" if default else ""
        )

    def define(kind):
        if graphql.is_scalar_type(kind):
            return "" if graphql.is_specified_scalar_type(kind) else f"scalar {kind}\n"
        if graphql.is_enum_type(kind):
            return f"enum {kind} {{ {' '.join(kind.values)} }}\n"
        if graphql.is_union_type(kind):
            return f"union {kind} = {' | '.join(t.name for t in kind.types if t.name in SERVED)}\n"
        if graphql.is_input_object_type(kind):
            head, names = f"input {kind}", list(kind.fields)
        else:
            names = SERVED.get(kind.name, "nodes pageInfo totalCount").split()
            faces = [
                face.name
                for face in kind.interfaces
                if face.name in SERVED and SERVED[face.name] in names
            ]
            head = f"{'interface' if graphql.is_interface_type(kind) else 'type'} {kind}"
            head += f" implements {' & '.join(faces)}" if faces else ""
        fields = "".join(f"  {typed(name, kind.fields[name])}\n" for name in names)
        return f"{head} {{\n{fields}}}\n"

    while waiting:
        if (name := waiting.pop()) not in written:
            written[name] = define(schema.type_map[name])
    return _CREDIT + "".join(text for _, text in sorted(written.items()))


if __name__ == "__main__":
    from tests.action.tools import octokit_file

    EXCERPT.write_text(excerpt_of(published_schema(octokit_file(PUBLISHED))))
