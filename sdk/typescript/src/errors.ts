import type * as api from "./generated/api.js";

/** The kind of an {@link ApiError}. A newer server may have more. */
export type ErrorCode = NonNullable<api.ErrorModel["code"]>;

/** The base of the errors that this package throws. */
export class WaybillError extends Error {
  override name = this.constructor.name;
}

/** An answer that is not a success. */
export class ApiError extends WaybillError {
  readonly status: number;

  /** It is undefined if the answer is not Waybill's own, as from a proxy. */
  readonly code: ErrorCode | undefined;

  constructor(
    readonly problem: api.ErrorModel & { status: number },
    /** What `Retry-After` asked for. */
    readonly retryAfterMs = 0,
  ) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
  }
}

/** A request that got no answer, or only part of one. It may have been carried out. */
export class ConnectionError extends WaybillError {}

/** A replay or a backfill that began and did not finish. The same call goes on from where it stopped. */
export class StoppedError extends WaybillError {
  constructor(
    readonly progress: api.Progress,
    options?: ErrorOptions,
  ) {
    super(`stopped: ${progress.error ?? "the answer was cut short"}`, options);
  }
}

/** A job that has finished without being completed. */
export class JobError extends WaybillError {
  constructor(readonly job: api.Job) {
    super(`job ${job.id} is ${job.state}: ${job.error ?? "no attempt failed"}`);
  }
}

/** Input that breaks a rule or a limit. Nothing was sent or written. */
export class InvalidError extends WaybillError {}

/** Why a handler's signal is aborted when its lease is lost or its delivery cancelled. */
export class LeaseLostError extends WaybillError {}

/** Why a handler's signal is aborted at the end of a drain. */
export class ShutdownError extends WaybillError {}

/** Reports whether the same request may succeed later. An answer with no code is a proxy's, which has lost Waybill. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ApiError) {
    return error.code === undefined || [408, 429, 503].includes(error.status);
  }
  return error instanceof ConnectionError;
}

/** Reports whether a request failed through no mistake of the caller's. */
export function isOutage(error: unknown): boolean {
  return isTransient(error) || (error instanceof ApiError && error.status >= 500);
}

/** Throws unless an option is a whole number in a range. */
export function checkRange(name: string, value: number, lowest: number, highest: number): number {
  if (!Number.isInteger(value) || value < lowest || value > highest) {
    throw new InvalidError(`${name} is ${value}; it must be a whole number from ${lowest} to ${highest}`);
  }
  return value;
}
