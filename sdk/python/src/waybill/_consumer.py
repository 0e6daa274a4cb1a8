from collections.abc import Callable
from dataclasses import dataclass, field

from . import api
from ._cancellation import Cancellation
from ._errors import ApiError, check_range
from ._event import Event
from ._loop import CLAIM_WAIT, MAX_BATCH, SILENCE, Task
from ._outcome import Completed, Failed, Outcome, Released
from ._settler import failure_of
from ._transport import duration
from ._worker import Clients


@dataclass(frozen=True, kw_only=True)
class Batch:
    """A consumer's next events, in order."""

    events: list[Event]
    attempt: int = 1
    """Counts from 1."""
    redrive: bool = False
    """The one event is a dead letter that was replayed, and so is out of order."""
    missed: int = 0
    """How many events retention has removed before this consumer read them, since its last ack."""
    cancellation: Cancellation = field(default_factory=Cancellation)
    """Is cancelled when the lease is lost, and at the end of a drain."""


BatchHandler = Callable[[Batch], object]
"""Returning acks the batch. After a failure, its events come again one at a time."""


class ConsumerBackend:
    """Makes a task of each batch. A consumer has one batch out at a time."""

    def __init__(self, client: Clients, name: str, handler: BatchHandler, batch_size: int) -> None:
        check_range("batch_size", batch_size, 1, MAX_BATCH)
        self.label = f"consumer {name}"
        self._client = client
        self._name = name
        self._handler = handler
        self._batch_size = batch_size

    def claim(self, options: api.ClaimOptions) -> list[Task]:
        options["max"] = self._batch_size
        claimed = self._client(CLAIM_WAIT + SILENCE).claim_events(self._name, **options)
        events = [Event.from_api(event) for event in claimed["events"]]
        if not events:
            return []
        attempt, redrive, missed = claimed.get("attempt", 1), claimed.get("redrive", False), claimed.get("missed", 0)

        def run(cancellation: Cancellation) -> object:
            return self._handler(Batch(events=events, attempt=attempt, redrive=redrive, missed=missed, cancellation=cancellation))

        return [Task({"id": self._name, "token": claimed["token"]}, f"the batch at position {events[0].position}", 0, run)]

    def extend(self, leases: list[api.Lease], lease: str, timeout: float) -> list[api.ErrorModel]:
        try:
            self._client(timeout).extend_events(self._name, token=leases[0]["token"], lease=lease)
        except ApiError as error:
            if error.code not in ("lease_lost", "already_completed", "not_found", "locked"):
                raise
            return [error.problem]
        return [{}]

    def settle(self, lease: api.Lease, outcome: Outcome) -> None:
        client, token = self._client(SILENCE), lease["token"]
        match outcome:
            case Completed():
                client.ack(self._name, token=token)
            case Failed():
                client.fail_events(self._name, **failure_of(token, outcome))
            case Released():
                client.release_events(self._name, token=token, delay=duration(outcome.delay))
