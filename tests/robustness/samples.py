"""One small, clean file of each kind that people hand to scopegate."""

import json

from tests.support.scratch import log_text

KEYS = {
    "id": "T-1",
    "goal": "修复 the café's timeout",
    "rollback_plan": "Revert it.",
    "allowed_paths": ["src/**", "文档/*.md", "{lib,app}/a?c*.py", "!src/gen/"],
    "forbidden_paths": ["*.pem", "[a-c]x/**/секрет*"],
    "max_files_changed": 3,
    "time_budget_minutes": 0.5,
    "allowed_commands": ["A=* make *", "@read-only"],
    "forbidden_commands": ["rm -rf *"],
    "network_egress": ["*.example.com"],
    "acceptance_criteria": ["make test"],
    "approvals_required": ["symlink", {"name": "db", "paths": ["db/"]}],
}
JSON_CONTRACT = json.dumps(KEYS, indent=2, ensure_ascii=False) + "\n"
YAML_CONTRACT = """\
id: T-1  # a comment
goal: >
  修复 the café's
  timeout
rollback_plan: Revert it.
allowed_paths:
  - src/**
  - 文档/*.md
  - "{lib,app}/a?c*.py"
  - '!src/gen/'
forbidden_paths: ["*.pem", "[a-c]x/**/секрет*"]
max_files_changed: 3
time_budget_minutes: 0.5
allowed_commands: [A=* make *, "@read-only"]
forbidden_commands: rm -rf *
network_egress: ["*.example.com"]
acceptance_criteria:
  - make test
approvals_required:
  - symlink
  - name: db
    paths: [db/]
"""
POLICY = """\
applies_to: {authors: ["*[bot]"], branches: ["agent/**"]}
approvers: ["@Ann"]
required_fields: [goal]
require_task: true
feature_list: ./plan/features.json
violationSeverity: warning
"""
OBSERVATION = """\
{
  "paths_changed": ["src/a.py", "文档/说明.md", "ключ.pem"],
  "diff_added": 4,
  "diff_removed": 1,
  "commands": ["make test", "rm -rf données"],
  "network_hosts": ["api.example.com"],
  "elapsed_minutes": 0.25
}
"""
COMMANDS = ["rm -rf données", "make test", "grep 说明 a"]
PLAIN_LOG = "".join(f"{command}\n" for command in COMMANDS)
JSONL_LOG = "".join(
    json.dumps(json.loads(line), ensure_ascii=False) + "\n"
    for line in log_text(*COMMANDS, task="T-1", root="/r").splitlines()
)
JSONL_LOG += '{"type": "network", "at": "2030-05-06T10:00:15Z", "host": "api.example.com"}\n'
FEATURES = """\
{
  "active": "搜索",
  "features": [
    {"id": "搜索", "status": "in_progress", "goal": "Поиск", "allowed_paths": ["src"]},
    {"id": 2, "passes": false, "done_when": ["a", "b"]},
    {"name": "café", "status": "not started"}
  ]
}
"""
MANIFESTS = {
    "package.json": (
        '{"dependencies": {"a": "1", "b": "npm:c@2"}, "pnpm": {"overrides": {"d": {"e": "f/g#1"}}}}'
    ),
    "requirements.txt": (
        "A_b[x] >=1 \\\n --hash=1 # c\n-r dev-requirements.txt\ngit+https://h/r@v1#egg=r\n"
    ),
    "pyproject.toml": (
        '[project]\ndependencies = ["a>1"]\n[build-system]\nrequires = ["b"]\n'
        '[tool.uv.sources]\na = {git = "u"}\n[tool.poetry.dependencies]\nc = "1"\n'
        '[dependency-groups]\nd = ["e", {include-group = "f"}]\n'
    ),
    "Cargo.toml": '[dependencies]\na = {package = "b"}\n[patch.crates-io]\nc = {git = "u"}\n',
    "go.mod": "module m\nrequire (\n a/v2 v2.0.0 // c\n)\nreplace a => ../b\n",
}
