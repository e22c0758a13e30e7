goal: Keep dependencies up to date.
branches: ["dependabot/**"]
allowed_paths: [package.json, package-lock.json]
forbidden_paths: [src/]
uncounted_paths: [package-lock.json]
max_diff_lines: 40
# Anyone can name a branch dependabot/x, so allow only what you would let anyone do.
approvals_required: [new_dependency]
rollback_plan: Revert the merge commit.
