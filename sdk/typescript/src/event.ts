import { InvalidError } from "./errors.js";
import type * as api from "./generated/api.js";
import { parse, stringify } from "./json.js";
import { Permanent } from "./outcome.js";
import { duration } from "./pause.js";

/** An event as a handler gets it. */
export interface ReceivedEvent extends Omit<api.Event, "payload" | "payload_base64"> {
  /** The payload, byte for byte. */
  body: Buffer;

  /**
   * Parses the payload, or the `payload` field of a form. An integer that a number would round is a bigint. It throws
   * {@link Permanent} if there is no such JSON.
   */
  json(): unknown;
}

/** An event to emit. Only its type is required. */
export interface OutgoingEvent extends Omit<api.NewEvent, "payload" | "payload_base64" | "occurred_at" | "metadata"> {
  /** A Uint8Array is stored as it is, and any other value as JSON. The default is `{}`. */
  payload?: unknown;
  occurred_at?: Date;
  metadata?: Record<string, unknown>;
}

/** A job to enqueue. */
export interface OutgoingJob extends Omit<api.NewJob, "payload" | "payload_base64" | "delay" | "run_at" | "metadata"> {
  /** A Uint8Array is stored as it is, and any other value as JSON. The default is `{}`. */
  payload?: unknown;

  /** Holds it back for so many milliseconds, or for a duration such as `"1h30m"`, up to 365 days. */
  delay?: number | string;
  run_at?: Date;
  metadata?: Record<string, unknown>;
}

/** Takes an event that was claimed in the format base64. */
export function receivedEvent({ payload_base64 = "", ...event }: api.Event): ReceivedEvent {
  const body = Buffer.from(payload_base64, "base64");
  return { ...event, body, json: () => jsonIn(body, event.content_type) };
}

function jsonIn(body: Buffer, contentType = ""): unknown {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(body);
    // The body decides too, since curl -d labels JSON as a form.
    const isForm = /^\s*application\/x-www-form-urlencoded/i.test(contentType) && !/^\s*[[{"]/.test(text);
    return parse((isForm ? new URLSearchParams(text).get("payload") : null) ?? text);
  } catch (cause) {
    throw new Permanent("the payload is not JSON", { cause });
  }
}

export function payloadBytes(payload: unknown): Buffer {
  if (payload instanceof ArrayBuffer) {
    return Buffer.from(payload);
  }
  if (ArrayBuffer.isView(payload)) {
    return Buffer.from(payload.buffer, payload.byteOffset, payload.byteLength);
  }
  return Buffer.from(stringify("payload", payload));
}

/** Gives an event or a job as the API takes it, which is with bytes in base64. */
export function withEncodedPayload({ payload, ...rest }: { payload?: unknown }): object {
  const isBytes = payload instanceof ArrayBuffer || ArrayBuffer.isView(payload);
  return isBytes ? { ...rest, payload_base64: payloadBytes(payload).toString("base64") } : { ...rest, payload };
}

/** Gives a job as the API takes it, which is also with its delay as text. */
export function encodedJob(job: OutgoingJob): object {
  if (typeof job.delay !== "number") {
    return withEncodedPayload(job);
  }
  if (!Number.isFinite(job.delay)) {
    throw new InvalidError(`delay is ${job.delay}; it must be a number of milliseconds`);
  }
  return { ...withEncodedPayload(job), delay: duration(Math.max(job.delay, 0)) };
}
