import copy
import json
import math
import os
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self, Unpack

import httpx

from . import api
from ._consumer import BatchHandler, ConsumerBackend
from ._errors import JobError, WaybillError, is_transient
from ._event import OutgoingEvent, OutgoingJob, for_api
from ._loop import SILENCE, Loop, check_handler
from ._operations import Operations
from ._seconds import Duration, seconds_of
from ._transport import Transport, backoff, duration, segment
from ._worker import Handler, QueueBackend

# How long each request for a result waits. It is below the time for which proxies usually allow silence.
RESULT_WAIT = 20


class Client(Operations):
    """Calls Waybill's HTTP API, and runs workers and consumers on it. Threads can share one.

    A Duration is a number of seconds or a timedelta.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: Duration = 30,
        retries: int = 2,
        http: httpx.Client | None = None,
    ) -> None:
        """
        Args:
            url: The server. The default is WAYBILL_SERVER, or else http://127.0.0.1:8470.
            token: An API key or the admin token. The default is WAYBILL_TOKEN.
            timeout: How long the server may stay silent. A call with a wait gets 5 minutes more.
            retries: How many times a request is sent again, where that is safe.
            http: Makes the requests, as for a proxy or a private certificate authority. close leaves it open.
        """
        self._owns_http = http is None
        self._transport = Transport(
            # With a limit on connections, a heartbeat could wait behind the outcomes of many handlers.
            http=http or httpx.Client(limits=httpx.Limits(max_connections=None, max_keepalive_connections=100)),
            url=(url or os.environ.get("WAYBILL_SERVER") or "http://127.0.0.1:8470").strip().rstrip("/"),
            token=(os.environ.get("WAYBILL_TOKEN", "") if token is None else token).strip(),
            timeout=seconds_of("timeout", timeout),
            retries=retries,
        )

    def close(self) -> None:
        if self._owns_http:
            self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def with_options(self, *, timeout: Duration | None = None, retries: int | None = None) -> Self:
        """Returns a client that shares this one's connections. Its timeout holds for a call with a wait too."""
        other = copy.copy(self)
        other._owns_http = False
        if timeout is not None:
            other._transport = replace(other._transport, timeout=seconds_of("timeout", timeout), wait_allowance=0)
        if retries is not None:
            other._transport = replace(other._transport, retries=retries)
        return other

    def work(
        self,
        queue: str,
        handler: Handler,
        *,
        concurrency: int = 10,
        max_bytes: int = 256 << 20,
        lease: Duration = 30,
        drain_timeout: Duration = 20,
        stop: threading.Event | None = None,
    ) -> None:
        """Runs a handler on a queue's deliveries until shutdown, through any outage, and then drains.

        It raises an ApiError if the queue does not exist or the token may not work on it.

        Args:
            concurrency: The most handlers that run at once, each in a thread, up to 10,000.
            max_bytes: Stops claims while the payloads in hand add up to this much.
            lease: How long a delivery stays with a process that has crashed. It does not limit a handler.
            drain_timeout: How long handlers may go on after shutdown begins.
            stop: Begins shutdown when it is set. Without it, SIGTERM or SIGINT does.
        """
        check_handler(handler)
        backend = QueueBackend(self._trying_once, queue, handler)
        Loop(backend, concurrency=concurrency, max_bytes=max_bytes, lease=lease, drain_timeout=drain_timeout).run(stop)

    def consume(
        self,
        consumer: str,
        handler: BatchHandler,
        *,
        batch_size: int = 100,
        lease: Duration = 30,
        drain_timeout: Duration = 20,
        stop: threading.Event | None = None,
    ) -> None:
        """Runs a handler on the events of a registered consumer, up to 1,000 at a time, and stops as work does."""
        check_handler(handler)
        backend = ConsumerBackend(self._trying_once, consumer, handler, batch_size)
        Loop(backend, concurrency=1, max_bytes=8 << 20, lease=lease, drain_timeout=drain_timeout).run(stop)

    def _trying_once(self, timeout: float) -> Self:
        return self.with_options(timeout=timeout, retries=0)

    def enqueue(self, queue: str, /, **job: Unpack[OutgoingJob]) -> api.Enqueued:
        """Adds a job to a queue."""
        return self.enqueue_batch(queue, [job])[0]

    def enqueue_batch(self, queue: str, jobs: Iterable[OutgoingJob]) -> list[api.Enqueued]:
        """Adds up to 1,000 jobs in order, all or none."""
        body = [for_api(job) for job in jobs]
        # A key that is taken only until its job finishes may be free again by the time of a repeat.
        repeatable = all(job.get("key") and job.get("unique") != "unfinished" for job in body)
        path = f"/v1/queues/{segment(queue)}/jobs"
        enqueued: api.EnqueuedBatch = self._transport.json("POST", path, body=body, repeatable=repeatable)
        return enqueued["jobs"]

    def wait_for_result(self, id: str, *, timeout: Duration = math.inf) -> Any:
        """Waits until a job has finished, through any outage, and returns its result.

        It raises a JobError if the job was not completed, and a TimeoutError after the timeout.
        """
        timeout = seconds_of("timeout", timeout)
        deadline = time.monotonic() + timeout
        failures = 0
        while True:
            wait = min(max(deadline - time.monotonic(), 0), RESULT_WAIT)
            try:
                job = self._trying_once(wait + SILENCE).get_job(id, wait=duration(wait))
            except WaybillError as error:
                if not is_transient(error):
                    raise
                failures += 1
            else:
                if job["state"] == "completed":
                    return job.get("result")
                if job["finished"]:
                    raise JobError(job)
                failures = 0
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"job {id} has not finished after {timeout} seconds")
            time.sleep(min(backoff(failures), left))

    def emit(self, **event: Unpack[OutgoingEvent]) -> str:
        """Commits one event to the outbox, and returns its id. To emit in a transaction of your own, use an Outbox."""
        return self.emit_batch([event])[0]

    def emit_batch(self, events: Iterable[OutgoingEvent]) -> list[str]:
        """Commits up to 1,000 events, all or none, and returns their ids."""
        body = [for_api(event) for event in events]
        repeatable = all(event.get("idempotency_key") for event in body)
        emitted: api.Emitted = self._transport.json("POST", "/v1/events", body=body, repeatable=repeatable)
        return emitted["ids"]

    def receive(self, source: str, body: bytes, headers: Mapping[str, str] | None = None) -> api.Receipt | None:
        """Posts a webhook as its provider would: with these headers, and without the token.

        Some providers get no receipt. The replies that Slack needs are not receipts, so it does not suit a Slack source.
        """
        transport = self._transport
        url = f"{transport.url}/in/{segment(source)}"
        request = transport.http.build_request("POST", url, content=body, headers=headers, timeout=transport.timeout)
        answer = transport.exchange(request, httpx.Response.read)
        return json.loads(answer) if answer else None
