"""Hold a coding agent's change to a scope contract."""

__version__ = "1.0.0"
