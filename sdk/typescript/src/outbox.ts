// Emits in the application's own transaction. The rules, the ids and the columns are those of Go's package outbox.
import { createHash, randomBytes } from "node:crypto";

import { checkRange, InvalidError } from "./errors.js";
import { type OutgoingEvent, payloadBytes } from "./event.js";
import { depthOf, stringify } from "./json.js";

export interface OutboxOptions {
  dialect: "postgres" | "mysql";

  /** The PostgreSQL schema or MySQL database of waybill_outbox, if the connection's default is another. */
  schema?: string;

  /** The largest payload in bytes, up to 256 MiB. The default is 1 MiB. Keep it within the server's `outbox.max_payload`. */
  maxPayload?: number;

  /** Must be true for a sharded Vitess keyspace, and for nothing else. Each event then needs a `shard_key`. */
  sharded?: boolean;
}

export interface OutboxEvent extends OutgoingEvent {
  /** Makes the key unique only within `source`, as a CloudEvent's id is. */
  key_per_source?: boolean;

  /** The sharding key of the transaction's other rows, of up to 255 bytes. It is ignored unless the outbox is `sharded`. */
  shard_key?: string | number | bigint | Uint8Array;
}

type Value = Buffer | string | null;

/** A client of pg, or a connection of mysql2/promise, on which a transaction is open. */
export type Transaction =
  { query(sql: string, values: Value[]): Promise<unknown> } | { execute(sql: string, values: Value[]): Promise<unknown> };

/** The members that are stored as text in a column of the same name, each with its limit in bytes. */
const LABELS = { type: 255, content_type: 255, tenant: 255, subject: 1024, idempotency_key: 255, source: 1024, actor: 255 };
const LABEL_NAMES = Object.keys(LABELS) as (keyof typeof LABELS)[];

const MEMBERS = [...LABEL_NAMES, "payload", "occurred_at", "metadata", "key_per_source", "shard_key"];
const COLUMNS = ["public_id", "payload_bytes", "occurred_micros", ...LABEL_NAMES, "metadata"];
const TEXT_COLUMNS = new Set([...LABEL_NAMES, "metadata"]);

const MAX_EVENTS = 1000;
const MAX_SHARD_KEY = 255;
const MAX_METADATA = 64 << 10;
const MAX_METADATA_DEPTH = 100;

// One INSERT is bounded in bytes, well below MySQL's max_allowed_packet, and in rows, since mysql2 keeps a prepared
// statement for each number of them.
const STATEMENT_BYTES = 1 << 20;
const STATEMENT_ROWS = 50;

/** An event that has been checked. */
interface Row {
  id: Buffer;
  values: Value[];
  bytes: number;
}

/** Records events in your own transaction: they exist if and only if it commits. It holds no connection. */
export class Outbox {
  readonly #isMySQL: boolean;
  readonly #table: string;
  readonly #maxPayload: number;
  readonly #isSharded: boolean;
  readonly #columns: string[];

  constructor({ dialect, schema, maxPayload = 1 << 20, sharded = false }: OutboxOptions) {
    if (!["postgres", "mysql"].includes(dialect)) {
      throw new InvalidError(`the dialect "${dialect}" is not postgres or mysql`);
    }
    if (sharded && dialect !== "mysql") {
      throw new InvalidError("sharded is only for Vitess, whose dialect is mysql");
    }
    this.#isMySQL = dialect === "mysql";
    this.#isSharded = sharded;
    this.#columns = sharded ? [...COLUMNS, "shard_key"] : COLUMNS;
    const quote = this.#isMySQL ? "`" : '"';
    this.#table = schema ? `${quote}${schema.replaceAll(quote, quote + quote)}${quote}.waybill_outbox` : "waybill_outbox";
    this.#maxPayload = checkRange("maxPayload", maxPayload, 1, 256 << 20);
  }

  /**
   * Records an event, and returns its id. After an {@link InvalidError} nothing was written, and the transaction is
   * still usable. After any other error, roll it back.
   */
  async emit(transaction: Transaction, event: OutboxEvent): Promise<string> {
    const row = this.#rowOf(event);
    await this.#insert(transaction, [row]);
    return uuidText(row.id);
  }

  /** Records up to 1,000 events in order, and returns their ids. If one is invalid, none is written. */
  async emitBatch(transaction: Transaction, events: OutboxEvent[]): Promise<string[]> {
    checkRange("the number of events", events.length, 0, MAX_EVENTS);
    const rows = events.map((event, i) => {
      try {
        return this.#rowOf(event);
      } catch (cause) {
        throw new InvalidError(`event ${i}: ${(cause as Error).message}`, { cause });
      }
    });
    for (const group of statementsOf(rows)) {
      await this.#insert(transaction, group);
    }
    return rows.map((row) => uuidText(row.id));
  }

  #rowOf(event: OutboxEvent): Row {
    const row = rowOf(event, this.#maxPayload);
    if (this.#isSharded) {
      row.values.push(shardKeyOf(event.shard_key));
    }
    return row;
  }

  async #insert(transaction: Transaction, rows: Row[]): Promise<void> {
    if ("totalCount" in transaction || "getConnection" in transaction) {
      throw new InvalidError("a pool would emit outside your transaction; pass the connection on which you began it");
    }
    if ("promise" in transaction) {
      throw new InvalidError("this connection of mysql2 takes callbacks; pass connection.promise()");
    }
    if (this.#isMySQL !== "execute" in transaction) {
      throw new InvalidError("the dialect postgres takes a client of pg, and mysql a connection of mysql2/promise");
    }
    const tuples = rows.map((_, row) => this.#columns.map((_, column) => this.#placeholder(row, column)).join(", "));
    const sql = `INSERT INTO ${this.#table} (${this.#columns.join(", ")}) VALUES (${tuples.join("), (")})`;
    const values = rows.flatMap((row) => row.values);
    if ("execute" in transaction) {
      // Text goes as bytes, so that the connection's character set cannot change it.
      const isText = (i: number) => this.#isText(i % this.#columns.length);
      await transaction.execute(
        sql,
        values.map((value, i) => (typeof value === "string" && isText(i) ? Buffer.from(value) : value)),
      );
    } else {
      await transaction.query(sql, values);
    }
  }

  #placeholder(row: number, column: number): string {
    if (!this.#isMySQL) {
      return `$${row * COLUMNS.length + column + 1}`;
    }
    return this.#isText(column) ? "CONVERT(CAST(? AS BINARY) USING utf8mb4)" : "?";
  }

  #isText(column: number): boolean {
    return TEXT_COLUMNS.has(this.#columns[column] ?? "");
  }
}

function* statementsOf(rows: Row[]): Generator<Row[]> {
  let group: Row[] = [];
  let bytes = 0;
  for (const row of rows) {
    if (group.length === STATEMENT_ROWS || (group.length > 0 && bytes + row.bytes > STATEMENT_BYTES)) {
      yield group;
      [group, bytes] = [[], 0];
    }
    group.push(row);
    bytes += row.bytes;
  }
  if (group.length > 0) {
    yield group;
  }
}

function rowOf(event: OutboxEvent, maxPayload: number): Row {
  const unknown = Object.keys(event).find((name) => !MEMBERS.includes(name));
  if (unknown !== undefined) {
    throw new InvalidError(`an event has no member "${unknown}"; it has ${MEMBERS.join(", ")}`);
  }
  if (!event.type) {
    throw new InvalidError("the event has no type");
  }
  const labels = LABEL_NAMES.map((name) => checkText(name.replace("_", " "), event[name] ?? "", LABELS[name]));
  const metadata = event.metadata === undefined ? null : metadataText(event.metadata);
  const payload = event.payload === undefined ? null : payloadBytes(event.payload);
  if (payload && payload.length > maxPayload) {
    throw new InvalidError(`the payload is ${payload.length} bytes long; the limit is ${maxPayload}`);
  }
  const id = idOf(event);
  const values = [id, payload, event.occurred_at ? microsOf(event.occurred_at) : null, ...labels, metadata];
  return { id, values, bytes: (payload?.length ?? 0) + Buffer.byteLength(metadata ?? "") };
}

/** A number goes in decimal, which is how a vindex reads the same number in the application's own column. */
function shardKeyOf(key: unknown): Buffer {
  const remedy = "set shard_key to the sharding key of the rows that the transaction writes";
  const given = typeof key === "bigint" || Number.isSafeInteger(key) ? String(key) : (key ?? "");
  if (!(given instanceof Uint8Array || (typeof given === "string" && given.isWellFormed()))) {
    throw new InvalidError("the shard key is not valid text, bytes or an exact integer");
  }
  const bytes = Buffer.from(given);
  if (bytes.length === 0) {
    throw new InvalidError(`the event has no shard key, which a sharded keyspace needs; ${remedy}`);
  }
  if (bytes.length > MAX_SHARD_KEY) {
    throw new InvalidError(`the shard key is ${bytes.length} bytes long, and the limit is ${MAX_SHARD_KEY}; ${remedy}`);
  }
  return bytes;
}

/** Checks that every database can store the text unchanged. Empty text is stored as NULL. */
function checkText(what: string, text: unknown, limit: number): string | null {
  if (typeof text !== "string") {
    throw new InvalidError(`the ${what} is not a string`);
  }
  if (Buffer.byteLength(text) > limit) {
    throw new InvalidError(`the ${what} is ${Buffer.byteLength(text)} bytes long; the limit is ${limit}`);
  }
  if (!text.isWellFormed()) {
    throw new InvalidError(`the ${what} is not valid UTF-8`);
  }
  if (text.includes("\0")) {
    throw new InvalidError(`the ${what} contains a NUL character`);
  }
  return text || null;
}

function metadataText(metadata: unknown): string | null {
  const text = stringify("metadata", metadata);
  if (!text.startsWith("{") || depthOf(text) > MAX_METADATA_DEPTH) {
    throw new InvalidError(`the metadata is not a JSON object, nested at most ${MAX_METADATA_DEPTH} deep`);
  }
  return checkText("metadata", text, MAX_METADATA);
}

function microsOf(time: unknown): string {
  if (!(time instanceof Date && time.getUTCFullYear() >= 1 && time.getUTCFullYear() <= 9999)) {
    throw new InvalidError("the time of occurrence must be a Date in the years 1 to 9999");
  }
  return (BigInt(time.getTime()) * 1000n).toString();
}

/** Every repeat of a key gets the same id, which is how Waybill recognises it. */
function idOf({ idempotency_key: key, tenant, source, key_per_source }: OutboxEvent): Buffer {
  if (!key) {
    return uuidV7();
  }
  const hash = createHash("sha256");
  for (const part of key_per_source ? ["cloudevent", tenant, source, key] : ["outbox", tenant, key]) {
    const bytes = Buffer.from(part ?? "");
    const length = Buffer.alloc(8);
    length.writeBigUInt64BE(BigInt(bytes.length));
    hash.update(length).update(bytes);
  }
  return hash.digest().subarray(0, 16);
}

function uuidV7(): Buffer {
  const id = randomBytes(16);
  id.writeUIntBE(Date.now(), 0, 6);
  id[6] = 0x70 | (id.readUInt8(6) & 0x0f); // The version.
  id[8] = 0x80 | (id.readUInt8(8) & 0x3f); // The variant.
  return id;
}

function uuidText(id: Buffer): string {
  return id.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
