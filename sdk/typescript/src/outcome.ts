import { inspect } from "node:util";

import { InvalidError } from "./errors.js";

/** Throw it for a failure that no retry will cure. The delivery becomes a dead letter at once. */
export class Permanent extends Error {
  override name = "Permanent";
}

/** Throw it to fail the attempt, and choose the wait before the next in place of the queue's schedule. */
export class RetryIn extends Error {
  override name = "RetryIn";

  constructor(
    readonly ms: number,
    message?: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    checkWait(ms);
  }
}

/** Throw it to give the delivery back for a while, at no attempt's cost. */
export class Snooze extends Error {
  override name = "Snooze";

  constructor(readonly ms: number) {
    super("snoozed");
    checkWait(ms);
  }
}

/** What is to be recorded for a task. */
export type Outcome =
  | { kind: "complete"; result: unknown }
  | { kind: "fail"; error: string; retryInMs?: number; permanent?: boolean }
  | { kind: "release"; delayMs: number };

export const RELEASED: Outcome = { kind: "release", delayMs: 0 };

const MAX_DELAY_MS = 365 * 24 * 3600 * 1000;
const MAX_ERROR = 4096;

/** Interprets what a handler threw. One that shutdown has interrupted has not failed. */
export function outcomeOf(thrown: unknown, interrupted: boolean): Outcome {
  if (thrown instanceof Snooze) {
    return { kind: "release", delayMs: clamp(thrown.ms) };
  }
  const error = describe(thrown).slice(0, MAX_ERROR).toWellFormed();
  if (thrown instanceof Permanent) {
    return { kind: "fail", error, permanent: true };
  }
  if (thrown instanceof RetryIn) {
    return { kind: "fail", error, retryInMs: clamp(thrown.ms) };
  }
  return interrupted ? RELEASED : { kind: "fail", error };
}

/** Gives an error's stack and causes. Its other properties are left out, since they can hold a request's credentials. */
function describe(thrown: unknown, causesLeft = 5): string {
  if (!(thrown instanceof Error)) {
    return inspect(thrown, { depth: 0 });
  }
  const text = thrown.stack ?? String(thrown);
  return thrown.cause === undefined || causesLeft === 0 ? text : `${text}\ncaused by ${describe(thrown.cause, causesLeft - 1)}`;
}

/** Stops what plain JavaScript can pass. A Date would otherwise count as the longest wait. */
function checkWait(ms: unknown): void {
  if (typeof ms !== "number") {
    throw new InvalidError(`the wait is ${inspect(ms)}; it must be a number of milliseconds`);
  }
}

/** Brings a wait into range, so that the time until a moment that has just passed is not an error. */
function clamp(ms: number): number {
  return Math.min(Math.max(ms || 0, 0), MAX_DELAY_MS);
}
