"""The agents that scopegate knows. Each is the `AGENT` of the module of its name."""

from importlib import import_module

from scopegate.agents.common import Agent

AGENTS = (
    "claude",
    "codex",
    "cursor",
    "gemini",
    "copilot",
)


def agent_named(name: str) -> Agent:
    """Return the agent of this name. Its module is imported now, so a hook loads only its own."""
    agent: Agent = import_module(f"scopegate.agents.{name}").AGENT
    return agent
