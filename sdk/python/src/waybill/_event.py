import base64
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Required, Self, TypedDict
from urllib.parse import parse_qs

from . import api
from ._errors import InvalidError
from ._outcome import Permanent
from ._seconds import Duration, seconds_of
from ._transport import duration

BYTES = (bytes, bytearray, memoryview)


@dataclass(frozen=True, kw_only=True)
class Event:
    """An event as a handler gets it. Text that it lacks is empty."""

    id: str
    type: str
    body: bytes = field(repr=False)
    """The payload, byte for byte."""
    created_at: datetime
    occurred_at: datetime | None = None
    position: int | None = None
    """None for a webhook or a job."""
    tenant: str = ""
    subject: str = ""
    source: str = ""
    actor: str = ""
    idempotency_key: str = ""
    content_type: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    """The provider's own headers, with names in lower case."""
    query: dict[str, list[str] | None] = field(default_factory=dict)

    def json(self) -> Any:
        """Parses the payload, or the payload field of a form. It raises Permanent if there is no such JSON."""
        try:
            text = self.body.decode("utf-8-sig")
            # The body decides too, since curl -d labels JSON as a form.
            is_form = self.content_type.strip().lower().startswith("application/x-www-form-urlencoded")
            if is_form and not text.lstrip().startswith(("{", "[", '"')):
                text = parse_qs(text).get("payload", [text])[0]
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise Permanent("the payload is not JSON") from error

    @classmethod
    def from_api(cls, event: api.Event) -> Self:
        """Takes an event that was read in the format base64."""
        return cls(
            id=event["id"],
            type=event["type"],
            body=base64.b64decode(event.get("payload_base64", "")),
            created_at=datetime.fromisoformat(event["created_at"]),
            occurred_at=datetime.fromisoformat(event["occurred_at"]) if "occurred_at" in event else None,
            position=event["position"],
            tenant=event["tenant"],
            subject=event["subject"],
            source=event["source"],
            actor=event.get("actor", ""),
            idempotency_key=event.get("idempotency_key", ""),
            content_type=event.get("content_type", ""),
            metadata=event.get("metadata", {}),
            headers=event.get("headers", {}),
            query=event.get("query", {}),
        )


class OutgoingEvent(TypedDict, total=False):
    """An event to emit. Only its type is required."""

    type: Required[str]
    payload: object
    """Bytes are stored as they are, and any other value as JSON. The default is {}."""
    content_type: str
    tenant: str
    subject: str
    idempotency_key: str
    source: str
    actor: str
    occurred_at: datetime
    """It needs a time zone."""
    metadata: dict[str, Any]


class OutgoingJob(TypedDict, total=False):
    """A job to enqueue. api.NewJob describes the members."""

    type: str
    payload: object
    """Bytes are stored as they are, and any other value as JSON. The default is {}."""
    content_type: str
    tenant: str
    subject: str
    metadata: dict[str, Any]
    delay: Duration | str
    """Seconds, a timedelta, or a duration such as "1h30m"."""
    run_at: datetime
    """It needs a time zone."""
    priority: int
    key: str
    unique: Literal["retained", "unfinished"]
    replace: bool


def for_api(members: Mapping[str, object]) -> dict[str, object]:
    """Gives an event or a job as the API takes it: with bytes in base64, and times and delays as text."""
    encoded: dict[str, object] = {}
    for name, value in members.items():
        if name == "payload" and isinstance(value, BYTES):
            encoded["payload_base64"] = base64.b64encode(value).decode()
        elif name == "payload":
            encoded[name] = value
        elif name == "delay" and not isinstance(value, str | None):
            encoded[name] = delay_of(value)
        elif isinstance(value, datetime):
            encoded[name] = check_time(name, value).isoformat()
        else:
            encoded[name] = value
    return encoded


def delay_of(value: object) -> str:
    seconds = seconds_of("delay", value)
    if not math.isfinite(seconds):
        raise InvalidError(f"delay is {seconds}; it must be finite")
    return duration(max(seconds, 0))


def check_time(name: str, time: object) -> datetime:
    if not isinstance(time, datetime) or time.utcoffset() is None:
        raise InvalidError(f"{name} must be a datetime with a time zone")
    return time
