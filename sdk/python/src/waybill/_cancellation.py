import threading

from ._errors import LeaseLostError, ShutdownError
from ._seconds import Duration, seconds_of


class Cancellation:
    """Tells a handler to stop. Python cannot interrupt a thread, so a long handler calls check or sleep now and then."""

    def __init__(self) -> None:
        self.reason: LeaseLostError | ShutdownError | None = None
        """Why the handler should stop, or None while it may go on."""
        self._cancelled = threading.Event()

    def check(self) -> None:
        """Raises the reason, if there is one."""
        if self.reason:
            raise self.reason

    def sleep(self, seconds: Duration) -> None:
        """Is time.sleep, except that it raises the reason as soon as there is one."""
        self._cancelled.wait(min(seconds_of("the wait", seconds), threading.TIMEOUT_MAX))
        self.check()

    def cancel(self, reason: LeaseLostError | ShutdownError) -> None:
        """The worker calls this, and so can a test of a handler. The first reason stands."""
        self.reason = self.reason or reason
        self._cancelled.set()
