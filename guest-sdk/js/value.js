/** @file The values of fields, as they cross to the host and as an author's code sees them. */

/** @import { Value } from "jobweir:extension/types@1.1.0" */
/** @import { Field } from "./field.js" */

/** An unlimited time, or all of a node's memory. */
const LARGEST = 2n ** 63n - 1n;
const MILLION = 1e6;

/** How the host holds each kind that is not a number. */
const TAGS = new Map([["flag", "flag"], ["text", "text"], ["names", "text"]]);

/**
 * The host's value as the field's type.
 * @template T
 * @param {Field<T>} field
 * @param {Value | undefined} value
 */
export function lift({ name, kind }, value) {
  if (value === undefined) return undefined;
  if (value.tag !== (TAGS.get(kind.name) ?? "number")) {
    throw new TypeError(`\`${name}\` is not of the kind \`${kind.name}\``);
  }
  if (value.tag === "number") {
    const number = value.val === LARGEST ? Infinity : Number(value.val);
    return /** @type {T} */ (kind.name === "fraction" ? number / MILLION : number);
  }
  return /** @type {T} */ (kind.name === "names" ? String(value.val).split(",").filter(Boolean) : value.val);
}

/**
 * An author's value as the host takes it. The host checks it against the field.
 * @param {Field<unknown>} field
 * @param {unknown} value
 * @returns {Value | undefined}
 */
export function lower({ name, kind }, value) {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "boolean") return { tag: "flag", val: value };
  if (typeof value === "string") return { tag: "text", val: value };
  if (Array.isArray(value)) return { tag: "text", val: value.join(",") };
  if (value === Infinity) return { tag: "number", val: LARGEST };
  if (typeof value === "number") {
    const whole = kind.name === "fraction" ? Math.round(value * MILLION) : value;
    if (Number.isSafeInteger(whole)) return { tag: "number", val: BigInt(whole) };
  }
  throw new TypeError(`\`${name}\`, of the kind \`${kind.name}\`, cannot hold ${value}`);
}
