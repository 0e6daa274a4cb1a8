"""Emits in the application's own transaction. The rules, the ids and the columns are those of Go's package outbox."""

import contextlib
import hashlib
import inspect
import os
import time
import uuid
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, Protocol, Unpack, runtime_checkable

from ._errors import InvalidError, check_range
from ._event import BYTES, OutgoingEvent, check_time
from ._transport import encode_json

# The members that are stored as text in a column of the same name, each with its limit in bytes.
LABELS = {"type": 255, "content_type": 255, "tenant": 255, "subject": 1024, "idempotency_key": 255, "source": 1024, "actor": 255}

BINARY_COLUMNS = ["public_id", "payload_bytes", "occurred_micros"]
TEXT_COLUMNS = [*LABELS, "metadata"]

MAX_EVENTS = 1000
MAX_SHARD_KEY = 255
MAX_METADATA = 64 << 10
MAX_METADATA_DEPTH = 100

# One INSERT is bounded in bytes, well below MySQL's max_allowed_packet, and in rows, since a driver may keep a prepared
# statement for each number of them.
STATEMENT_BYTES = 1 << 20
STATEMENT_ROWS = 50

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class OutboxEvent(OutgoingEvent, total=False):
    key_per_source: bool
    """Makes the key unique only within source, as a CloudEvent's id is."""
    shard_key: str | int | bytes
    """The sharding key of the transaction's other rows, of up to 255 bytes. It is ignored unless the outbox is sharded."""


class Cursor(Protocol):
    def execute(self, sql: Any, parameters: Any, /) -> object: ...


@runtime_checkable
class Connection(Protocol):
    def cursor(self) -> Any: ...


class AsyncCursor(Protocol):
    def execute(self, sql: Any, parameters: Any, /) -> Awaitable[object]: ...


@dataclass(frozen=True)
class Row:
    """An event that has been checked."""

    id: uuid.UUID
    payload: bytes | None
    occurred_micros: int | None
    texts: list[bytes]
    shard_key: bytes | None

    @property
    def size(self) -> int:
        return len(self.payload or b"") + sum(map(len, self.texts))


class Outbox:
    """Records events in your own transaction: they exist if and only if it commits. It holds no connection.

    After an InvalidError nothing was written, and the transaction is still usable. After any other error, roll it back.
    """

    def __init__(
        self,
        dialect: Literal["postgres", "mysql", "sqlite"],
        *,
        schema: str = "",
        max_payload: int = 1 << 20,
        sharded: bool = False,
    ) -> None:
        """
        Args:
            dialect: The driver must take %s for a parameter, as psycopg and PyMySQL do, or ? on SQLite.
            schema: The PostgreSQL schema or MySQL database of waybill_outbox, if the connection's default is another.
            max_payload: The largest payload in bytes, up to 256 MiB. Keep it within the server's outbox.max_payload.
            sharded: Must be true for a sharded Vitess keyspace, and for nothing else. Each event then needs a shard_key.
        """
        if dialect not in ("postgres", "mysql", "sqlite"):
            raise InvalidError(f"the dialect {dialect!r} is not postgres, mysql or sqlite")
        if sharded and dialect != "mysql":
            raise InvalidError("sharded is only for Vitess, whose dialect is mysql")
        check_range("max_payload", max_payload, 1, 256 << 20)
        self._is_mysql = dialect == "mysql"
        self._max_payload = max_payload
        self._is_sharded = sharded

        quote = "`" if self._is_mysql else '"'
        table = f"{quote}{schema.replace(quote, quote * 2)}{quote}.waybill_outbox" if schema else "waybill_outbox"
        mark = "?"
        if dialect != "sqlite":
            mark, table = "%s", table.replace("%", "%%")
        # On MySQL text goes as bytes, so that the connection's character set cannot change it.
        text_mark = "CONVERT(CAST(%s AS BINARY) USING utf8mb4)" if self._is_mysql else mark
        binary_columns = [*BINARY_COLUMNS, "shard_key"] if sharded else BINARY_COLUMNS
        self._insert = f"INSERT INTO {table} ({', '.join(binary_columns + TEXT_COLUMNS)}) VALUES "
        self._tuple = f"({', '.join([mark] * len(binary_columns) + [text_mark] * len(TEXT_COLUMNS))})"

    def emit(self, transaction: Connection | Cursor, /, **event: Unpack[OutboxEvent]) -> str:
        """Records an event on a DB-API connection or cursor, and returns its id. It does not commit."""
        return self.emit_batch(transaction, [event])[0]

    def emit_batch(self, transaction: Connection | Cursor, events: Iterable[OutboxEvent]) -> list[str]:
        """Records up to 1,000 events in order, and returns their ids. If one is invalid, none is written."""
        rows = self._rows_of(list(events))
        with contextlib.ExitStack() as stack:
            cursor: Any = transaction.cursor() if isinstance(transaction, Connection) else transaction
            if inspect.isawaitable(cursor) or inspect.iscoroutinefunction(cursor.execute):  # Nothing would be written.
                raise InvalidError("this connection is asynchronous; await emit_async or emit_batch_async")
            if cursor is not transaction:
                stack.callback(cursor.close)
            for sql, parameters in self._statements(rows):
                cursor.execute(sql, parameters)
        return [str(row.id) for row in rows]

    async def emit_async(self, transaction: AsyncCursor, /, **event: Unpack[OutboxEvent]) -> str:
        """Is emit for an asynchronous cursor, or for psycopg's AsyncConnection."""
        return (await self.emit_batch_async(transaction, [event]))[0]

    async def emit_batch_async(self, transaction: AsyncCursor, events: Iterable[OutboxEvent]) -> list[str]:
        rows = self._rows_of(list(events))
        for sql, parameters in self._statements(rows):
            await transaction.execute(sql, parameters)
        return [str(row.id) for row in rows]

    def _rows_of(self, events: list[OutboxEvent]) -> list[Row]:
        check_range("the number of events", len(events), 0, MAX_EVENTS)
        rows = []
        for index, event in enumerate(events):
            try:
                rows.append(row_of(event, self._max_payload, self._is_sharded))
            except InvalidError as error:
                if len(events) == 1:
                    raise
                raise InvalidError(f"event {index}: {error}") from error
        return rows

    def _statements(self, rows: list[Row]) -> Iterator[tuple[str, list[object]]]:
        for group in groups_of(rows):
            parameters: list[object] = []
            for row in group:
                parameters += [row.id.bytes, row.payload, row.occurred_micros]
                if self._is_sharded:
                    parameters.append(row.shard_key)
                parameters += [(text if self._is_mysql else text.decode()) or None for text in row.texts]
            yield self._insert + ", ".join([self._tuple] * len(group)), parameters


def groups_of(rows: list[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        if group and (len(group) == STATEMENT_ROWS or size + row.size > STATEMENT_BYTES):
            yield group
            group, size = [], 0
        group.append(row)
        size += row.size
    if group:
        yield group


def row_of(event: Mapping[str, object], max_payload: int, is_sharded: bool) -> Row:
    if unknown := event.keys() - OutboxEvent.__annotations__.keys():
        raise InvalidError(f"an event has no member {min(unknown)!r}; it has {', '.join(OutboxEvent.__annotations__)}")
    if not event.get("type"):
        raise InvalidError("the event has no type")
    labels = {name: check_text(name.replace("_", " "), event.get(name), limit) for name, limit in LABELS.items()}
    payload = payload_of(event["payload"], max_payload) if "payload" in event else None
    scope = [labels["tenant"], labels["source"]] if event.get("key_per_source") else [labels["tenant"]]
    kind = b"cloudevent" if event.get("key_per_source") else b"outbox"
    id = keyed_id(kind, *scope, labels["idempotency_key"]) if labels["idempotency_key"] else uuid7()
    texts = [*labels.values(), metadata_of(event.get("metadata"))]
    shard_key = shard_key_of(event.get("shard_key")) if is_sharded else None
    return Row(id, payload, micros_of(event.get("occurred_at")), texts, shard_key)


def shard_key_of(key: object) -> bytes:
    """A number goes in decimal, which is how a vindex reads the same number in the application's own column."""
    remedy = "set shard_key to the sharding key of the rows that the transaction writes"
    if isinstance(key, BYTES):
        encoded = bytes(key)
    elif type(key) is int:
        encoded = b"%d" % key
    else:
        encoded = check_text("shard key", key, MAX_SHARD_KEY)
    if not encoded:
        raise InvalidError(f"the event has no shard key, which a sharded keyspace needs; {remedy}")
    if len(encoded) > MAX_SHARD_KEY:
        raise InvalidError(f"the shard key is {len(encoded)} bytes long, and the limit is {MAX_SHARD_KEY}; {remedy}")
    return encoded


def check_text(what: str, text: object, limit: int) -> bytes:
    """Checks that every database can store the text unchanged."""
    if text is None:
        return b""
    if not isinstance(text, str):
        raise InvalidError(f"the {what} is not a string")
    try:
        encoded = text.encode()
    except UnicodeEncodeError as error:
        raise InvalidError(f"the {what} is not valid UTF-8") from error
    if len(encoded) > limit:
        raise InvalidError(f"the {what} is {len(encoded)} bytes long; the limit is {limit}")
    if b"\0" in encoded:
        raise InvalidError(f"the {what} contains a NUL character")
    return encoded


def payload_of(payload: object, limit: int) -> bytes:
    encoded = bytes(payload) if isinstance(payload, BYTES) else encode_json("payload", payload)
    if len(encoded) > limit:
        raise InvalidError(f"the payload is {len(encoded)} bytes long; the limit is {limit}")
    return encoded


def metadata_of(metadata: object) -> bytes:
    if metadata is None:
        return b""
    encoded = encode_json("metadata", metadata)
    if len(encoded) > MAX_METADATA:
        raise InvalidError(f"the metadata is {len(encoded)} bytes long; the limit is {MAX_METADATA}")
    if not isinstance(metadata, dict) or not is_within_depth(metadata, MAX_METADATA_DEPTH):
        raise InvalidError(f"the metadata is not a JSON object, nested at most {MAX_METADATA_DEPTH} deep")
    return encoded


def is_within_depth(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list | tuple):
        return True
    members = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(is_within_depth(member, depth - 1) for member in members)


def micros_of(occurred_at: object) -> int | None:
    if occurred_at is None:
        return None
    try:
        return (check_time("occurred_at", occurred_at).astimezone(UTC) - EPOCH) // timedelta(microseconds=1)
    except OverflowError as error:
        raise InvalidError("the time of occurrence must be in the years 1 to 9999") from error


def keyed_id(*parts: bytes) -> uuid.UUID:
    """Every repeat of a key gets the same id, which is how Waybill recognises it."""
    return uuid.UUID(bytes=hashlib.sha256(b"".join(len(part).to_bytes(8) + part for part in parts)).digest()[:16])


def uuid7() -> uuid.UUID:
    id = bytearray((time.time_ns() // 1_000_000).to_bytes(6) + os.urandom(10))
    id[6] = 0x70 | id[6] & 0x0F  # The version.
    id[8] = 0x80 | id[8] & 0x3F  # The variant.
    return uuid.UUID(bytes=bytes(id))
