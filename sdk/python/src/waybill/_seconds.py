from datetime import timedelta

from ._errors import InvalidError

Duration = float | timedelta
"""A number of seconds, or a timedelta."""


def seconds_of(name: str, value: object) -> float:
    """Returns the seconds of a Duration, which an error calls by that name."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, int | float):
        return value
    raise InvalidError(f"{name} is {value!r}; it must be a number of seconds or a timedelta")
