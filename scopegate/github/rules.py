"""What a repository's settings demand: rulesets, protection, code owners and Actions policies."""

import re
from typing import NamedTuple

from scopegate.github.actions_policy import ActionsPolicy
from scopegate.github.client import ApiError, Client, segment
from scopegate.github.graphql import ask_repository

# `refUpdateRule` holds only what binds the token's owner; an admin can read the rule itself.
_CLASSIC = ("refUpdateRule", "branchProtectionRule")
_SELECTION = """
defaultBranchRef { name }
ref(qualifiedName: $ref) {
  refUpdateRule { requiredStatusCheckContexts requiresCodeOwnerReviews }
  branchProtectionRule { requiredStatusCheckContexts requiresCodeOwnerReviews }
  rules(first: 100) {
    pageInfo { hasNextPage }
    nodes { parameters {
      ... on RequiredStatusChecksParameters { requiredStatusChecks { context } }
      ... on PullRequestParameters { requireCodeOwnerReview }
      ... on WorkflowsParameters { workflows { path } }
    } }
  }
}"""


class BranchRules(NamedTuple):
    """What a branch's rulesets and classic protection require before a merge."""

    checks: list[str]  # the names of the required ones
    workflows: list[str]  # the paths of those that a ruleset requires, in any repository
    code_owner_review: bool
    on_default_branch: bool

    def require(self, job: str) -> bool:
        """Return whether a job is required. A reusable workflow or matrix adds to its name."""
        name = re.compile(rf"(.+ / )?{re.escape(job)}( / .+| \(.+\))?")
        return any(map(name.fullmatch, self.checks))


def read_rules(client: Client, branch: str) -> BranchRules:
    """Fetch a branch's rules in one query. An answer that may lack a rule is an error."""
    found = ask_repository(
        client, _SELECTION, lambda _, path: _CLASSIC[1] in path, ref=f"refs/heads/{branch}"
    )
    ref = found.get("ref")
    if not ref:
        raise ApiError(f"GitHub has no branch `{branch}`.")
    listed = ref["rules"] or {"nodes": [], "pageInfo": {}}
    if listed["pageInfo"].get("hasNextPage"):
        raise ApiError(f"`{branch}` has more than 100 rules.")
    rules = [rule["parameters"] for rule in listed["nodes"] if rule and rule["parameters"]]
    classic = list(filter(None, map(ref.get, _CLASSIC)))

    checks: list[str] = []
    workflows: list[str] = []
    code_owner_review = False
    for rule in rules:
        checks += [check["context"] for check in rule.get("requiredStatusChecks", ())]
        workflows += [file["path"] for file in rule.get("workflows", ())]
        if rule.get("requireCodeOwnerReview"):
            code_owner_review = True
    for rule in classic:
        checks += rule["requiredStatusCheckContexts"] or ()
        if rule["requiresCodeOwnerReviews"]:
            code_owner_review = True
    default_branch = found.get("defaultBranchRef")
    on_default_branch = not default_branch or default_branch["name"] == branch
    return BranchRules(checks, workflows, code_owner_review, on_default_branch)


def plan_lacks_rules(client: Client, branch: str) -> bool:
    """Return whether the repository is private, on a plan that gives such a one no rules."""
    try:
        client.get(f"/rules/branches/{segment(branch)}")
    except ApiError as error:
        if not error.refused:
            raise
        return error.status == 403 and "Upgrade to GitHub" in error.problems[0].cause
    return False


def is_public(client: Client) -> bool:
    return not client.get("")["private"]


def read_actions_policies(client: Client) -> list[ActionsPolicy]:
    """Return the Actions policies in force, an organisation's included."""
    policies = []
    for data in client.get_all("/actions/policies", "policies", has_parents="true"):
        if data["enforcement"] != "active":
            continue
        whole = data
        if "rules" not in data:  # GitHub's list may leave them out
            whole = client.get(f"/actions/policies/{data['id']}")
        policies.append(ActionsPolicy.parse(whole))
    return policies


def rejected_owner_lines(client: Client, branch: str) -> set[int]:
    """Return the numbers of the CODEOWNERS lines that GitHub rejects.

    Only GitHub knows whether an owner exists and may write.
    """
    try:
        return {error["line"] for error in client.get("/codeowners/errors", ref=branch)["errors"]}
    except ApiError as error:
        if error.status != 404:  # it has no such file
            raise
        return set()
