# Copy this to .github/ISSUE_TEMPLATE/. It needs `tasks_from_issues: true` in the policy.
name: Task for an agent
description: A job, and the scope that its pull request is held to
body:
  - type: textarea
    id: work
    attributes:
      label: What to do
      description: The issue's title becomes the task's goal.
    validations:
      required: true
  - type: textarea
    id: scope
    attributes:
      # scopegate finds the task by this label, in the fence that `render` adds.
      label: Scope contract
      description: The paths that may change. Any other key of a task works here too.
      render: yaml
      value: |
        allowed_paths: ["src/**", "tests/**"]
        max_files_changed: 10
    validations:
      required: true
