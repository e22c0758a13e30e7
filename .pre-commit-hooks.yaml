- id: scopegate
  name: scopegate
  description: Hold the branch, with what is staged, to its scope contract.
  entry: scopegate check --staged
  language: python
  # scopegate reads the whole change from git. pre-commit's list of files leaves out deletions.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
