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
    """Imported on demand, so that a hook call pays only for its own agent."""
    agent: Agent = import_module(f"scopegate.agents.{name}").AGENT
    return agent
