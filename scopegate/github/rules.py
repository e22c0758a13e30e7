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


class Rules(NamedTuple):
    checks: list[str]  # the names of the required ones
    workflows: list[str]  # the paths of those that a ruleset requires, in any repository
    code_owner_review: bool
    on_default_branch: bool

    def require(self, job: str) -> bool:
        """A reusable workflow or a matrix adds to the job's name."""
        name = re.compile(rf"(.+ / )?{re.escape(job)}( / .+| \(.+\))?")
        return any(map(name.fullmatch, self.checks))


def read_rules(client: Client, branch: str) -> Rules:
    """In one call. An answer that may lack a rule is an error."""
    found = ask_repository(
        client, _SELECTION, lambda _, path: _CLASSIC[1] in path, ref=f"refs/heads/{branch}"
    )
    if not (ref := found.get("ref")):
        raise ApiError(f"GitHub has no branch `{branch}`.")
    listed = ref["rules"] or {"nodes": [], "pageInfo": {}}
    if listed["pageInfo"].get("hasNextPage"):
        raise ApiError(f"`{branch}` has more than 100 rules.")
    rules = [rule["parameters"] for rule in listed["nodes"] if rule and rule["parameters"]]
    classic = list(filter(None, map(ref.get, _CLASSIC)))
    return Rules(
        checks=[
            *(check["context"] for rule in rules for check in rule.get("requiredStatusChecks", ())),
            *(name for rule in classic for name in rule["requiredStatusCheckContexts"] or ()),
        ],
        workflows=[file["path"] for rule in rules for file in rule.get("workflows", ())],
        code_owner_review=any(rule.get("requireCodeOwnerReview") for rule in rules)
        or any(rule["requiresCodeOwnerReviews"] for rule in classic),
        on_default_branch=(found.get("defaultBranchRef") or {"name": branch})["name"] == branch,
    )


def plan_lacks_rules(client: Client, branch: str) -> bool:
    """Whether the repository is private, on a plan that gives such a one no rules."""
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
    """Those in force, an organisation's too. GitHub's list may leave out each one's rules."""
    policies = []
    for data in client.get_all("/actions/policies", "policies", has_parents="true"):
        if data["enforcement"] == "active":
            whole = data if "rules" in data else client.get(f"/actions/policies/{data['id']}")
            policies.append(ActionsPolicy.parse(whole))
    return policies


def rejected_owner_lines(client: Client, branch: str) -> set[int]:
    """Only GitHub knows whether an owner exists and may write."""
    try:
        return {error["line"] for error in client.get("/codeowners/errors", ref=branch)["errors"]}
    except ApiError as error:
        if error.status != 404:  # it has no such file
            raise
        return set()
