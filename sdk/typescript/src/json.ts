// JSON that keeps every digit of an integer. Node 20 has no way to see or give a number's text, so such an integer
// passes through the built-in parser as a string with a random prefix.
import { randomUUID } from "node:crypto";

import { InvalidError } from "./errors.js";

const MARK = `bigint-${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

// A string is not matched whole, since a long one would overflow the stack of the regular expression.
const TOKEN = /\\.|"|[[\]{}]|-?\d[\d.eE+-]*/g;

/** The time to make a bigint grows faster than its length, so a longer integer is left to become a number. */
const INTEGER = /^-?[1-9]\d{15,999}$/;

/** Replaces each bracket and number that is not inside a string. */
function replaceTokens(text: string, replace: (token: string) => string): string {
  let inString = false;
  return text.replace(TOKEN, (token) => {
    if (token === '"') {
      inString = !inString;
      return token;
    }
    return inString ? token : replace(token);
  });
}

/** Is JSON.parse, except that an integer which a number would round becomes a bigint. */
export function parse(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/(?:^|[\s:,[])-?\d{16}/.test(text)) {
    return value;
  }
  const isUnsafe = (token: string) => INTEGER.test(token) && !Number.isSafeInteger(Number(token));
  const marked = replaceTokens(text, (token) => (isUnsafe(token) ? `"${MARK}${token}"` : token));
  return JSON.parse(marked, (_, member: unknown) =>
    typeof member === "string" && member.startsWith(MARK) ? BigInt(member.slice(MARK.length)) : member,
  );
}

/** Is JSON.stringify, except that a bigint is written as a number, and a value that JSON lacks is an error about `what`. */
export function stringify(what: string, value: unknown): string {
  try {
    return stringifyMarked(value).replace(MARKED, "$1");
  } catch (cause) {
    throw new InvalidError(`the ${what} is not JSON: ${String(cause)}`, { cause });
  }
}

function stringifyMarked(value: unknown): string {
  const text = JSON.stringify(value, function (this: Record<string, unknown>, name, member: unknown) {
    if (member === null && this[name] instanceof Date) {
      throw new TypeError(`${name} is an invalid Date`); // As null it would mean that no time was given.
    }
    if (typeof member === "number" && !Number.isFinite(member)) {
      throw new TypeError(`JSON has no ${member}`);
    }
    return typeof member === "bigint" ? MARK + member.toString() : member;
  }) as string | undefined;
  if (text === undefined) {
    throw new TypeError(`JSON has no ${typeof value}`);
  }
  return text;
}

/** Returns how deeply the arrays and objects of a JSON text are nested. */
export function depthOf(text: string): number {
  let depth = 0;
  let deepest = 0;
  replaceTokens(text, (token) => {
    if (token === "[" || token === "{") {
      deepest = Math.max(deepest, ++depth);
    } else if (token === "]" || token === "}") {
      depth--;
    }
    return token;
  });
  return deepest;
}
