// The loop that workers and consumers share. It claims while there is room, extends the leases, and records each
// outcome. A task keeps its place until its outcome is recorded, so a crash repeats no more than the concurrency.
import { setMaxListeners } from "node:events";

import { ApiError, checkRange, InvalidError, isOutage, isTransient, LeaseLostError, ShutdownError } from "./errors.js";
import type * as api from "./generated/api.js";
import { type Outcome, outcomeOf, RELEASED } from "./outcome.js";
import { backoffMs, MAX_TIMER_MS, pause } from "./pause.js";
import type { CallOptions } from "./transport.js";

export interface LoopOptions {
  /** How long work stays with a process that has crashed. It does not limit a handler. From 100 ms to 24 h; 30 s by default. */
  leaseMs?: number;

  /** How long handlers may go on after shutdown begins. The default is 20 s. */
  drainTimeoutMs?: number;

  /** Begins shutdown. Without it, SIGTERM or SIGINT does. */
  signal?: AbortSignal;

  /** Gets failed attempts and outages. The default is the console. */
  logger?: Logger;
}

export interface Logger {
  warn(message: string): void;
}

/** A delivery, or a consumer's batch, that has been leased. */
export interface Task {
  lease: api.Lease;
  label: string;
  bytes: number;

  /** Calls the handler. If it learns before the heartbeat does that the lease is lost, it calls loseLease. */
  run(signal: AbortSignal, loseLease: (why: string) => void): unknown;
}

/** What became of a request to extend one lease. It has no code if it succeeded. */
type Extension = Pick<api.Result, "code" | "detail">;

/** A queue or a consumer. */
export interface Backend {
  label: string;
  claim(room: { tasks: number; bytes: number; leaseMs: number; waitMs: number }, call: CallOptions): Promise<Task[]>;

  /** Returns what the server says of each lease. */
  extend(leases: api.Lease[], leaseMs: number, call: CallOptions): Promise<Extension[]>;
  settle(lease: api.Lease, outcome: Outcome, call: CallOptions): Promise<void>;
}

/** A claim is never abandoned, since it may have leased something. It waits this briefly, so that shutdown can wait for it. */
const CLAIM_WAIT_MS = 2000;

/** The least time from a claim that finds nothing to the next. A server that is shutting down answers at once. */
const EMPTY_CLAIM_MS = 200;

/** How long a claim or an outcome waits for a silent server, and shutdown for the last outcomes. */
export const SILENCE_MS = 10_000;

/** Bounds how long a handler runs on after its delivery is cancelled, however long its lease. */
const MAX_HEARTBEAT_MS = 5000;

/**
 * The wait before another try at a delivery that was locked, and so not extended. It is short, because if the lease has
 * run out meanwhile, another worker can claim it as soon as the lock goes.
 */
const LOCKED_HEARTBEAT_MS = 100;

/** How long an aborted handler has to return before its delivery is released anyway. */
const ABORT_GRACE_MS = 1000;

export const MAX_BATCH = 1000;

/** A task from its claim until its outcome is recorded. */
class Job {
  readonly handler = new AbortController();
  readonly claimedAt = performance.now();
  leased = true;

  /** Another transaction held the delivery at the last try to extend its lease. */
  locked = false;

  /** The first outcome counts. A second comes when a handler returns after shutdown gave up on it. */
  report!: (outcome: Outcome) => void;
  readonly outcome = new Promise<Outcome>((resolve) => (this.report = resolve));

  #expiry?: NodeJS.Timeout;

  constructor(readonly task: Task) {}

  /** Aborts the handler unless the lease is extended in time. That works when the server cannot be reached. */
  expireIn(ms: number): void {
    clearTimeout(this.#expiry);
    if (this.leased) {
      this.#expiry = setTimeout(() => this.loseLease("the lease could not be extended in time"), Math.max(ms, 0));
    }
  }

  /** Acts on what the server said to a request to extend the lease until the deadline. */
  heed({ code, detail }: Extension, deadline: number): void {
    this.locked = code === "locked";
    if (code === undefined || this.locked) {
      this.expireIn(deadline - performance.now()); // Nobody can take a delivery while it is locked.
    } else if (code === "already_completed") {
      this.endLease();
    } else if (code !== "unavailable") {
      this.loseLease(detail ?? code);
    }
  }

  loseLease(why: string): void {
    if (this.leased) {
      this.endLease();
      this.handler.abort(new LeaseLostError(why));
    }
  }

  endLease(): void {
    this.leased = false;
    clearTimeout(this.#expiry);
  }
}

export class Loop {
  readonly #leaseMs: number;
  readonly #drainTimeoutMs: number;

  /** Each job, with the promise that its outcome has been dealt with. */
  readonly #jobs = new Map<Job, Promise<void>>();
  #bytes = 0;
  #stopping = false;
  #wake = () => {};

  /** Ends the heartbeat and the recording of outcomes, once the drain is over. */
  readonly #over = new AbortController();

  constructor(
    private readonly backend: Backend,
    private readonly limits: { tasks: number; bytes: number },
    private readonly options: LoopOptions,
  ) {
    this.#leaseMs = checkRange("leaseMs", options.leaseMs ?? 30_000, 100, 24 * 3600 * 1000);
    this.#drainTimeoutMs = checkRange("drainTimeoutMs", options.drainTimeoutMs ?? 20_000, 0, MAX_TIMER_MS);
    setMaxListeners(0, this.#over.signal); // Each request listens to it.
  }

  /** Works until shutdown or until a claim fails for good, and then drains. */
  async run(): Promise<void> {
    const unlisten = onShutdown(this.options.signal, () => {
      this.#stopping = true;
      this.#wake();
    });
    const heartbeat = this.#extendLeases();
    try {
      await this.#claimJobs();
    } finally {
      await this.#drain();
      this.#over.abort();
      unlisten();
      await Promise.all([heartbeat, ...this.#jobs.values()]);
    }
  }

  async #claimJobs(): Promise<void> {
    let failures = 0;
    while (!this.#stopping) {
      const tasks = Math.min(this.limits.tasks - this.#jobs.size, MAX_BATCH);
      const bytes = this.limits.bytes - this.#bytes;
      if (tasks <= 0 || bytes <= 0) {
        await new Promise<void>((resolve) => (this.#wake = resolve));
        continue;
      }
      try {
        const room = { tasks, bytes, leaseMs: this.#leaseMs, waitMs: CLAIM_WAIT_MS };
        const began = performance.now();
        const claimed = await this.backend.claim(room, { retries: 0, timeoutMs: CLAIM_WAIT_MS + SILENCE_MS });
        claimed.forEach((task) => this.#start(new Job(task)));
        failures = 0;
        if (claimed.length === 0) {
          await pause(Math.max(began + EMPTY_CLAIM_MS - performance.now(), 0));
        }
      } catch (error) {
        if (!isOutage(error)) {
          throw error;
        }
        this.#warn(`cannot claim; trying again: ${String(error)}`);
        await pause(backoffMs(++failures));
      }
    }
  }

  #start(job: Job): void {
    job.expireIn(this.#leaseMs);
    this.#bytes += job.task.bytes;
    this.#jobs.set(job, this.#finish(job));
    if (this.#stopping) {
      job.report(RELEASED); // The claim was under way when shutdown began.
    } else {
      void this.#handle(job);
    }
  }

  async #handle(job: Job): Promise<void> {
    const { signal } = job.handler;
    try {
      job.report({ kind: "complete", result: await job.task.run(signal, (why) => job.loseLease(why)) });
    } catch (thrown) {
      job.report(outcomeOf(thrown, signal.reason instanceof ShutdownError));
    }
  }

  /** Waits for a job's outcome, records it, and frees the job's place. */
  async #finish(job: Job): Promise<void> {
    await this.#record(job.task, await job.outcome);
    job.endLease();
    this.#jobs.delete(job);
    this.#bytes -= job.task.bytes;
    this.#wake();
  }

  /** Reports even on a lost lease, since that is how a cancelled delivery gives up its place in its subject's line. */
  async #record(task: Task, outcome: Outcome): Promise<void> {
    if (outcome.kind === "fail") {
      this.#warn(`${task.label} failed: ${outcome.error}`);
    }
    const { signal } = this.#over;
    const expired = performance.now() + this.#leaseMs; // It must not keep its place then: only its own shard may be down.
    for (let failures = 1; ; failures++) {
      try {
        await this.backend.settle(task.lease, outcome, { retries: 0, timeoutMs: SILENCE_MS, signal });
        return;
      } catch (error) {
        if (error instanceof ApiError && error.code === "already_completed") {
          return; // The answer to an earlier try was lost.
        }
        if (outcome.kind === "complete" && outcome.result !== undefined && isRefusal(error)) {
          // Another attempt would end in the same way.
          return this.#record(task, { kind: "fail", error: `the result cannot be stored: ${error.message}`, permanent: true });
        }
        const isHopeless = error instanceof ApiError && error.code === "unavailable" && performance.now() > expired;
        if (!isTransient(error) || isHopeless || !(await pause(backoffMs(failures), signal))) {
          this.#warn(`the outcome of ${task.label} was not recorded: ${String(error)}`);
          return;
        }
      }
    }
  }

  /** Keeps the leases alive, and so learns which are lost. */
  async #extendLeases(): Promise<void> {
    const intervalMs = Math.min(this.#leaseMs / 4, MAX_HEARTBEAT_MS); // One heartbeat can fail without harm.
    const leased = () => [...this.#jobs.keys()].filter((job) => job.leased);
    const isLocked = (job: Job) => job.locked;
    // Most jobs end within an interval, so a young one is not worth a write.
    const isOld = (job: Job) => performance.now() - job.claimedAt >= intervalMs / 2;
    let nextBeat = performance.now() + intervalMs;
    for (;;) {
      const untilBeatMs = Math.max(nextBeat - performance.now(), 0);
      const isRetry = untilBeatMs > LOCKED_HEARTBEAT_MS && leased().some(isLocked);
      if (!(await pause(isRetry ? LOCKED_HEARTBEAT_MS : untilBeatMs, this.#over.signal))) {
        return;
      }
      if (!isRetry) {
        nextBeat = performance.now() + intervalMs;
      }
      const due = leased().filter(isRetry ? isLocked : isOld);
      while (due.length > 0) {
        await this.#extend(due.splice(0, MAX_BATCH));
      }
    }
  }

  async #extend(jobs: Job[]): Promise<void> {
    const { signal } = this.#over;
    const deadline = performance.now() + this.#leaseMs;
    const timeoutMs = Math.min(Math.max(this.#leaseMs / 3, 1000), SILENCE_MS); // It leaves time to try another connection.
    try {
      const leases = jobs.map((job) => job.task.lease);
      const results = await this.backend.extend(leases, this.#leaseMs, { retries: 0, timeoutMs, signal });
      jobs.forEach((job, i) => {
        const result = results[i];
        if (result) {
          job.heed(result, deadline);
        }
      });
    } catch (error) {
      if (!signal.aborted) {
        this.#warn(`cannot extend leases; trying again: ${String(error)}`);
      }
    }
  }

  /** Lets the handlers finish, and at the deadline aborts them and gives their deliveries back. */
  async #drain(): Promise<void> {
    await this.#idleWithin(this.#drainTimeoutMs);
    for (const job of this.#jobs.keys()) {
      job.handler.abort(new ShutdownError("the worker is shutting down"));
    }
    await this.#idleWithin(ABORT_GRACE_MS);
    for (const job of this.#jobs.keys()) {
      job.report(RELEASED);
    }
    await this.#idleWithin(SILENCE_MS);
  }

  async #idleWithin(ms: number): Promise<void> {
    const timer = new AbortController();
    await Promise.race([Promise.all(this.#jobs.values()), pause(ms, timer.signal)]);
    timer.abort();
  }

  #warn(message: string): void {
    // An error's text can come from a payload, and must not reach a terminal as control codes.
    const text = message.replace(/[^\P{Cc}\n]/gu, "\uFFFD").replaceAll("\n", "\n  ");
    (this.options.logger ?? console).warn(`waybill: ${this.backend.label}: ${text}`);
  }
}

/** Reports whether a completion failed for what it holds. A proxy's 413 has no code. */
function isRefusal(error: unknown): error is Error {
  if (error instanceof ApiError) {
    return error.status === 413 || ["invalid", "malformed", "conflict"].includes(error.code ?? "");
  }
  return error instanceof InvalidError;
}

/** Calls stop when the signal is aborted or, without one, at SIGTERM or SIGINT. Returns a function that undoes that. */
function onShutdown(signal: AbortSignal | undefined, stop: () => void): () => void {
  if (signal) {
    if (signal.aborted) {
      stop();
    }
    signal.addEventListener("abort", stop);
    return () => signal.removeEventListener("abort", stop);
  }
  const unlisten = () => void process.off("SIGTERM", listener).off("SIGINT", listener);
  const listener = () => {
    unlisten(); // A second signal then ends the process at once.
    stop();
  };
  process.on("SIGTERM", listener).on("SIGINT", listener);
  return unlisten;
}
