import contextlib
import itertools
import json
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from . import api
from ._errors import ApiError, InvalidError, StoppedError, TransportError, check_range, is_transient

T = TypeVar("T")

MAX_WAIT = 300
MAX_RETRY_AFTER = 10

# With these the server says that it has changed nothing.
REFUSALS = ("rate_limited", "overloaded", "starting", "locked")


@dataclass(frozen=True, repr=False)
class Transport:
    """Makes requests to one server with one token."""

    http: httpx.Client
    url: str
    token: str
    timeout: float
    retries: int

    # What a request with a wait gets on top of the timeout.
    wait_allowance: float = MAX_WAIT

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(?i)https?://([^\s/@?#:]+|\[[0-9a-f:.]+\])(:[0-9]+)?(/[^\s?#]*)?", self.url):
            raise InvalidError("the server's URL must look like http://127.0.0.1:8470, with no password or query")
        if not (self.token.isascii() and self.token.isprintable()):
            raise InvalidError("the token has a character that is not printable ASCII")  # httpx's error would show it.
        check_range("timeout", self.timeout, 0.001, 365 * 86400)
        check_range("retries", self.retries, 0, 100)

    def send(self, method: str, path: str, *, body: object = None, query: Mapping[str, Any] | None = None) -> None:
        """Makes a request whose answer is only its status."""
        self.read(method, path, body=body, query=query)

    def read(self, method: str, path: str, *, body: object = None, query: Mapping[str, Any] | None = None) -> bytes:
        return self.exchange(self._request(method, path, body, query), httpx.Response.read)

    def json(
        self, method: str, path: str, *, body: object = None, query: Mapping[str, Any] | None = None, repeatable: bool = False
    ) -> Any:
        text = self.exchange(self._request(method, path, body, query), httpx.Response.read, repeatable)
        try:
            return json.loads(text)
        except ValueError as error:
            raise TransportError(f"the answer from {self.url} is not JSON; check that it is Waybill's address") from error

    def follow(
        self, method: str, path: str, on_progress: Callable[[api.Progress], object] | None, *, body: object = None
    ) -> api.Progress:
        """Reads lines of progress, and returns the last."""

        def read(response: httpx.Response) -> api.Progress:
            last: api.Progress = {"queued": 0, "done": False}
            try:
                for line in response.iter_lines():
                    last = json.loads(line)
                    if last["done"]:
                        return last
                    if on_progress:
                        on_progress(last)
            except (httpx.TransportError, json.JSONDecodeError) as error:
                raise StoppedError(last) from error
            raise StoppedError(last)

        return self.exchange(self._request(method, path, body, None), read)

    def paginate(self, path: str, query: Mapping[str, Any]) -> Iterator[Any]:
        """Yields the items of every page of a list. A page can be empty and not be the last."""
        while True:
            page = self.json("GET", path, query=query)
            yield from page["items"]
            if not page["next"]:
                return
            query = {**query, "cursor": page["next"]}

    def _request(self, method: str, path: str, body: object, query: Mapping[str, Any] | None) -> httpx.Request:
        headers = {"content-type": "application/json"}
        if self.token:
            headers["authorization"] = f"Bearer {self.token}"
        waits = any(isinstance(part, Mapping) and "wait" in part for part in (body, query))
        return self.http.build_request(
            method,
            self.url + path,
            params={name: value for name, value in (query or {}).items() if value is not None},
            headers=headers,
            content=None if body is None else encode_json("request", body),
            timeout=httpx.Timeout(self.timeout, read=self.timeout + (self.wait_allowance if waits else 0)),
        )

    def exchange(self, request: httpx.Request, read: Callable[[httpx.Response], T], repeatable: bool = False) -> T:
        """Sends a request, and again where that is safe. It is repeatable if carrying it out twice does no harm."""
        failures = itertools.count(1)
        while True:
            try:
                return self._exchange_once(request, read)
            except (ApiError, TransportError) as error:
                failure = next(failures)
                asked = error.retry_after if isinstance(error, ApiError) else 0
                may_repeat = (repeatable or request.method in ("GET", "PUT")) and is_transient(error)
                if failure > self.retries or asked > MAX_RETRY_AFTER or not (may_repeat or changed_nothing(error)):
                    raise
            time.sleep(asked + backoff(failure))

    def _exchange_once(self, request: httpx.Request, read: Callable[[httpx.Response], T]) -> T:
        try:
            response = self.http.send(request, stream=True, follow_redirects=False)  # One could take the token elsewhere.
            try:
                if not response.is_success:
                    raise self._error_of(response)
                return read(response)
            finally:
                response.close()
        except httpx.RequestError as error:
            raise TransportError(f"cannot reach {self.url}: {error!r}") from error

    def _error_of(self, response: httpx.Response) -> ApiError:
        problem: api.ErrorModel = {"detail": f"{self.url} answered {response.status_code} {response.reason_phrase}"}
        if response.headers.get("content-type", "").startswith("application/problem+json"):
            with contextlib.suppress(ValueError, TypeError):  # It may be a proxy's.
                problem.update(json.loads(response.read()))
        retry_after = response.headers.get("retry-after", "")
        return ApiError(response.status_code, problem, int(retry_after) if retry_after.isdecimal() else 0)


def changed_nothing(error: ApiError | TransportError) -> bool:
    if isinstance(error, ApiError):
        return error.code in REFUSALS
    return isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout)


def backoff(failures: int) -> float:
    """Returns the wait after so many failures in a row. It doubles from 0.1 to 3 seconds, with jitter."""
    longest = min(0.1 * 2.0 ** min(failures - 1, 10), 3)
    return random.uniform(longest / 2, longest)


def encode_json(what: str, value: object) -> bytes:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidError(f"the {what} is not JSON: {error}") from error


def segment(name: str) -> str:
    """Escapes a name or an id for a path."""
    if not name.strip("."):
        raise InvalidError(f"{name!r} is not a name or an id")  # It would be taken for another path.
    return quote(name, safe="")


def duration(seconds: float) -> str:
    """Writes a duration as the API takes it."""
    return f"{round(seconds * 1000)}ms"
