// What the scenarios in e2e/sdks cannot reach with a real server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";

import {
  ApiError,
  Client,
  ConnectionError,
  InvalidError,
  Outbox,
  type OutboxEvent,
  Snooze,
  WaybillError,
} from "@waybillhq/waybill";
import mysql from "mysql2/promise";
import pg from "pg";

/** Returns a client of a server that has only the listener, and the requests that it gets. */
async function serve(t: TestContext, listener: RequestListener): Promise<[Client, string[]]> {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(`${request.url ?? ""} ${request.headers.authorization ?? "-"}`);
    listener(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/under/`;
  return [new Client({ url, token: " token\r\n", retries: 1 }), requests];
}

const cut: RequestListener = (request) => request.socket.destroy();

function problem(status: number, code: string, retryAfter = "0"): RequestListener {
  const headers = { "content-type": "application/problem+json", "retry-after": retryAfter };
  return (_, response) => response.writeHead(status, headers).end(JSON.stringify({ code, detail: "why" }));
}

test("a request is repeated only where that is safe", async (t) => {
  const cases: [(client: Client) => Promise<unknown>, RequestListener, number][] = [
    [(c) => c.getQueue("q"), cut, 2],
    [(c) => c.getQueue("q"), (_, response) => response.writeHead(502).end("<html>"), 2],
    [(c) => c.getQueue("q"), problem(404, "not_found"), 1],
    [(c) => c.getQueue("q"), problem(429, "rate_limited", "60"), 1],
    [(c) => c.getQueue("q"), (_, response) => response.end("<html>"), 1],
    [(c) => c.deleteQueue("q"), cut, 1],
    [(c) => c.emit({ type: "t" }), cut, 1],
    [(c) => c.emit({ type: "t" }), problem(503, "unavailable"), 1],
    [(c) => c.emit({ type: "t" }), problem(503, "overloaded"), 2],
    [(c) => c.emit({ type: "t", idempotency_key: "k" }), problem(503, "unavailable"), 2],
    [(c) => c.emitBatch([{ type: "t", idempotency_key: "k" }, { type: "t" }]), cut, 1],
    [(c) => c.enqueue("q", { key: "k" }), cut, 2],
    [(c) => c.enqueue("q", { key: "k", unique: "unfinished" }), cut, 1],
  ];
  for (const [call, listener, tries] of cases) {
    const [client, requests] = await serve(t, listener);
    await assert.rejects(call(client), WaybillError);
    assert.equal(requests.length, tries, call.toString());
  }
});

test("the token follows no redirect and goes to no source", async (t) => {
  const [client, requests] = await serve(t, (_, response) => response.writeHead(307, { location: "/elsewhere" }).end());
  await assert.rejects(client.pauseQueue("a/b"), ApiError);
  await assert.rejects(client.receive("s", ""), ApiError);
  assert.deepEqual(requests, ["/under/v1/queues/a%2Fb/pause Bearer token", "/under/in/s -"]);
});

test("a list goes on past an empty page", async (t) => {
  const pages = ['{"items":[1],"next":"a"}', '{"items":[],"next":"b"}', '{"items":[2],"next":""}'];
  const [client, requests] = await serve(t, (_, response) => response.end(pages.shift()));
  const items = [];
  for await (const item of client.iterSubscriptions({ tenant: "" })) {
    items.push(item);
  }
  assert.deepEqual(items, [1, 2]);
  assert.equal(requests.at(-1), "/under/v1/subscriptions?tenant=&cursor=b Bearer token");
});

test("progress that is cut short is an error", async (t) => {
  const [client] = await serve(t, (_, response) => response.end('{"queued":1,"done":false}\n{"queued":2,"do'));
  const seen: number[] = [];
  const replay = client.retryQueue("q", { onProgress: ({ queued }) => seen.push(queued) });
  await assert.rejects(replay, { name: "StoppedError", progress: { queued: 1, done: false } });
  assert.deepEqual(seen, [1]);
});

test("a silent server is given up on", async (t) => {
  const [client] = await serve(t, () => undefined);
  await assert.rejects(client.status({ timeoutMs: 50 }), ConnectionError);
  await assert.rejects(client.status({ signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
});

test("any JSON comes back the same, with every digit of its integers", async (t) => {
  const [client] = await serve(t, (request, response) => request.pipe(response));
  let seed = 1;
  const below = (n: number) => (seed = (seed * 48271) % 0x7fffffff) % n;
  const pieces = ['"', "\\", "12345678901234567890", " ", ":", ",", "[", "-", "é", "\n", "\u2028", "\ud800"];
  const text = () => Array.from({ length: below(6) }, () => pieces[below(pieces.length)]).join("");
  const numbers = [0, Number.MAX_SAFE_INTEGER, 2n ** 53n, -(2n ** 64n), 0.1234567890123456, 1e300, Math.PI * 1e-9];
  const makers: ((depth: number) => unknown)[] = [
    text,
    () => numbers[below(numbers.length)],
    (depth) => Array.from({ length: below(4) }, () => value(depth - 1)),
    (depth) => Object.fromEntries(Array.from({ length: below(4) }, () => [text(), value(depth - 1)])),
  ];
  const value = (depth: number): unknown => makers[below(depth > 0 ? 4 : 2)]?.(depth);
  const payload = [...Array.from({ length: 2000 }, () => value(4)), '\\"'.repeat(500_000)];
  assert.deepEqual(await client.enqueue("q", { payload }), { payload });
});

test("a delay is milliseconds or text", async (t) => {
  const [client] = await serve(t, (request, response) => request.pipe(response));
  const sent = await Promise.all([60_000, 0.6, -1, "1h"].map((delay) => client.enqueue("q", { delay })));
  assert.deepEqual(sent, [{ delay: "60000ms" }, { delay: "1ms" }, { delay: "0ms" }, { delay: "1h" }]);
});

test("mistakes are refused before any request", async (t) => {
  const [client, requests] = await serve(t, cut);
  assert.throws(() => new Client({ url: "localhost:8470" }), /URL must look like/);
  assert.throws(() => new Client({ token: "a\nb" }), /printable ASCII/);
  await assert.rejects(client.getQueue(".."), /not a name/);
  await assert.rejects(client.emit({ type: "t", payload: NaN }), /not JSON/);
  await assert.rejects(client.enqueue("q", { run_at: new Date("soon") }), /not JSON/);
  await assert.rejects(client.enqueue("q", { delay: NaN }), /delay is NaN/);
  assert.throws(() => new Snooze(new Date() as unknown as number), /number of milliseconds/);
  await assert.rejects(client.work("q", console.log, { concurrency: 0 }), /concurrency is 0/);
  await assert.rejects(client.consume("c", console.log, { batchSize: 1001 }), /batchSize is 1001/);
  assert.deepEqual(requests, []);
});

test("a worker that has a signal stops with it, and leaves the process's signals alone", async (t) => {
  const [client] = await serve(t, (_, response) => response.writeHead(502).end());
  const stop = new AbortController();
  const listeners = process.listenerCount("SIGTERM");
  const warn = (message: string) => stop.abort([message.includes("cannot claim"), process.listenerCount("SIGTERM")]);
  await client.work("q", console.log, { signal: stop.signal, logger: { warn } });
  assert.deepEqual(stop.signal.reason, [true, listeners]);
});

test("the outbox refuses what only JavaScript can say", async () => {
  const mistakes: [RegExp, object][] = [
    [/no member "key"/, { key: "k" }],
    [/not valid UTF-8/, { tenant: "\ud800" }],
    [/not a string/, { subject: 42 }],
    [/not JSON/, { payload: () => 1 }],
    [/must be a Date/, { occurred_at: new Date(NaN) }],
    [/must be a Date/, { occurred_at: new Date("+010000-01-01") }],
  ];
  for (const [message, members] of mistakes) {
    const event: OutboxEvent = { type: "t", ...members };
    await assert.rejects(new Outbox({ dialect: "postgres" }).emit({ query: () => assert.fail() }, event), message);
  }
});

test("the outbox refuses a pool, which would emit outside the transaction", async () => {
  const event = { type: "t" };
  const nowhere = { host: "127.0.0.1", port: 1 }; // A pool connects only when it is used.
  await assert.rejects(new Outbox({ dialect: "postgres" }).emit(new pg.Pool(nowhere), event), /a pool/);
  await assert.rejects(new Outbox({ dialect: "mysql" }).emit(mysql.createPool(nowhere), event), /a pool/);
  await assert.rejects(new Outbox({ dialect: "mysql" }).emit(new pg.Client(nowhere), event), InvalidError);
});

test("only a sharded outbox writes the shard key, and needs one that fits", async () => {
  const emitted = async (sharded: boolean, members: object) => {
    let statement: [string, unknown[]] = ["", []];
    const execute = (sql: string, values: unknown[]) => Promise.resolve((statement = [sql, values]));
    await new Outbox({ dialect: "mysql", sharded }).emit({ execute }, { type: "t", ...members });
    return statement;
  };
  const keys: [unknown, string][] = [
    ["é", "c3a9"],
    [42, "3432"],
    [0n, "30"],
    [Uint8Array.of(0, 255), "00ff"],
  ];
  for (const [shard_key, hex] of keys) {
    const [sql, values] = await emitted(true, { shard_key });
    assert.match(sql, /, shard_key\) VALUES \(.*, \?\)$/);
    assert.deepEqual(values.at(-1), Buffer.from(hex, "hex"));
  }
  assert.equal((await emitted(false, { shard_key: "k" }))[0], (await emitted(false, {}))[0]);
  await assert.rejects(emitted(true, {}), /no shard key/);
  await assert.rejects(emitted(true, { shard_key: "é".repeat(128) }), /256 bytes long/);
  await assert.rejects(emitted(true, { shard_key: 2 ** 53 }), /an exact integer/);
  assert.throws(() => new Outbox({ dialect: "postgres", sharded: true }), /only for Vitess/);
});
