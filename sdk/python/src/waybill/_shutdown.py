import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from ._errors import InvalidError


@contextlib.contextmanager
def shutdown_requests(stop: threading.Event | None) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether to stop: when the event is set or, without one, after SIGTERM or SIGINT."""
    if stop is not None:
        yield stop.is_set
        return
    if threading.current_thread() is not threading.main_thread():
        raise InvalidError("only the main thread gets signals; in another, pass stop=threading.Event()")

    signalled = False  # It is not an Event, whose lock a signal's handler could find taken.
    previous = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def on_signal(*_: object) -> None:
        nonlocal signalled
        signalled = True
        restore()  # A second signal then ends the process at once.

    for number in previous:
        signal.signal(number, on_signal)
    try:
        yield lambda: signalled
    finally:
        restore()
