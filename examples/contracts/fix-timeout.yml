# A task: `scopegate check --contract fix-timeout.yml`, or commit it under .scopegate/tasks/.
goal: Raise the HTTP client's timeout to 30 seconds
allowed_paths: ["src/client/**", "tests/test_http*.py"]
forbidden_paths: ["src/client/auth.py"]
max_files_changed: 4
max_diff_lines: 80
allowed_commands: ["pytest *", "ruff *", "@read-only", "@edit", "@git-commit", "@git-push"]
forbidden_commands: ["pip install *"]
max_commands: 40
time_budget_minutes: 45
network_egress: []
acceptance_criteria: ["pytest tests/test_http.py"]
approvals_required: [new_dependency]
rollback_plan: Revert the pull request.
