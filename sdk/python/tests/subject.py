"""The program that the scenarios drive. e2e/sdks/doc.go describes it."""

import asyncio
import base64
import hashlib
import json
import sqlite3
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import waybill

client = waybill.Client()
router = waybill.Router()


def say(*words: object) -> None:
    """Is print in one write, so that the lines of two threads do not mix."""
    sys.stdout.write(" ".join(map(str, words)) + "\n")
    sys.stdout.flush()


def hold(name: str, cancellation: waybill.Cancellation) -> None:
    try:
        while not Path(name).exists():
            cancellation.sleep(0.05)
        say("end", name)
    except waybill.LeaseLostError:
        say("lost", name)
        raise
    except waybill.ShutdownError:
        say("shutdown", name)
        raise


def throw(error: Exception) -> None:
    raise error


router.on("hold")(lambda delivery: hold(delivery.event.subject, delivery.cancellation))
router.on("stubborn")(lambda _: time.sleep(3600))
router.on("retry")(lambda _: throw(waybill.RetryIn(timedelta(hours=1), "later")))
router.on("permanent")(lambda _: throw(waybill.Permanent("never")))
router.on("snooze")(lambda _: throw(waybill.Snooze(3600)))
router.on("huge")(lambda _: "x" * 70_000)
router.on("not-json")(lambda _: object())
router.on("echo")(lambda delivery: delivery.event.json())
router.on("digest")(lambda delivery: hashlib.sha256(delivery.event.body).hexdigest())


@router.on("flaky")
def flaky(delivery: waybill.Delivery) -> None:
    if delivery.attempt == 1:
        raise SystemExit("boom \0\x1b\ud800" + "é" * 10_000)


@router.on("progress")
def progress(delivery: waybill.Delivery) -> str:
    delivery.progress(done=1, total=2, message="half")
    hold(delivery.event.subject, delivery.cancellation)
    return "whole"


@router.on("chatty")
def chatty(delivery: waybill.Delivery) -> None:
    try:
        while True:
            delivery.progress(done=0.6, total=float("nan"), message="\0\ud800" + "é" * 1000)
            time.sleep(0.05)
    except waybill.WaybillError:
        hold(delivery.event.subject, delivery.cancellation)


def patterns(names: list[str]) -> waybill.Router:
    def returning(name: str) -> waybill.Handler:
        return lambda _: name

    by_pattern = waybill.Router()
    for name in names:
        by_pattern.on(name)(returning(name))
    return by_pattern


def work(delivery: waybill.Delivery) -> object:
    say("start", delivery.event.subject, delivery.attempt)
    return router(delivery)


def consume(batch: waybill.Batch) -> None:
    for event in batch.events:
        if event.type == "permanent":
            raise waybill.Permanent("never")
        if event.type == "hold":
            say("start", event.subject, batch.attempt)
            hold(event.subject, batch.cancellation)
    for event in batch.events:
        say("event", event.subject, event.body.decode(), "of", len(batch.events))


def call(queue: str) -> None:
    echo: waybill.OutgoingJob = {"type": "echo", "payload": [9007199254740993, "é"], "key": "one"}
    first = client.enqueue(queue, **echo)
    jobs = client.enqueue_batch(
        queue,
        [
            echo,
            {"type": "digest", "payload": b"\0\xff"},
            {"type": "permanent"},
            {"type": "echo", "delay": 3600},
            {"type": "echo", "run_at": datetime.now(UTC) + timedelta(hours=1)},
        ],
    )
    say("duplicate", json.dumps(jobs[0]["duplicate"] and jobs[0]["id"] == first["id"]))
    for job in jobs[:3]:
        try:
            say("result", json.dumps(client.wait_for_result(job["id"]), ensure_ascii=False, separators=(",", ":")))
        except waybill.JobError as error:
            say("job", error.job["state"])
    try:
        client.wait_for_result(jobs[3]["id"], timeout=0.1)
    except TimeoutError:
        say("timeout")
    say("states", *(delivery["state"] for delivery in client.iter_deliveries(queue=queue, limit=2)))
    say("discarded", client.discard_dead_letters(queue)["queued"])
    say("payload", client.get_payload(client.emit(type="bytes", payload=b"\0\xff")).hex())
    client.receive(queue, b"{}")
    client.get_queue("no/such")


def read_cases(file: str) -> list[tuple[bool, list[waybill.OutboxEvent]]]:
    cases = json.loads(Path(file).read_bytes())
    for event in (event for case in cases for event in case["events"]):
        if "payload_base64" in event:
            event["payload"] = base64.b64decode(event.pop("payload_base64"))
        if "occurred_at" in event:
            event["occurred_at"] = datetime.fromisoformat(event["occurred_at"])
    return [(case["commit"], case["events"]) for case in cases]


def connect(driver: str, url: str, schema: str) -> tuple[Any, waybill.Outbox]:
    if driver == "psycopg":
        import psycopg

        return psycopg.connect(url), waybill.Outbox("postgres", schema=schema)
    if driver == "pymysql":
        import pymysql

        at = urlsplit(url)
        connection = pymysql.connect(
            host=at.hostname,
            port=at.port or 3306,
            user=at.username,
            password=at.password or "",
            charset="latin1",
            init_command="SET sql_mode = 'NO_BACKSLASH_ESCAPES', time_zone = '+09:30'",
        )
        return connection, waybill.Outbox("mysql", schema=schema)
    return sqlite3.connect(url.removeprefix("sqlite:"), timeout=60), waybill.Outbox("sqlite", schema=schema)


def emit(driver: str, url: str, schema: str, file: str) -> None:
    connection, outbox = connect(driver, url, schema)
    for commit, events in read_cases(file):
        try:
            if len(events) == 1:
                say("ids", outbox.emit(connection, **events[0]))
            else:
                say("ids", *outbox.emit_batch(connection.cursor(), events))
        except waybill.InvalidError:
            say("invalid")
        connection.commit() if commit else connection.rollback()


async def emit_async(url: str, schema: str, file: str) -> None:
    import psycopg

    outbox = waybill.Outbox("postgres", schema=schema)
    async with await psycopg.AsyncConnection.connect(url) as connection:
        for commit, events in read_cases(file):
            try:
                if len(events) == 1:
                    say("ids", await outbox.emit_async(connection, **events[0]))
                else:
                    say("ids", *await outbox.emit_batch_async(connection.cursor(), events))
            except waybill.InvalidError:
                say("invalid")
            await (connection.commit() if commit else connection.rollback())


try:
    match sys.argv[1:]:
        case ["work", name, count, lease, drain]:
            client.work(name, work, concurrency=int(count), lease=int(lease) / 1000, drain_timeout=int(drain) / 1000)
        case ["route", name, *names]:
            client.work(name, patterns(names))
        case ["consume", name, count, lease, drain]:
            client.consume(name, consume, batch_size=int(count), lease=int(lease) / 1000, drain_timeout=int(drain) / 1000)
        case ["call", name]:
            call(name)
        case ["emit", "psycopg-async", *rest]:
            asyncio.run(emit_async(*rest))
        case ["emit", *rest]:
            emit(*rest)
except waybill.ApiError as problem:
    say("problem", problem.status, problem.code)
    sys.exit(1)
