# .github/workflows/confined-agent.yml
# Runs Claude Code on an issue's task, confined, and keeps its commits as a patch.
name: confined agent

on:
  workflow_dispatch:
    inputs:
      issue:
        description: The number of an issue that holds a task
        required: true

permissions: {}

jobs:
  work:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      issues: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6 # zizmor: ignore[unpinned-uses]
        with:
          node-version: 22
      - name: Install scopegate, the sandbox and the agent
        run: | # zizmor: ignore[adhoc-packages] each has its version
          sudo apt-get update
          sudo apt-get install -y bubblewrap socat ripgrep
          npm install -g @anthropic-ai/sandbox-runtime@0.0.84 @anthropic-ai/claude-code@2.1.358
          pipx install git+https://github.com/OWNER/scopegate@v1
      # Ubuntu's AppArmor stops bubblewrap. This is for a throwaway machine only.
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Start the issue's task
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ inputs.issue }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          scopegate hooks install --user claude
          scopegate new --issue "$ISSUE" --start
          gh issue view "$ISSUE" > "$RUNNER_TEMP/issue.txt"
      # This step has no GitHub token.
      - name: Work, confined
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          scopegate run --confine --agent claude -- \
            claude -p 'Resolve this issue, and commit.' --permission-mode bypassPermissions \
            < "$RUNNER_TEMP/issue.txt"
      - name: Check the work
        run: |
          scopegate verify --confine
          git format-patch --stdout "$GITHUB_SHA" > "$RUNNER_TEMP/work.patch"
      - uses: actions/upload-artifact@v5 # zizmor: ignore[unpinned-uses]
        with:
          name: work
          path: ${{ runner.temp }}/work.patch
