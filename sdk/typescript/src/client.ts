import { type BatchHandler, consume, type ConsumeOptions } from "./consumer.js";
import { isTransient, JobError } from "./errors.js";
import { encodedJob, type OutgoingEvent, type OutgoingJob, withEncodedPayload } from "./event.js";
import type * as api from "./generated/api.js";
import { Operations } from "./generated/operations.js";
import { parse } from "./json.js";
import { backoffMs, duration, pause } from "./pause.js";
import { type CallOptions, type ClientOptions, segment, Transport } from "./transport.js";
import { type Handler, work, type WorkOptions } from "./worker.js";

/** How long each request for a result waits. It is below the time for which proxies usually allow silence. */
const RESULT_WAIT_MS = 20_000;

/** Calls Waybill's HTTP API, and runs workers and consumers on it. */
export class Client extends Operations {
  constructor(options: ClientOptions = {}) {
    super(new Transport(options));
  }

  /**
   * Runs a handler on a queue's deliveries until shutdown, through any outage, and then drains. It throws if the queue
   * does not exist or the token may not work on it.
   */
  async work(queue: string, handler: Handler, options: WorkOptions = {}): Promise<void> {
    return work(this, queue, handler, options);
  }

  /** Runs a handler on the events of a registered consumer, one batch at a time, and stops as {@link work} does. */
  async consume(consumer: string, handler: BatchHandler, options: ConsumeOptions = {}): Promise<void> {
    return consume(this, consumer, handler, options);
  }

  /** Adds a job to a queue. */
  async enqueue(queue: string, job: OutgoingJob = {}, options?: CallOptions): Promise<api.Enqueued> {
    const path = `/v1/queues/${segment(queue)}/jobs`;
    return this.transport.json({ method: "POST", path, body: encodedJob(job), repeatable: isRepeatable(job) }, options);
  }

  /** Adds up to 1,000 jobs in order, all or none. */
  async enqueueBatch(queue: string, jobs: OutgoingJob[], options?: CallOptions): Promise<api.Enqueued[]> {
    const path = `/v1/queues/${segment(queue)}/jobs`;
    const request = { method: "POST", path, body: jobs.map(encodedJob), repeatable: jobs.every(isRepeatable) };
    return (await this.transport.json<api.EnqueuedBatch>(request, options)).jobs;
  }

  /**
   * Waits until a job has finished, through any outage, and returns its result. It throws a {@link JobError} if the job
   * was not completed. To limit the wait, pass `AbortSignal.timeout(ms)`.
   */
  async waitForResult(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<unknown> {
    const call = { signal, retries: 0, timeoutMs: RESULT_WAIT_MS + 10_000 };
    for (let failures = 1; ; failures++) {
      try {
        const job = await this.getJob(id, { wait: duration(RESULT_WAIT_MS) }, call);
        if (job.state === "completed") {
          return job.result;
        }
        if (job.finished) {
          throw new JobError(job);
        }
        failures = 1;
      } catch (error) {
        if (!isTransient(error)) {
          throw error;
        }
      }
      await pause(backoffMs(failures), signal);
    }
  }

  /** Commits one event to the outbox, and returns its id. To emit in a transaction of your own, use an Outbox. */
  async emit(event: OutgoingEvent, options?: CallOptions): Promise<string> {
    const request = { method: "POST", path: "/v1/events", body: withEncodedPayload(event), repeatable: !!event.idempotency_key };
    return (await this.transport.json<Required<api.Emitted>>(request, options)).id;
  }

  /** Commits up to 1,000 events, all or none, and returns their ids. */
  async emitBatch(events: OutgoingEvent[], options?: CallOptions): Promise<string[]> {
    const repeatable = events.every((event) => event.idempotency_key);
    const request = { method: "POST", path: "/v1/events", body: events.map(withEncodedPayload), repeatable };
    return (await this.transport.json<Required<api.Emitted>>(request, options)).ids;
  }

  /**
   * Posts a webhook to a source as its provider would: with these headers, and without the token. Some providers get no
   * receipt. The replies that Slack needs are not receipts, so it does not suit a Slack source.
   */
  async receive(
    source: string,
    body: Uint8Array | string,
    headers: Record<string, string> = {},
    options?: CallOptions,
  ): Promise<api.Receipt | undefined> {
    const answer = await this.transport.bytes(
      { method: "POST", path: `/in/${segment(source)}`, raw: { body, headers } },
      options,
    );
    return answer.length > 0 ? (parse(new TextDecoder().decode(answer)) as api.Receipt) : undefined;
  }
}

/** A key that is taken only until its job finishes may be free again by the time of a repeat. */
function isRepeatable(job: OutgoingJob): boolean {
  return !!job.key && job.unique !== "unfinished";
}
