import math
import re
from typing import TypedDict

from . import api

MAX_COUNT = 2**63 - 1
MAX_MESSAGE_BYTES = 1024
ELLIPSIS = "…"


class Progress(TypedDict, total=False):
    """How far a handler has got."""

    done: float
    total: float
    message: str


def acceptable(progress: Progress) -> api.JobProgress:
    """Makes progress into what the server accepts, so that a report cannot fail an attempt whose work is fine."""
    report: api.JobProgress = {}
    if (done := progress.get("done")) is not None:
        report["done"] = count(done)
    if (total := progress.get("total")) is not None:
        report["total"] = count(total)
    if (message := progress.get("message")) is not None:
        report["message"] = cut(message)
    return report


def count(value: float) -> int:
    """Gives 0, which means unknown, for what is negative or not finite."""
    return min(round(value), MAX_COUNT) if 0 < value < math.inf else 0


def cut(message: str) -> str:
    text = re.sub(r"[\x00\ud800-\udfff]", "\ufffd", message)
    encoded = text.encode()
    if len(encoded) <= MAX_MESSAGE_BYTES:
        return text
    return encoded[: MAX_MESSAGE_BYTES - len(ELLIPSIS.encode())].decode(errors="ignore") + ELLIPSIS
