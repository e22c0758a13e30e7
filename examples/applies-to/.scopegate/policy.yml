# Hold agents to the contract. Other changes are judged only for touching .scopegate/ or the
# gate's workflow, unless they bring a task or a command log.
applies_to:
  authors: [Copilot]
  branches: ["copilot/**", "claude/**", "codex/**"]
allowed_paths: [src/, tests/]
max_files_changed: 10
max_diff_lines: 300
