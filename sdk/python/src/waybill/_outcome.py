import traceback
from dataclasses import dataclass

from ._seconds import Duration, seconds_of

MAX_DELAY = 365 * 86400
MAX_ERROR = 4096


class Permanent(Exception):
    """Raise it for a failure that no retry will cure. The delivery becomes a dead letter at once."""


class RetryIn(Exception):
    """Raise it to fail the attempt, and choose the wait before the next in place of the queue's schedule."""

    def __init__(self, seconds: Duration, message: str = "") -> None:
        super().__init__(message)
        self.seconds = clamp(seconds_of("the wait", seconds))


class Snooze(Exception):
    """Raise it to give the delivery back for a while, at no attempt's cost."""

    def __init__(self, seconds: Duration) -> None:
        super().__init__("snoozed")
        self.seconds = clamp(seconds_of("the wait", seconds))


@dataclass(frozen=True)
class Completed:
    result: object


@dataclass(frozen=True)
class Failed:
    error: str
    retry_in: float | None = None
    permanent: bool = False


@dataclass(frozen=True)
class Released:
    delay: float = 0


Outcome = Completed | Failed | Released


def outcome_of(error: BaseException, interrupted: bool) -> Outcome:
    """Interprets what a handler raised. One that shutdown has interrupted has not failed."""
    match error:
        case Snooze():
            return Released(error.seconds)
        case Permanent():
            return Failed(describe(error), permanent=True)
        case RetryIn():
            return Failed(describe(error), retry_in=error.seconds)
        case _:
            return Released() if interrupted else Failed(describe(error))


def describe(error: BaseException) -> str:
    """Puts the message before the traceback, since the server keeps only the start."""
    text = "".join([*traceback.format_exception_only(error), "\n", *traceback.format_exception(error)])
    return text[:MAX_ERROR].encode(errors="replace").decode()


def clamp(seconds: float) -> float:
    """Brings a wait into range, so that the time until a moment that has just passed is not an error."""
    return min(seconds, MAX_DELAY) if seconds > 0 else 0
