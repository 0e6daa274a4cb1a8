import { ApiError } from "./errors.js";
import type * as api from "./generated/api.js";
import type { Operations } from "./generated/operations.js";
import { MAX_BATCH } from "./loop.js";
import type { Outcome } from "./outcome.js";
import { duration } from "./pause.js";
import type { CallOptions } from "./transport.js";

/** With no such limit, the outcomes of a thousand handlers would hold up the heartbeat that keeps their leases. */
const REQUESTS_AT_ONCE = 4;

/** A request for several deliveries, which is waiting for its turn and can still be joined. */
interface Group {
  deliveries: api.Lease[];
  answer: Promise<api.Results>;
}

/** Records the outcomes of deliveries. Those that are alike, and come while others are being sent, share a request. */
export class Settler {
  readonly #groups = new Map<string, Group>();
  readonly #waiting: (() => void)[] = [];
  #requests = 0;

  constructor(private readonly client: Operations) {}

  async settle(lease: api.Lease, outcome: Outcome, call: CallOptions): Promise<void> {
    const { id, token } = lease;
    if (outcome.kind === "fail") {
      await this.#inTurn(() => this.client.fail(id, failureOf(token, outcome), call));
    } else if (outcome.kind === "release") {
      const delay = duration(outcome.delayMs);
      await this.#inGroup(delay, lease, (deliveries) => this.client.releaseMany({ deliveries, delay }, call));
    } else if (outcome.result === undefined) {
      await this.#inGroup("complete", lease, (deliveries) => this.client.completeMany({ deliveries }, call));
    } else {
      await this.#inTurn(() => this.client.complete(id, { token, result: outcome.result }, call));
    }
  }

  async #inGroup(key: string, lease: api.Lease, send: (deliveries: api.Lease[]) => Promise<api.Results>): Promise<void> {
    let group = this.#groups.get(key);
    if (!group || group.deliveries.length === MAX_BATCH) {
      const deliveries: api.Lease[] = [];
      const answer = this.#inTurn(() => {
        if (this.#groups.get(key)?.deliveries === deliveries) {
          this.#groups.delete(key);
        }
        return send(deliveries);
      });
      this.#groups.set(key, (group = { deliveries, answer }));
    }
    const place = group.deliveries.push(lease) - 1;
    const result = (await group.answer).results[place];
    if (result?.code) {
      throw new ApiError({ status: result.status, code: result.code, detail: result.detail });
    }
  }

  /** It never calls send before it has returned, so a new group gets its first lease in time. */
  async #inTurn<T>(send: () => Promise<T>): Promise<T> {
    await new Promise<void>((begin) => (++this.#requests <= REQUESTS_AT_ONCE ? begin() : this.#waiting.push(begin)));
    try {
      return await send();
    } finally {
      this.#requests--;
      this.#waiting.shift()?.();
    }
  }
}

export function failureOf(token: string, { error, retryInMs, permanent }: Outcome & { kind: "fail" }): api.Failure {
  return { token, error, permanent, retry_in: retryInMs === undefined ? undefined : duration(retryInMs) };
}
