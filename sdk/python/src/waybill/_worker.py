import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, Unpack

from . import api
from ._cancellation import Cancellation
from ._errors import ApiError, InvalidError, LeaseLostError, WaybillError, is_outage
from ._event import Event
from ._loop import CLAIM_WAIT, SILENCE, Task, check_handler
from ._operations import Operations
from ._outcome import Outcome
from ._progress import Progress, acceptable
from ._settler import Settler


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One attempt at a delivery."""

    id: str
    attempt: int
    """Counts from 1."""
    event: Event
    cancellation: Cancellation = field(default_factory=Cancellation)
    """Is cancelled when the lease is lost or the delivery cancelled, and at the end of a drain."""
    on_progress: Callable[[api.JobProgress], object] = field(default=lambda _: None, repr=False)
    """Is where progress goes. The worker sets it, and so can a test of a handler."""

    def progress(self, **progress: Unpack[Progress]) -> None:
        """Records how far the handler has got, or raises if it should stop.

        The numbers are rounded, and the message is cut to 1,024 bytes. Each call is a request. An outage only loses the
        report, and is no error.
        """
        self.cancellation.check()
        self.on_progress(acceptable(progress))
        self.cancellation.check()


Handler = Callable[[Delivery], object]
"""Returning completes the delivery, with that value as its result, and raising fails the attempt."""

H = TypeVar("H", bound=Handler)


class Router:
    """A handler that gives each event to that of its type, or else of the longest pattern that covers it, or else of *.

    Without one it fails and is retried, since a newer worker may know the type.
    """

    def __init__(self) -> None:
        self._handlers: dict[str, Handler] = {}

    def on(self, type: str) -> Callable[[H], H]:
        """Returns a decorator that registers the handler of a type, of a pattern such as pr.*, or of *."""

        def register(handler: H) -> H:
            check_handler(handler)
            if type in self._handlers:
                raise InvalidError(f"the type {type!r} has a handler already")
            self._handlers[type] = handler
            return handler

        return register

    def __call__(self, delivery: Delivery) -> object:
        handler = self._handler_of(delivery.event.type)
        if handler is None:
            raise InvalidError(f"no handler for the type {json.dumps(delivery.event.type, ensure_ascii=False)}")
        return handler(delivery)

    def _handler_of(self, type: str) -> Handler | None:
        handler, parts = self._handlers.get(type), type.split(".")
        while handler is None and parts:
            parts.pop()
            handler = self._handlers.get(".".join([*parts, "*"]))
        return handler


# Gives a client that waits so many seconds for a silent server, and sends nothing twice.
Clients = Callable[[float], Operations]


class QueueBackend:
    """Makes a task of each delivery."""

    def __init__(self, client: Clients, queue: str, handler: Handler) -> None:
        self.label = f"queue {queue}"
        self._client = client
        self._queue = queue
        self._handler = handler
        self._settler = Settler(client(SILENCE))

    def claim(self, options: api.ClaimOptions) -> list[Task]:
        claim = self._client(CLAIM_WAIT + SILENCE).claim(self._queue, **options)
        return [self._task_of(claimed) for claimed in claim["deliveries"]]

    def _task_of(self, claimed: api.Claimed) -> Task:
        id, token, attempt, event = claimed["id"], claimed["token"], claimed["attempt"], Event.from_api(claimed["event"])

        def run(cancellation: Cancellation) -> object:
            report = functools.partial(self._report, {"id": id, "token": token}, cancellation)
            return self._handler(Delivery(id=id, attempt=attempt, event=event, cancellation=cancellation, on_progress=report))

        return Task({"id": id, "token": token}, f"delivery {id}", len(event.body), run)

    def _report(self, lease: api.Lease, cancellation: Cancellation, progress: api.JobProgress) -> None:
        try:
            self._client(SILENCE).set_progress(lease["id"], token=lease["token"], **progress)
        except WaybillError as error:
            code = error.code if isinstance(error, ApiError) else None
            if code in ("lease_lost", "not_found"):
                cancellation.cancel(LeaseLostError(str(error)))
            elif code != "already_completed" and not is_outage(error):
                raise

    def extend(self, leases: list[api.Lease], lease: str, timeout: float) -> list[api.Result]:
        return self._client(timeout).extend_many(deliveries=leases, lease=lease)["results"]

    def settle(self, lease: api.Lease, outcome: Outcome) -> None:
        self._settler.settle(lease, outcome)
