name: scopegate (native)
description: The scopegate action for runners with no Docker. Needs Python 3.11+, git and bash.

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
    value: ${{ steps.gate.outputs.allowed }}
  state:
    description: "`allowed`, `blocked` or `error`."
    value: ${{ steps.gate.outputs.state }}
  reasons:
    description: The reason codes, as a JSON array.
    value: ${{ steps.gate.outputs.reasons }}

runs:
  using: composite
  steps:
    # A step of its own, so that pip never sees the token.
    - id: install
      name: Install scopegate's requirements
      shell: bash
      run: source "$GITHUB_ACTION_PATH/install.sh"

    - id: gate
      name: Run scopegate
      shell: bash
      run: PATH=$SCOPEGATE_PATH "$SCOPEGATE_PYTHON" -I "$GITHUB_ACTION_PATH/../entrypoint.py"
      env:
        SCOPEGATE_PATH: ${{ steps.install.outputs.path }}
        SCOPEGATE_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_POLICY_TOKEN: ${{ inputs.policy-token }}
        INPUT_MEMBERS_TOKEN: ${{ inputs.members-token }}
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_COMMAND_LOG: ${{ inputs.command-log }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_REPORT_FILE: ${{ inputs.report-file }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
