# .github/workflows/scopegate-stats.yml
# Each Monday, puts a report on the last four weeks in this run's summary.
name: scopegate stats

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  report:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: read
    steps:
      - name: Install scopegate
        run: pipx install git+https://github.com/OWNER/scopegate@v1
      # A partial report is still written. It says so, and the job fails.
      - name: Write the report
        env:
          # The job's own token reads only this repository. For others, set the variable to their
          # names, with spaces between, and the secret to a token that reads their pull requests.
          REPOSITORIES: ${{ vars.SCOPEGATE_REPOSITORIES || github.repository }}
          GH_TOKEN: ${{ secrets.SCOPEGATE_STATS_TOKEN || github.token }}
        run: |
          read -r -a names <<< "${REPOSITORIES//[$'\r\n,']/ }"
          scopegate stats --since 4w --format markdown --repo "${names[@]}" >> "$GITHUB_STEP_SUMMARY"
