/** @file The kinds of value that a setting, a key or a field may have. */

import * as units from "./units.js";

/**
 * How a setting or a key's value is read as a `T`.
 * @template T
 * @typedef {{read(value: import("./yaml.js").Yaml): T}} Kind
 */

/**
 * A kind that a field may have too.
 * @template T
 * @typedef {Kind<T> & {name: string}} FieldKind
 */

const FLAGS = new Map([
  ["true", true], ["yes", true], ["on", true],
  ["false", false], ["no", false], ["off", false],
]);

/**
 * @template T
 * @param {string} expected
 * @param {(text: string) => T | undefined} parse
 * @returns {Kind<T>}
 */
function scalar(expected, parse) {
  return { read: (value) => value.scalar(expected, parse) };
}

/** @type {FieldKind<string>} */
export const text = { name: "text", ...scalar("text", String) };

/** @type {FieldKind<boolean>} */
export const flag = { name: "flag", ...scalar("true or false", (it) => FLAGS.get(it.trim().toLowerCase())) };

/**
 * A whole number.
 * @type {FieldKind<number>}
 */
export const count = {
  name: "count",
  ...scalar("a whole number", (it) => (/^\s*[-+]?\d+\s*$/.test(it) ? units.exact(Number(it)) : undefined)),
};

/**
 * A time. No limit is `Infinity`.
 * @type {FieldKind<number>}
 */
export const minutes = { name: "minutes", ...scalar("a time", units.minutes) };

/**
 * A size. All of a node's memory is `Infinity`.
 * @type {FieldKind<number>}
 */
export const megabytes = { name: "megabytes", ...scalar("a size", units.megabytes) };

/**
 * A number such as 1.5. A field keeps six decimal places of it.
 * @type {FieldKind<number>}
 */
export const fraction = {
  name: "fraction",
  ...scalar("a number", (it) => (/^\s*[-+]?(\d+\.?\d*|\.\d+)\s*$/.test(it) ? Number(it) : undefined)),
};

/** @type {FieldKind<string[]>} */
export const names = { name: "names", ...list(text) };

/**
 * @template T
 * @param {Kind<T>} item
 * @returns {Kind<T[]>}
 */
export function list(item) {
  return { read: (value) => value.items().map((it) => item.read(it)) };
}

/**
 * A map with any keys.
 * @template T
 * @param {Kind<T>} member
 * @returns {Kind<Map<string, T>>}
 */
export function map(member) {
  return { read: (value) => new Map([...value.members()].map(([key, it]) => [key, member.read(it)])) };
}

/**
 * A map with these keys and no others.
 * @template {object} T
 * @param {{[Key in keyof T]: Kind<T[Key]>}} shape
 * @returns {Kind<T>}
 */
export function record(shape) {
  const kinds = /** @type {[string, Kind<unknown>][]} */ (Object.entries(shape));
  return {
    read(value) {
      const members = value.members();
      const unknown = [...members.keys()].find((key) => !Object.hasOwn(shape, key));
      if (unknown !== undefined) throw value.error(`unknown key \`${unknown}\``);
      const entries = kinds.map(([key, kind]) => [key, kind.read(members.get(key) ?? value.absent(key))]);
      return Object.fromEntries(entries);
    },
  };
}

/**
 * A value that may be left out.
 * @template T
 * @param {Kind<T>} kind
 * @returns {Kind<T | undefined>}
 */
export function optional(kind) {
  return { read: (value) => (value.isEmpty ? undefined : kind.read(value)) };
}
