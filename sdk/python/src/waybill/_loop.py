"""The loop that workers and consumers share.

One thread claims while there is room, one extends the leases, and the caller's own watches the clock and for shutdown.
Each runner takes a job, calls the handler and records the outcome. A job keeps its place until then, so a crash repeats
no more than the concurrency. All are daemon threads, so that a handler which never returns cannot keep the process alive.
"""

import functools
import inspect
import itertools
import logging
import queue
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Protocol

from . import api
from ._cancellation import Cancellation
from ._errors import ApiError, InvalidError, LeaseLostError, ShutdownError, WaybillError, check_range, is_outage, is_transient
from ._outcome import Completed, Failed, Outcome, Released, Snooze, outcome_of
from ._seconds import Duration, seconds_of
from ._shutdown import shutdown_requests
from ._transport import backoff, duration

log = logging.getLogger("waybill")

# A claim is never abandoned, since it may have leased something. It waits this briefly, so that shutdown can wait for it.
CLAIM_WAIT = 2

# The least time from a claim that finds nothing to the next. A server that is shutting down answers at once.
EMPTY_CLAIM = 0.2

# How long a claim or an outcome waits for a silent server, and shutdown for the last outcomes.
SILENCE = 10

# Bounds how long a handler runs on after its delivery is cancelled, however long its lease.
MAX_HEARTBEAT = 5

# The wait before another try at a delivery that was locked, and so not extended. It is short, because if the lease has
# run out meanwhile, another worker can claim it as soon as the lock goes.
LOCKED_HEARTBEAT = 0.1

# How long a cancelled handler has to return before its delivery is released anyway.
CANCEL_GRACE = 1

# How often the caller's thread looks for shutdown and for expired leases.
TICK = 0.1

MAX_BATCH = 1000

NOT_PLAIN = "a handler must be a plain function; call asyncio.run in one to use async code"


@dataclass(frozen=True)
class Task:
    """A delivery, or a consumer's batch, that has been leased."""

    lease: api.Lease
    label: str
    size: int
    run: Callable[[Cancellation], object]


class Backend(Protocol):
    """A queue or a consumer."""

    label: str

    def claim(self, options: api.ClaimOptions) -> list[Task]: ...

    def extend(self, leases: list[api.Lease], lease: str, timeout: float) -> Sequence[api.Result | api.ErrorModel]:
        """Returns what the server says of each lease."""

    def settle(self, lease: api.Lease, outcome: Outcome) -> None: ...


@dataclass(eq=False)
class Job:
    """A task from its claim until its outcome is recorded."""

    task: Task
    deadline: float
    claimed_at: float = field(default_factory=time.monotonic)
    cancellation: Cancellation = field(default_factory=Cancellation)
    leased: bool = True

    # Another transaction held the delivery at the last try to extend its lease.
    locked: bool = False

    # Whoever takes this records the outcome: the runner or, if the handler outlasts the drain, the drain.
    reporter: threading.Lock = field(default_factory=threading.Lock)

    def lose_lease(self, why: str) -> None:
        self.leased = False
        self.cancellation.cancel(LeaseLostError(why))


class Loop:
    def __init__(self, backend: Backend, *, concurrency: int, max_bytes: int, lease: Duration, drain_timeout: Duration) -> None:
        lease, drain_timeout = seconds_of("lease", lease), seconds_of("drain_timeout", drain_timeout)
        check_range("concurrency", concurrency, 1, 10_000)
        check_range("max_bytes", max_bytes, 1, 1 << 53)
        check_range("lease", lease, 0.1, 86400)
        check_range("drain_timeout", drain_timeout, 0, 365 * 86400)
        self._backend = backend
        self._concurrency = concurrency
        self._max_bytes = max_bytes
        self._lease = lease
        self._drain_timeout = drain_timeout

        self._changed = threading.Condition()  # It guards the jobs and their size.
        self._jobs: set[Job] = set()
        self._size = 0

        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()  # None ends a runner.
        self._runners = 0
        self._stopping = threading.Event()
        self._over = threading.Event()

    def run(self, stop: threading.Event | None) -> None:
        """Works until shutdown or until a claim fails for good, and then drains."""
        with shutdown_requests(stop) as should_stop:
            if should_stop():
                return
            ended: Future[None] = Future()
            worker = spawn(lambda: self._work(ended))
            spawn(self._extend_leases)
            try:
                while worker.is_alive():
                    worker.join(TICK)
                    if should_stop():
                        self._stop()
                    self._expire_leases()
            finally:
                self._stop()  # After an exception such as KeyboardInterrupt, the drain goes on in the background.
            ended.result()

    def _stop(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify()

    def _work(self, ended: Future[None]) -> None:
        try:
            self._claim_jobs()
            ended.set_result(None)
        except BaseException as error:
            ended.set_exception(error)
        self._drain()
        self._over.set()
        for _ in range(self._runners):
            self._waiting.put(None)

    def _claim_jobs(self) -> None:
        failures = 0
        while options := self._await_room():
            began = time.monotonic()
            try:
                tasks = self._backend.claim(options)
            except WaybillError as error:
                if not is_outage(error):
                    raise
                self._warn(f"cannot claim; trying again: {error}")
                failures += 1
                self._stopping.wait(backoff(failures))
                continue
            failures = 0
            if not tasks:
                self._stopping.wait(max(began + EMPTY_CLAIM - time.monotonic(), 0))
            late = self._stopping.is_set()  # The claim was under way when shutdown began.
            for task in tasks:
                self._start(Job(replace(task, run=give_back) if late else task, time.monotonic() + self._lease))

    def _await_room(self) -> api.ClaimOptions | None:
        """Returns a claim for as much as there is room for, or None at shutdown."""
        with self._changed:
            while not self._stopping.is_set():
                if len(self._jobs) < self._concurrency and self._size < self._max_bytes:
                    return {
                        "max": min(self._concurrency - len(self._jobs), MAX_BATCH),
                        "max_bytes": self._max_bytes - self._size,
                        "lease": duration(self._lease),
                        "wait": duration(CLAIM_WAIT),
                        "format": "base64",
                    }
                self._changed.wait()
        return None

    def _start(self, job: Job) -> None:
        with self._changed:
            self._jobs.add(job)
            self._size += job.task.size
            if self._runners < len(self._jobs):
                spawn(self._run_jobs)
                self._runners += 1
        self._waiting.put(job)

    def _run_jobs(self) -> None:
        while job := self._waiting.get():
            self._finish(job, call_handler(job))
            del job  # An idle runner would otherwise keep its last payload.

    def _finish(self, job: Job, outcome: Outcome) -> None:
        """Records the first outcome of a job, and frees its place."""
        if not job.reporter.acquire(blocking=False):
            return
        try:
            self._record(job.task, outcome)
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._size -= job.task.size
                self._changed.notify()

    def _record(self, task: Task, outcome: Outcome) -> None:
        """Reports even on a lost lease, since that is how a cancelled delivery gives up its place in its subject's line."""
        if isinstance(outcome, Failed):
            self._warn(f"{task.label} failed: {outcome.error}")
        expired = time.monotonic() + self._lease  # It must not keep its place then: only its own shard may be down.
        for failures in itertools.count(1):
            try:
                self._backend.settle(task.lease, outcome)
            except Exception as error:
                if isinstance(error, ApiError) and error.code == "already_completed":
                    return  # The answer to an earlier try was lost.
                is_hopeless = isinstance(error, ApiError) and error.code == "unavailable" and time.monotonic() > expired
                if isinstance(outcome, Completed) and outcome.result is not None and is_refusal(error):
                    # Another attempt would end in the same way.
                    self._record(task, Failed(f"the result cannot be stored: {error}", permanent=True))
                elif is_transient(error) and not is_hopeless and not self._over.wait(backoff(failures)):
                    continue
                else:
                    self._warn(f"the outcome of {task.label} was not recorded: {error}")
            return

    def _held(self) -> list[Job]:
        with self._changed:
            return list(self._jobs)

    def _leased(self) -> list[Job]:
        return [job for job in self._held() if job.leased]

    def _expire_leases(self) -> None:
        """Goes by this process's clock, so it works when the server cannot be reached."""
        now = time.monotonic()
        for job in self._leased():
            if job.deadline <= now:
                job.lose_lease("the lease could not be extended in time")

    def _extend_leases(self) -> None:
        """Keeps the leases alive, and so learns which are lost."""
        interval = min(self._lease / 4, MAX_HEARTBEAT)  # One heartbeat can fail without harm.
        next_beat = time.monotonic() + interval
        while True:
            until_beat = max(next_beat - time.monotonic(), 0)
            is_retry = until_beat > LOCKED_HEARTBEAT and any(job.locked for job in self._leased())
            if self._over.wait(LOCKED_HEARTBEAT if is_retry else until_beat):
                return
            if is_retry:
                due = [job for job in self._leased() if job.locked]
            else:
                next_beat = time.monotonic() + interval
                # Most jobs end within an interval, so a young one is not worth a write.
                due = [job for job in self._leased() if time.monotonic() - job.claimed_at >= interval / 2]
            for start in range(0, len(due), MAX_BATCH):
                try:
                    self._extend(due[start : start + MAX_BATCH])
                except Exception as error:
                    self._warn(f"cannot extend leases; trying again: {error}")

    def _extend(self, jobs: list[Job]) -> None:
        deadline = time.monotonic() + self._lease
        timeout = min(max(self._lease / 3, 1), SILENCE)  # It leaves time to try another connection.
        results = self._backend.extend([job.task.lease for job in jobs], duration(self._lease), timeout)
        for job, result in zip(jobs, results, strict=True):
            job.locked = result.get("code") == "locked"
            match result.get("code"):
                case None | "locked":  # Nobody can take a delivery while it is locked.
                    job.deadline = deadline
                case "already_completed":
                    job.leased = False
                case "unavailable":  # Its shard is down. The lease lasts as long as it would have.
                    pass
                case code:
                    job.lose_lease(result.get("detail", code))

    def _drain(self) -> None:
        """Lets the handlers finish, and at the deadline cancels them and gives their deliveries back."""
        self._idle_within(self._drain_timeout)
        for job in self._held():
            job.cancellation.cancel(ShutdownError("the worker is shutting down"))
        self._idle_within(CANCEL_GRACE)
        for job in self._held():
            spawn(functools.partial(self._finish, job, Released()))
        self._idle_within(SILENCE)
        if left := self._held():
            self._warn(f"stopping with {len(left)} outcomes unrecorded; that work is done again when its leases expire")

    def _idle_within(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._jobs, min(seconds, threading.TIMEOUT_MAX))

    def _warn(self, message: str) -> None:
        # An error's text can come from a payload, and must not reach a terminal as control codes.
        text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", message).rstrip().replace("\n", "\n  ")
        log.warning("%s: %s", self._backend.label, text)


def call_handler(job: Job) -> Outcome:
    try:
        result = job.task.run(job.cancellation)
        if inspect.isawaitable(result) or inspect.isgenerator(result):  # Its work has not been done.
            raise InvalidError(NOT_PLAIN)
        return Completed(result)
    except BaseException as error:
        return outcome_of(error, isinstance(job.cancellation.reason, ShutdownError))


def is_refusal(error: Exception) -> bool:
    """Reports whether a completion failed for what it holds. A proxy's 413 has no code."""
    if isinstance(error, ApiError):
        return error.status == 413 or error.code in ("invalid", "malformed", "conflict")
    return isinstance(error, InvalidError)


def check_handler(handler: object) -> None:
    if not callable(handler) or inspect.iscoroutinefunction(handler):
        raise InvalidError(NOT_PLAIN)


def give_back(_: Cancellation) -> None:
    raise Snooze(0)


def spawn(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name="waybill", daemon=True)
    thread.start()
    return thread
