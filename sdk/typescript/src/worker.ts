import { ApiError, checkRange, InvalidError, isOutage } from "./errors.js";
import { type ReceivedEvent, receivedEvent } from "./event.js";
import type * as api from "./generated/api.js";
import type { Operations } from "./generated/operations.js";
import { type Backend, Loop, type LoopOptions, SILENCE_MS, type Task } from "./loop.js";
import { duration } from "./pause.js";
import { acceptable } from "./progress.js";
import { Settler } from "./settler.js";

/** One attempt at a delivery. */
export interface Delivery {
  id: string;

  /** Counts from 1. */
  attempt: number;

  event: ReceivedEvent;

  /** Is aborted when the lease is lost or the delivery cancelled, and at the end of a drain. */
  signal: AbortSignal;

  /**
   * Records how far the handler has got, or throws the signal's reason if it should stop. The numbers are rounded, and the
   * message is cut to 1,024 bytes. Each call is a request. An outage only loses the report, and is no error.
   */
  progress: (progress: api.JobProgress) => Promise<void>;
}

/** Returning completes the delivery, with that value as its result, and throwing fails the attempt. */
export type Handler = (delivery: Delivery) => unknown;

export interface WorkOptions extends LoopOptions {
  /** The most handlers that run at once, up to 10,000. The default is 10. */
  concurrency?: number;

  /** Stops claims while the payloads in hand add up to this much. The default is 256 MiB. */
  maxBytes?: number;
}

/**
 * Gives each event to the handler of its type, or else of the longest pattern such as `pr.*` that covers it, or else of `*`.
 * Without one it fails and is retried, since a newer worker may know the type.
 */
export function router(handlers: Record<string, Handler>): Handler {
  const byName = new Map(Object.entries(handlers));
  return (delivery) => {
    const handler = handlerOf(byName, delivery.event.type);
    if (!handler) {
      throw new InvalidError(`no handler for the type ${JSON.stringify(delivery.event.type)}`);
    }
    return handler(delivery);
  };
}

function handlerOf(byName: Map<string, Handler>, type: string): Handler | undefined {
  let handler = byName.get(type);
  for (const parts = type.split("."); !handler && parts.length > 0;) {
    parts.pop();
    handler = byName.get([...parts, "*"].join("."));
  }
  return handler;
}

export async function work(client: Operations, queue: string, handler: Handler, options: WorkOptions): Promise<void> {
  const limits = {
    tasks: checkRange("concurrency", options.concurrency ?? 10, 1, 10_000),
    bytes: checkRange("maxBytes", options.maxBytes ?? 256 << 20, 1, Number.MAX_SAFE_INTEGER),
  };
  const settler = new Settler(client);
  const backend: Backend = {
    label: `queue ${queue}`,

    async claim(room, call) {
      const { deliveries } = await client.claim(queue, claimOf(room), call);
      return deliveries.map((claimed) => taskOf(client, claimed, handler));
    },

    async extend(deliveries, leaseMs, call) {
      return (await client.extendMany({ deliveries, lease: duration(leaseMs) }, call)).results;
    },

    settle: (lease, outcome, call) => settler.settle(lease, outcome, call),
  };
  await new Loop(backend, limits, options).run();
}

function taskOf(client: Operations, claimed: api.Claimed, handler: Handler): Task {
  const { id, token, attempt } = claimed;
  const event = receivedEvent(claimed.event);
  const run: Task["run"] = (signal, loseLease) => {
    const progress = async (report: api.JobProgress) => {
      try {
        await client.setProgress(id, { ...acceptable(report), token }, { signal, retries: 0, timeoutMs: SILENCE_MS });
      } catch (error) {
        const code = error instanceof ApiError ? error.code : undefined;
        if (code === "lease_lost" || code === "not_found") {
          loseLease((error as ApiError).message);
        } else if (code !== "already_completed" && !isOutage(error)) {
          throw error;
        }
      }
      signal.throwIfAborted();
    };
    return handler({ id, attempt, event, signal, progress });
  };
  return { lease: { id, token }, label: `delivery ${id}`, bytes: event.body.length, run };
}

export function claimOf(room: Parameters<Backend["claim"]>[0]): api.ClaimOptions {
  return { max: room.tasks, max_bytes: room.bytes, lease: duration(room.leaseMs), wait: duration(room.waitMs), format: "base64" };
}
