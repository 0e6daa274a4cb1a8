"""What the scenarios in e2e/sdks cannot reach with a real server."""

import asyncio
import json
import sqlite3
import threading
import unittest
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx

import waybill


def problem(status: int, code: str, retry_after: str = "0") -> httpx.Response:
    headers = {"content-type": "application/problem+json", "retry-after": retry_after}
    return httpx.Response(status, headers=headers, content=json.dumps({"code": code, "detail": "why"}))


def scripted(*answers: httpx.Response | Exception) -> tuple[waybill.Client, list[httpx.Request]]:
    """Returns a client that gets these answers, the last one for ever, and the requests that it makes."""
    requests: list[httpx.Request] = []

    def answer(request: httpx.Request) -> httpx.Response:
        requests.append(request)
        given = answers[min(len(requests), len(answers)) - 1]
        if isinstance(given, Exception):
            raise given
        return given

    http = httpx.Client(transport=httpx.MockTransport(answer), follow_redirects=True)
    return waybill.Client("http://127.0.0.1:1/under/", " token\r\n", retries=1, http=http), requests


class ClientTest(unittest.TestCase):
    def test_a_request_is_repeated_only_where_that_is_safe(self) -> None:
        cut, unavailable = httpx.ReadError("cut"), problem(503, "unavailable")
        cases: list[tuple[Callable[[waybill.Client], object], httpx.Response | Exception, int]] = [
            (lambda c: c.get_queue("q"), cut, 2),
            (lambda c: c.get_queue("q"), httpx.Response(502, text="<html>"), 2),
            (lambda c: c.get_queue("q"), problem(404, "not_found"), 1),
            (lambda c: c.get_queue("q"), problem(429, "rate_limited", "60"), 1),
            (lambda c: c.get_queue("q"), httpx.Response(200, text="<html>"), 1),
            (lambda c: c.delete_queue("q"), cut, 1),
            (lambda c: c.emit(type="t"), cut, 1),
            (lambda c: c.emit(type="t"), unavailable, 1),
            (lambda c: c.emit(type="t"), problem(503, "overloaded"), 2),
            (lambda c: c.emit(type="t"), httpx.ConnectError("refused"), 2),
            (lambda c: c.emit(type="t", idempotency_key="k"), unavailable, 2),
            (lambda c: c.emit_batch([{"type": "t", "idempotency_key": "k"}, {"type": "t"}]), cut, 1),
            (lambda c: c.enqueue("q", key="k"), cut, 2),
            (lambda c: c.enqueue("q", key="k", unique="unfinished"), cut, 1),
        ]
        for index, (call, answer, tries) in enumerate(cases):
            client, requests = scripted(answer)
            with self.subTest(index):
                self.assertRaises(waybill.WaybillError, call, client)
                self.assertEqual(len(requests), tries)

    def test_the_token_follows_no_redirect_and_goes_to_no_source(self) -> None:
        client, requests = scripted(httpx.Response(307, headers={"location": "/elsewhere"}))
        self.assertRaises(waybill.ApiError, client.pause_queue, "a/b")
        self.assertRaises(waybill.ApiError, client.receive, "s", b"")
        sent = [(request.url.raw_path, request.headers.get("authorization")) for request in requests]
        self.assertEqual(sent, [(b"/under/v1/queues/a%2Fb/pause", "Bearer token"), (b"/under/in/s", None)])

    def test_a_list_goes_on_past_an_empty_page(self) -> None:
        pages = [{"items": [1], "next": "a"}, {"items": [], "next": "b"}, {"items": [2], "next": ""}]
        client, requests = scripted(*(httpx.Response(200, json=page) for page in pages))
        self.assertEqual(list(client.iter_subscriptions(tenant="")), [1, 2])
        self.assertEqual(requests[-1].url.query, b"tenant=&cursor=b")

    def test_progress_that_is_cut_short_is_an_error(self) -> None:
        client, _ = scripted(httpx.Response(200, text='{"queued":1,"done":false}\n{"queued":2,"do'))
        seen: list[waybill.api.Progress] = []
        with self.assertRaises(waybill.StoppedError) as caught:
            client.retry_queue("q", seen.append)
        self.assertEqual(seen, [caught.exception.progress])

    def test_a_silent_server_is_given_up_on(self) -> None:
        # It listens and never accepts.
        with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
            client = waybill.Client(f"http://127.0.0.1:{server.server_port}", "token", timeout=0.05, retries=0)
            self.assertRaisesRegex(waybill.TransportError, "Timeout", client.status)

    def test_mistakes_are_refused_before_any_request(self) -> None:
        async def handler(_: waybill.Delivery) -> None: ...

        client, requests = scripted(httpx.Response(204))
        mistakes: dict[str, Callable[[], object]] = {
            "URL must look like": lambda: waybill.Client("localhost:8470"),
            "must look like": lambda: waybill.Client("http://127.0.0.1:port"),
            "printable ASCII": lambda: waybill.Client(token="a\nb"),
            "not a name": lambda: client.get_queue(".."),
            "time zone": lambda: client.enqueue("q", run_at=datetime.fromisoformat("2030-01-01")),
            "not JSON": lambda: client.emit(type="t", payload=float("nan")),
            "delay is nan": lambda: client.enqueue("q", delay=float("nan")),
            "seconds or a timedelta": lambda: waybill.Snooze("1h"),  # type: ignore[arg-type]
            "plain function": lambda: client.work("q", handler),
            "concurrency is 0": lambda: client.work("q", print, concurrency=0),
            "batch_size is 1001": lambda: client.consume("c", print, batch_size=1001),
        }
        for message, mistake in mistakes.items():
            self.assertRaisesRegex(waybill.InvalidError, message, mistake)
        self.assertEqual(requests, [])

    def test_a_delay_is_seconds_a_timedelta_or_text(self) -> None:
        client, requests = scripted(httpx.Response(200, json={"jobs": []}))
        client.enqueue_batch("q", [{"delay": 60}, {"delay": 0.5}, {"delay": -1}, {"delay": timedelta(days=1)}, {"delay": "1h"}])
        sent = [job["delay"] for job in json.loads(requests[0].content)]
        self.assertEqual(sent, ["60000ms", "500ms", "0ms", "86400000ms", "1h"])

    def test_a_timedelta_serves_wherever_seconds_do(self) -> None:
        minute, stop = timedelta(minutes=1), threading.Event()
        self.assertEqual([waybill.RetryIn(minute).seconds, waybill.Snooze(minute).seconds], [60, 60])
        waybill.Cancellation().sleep(timedelta(0))
        requests: list[httpx.Request] = []

        def answer(request: httpx.Request) -> httpx.Response:
            requests.append(request)
            stop.set()
            return httpx.Response(200, json={"deliveries": [], "events": [], "state": "pending", "finished": False})

        client = waybill.Client(timeout=minute, http=httpx.Client(transport=httpx.MockTransport(answer)))
        client.status()
        client.with_options(timeout=2 * minute).status()
        self.assertEqual([request.extensions["timeout"]["read"] for request in requests], [60, 120])
        self.assertRaises(TimeoutError, client.wait_for_result, "id", timeout=timedelta(0))
        for run in (client.work, client.consume):
            stop.clear()
            run("q", print, lease=minute, drain_timeout=minute, stop=stop)
            self.assertEqual(json.loads(requests[-1].content)["lease"], "60000ms")

    def test_a_worker_in_another_thread_stops_when_its_event_is_set(self) -> None:
        stop = threading.Event()

        def answer(_: httpx.Request) -> httpx.Response:
            stop.set()
            return httpx.Response(502)

        client = waybill.Client(http=httpx.Client(transport=httpx.MockTransport(answer)))
        with self.assertLogs("waybill") as logs:
            asyncio.run(asyncio.to_thread(client.work, "q", print, stop=stop))
        self.assertIn("cannot claim", logs.output[0])
        with self.assertRaisesRegex(waybill.InvalidError, "main thread"):
            asyncio.run(asyncio.to_thread(client.work, "q", print))


class EventTest(unittest.TestCase):
    def test_a_payload_that_is_not_json_fails_for_good(self) -> None:
        for body in (b"", b"\xff", b"[" * 100_000):
            self.assertRaises(waybill.Permanent, waybill.Event(id="1", type="t", body=body, created_at=datetime.now(UTC)).json)


class OutboxTest(unittest.TestCase):
    def test_what_only_python_can_say_is_refused_too(self) -> None:
        mistakes: dict[str, Any] = {
            "no member 'key'": {"key": "k"},
            "not valid UTF-8": {"tenant": "\ud800"},
            "not a string": {"subject": 42},
            "not JSON": {"payload": {1, 2}},
            "time zone": {"occurred_at": datetime.fromisoformat("2030-01-01")},
        }
        for message, members in mistakes.items():
            with self.assertRaisesRegex(waybill.InvalidError, message):
                waybill.Outbox("sqlite").emit(sqlite3.connect(":memory:"), type="t", **members)

    def test_only_a_sharded_outbox_writes_the_shard_key_and_needs_one_that_fits(self) -> None:
        def emitted(sharded: bool, **members: Any) -> dict[str, object]:
            row: dict[str, object] = {}

            class Cursor:
                def execute(self, sql: str, parameters: list[object]) -> None:
                    row.update(zip(sql[sql.index("(") + 1 : sql.index(")")].split(", "), parameters, strict=True))

            waybill.Outbox("mysql", sharded=sharded).emit(Cursor(), type="t", **members)
            return row

        for key, stored in [("é", b"\xc3\xa9"), (42, b"42"), (0, b"0"), (b"\0\xff", b"\0\xff")]:
            self.assertEqual(emitted(True, shard_key=key)["shard_key"], stored)
        self.assertNotIn("shard_key", emitted(False, shard_key="k"))
        for message, wrong in {"no shard key": None, "256 bytes long": bytes(256), "not a string": 1.5}.items():
            self.assertRaisesRegex(waybill.InvalidError, message, emitted, True, shard_key=wrong)
        self.assertRaisesRegex(waybill.InvalidError, "only for Vitess", waybill.Outbox, "postgres", sharded=True)

    def test_an_asynchronous_cursor_is_not_left_unawaited(self) -> None:
        class Cursor:
            async def execute(self, sql: str, parameters: object) -> None: ...

        with self.assertRaisesRegex(waybill.InvalidError, "emit_async"):
            waybill.Outbox("postgres").emit(Cursor(), type="t")
