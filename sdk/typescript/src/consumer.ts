import { ApiError, checkRange } from "./errors.js";
import { type ReceivedEvent, receivedEvent } from "./event.js";
import type { Operations } from "./generated/operations.js";
import { type Backend, Loop, type LoopOptions } from "./loop.js";
import { duration } from "./pause.js";
import { failureOf } from "./settler.js";
import { claimOf } from "./worker.js";

/** A consumer's next events, in order. */
export interface Batch {
  events: ReceivedEvent[];

  /** Counts from 1. */
  attempt: number;

  /** The one event is a dead letter that was replayed, and so is out of order. */
  redrive: boolean;

  /** How many events retention has removed before this consumer read them, since its last ack. */
  missed: number;

  /** Is aborted when the lease is lost, and at the end of a drain. */
  signal: AbortSignal;
}

/** Returning acks the batch. After a failure, its events come again one at a time. */
export type BatchHandler = (batch: Batch) => unknown;

export interface ConsumeOptions extends LoopOptions {
  /** The most events in a batch, up to 1,000. The default is 100. */
  batchSize?: number;
}

export async function consume(client: Operations, name: string, handler: BatchHandler, options: ConsumeOptions): Promise<void> {
  const batchSize = checkRange("batchSize", options.batchSize ?? 100, 1, 1000);
  const backend: Backend = {
    label: `consumer ${name}`,

    async claim(room, call) {
      const batch = await client.claimEvents(name, { ...claimOf(room), max: batchSize }, call);
      const { token, attempt = 1, redrive = false, missed = 0 } = batch;
      const events = batch.events.map(receivedEvent);
      if (!events[0]) {
        return [];
      }
      const label = `the batch at position ${String(events[0].position)}`;
      const run = async (signal: AbortSignal) => {
        await handler({ events, attempt, redrive, missed, signal }); // A batch has no result.
      };
      return [{ lease: { id: name, token }, label, bytes: 0, run }];
    },

    async extend(leases, leaseMs, call) {
      try {
        for (const { token } of leases) {
          await client.extendEvents(name, { token, lease: duration(leaseMs) }, call);
        }
        return [{}];
      } catch (error) {
        if (error instanceof ApiError && ["lease_lost", "already_completed", "not_found", "locked"].includes(error.code ?? "")) {
          return [error.problem];
        }
        throw error;
      }
    },

    async settle({ token }, outcome, call) {
      switch (outcome.kind) {
        case "complete":
          return client.ack(name, { token }, call);
        case "fail":
          return client.failEvents(name, failureOf(token, outcome), call);
        case "release":
          return client.releaseEvents(name, { token, delay: duration(outcome.delayMs) }, call);
      }
    },
  };
  await new Loop(backend, { tasks: 1, bytes: 8 << 20 }, options).run();
}
