import type * as api from "./generated/api.js";

const MAX_MESSAGE_BYTES = 1024;
const ELLIPSIS = "…";

/** Makes progress into what the server accepts, so that a report cannot fail an attempt whose work is fine. */
export function acceptable({ done, total, message }: api.JobProgress): api.JobProgress {
  return { done: count(done), total: count(total), message: cut(message ?? "") };
}

/** Gives 0, which means unknown, for what is negative or not finite, such as 0 / 0. */
function count(value = 0): number {
  return Number.isFinite(value) && value > 0 ? Math.min(Math.round(value), Number.MAX_SAFE_INTEGER) : 0;
}

function cut(message: string): string {
  const text = message.toWellFormed().replaceAll("\0", "\uFFFD");
  if (Buffer.byteLength(text) <= MAX_MESSAGE_BYTES) {
    return text;
  }
  const room = new Uint8Array(MAX_MESSAGE_BYTES - Buffer.byteLength(ELLIPSIS));
  const { read } = new TextEncoder().encodeInto(text, room); // It writes only whole characters.
  return text.slice(0, read) + ELLIPSIS;
}
