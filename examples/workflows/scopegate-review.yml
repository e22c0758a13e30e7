# .github/workflows/scopegate-review.yml
# Tells scopegate.yml of a review, by finishing. A pull request can edit this event's workflow,
# so keep it apart from the gate's, and give it no permissions.
name: scopegate review

on:
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions: {}

jobs:
  reviewed:
    if: >-
      github.event.review.state != 'commented' || github.event.action == 'edited' ||
      contains(github.event.review.body, '/scopegate')
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The gate will run again."
