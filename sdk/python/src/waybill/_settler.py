import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import cast

from . import api
from ._errors import ApiError
from ._loop import MAX_BATCH
from ._operations import Operations
from ._outcome import Completed, Failed, Outcome, Released
from ._transport import duration

# With no such limit, the outcomes of a thousand handlers would hold up the heartbeat that keeps their leases.
REQUESTS_AT_ONCE = 4


@dataclass
class Group:
    """A request for several deliveries, which is waiting for its turn and can still be joined."""

    leases: list[api.Lease] = field(default_factory=list)
    answer: Future[api.Results] = field(default_factory=Future)


class Settler:
    """Records the outcomes of deliveries. Those that are alike, and come while others are being sent, share a request."""

    def __init__(self, client: Operations) -> None:
        self._client = client
        self._turns = threading.Semaphore(REQUESTS_AT_ONCE)
        self._lock = threading.Lock()  # It guards the groups.
        self._groups: dict[str, Group] = {}

    def settle(self, lease: api.Lease, outcome: Outcome) -> None:
        match outcome:
            case Completed(result=None):
                self._in_group("complete", lease, lambda leases: self._client.complete_many(deliveries=leases))
            case Released():
                delay = duration(outcome.delay)
                self._in_group(delay, lease, lambda leases: self._client.release_many(deliveries=leases, delay=delay))
            case Completed():
                with self._turns:
                    self._client.complete(lease["id"], token=lease["token"], result=outcome.result)
            case Failed():
                with self._turns:
                    self._client.fail(lease["id"], **failure_of(lease["token"], outcome))

    def _in_group(self, key: str, lease: api.Lease, send: Callable[[list[api.Lease]], api.Results]) -> None:
        with self._lock:
            group = self._groups.get(key)
            if group is None or len(group.leases) == MAX_BATCH:
                group = self._groups[key] = Group()
            place = len(group.leases)
            group.leases.append(lease)
        if place == 0:  # The first member sends the request.
            with self._turns:
                with self._lock:
                    if self._groups.get(key) is group:
                        del self._groups[key]
                try:
                    group.answer.set_result(send(group.leases))
                except Exception as error:
                    group.answer.set_exception(error)
        result = group.answer.result()["results"][place]
        if "code" in result:
            raise ApiError(result["status"], cast(api.ErrorModel, result))


def failure_of(token: str, outcome: Failed) -> api.Failure:
    failure: api.Failure = {"token": token, "error": outcome.error, "permanent": outcome.permanent}
    if outcome.retry_in is not None:
        failure["retry_in"] = duration(outcome.retry_in)
    return failure
