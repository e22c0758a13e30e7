# .github/workflows/scopegate.yml
name: scopegate

on:
  # A pull request cannot edit this event's workflow, and nothing here runs its code.
  pull_request_target: # zizmor: ignore[dangerous-triggers]
    types: [opened, synchronize, reopened, edited] # `edited` covers a new base branch
  merge_group:
  issue_comment: # zizmor: ignore[dangerous-triggers] only asks for a re-run
    types: [created, edited, deleted]

permissions: {}

jobs:
  # The check to require. A skipped job counts as passed, so add no other condition.
  scopegate:
    if: github.event_name != 'issue_comment'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      checks: write
      pull-requests: write
    steps:
      - uses: OWNER/scopegate@v1 # zizmor: ignore[unpinned-uses] v1 follows fixes

  # Runs the job above again when an approval is given or withdrawn.
  scopegate-comment:
    if: >-
      github.event.issue.pull_request &&
      (contains(github.event.comment.body, '/scopegate') &&
      !startsWith(github.event.comment.body, '<!-- scopegate') ||
      contains(github.event.changes.body.from, '/scopegate') &&
      !startsWith(github.event.changes.body.from, '<!-- scopegate'))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: write
      pull-requests: read
    steps:
      - uses: OWNER/scopegate@v1 # zizmor: ignore[unpinned-uses] v1 follows fixes
