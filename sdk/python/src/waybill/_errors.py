from . import api


class WaybillError(Exception):
    """The base of the errors that this package raises."""


class ApiError(WaybillError):
    """An answer that is not a success."""

    def __init__(self, status: int, problem: api.ErrorModel, retry_after: float = 0) -> None:
        super().__init__(status, problem, retry_after)
        self.status = status
        self.problem = problem
        self.code: str | None = problem.get("code")
        """The kind of error, such as not_found. It is None if the answer is not Waybill's own, as from a proxy."""
        self.retry_after = retry_after
        """The seconds that Retry-After asked for."""

    def __str__(self) -> str:
        return self.problem.get("detail", f"status {self.status}")


class TransportError(WaybillError):
    """A request that got no answer, or only part of one. It may have been carried out."""


class StoppedError(WaybillError):
    """A replay or a backfill that began and did not finish. The same call goes on from where it stopped."""

    def __init__(self, progress: api.Progress) -> None:
        super().__init__(progress)
        self.progress = progress

    def __str__(self) -> str:
        return "stopped: " + self.progress.get("error", "the answer was cut short")


class JobError(WaybillError):
    """A job that has finished without being completed."""

    def __init__(self, job: api.Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"job {self.job['id']} is {self.job['state']}: {self.job.get('error', 'no attempt failed')}"


class InvalidError(WaybillError, ValueError):
    """Input that breaks a rule or a limit. Nothing was sent or written."""


class LeaseLostError(WaybillError):
    """Why a handler is cancelled when its lease is lost or its delivery cancelled."""


class ShutdownError(WaybillError):
    """Why a handler is cancelled at the end of a drain."""


def is_transient(error: BaseException) -> bool:
    """Reports whether the same request may succeed later. An answer with no code is a proxy's, which has lost Waybill."""
    if isinstance(error, ApiError):
        return error.code is None or error.status in (408, 429, 503)
    return isinstance(error, TransportError)


def is_outage(error: BaseException) -> bool:
    """Reports whether a request failed through no mistake of the caller's."""
    return is_transient(error) or (isinstance(error, ApiError) and error.status >= 500)


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InvalidError(f"{name} is {value}; it must be from {lowest} to {highest}")
