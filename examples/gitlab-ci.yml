# .gitlab-ci.yml. Turn on "Pipelines must succeed" to make this job a gate.
# A merge request can edit this file, so require a code owner's approval for it.

# A merge is gated by the merge request's pipeline alone. Without these rules your other jobs
# would stay in the branch's pipeline, and a failing test would no longer stop a merge.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

scopegate:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the merge base must be in the clone
  script:
    - pip install --quiet git+https://github.com/OWNER/scopegate@v1
    # The rules come from the target's tip. In a fork's own pipeline that is the fork's copy,
    # so run a fork's pipeline in the parent project.
    - git fetch --quiet origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/scopegate/base"
    # In a merged results pipeline, CI_COMMIT_SHA is a trial merge and not the change's head.
    - >-
      scopegate check --base refs/scopegate/base
      --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      --branch "$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"
