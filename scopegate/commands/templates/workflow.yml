# .github/workflows/scopegate.yml
name: scopegate
# A re-run finds the pull request's run by this name.
run-name: >-
  ${{ github.event.pull_request && format('Pull request {0} at {1}',
  github.event.pull_request.number, github.event.pull_request.head.sha) || '' }}

on: # zizmor: ignore[dangerous-triggers] nothing here runs a pull request's code
  # A pull request cannot edit this event's workflow.
  pull_request_target:
    types: [opened, synchronize, reopened, edited] # `edited` covers a new base branch
  merge_group:
  # These only ask for a re-run. Never add pull_request_review here.
  issue_comment:
    types: [created, edited, deleted]
  issues:
    types: [edited, closed, reopened]
  workflow_run:
    workflows: [scopegate review]
    types: [completed]

permissions: {}

jobs:
  # The check to require. A skipped job counts as passed, so it has another name when it is
  # skipped. Add no other condition.
  scopegate:
    name: ${{ (github.event.issue || github.event.workflow_run) && 'no verdict' || 'scopegate' }}
    if: ${{ !(github.event.issue || github.event.workflow_run) }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      issues: read
      checks: write
      pull-requests: write
    steps:
      - uses: OWNER/scopegate@v1 # zizmor: ignore[unpinned-uses] v1 follows fixes
        # For a team in `approvers`, add a token that can read the organisation's members:
        # with:
        #   members-token: ${{ secrets.SCOPEGATE_MEMBERS_TOKEN }}

  # Runs the job above again when an approval, a review or a posted task changes. A command or a
  # scope has one of these words, so other comments and issues start no runner.
  scopegate-rerun:
    if: >-
      github.event.workflow_run.event == 'pull_request_review' &&
      github.event.workflow_run.conclusion != 'skipped' ||
      github.event_name == 'issues' && (github.event.changes.title ||
      github.event.action != 'edited' && github.event.issue.comments != 0) ||
      github.event.issue && github.event.comment.user.type != 'Bot' && (
      !startsWith(github.event.comment.body, '<!-- scopegate report') &&
      (contains(github.event.comment.body || github.event.issue.body, 'scope') ||
      contains(github.event.comment.body || github.event.issue.body, 'allowed') ||
      contains(github.event.comment.body || github.event.issue.body, 'forbidden') ||
      contains(github.event.comment.body || github.event.issue.body, 't touch') ||
      contains(github.event.comment.body || github.event.issue.body, 't modify') ||
      contains(github.event.comment.body || github.event.issue.body, 't change') ||
      contains(github.event.comment.body || github.event.issue.body, 'files')) ||
      !startsWith(github.event.changes.body.from, '<!-- scopegate report') &&
      (contains(github.event.changes.body.from, 'scope') ||
      contains(github.event.changes.body.from, 'allowed') ||
      contains(github.event.changes.body.from, 'forbidden') ||
      contains(github.event.changes.body.from, 't touch') ||
      contains(github.event.changes.body.from, 't modify') ||
      contains(github.event.changes.body.from, 't change') ||
      contains(github.event.changes.body.from, 'files')))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: write
      issues: read
      pull-requests: read
    steps:
      - uses: OWNER/scopegate@v1 # zizmor: ignore[unpinned-uses] v1 follows fixes
