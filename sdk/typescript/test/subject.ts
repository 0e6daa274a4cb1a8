// The program that the scenarios drive. e2e/sdks/doc.go describes it.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

import * as waybill from "@waybillhq/waybill";

const HOUR_MS = 3_600_000;
const client = new waybill.Client();

async function hold(name: string, signal: AbortSignal): Promise<void> {
  try {
    while (!existsSync(name)) {
      await setTimeout(50, null, { signal });
    }
    console.log("end", name);
  } catch (error) {
    if (signal.reason instanceof waybill.LeaseLostError) {
      console.log("lost", name);
    } else if (signal.reason instanceof waybill.ShutdownError) {
      console.log("shutdown", name);
    }
    throw error;
  }
}

const handlers = waybill.router({
  hold: ({ event, signal }) => hold(event.subject, signal),
  stubborn: () => new Promise(() => undefined),
  flaky({ attempt }) {
    if (attempt === 1) {
      throw new Error("boom \0\x1b\ud800" + "é".repeat(10_000));
    }
  },
  retry: () => Promise.reject(new waybill.RetryIn(HOUR_MS, "later")),
  permanent: () => Promise.reject(new waybill.Permanent("never")),
  snooze: () => Promise.reject(new waybill.Snooze(HOUR_MS)),
  huge: () => "x".repeat(70_000),
  "not-json": () => NaN,
  echo: ({ event }) => event.json(),
  digest: ({ event }) => createHash("sha256").update(event.body).digest("hex"),
  async progress({ event, signal, progress }) {
    await progress({ done: 1, total: 2, message: "half" });
    await hold(event.subject, signal);
    return "whole";
  },
  async chatty({ event, signal, progress }) {
    try {
      for (;;) {
        await progress({ done: 0.6, total: NaN, message: "\0\ud800" + "é".repeat(1000) });
        await setTimeout(50);
      }
    } catch {
      await hold(event.subject, signal);
    }
  },
});

function work(delivery: waybill.Delivery): unknown {
  console.log(`start ${delivery.event.subject} ${delivery.attempt}`);
  return handlers(delivery);
}

async function consume({ events, attempt, signal }: waybill.Batch): Promise<void> {
  for (const { type, subject } of events) {
    if (type === "permanent") {
      throw new waybill.Permanent("never");
    }
    if (type === "hold") {
      console.log(`start ${subject} ${attempt}`);
      await hold(subject, signal);
    }
  }
  for (const { subject, body } of events) {
    console.log(`event ${subject} ${body.toString()} of ${events.length}`);
  }
}

async function call(queue: string): Promise<void> {
  const echo = { type: "echo", payload: [9007199254740993n, "é"], key: "one" };
  const first = await client.enqueue(queue, echo);
  const jobs = await client.enqueueBatch(queue, [
    echo,
    { type: "digest", payload: Uint8Array.of(0, 255) },
    { type: "permanent" },
    { type: "echo", delay: HOUR_MS },
    { type: "echo", run_at: new Date(Date.now() + HOUR_MS) },
  ]);
  console.log(`duplicate ${String(jobs[0]?.duplicate && jobs[0].id === first.id)}`);
  const [echoed, digested, dead, delayed] = jobs.map((job) => job.id) as [string, string, string, string];
  const [number, text] = (await client.waitForResult(echoed)) as [bigint, string];
  console.log(`result [${number.toString()},"${text}"]`);
  console.log(`result ${JSON.stringify(await client.waitForResult(digested))}`);
  await client.waitForResult(dead).catch((error: unknown) => console.log("job", (error as waybill.JobError).job.state));
  await client.waitForResult(delayed, { signal: AbortSignal.timeout(100) }).catch((error: unknown) => {
    console.log((error as Error).name === "TimeoutError" ? "timeout" : error);
  });
  const states = [];
  for await (const delivery of client.iterDeliveries({ queue, limit: 2 })) {
    states.push(delivery.state);
  }
  console.log("states", ...states);
  console.log(`discarded ${(await client.discardDeadLetters(queue)).queued}`);
  const id = await client.emit({ type: "bytes", payload: Uint8Array.of(0, 255) });
  console.log("payload", Buffer.from(await client.getPayload(id)).toString("hex"));
  await client.receive(queue, "{}");
  await client.getQueue("no/such");
}

interface Case {
  commit: boolean;
  events: (Omit<waybill.OutboxEvent, "occurred_at"> & { payload_base64?: string; occurred_at?: string })[];
}

async function emit(driver: string, url: string, schema: string, file: string): Promise<void> {
  const outbox = new waybill.Outbox({ dialect: driver === "pg" ? "postgres" : "mysql", schema });
  let connection;
  let run: (sql: string) => Promise<unknown>;
  if (driver === "pg") {
    const postgres = await new (await import("pg")).Client(url).connect();
    [connection, run] = [postgres, (sql) => postgres.query(sql)];
  } else {
    const mysql = await (await import("mysql2/promise")).createConnection({ uri: url, charset: "latin1" });
    [connection, run] = [mysql, (sql) => mysql.query(sql)];
    await run("SET sql_mode = 'NO_BACKSLASH_ESCAPES', time_zone = '+09:30'");
  }
  for (const { commit, events } of JSON.parse(readFileSync(file, "utf8")) as Case[]) {
    const batch = events.map(({ payload_base64, occurred_at, ...event }) => ({
      ...event,
      ...(payload_base64 !== undefined && { payload: Buffer.from(payload_base64, "base64") }),
      ...(occurred_at !== undefined && { occurred_at: new Date(occurred_at) }),
    }));
    await run("BEGIN");
    try {
      const [only, more] = batch;
      console.log("ids", ...(only && !more ? [await outbox.emit(connection, only)] : await outbox.emitBatch(connection, batch)));
    } catch (error) {
      console.log(error instanceof waybill.InvalidError ? "invalid" : error);
    }
    await run(commit ? "COMMIT" : "ROLLBACK");
  }
  await connection.end();
}

const [command, name, ...rest] = process.argv.slice(2) as [string, string, string, string, string];
const [count, leaseMs, drainTimeoutMs] = rest.map(Number);
try {
  if (command === "work") {
    await client.work(name, work, { concurrency: count, leaseMs, drainTimeoutMs });
  } else if (command === "route") {
    await client.work(name, waybill.router(Object.fromEntries(rest.map((pattern) => [pattern, () => pattern]))));
  } else if (command === "consume") {
    await client.consume(name, consume, { batchSize: count, leaseMs, drainTimeoutMs });
  } else {
    await (command === "call" ? call(name) : emit(name, ...rest));
  }
} catch (error) {
  console.log(error instanceof waybill.ApiError ? `problem ${error.status} ${String(error.code)}` : error);
  process.exitCode = 1;
}
