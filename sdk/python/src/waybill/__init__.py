"""Client, worker, consumer and transactional outbox for Waybill."""

from . import api
from ._cancellation import Cancellation
from ._client import Client
from ._consumer import Batch, BatchHandler
from ._errors import ApiError, InvalidError, JobError, LeaseLostError, ShutdownError, StoppedError, TransportError, WaybillError
from ._event import Event, OutgoingEvent, OutgoingJob
from ._outbox import Outbox, OutboxEvent
from ._outcome import Permanent, RetryIn, Snooze
from ._seconds import Duration
from ._worker import Delivery, Handler, Router

__all__ = [
    "ApiError",
    "Batch",
    "BatchHandler",
    "Cancellation",
    "Client",
    "Delivery",
    "Duration",
    "Event",
    "Handler",
    "InvalidError",
    "JobError",
    "LeaseLostError",
    "Outbox",
    "OutboxEvent",
    "OutgoingEvent",
    "OutgoingJob",
    "Permanent",
    "RetryIn",
    "Router",
    "ShutdownError",
    "Snooze",
    "StoppedError",
    "TransportError",
    "WaybillError",
    "api",
]
