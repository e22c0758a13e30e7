# Takes the organisation's rules (see ../../shared-policy), and lets each service add its own.
extends: acme/rules@v1
folder_policies: ["services/*"]
forbidden_paths: ["/deploy/**"]
approvers: [platform-lead]
