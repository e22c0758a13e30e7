# The organisation's rules, in a repository of their own. Others take them with `extends`.
forbidden_paths: [".env", "*.pem", "*.key"]
max_files_changed: 40
max_diff_lines: 1500
uncounted_paths: ["**/*.lock", "**/package-lock.json"]
approvals_required:
  - {name: new_dependency, approvers: [security-lead]}
# Stated, so that no repository can turn them on.
allow_self_approval: false
allow_overrides: false
