import { setTimeout } from "node:timers/promises";

/** The longest that a timer can wait. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Waits, and reports whether the time ran out before the signal was aborted. */
export async function pause(ms: number, signal?: AbortSignal): Promise<boolean> {
  return setTimeout(ms, true, { signal }).catch(() => false);
}

/** Returns the wait after so many failures in a row. It doubles from 100 ms to 3 s, with jitter. */
export function backoffMs(failures: number): number {
  const longest = Math.min(100 * 2 ** (failures - 1), 3000);
  return longest / 2 + (Math.random() * longest) / 2;
}

/** Writes a duration as the API takes it. */
export function duration(ms: number): string {
  return `${Math.round(ms)}ms`;
}
