- id: scopegate
  name: scopegate
  description: Refuse a commit that goes beyond the policy, or a task that a person has approved.
  entry: scopegate hook git
  language: python
  # scopegate reads the whole change from git. pre-commit's list of files leaves out deletions.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
