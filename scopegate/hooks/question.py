"""The one answer of a hook that is not meant for the agent."""


class Question(str):
    """An answer that is for the person, who then lets the call run or not."""
