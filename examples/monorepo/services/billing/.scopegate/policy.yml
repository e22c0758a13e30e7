# Patterns start at services/billing/, and sizes count only what changes there.
forbidden_paths: ["/ledger/**"]
max_diff_lines: 200
approvers: [billing-lead]
approvals_required:
  - {name: schema, paths: ["/migrations/**"]}
