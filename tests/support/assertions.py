"""Short names for what the reader says of an assertion."""


def kind_of(assertion):
    if not assertion.can_fail:
        return "idle"
    return "weak" if assertion.is_weak else "firm"
