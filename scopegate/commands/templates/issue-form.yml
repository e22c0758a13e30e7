# This goes in .github/ISSUE_TEMPLATE/. It needs `tasks_from_issues: true` in the policy.
# scopegate finds the paths by their labels, so keep those as they are.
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
    id: allowed
    attributes:
      label: Allowed paths
      description: The files and folders that may change, one a line. Leave it empty to set no limit.
      placeholder: |
        src/export/
        tests/export/
  - type: textarea
    id: forbidden
    attributes:
      label: Do not touch
      description: The files and folders that must stay as they are, one a line. A note may follow each.
      placeholder: |
        src/billing/ (another team owns it)
