import { ApiError, checkRange, ConnectionError, InvalidError, isTransient, StoppedError } from "./errors.js";
import type * as api from "./generated/api.js";
import { parse, stringify } from "./json.js";
import { backoffMs, MAX_TIMER_MS, pause } from "./pause.js";

export interface ClientOptions {
  /** The server. The default is `WAYBILL_SERVER`, or else `http://127.0.0.1:8470`. */
  url?: string;

  /** An API key or the admin token. The default is `WAYBILL_TOKEN`. */
  token?: string;

  /** How long the server may stay silent. The default is 30 s. A call with a `wait` gets 5 minutes more. */
  timeoutMs?: number;

  /** How many times a request is sent again, where that is safe. The default is 2. */
  retries?: number;

  /** Makes the requests, as for a proxy or a private certificate authority. */
  fetch?: typeof fetch;
}

export interface CallOptions extends Pick<ClientOptions, "timeoutMs" | "retries"> {
  /** Abandons the call, which then throws the signal's reason. */
  signal?: AbortSignal;
}

export interface FollowOptions extends CallOptions {
  /** Is called about once a second. */
  onProgress?: (progress: api.Progress) => void;
}

interface Request {
  method: string;
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;

  /** Is sent as it is, in place of the body and the token. */
  raw?: { body: Uint8Array | string; headers: Record<string, string> };

  /** Says that carrying it out twice does no harm. That is always so of GET and PUT. */
  repeatable?: boolean;
}

const MAX_WAIT_MS = 300_000;
const MAX_RETRY_AFTER_MS = 10_000;

/** With these the server says that it has changed nothing. */
const REFUSALS: unknown[] = ["rate_limited", "overloaded", "starting", "locked"];

/** Makes requests to one server with one token. */
export class Transport {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #retries: number;
  readonly #fetch: typeof fetch;

  constructor(options: ClientOptions) {
    this.#url = checkUrl(options.url ?? (process.env.WAYBILL_SERVER || "http://127.0.0.1:8470"));
    const token = (options.token ?? process.env.WAYBILL_TOKEN ?? "").trim();
    if (/[^ -~]/.test(token)) {
      throw new InvalidError("the token has a character that is not printable ASCII"); // fetch's error would show it.
    }
    this.#headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    this.#timeoutMs = checkRange("timeoutMs", options.timeoutMs ?? 30_000, 1, MAX_TIMER_MS - MAX_WAIT_MS);
    this.#retries = checkRange("retries", options.retries ?? 2, 0, 100);
    this.#fetch = options.fetch ?? fetch;
  }

  /** Makes a request whose answer is only its status. */
  async send(request: Request, options?: CallOptions): Promise<void> {
    await this.bytes(request, options);
  }

  async bytes(request: Request, options: CallOptions = {}): Promise<Uint8Array> {
    return this.#retrying(request, options, async () => {
      const chunks = [];
      for await (const chunk of this.#exchange(request, options)) {
        chunks.push(chunk);
      }
      return Buffer.concat(chunks);
    });
  }

  async json<Answer>(request: Request, options?: CallOptions): Promise<Answer> {
    const text = new TextDecoder().decode(await this.bytes(request, options));
    try {
      return parse(text) as Answer;
    } catch (cause) {
      throw new ConnectionError(`the answer from ${this.#url} is not JSON; check that it is Waybill's address`, { cause });
    }
  }

  /** Reads lines of progress, and returns the last. */
  async follow(request: Request, options: FollowOptions = {}): Promise<api.Progress> {
    return this.#retrying(request, options, async () => {
      const decoder = new TextDecoder();
      let last: api.Progress | undefined;
      let rest = "";
      try {
        for await (const chunk of this.#exchange(request, options)) {
          const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
          rest = lines.pop() ?? "";
          for (const line of lines) {
            last = parse(line) as api.Progress;
            if (last.done) {
              return last;
            }
            options.onProgress?.(last);
          }
        }
      } catch (cause) {
        throw last && cause instanceof ConnectionError ? new StoppedError(last, { cause }) : cause;
      }
      throw new StoppedError(last ?? { queued: 0, done: false });
    });
  }

  async #retrying<T>(request: Request, options: CallOptions, attempt: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        const askedMs = error instanceof ApiError ? error.retryAfterMs : 0;
        if (failures > (options.retries ?? this.#retries) || askedMs > MAX_RETRY_AFTER_MS || !mayRetry(request, error)) {
          throw error;
        }
        await pause(askedMs + backoffMs(failures), options.signal);
      }
    }
  }

  /** Sends a request once, and yields the parts of a successful answer. */
  async *#exchange(request: Request, options: CallOptions): AsyncGenerator<Uint8Array> {
    const { signal } = options;
    signal?.throwIfAborted();
    const body = request.raw?.body ?? (request.body && stringify("request", request.body));
    const waits = "wait" in { ...request.body, ...request.query };
    const timeoutMs = options.timeoutMs ?? this.#timeoutMs + (waits ? MAX_WAIT_MS : 0);

    // AbortSignal.any would do, but on Node 20 it leaks for as long as the caller's signal lives.
    const ending = new AbortController();
    const end = () => ending.abort();
    signal?.addEventListener("abort", end);
    const silence = setTimeout(() => ending.abort(new Error(`no answer for ${timeoutMs} ms`)), timeoutMs);
    try {
      const response = await this.#fetch(this.#url + request.path + queryString(request), {
        method: request.method,
        headers: request.raw?.headers ?? this.#headers,
        body,
        redirect: "manual", // A redirect could take the token elsewhere.
        signal: ending.signal,
      });
      if (!response.ok) {
        throw await this.#errorOf(response);
      }
      for await (const chunk of response.body ?? []) {
        silence.refresh();
        yield chunk as Uint8Array;
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof ApiError) {
        throw error;
      }
      const cause = (error as Error).cause ?? error; // fetch's own error says only that it failed.
      throw new ConnectionError(`cannot reach ${this.#url}: ${String(cause)}`, { cause });
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener("abort", end);
    }
  }

  async #errorOf(response: Response): Promise<ApiError> {
    const { status, headers } = response;
    let problem: api.ErrorModel = { detail: `${this.#url} answered ${status} ${response.statusText}` };
    if (headers.get("content-type")?.startsWith("application/problem+json")) {
      problem = { ...problem, ...((await response.json()) as api.ErrorModel) };
    } else {
      await response.body?.cancel();
    }
    return new ApiError({ ...problem, status }, 1000 * (Number(headers.get("retry-after")) || 0));
  }
}

function mayRetry(request: Request, error: unknown): boolean {
  if (error instanceof ApiError && REFUSALS.includes(error.code)) {
    return true;
  }
  if (error instanceof ConnectionError && (error.cause as NodeJS.ErrnoException).code === "ECONNREFUSED") {
    return true;
  }
  return (request.repeatable ?? ["GET", "PUT"].includes(request.method)) && isTransient(error);
}

function checkUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new InvalidError("the server's URL must look like http://127.0.0.1:8470, with no password or query");
  }
  return url.href.replace(/\/+$/, "");
}

function queryString({ query = {} }: Request): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const text = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
  return text && `?${text}`;
}

/** Escapes a name or an id for a path. */
export function segment(name: string): string {
  if (/^\.*$/.test(name)) {
    throw new InvalidError(`"${name}" is not a name or an id`); // It would be taken for another path.
  }
  return encodeURIComponent(name);
}

/** Yields the items of every page of a list. A page can be empty and not be the last. */
export async function* paginate<Item>(
  list: (cursor?: string) => Promise<{ items: Item[]; next: string }>,
  cursor?: string,
): AsyncGenerator<Item, void> {
  do {
    const page = await list(cursor);
    yield* page.items;
    cursor = page.next;
  } while (cursor);
}
