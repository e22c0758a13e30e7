name: scopegate scope check # the Marketplace refuses a name that an account has
description: Hold a coding agent's pull request to a scope contract of paths, size and commands.
branding:
  icon: shield
  color: blue

inputs:
  token:
    description: Token for the fetch, the check run and the comment.
    default: ${{ github.token }}
  policy-token:
    description: Token that can read the shared policy, if its repository is private.
    default: ""
  members-token:
    description: Token that can read the organisation's members, if `approvers` has a team.
    default: ""
  contract:
    description: More contracts to enforce, one a line. A relative path is a file in the repository.
    default: ""
  task:
    description: Ids of tasks to enforce, one a line.
    default: ""
  context:
    description: The id to compare with each contract's `context_id`.
    default: ""
  command-log:
    description: Command logs on the runner, one a line, beside those that the change commits.
    default: ""
  mode:
    description: "`enforce`, or `observe` to report a block and pass."
    default: enforce
  comment:
    description: When to comment on the pull request, `always`, `on-findings` or `never`.
    default: always
  report-file:
    description: Where to write the report as JSON.
    default: ""
  sarif-file:
    description: Where to write the findings as SARIF.
    default: ""

outputs:
  allowed:
    description: "`true` or `false`."
  state:
    description: "`allowed`, `blocked` or `error`."
  reasons:
    description: The reason codes, as a JSON array.

runs:
  using: docker
  image: Dockerfile
