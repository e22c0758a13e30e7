"""The shells that an agent may give a command line to."""

BASH, POWERSHELL = "bash", "powershell"
