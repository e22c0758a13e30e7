"""Reports built from plain values, and a parser's view of the Markdown."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

from scopegate.core.change import Change
from scopegate.core.contract import AppliedContract, Contract
from scopegate.core.errors import CheckError, Problem, Source
from scopegate.core.finding import Finding, Usage
from scopegate.core.report import (
    ApprovalNeeded,
    IgnoredApproval,
    Report,
    Summary,
    Widening,
    error_report,
)

POLICY_PATH = ".scopegate/policy.yml"
TASK_PATH = ".scopegate/tasks/retry-export.yml"
TASK_DIGEST = "4be1d07a9c3f58e2b6a0d19c7f3e5a84"
OVERRIDE_DIGEST = "90c2f6b1e8d34a57c0b9e2f41d6a7c35"
POLICY = AppliedContract(Contract("policy", "policy", POLICY_PATH, "0" * 32, {}, {}))


def task(vouched=True, approved_by=None, path=TASK_PATH, **stated):
    stated = {"id": "retry-export", "goal": "Retry the export on a timeout", **stated}
    contract = Contract(
        "task",
        stated["id"],
        path,
        TASK_DIGEST,
        stated,
        {},
        goal=stated["goal"],
        rollback_plan=stated.get("rollback_plan"),
    )
    return AppliedContract(contract, vouched, approved_by)


def forbidden(path, line=4, **fields):
    message = "The path matches `forbidden_paths`."
    finding = Finding(
        "path_forbidden", subject=path, message=message, source=Source(POLICY_PATH, line)
    )
    return finding._replace(files=(path,), **fields)


def usages(files=3, lines=55, commands=1):
    return (
        Usage("files_changed", "max_files_changed", files, 5, Source(TASK_PATH, 8)),
        Usage("diff_lines", "max_diff_lines", lines, 40, Source(TASK_PATH, 9)),
        Usage("commands", "max_commands", commands, None),
    )


def allowed():
    observed = Summary(("src/a.py", "src/b.py"), 18, 7, ("pytest -q",))
    return Report((), usages(2, 25), (POLICY, task(rollback_plan="git revert")), observed=observed)


def blocked():
    unapproved = task(
        vouched=False,
        allowed_paths=["src/export/**", "tests/test_export.py"],
        allowed_commands=["pytest *", "@read-only"],
        network_egress=[],
        max_diff_lines=40,
        approvals_required=["new_dependency", {"name": "schema", "paths": ["db/**"]}],
        rollback_plan="git revert the merge commit",
    )
    findings = (
        Finding(
            "contract_unapproved", subject="retry-export", message="Nobody has approved this task."
        ),
        forbidden("billing/pay.py")._replace(overridable=True),
        forbidden("billing/订单.py")._replace(overridable=True),
        Finding(
            "max_diff_lines_exceeded",
            message="55 lines changed; the limit is 40.",
            source=Source(TASK_PATH, 9),
        ),
        Finding(
            "path_out_of_scope",
            subject="docs/a.md",
            severity="warning",
            message="Out of scope.",
            source=Source(TASK_PATH, 3),
        ),
    )
    return Report(
        findings,
        usages(),
        (POLICY, unapproved),
        (
            ApprovalNeeded("contract_unapproved", TASK_DIGEST, "retry-export"),
            ApprovalNeeded("path_forbidden", OVERRIDE_DIGEST, override=True),
        ),
        (IgnoredApproval("some-app", "it comes from a bot"),),
        Summary(("billing/pay.py",), 50, 5, ("pytest",), 1, (("logo.png", 2048),), 1, 900),
        ("This verdict rests on records that are not sealed.",),
    )


def broken(count=2):
    problems = (
        Problem(f"Unknown key `key{line}`.", f"Rename key{line}.", Source(POLICY_PATH, line))
        for line in range(1, count + 1)
    )
    return error_report(CheckError("contract_invalid", *problems))


def many_paths(count):
    paths = tuple(f"billing/part{number}.py" for number in range(count))
    return Report(tuple(map(forbidden, paths)), usages(count), (POLICY,), observed=Summary(paths))


def saturated(name):
    """A blocked report with `name` in every place where a user's text can be."""
    source = Source(name, 1)
    stated = {"id": name, "goal": name, "allowed_paths": [name, name], f"x-{name}": {name: name}}
    feature = Contract("feature", name, name, "", {"done_when": name}, {}, goal=name)
    return Report(
        (
            forbidden(name, details=(name, name), source=source),
            forbidden(name + "2", details=(name,)),
            Finding(
                "source_commit_mismatch", message="Files moved.", source=source, details=(name,)
            ),
            forbidden(name, severity="warning", approved_by=name, approval_reason=name),
        ),
        (Usage("files_changed", "max_files_changed", 3, 2, source),),
        (
            AppliedContract(POLICY.contract._replace(path=name)),
            AppliedContract(feature),
            task(vouched=False, path=name, rollback_plan=name, **stated),
            task(approved_by=name, id=name, goal=name, allowed_paths=[name]),
        ),
        (ApprovalNeeded("contract_unapproved", TASK_DIGEST, name),),
        (IgnoredApproval(name, "it was edited"),),
        Summary((name,), 1, 1, (name,), 0, ((name, 1),))._replace(
            changes=(Change(f"ci/{name.replace('/', '')}", added=1),),
            new_dependencies=((name + "3", (name,)),),
        ),
        widenings=(Widening((name,), name, name),),
    )


def saturated_error(name):
    return error_report(
        CheckError("git_error", Problem(name, name, Source(name, 1)), Problem(name))
    )


class Page(HTMLParser):
    """What GitHub's parser makes of some Markdown, with raw HTML let through."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.code, self.prose = [], [], ""
        self._in_code = False
        options = Options.CMARK_OPT_UNSAFE
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        if self._in_code:
            self.code.append(data)
        else:
            self.prose += data
