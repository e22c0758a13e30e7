# Every change needs a task. Dependabot's is approved in advance, in approved/deps.yml.
require_task: true
forbidden_paths: ["*.pem", .env]
