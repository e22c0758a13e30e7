# .scopegate/policy.yml
allowed_paths:
  - "src/**"
  - "tests/**"
forbidden_paths:
  - "src/billing/**"
  - "*.pem"
max_files_changed: 10
max_diff_lines: 200
rollback_plan: Revert the pull request.
