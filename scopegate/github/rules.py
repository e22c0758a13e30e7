"""What must hold before a branch takes a merge: its rulesets, protection and code owners."""

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from pathspec import PathSpec

from scopegate.github.client import ApiError, Client
from scopegate.github.graphql import ask_repository

CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # GitHub reads the first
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
_OWNER = r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+"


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


def rejected_owner_lines(client: Client, branch: str) -> set[int]:
    """Only GitHub knows whether an owner exists and may write."""
    try:
        return {error["line"] for error in client.get("/codeowners/errors", ref=branch)["errors"]}
    except ApiError as error:
        if error.status != 404:  # it has no such file
            raise
        return set()


def unowned(paths: Iterable[str], codeowners: str, rejected: Container[int]) -> list[str]:
    owned = dict.fromkeys(paths, False)
    for number, line in enumerate(codeowners.split("\n"), 1):
        pattern, *owners = re.findall(r"(?:\\.|[^\s\\])+", line.partition("#")[0]) or [""]
        if not pattern or number in rejected or re.search(r"^!|\[", pattern):
            continue
        if all(re.fullmatch(_OWNER, owner) for owner in owners):
            for path in PathSpec.from_lines("gitignore", [pattern]).match_files(list(owned)):
                # Unlike in .gitignore, `folder/*` stops at the folder's own files.
                nested = path.count("/") > pattern.lstrip("/").count("/")
                if not (pattern.endswith("/*") and "**" not in pattern and nested):
                    owned[path] = bool(owners)
    return [path for path, has_owner in owned.items() if not has_owner]
