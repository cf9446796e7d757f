/** @file Writes what a `SiteConfig` returns as the host reads it. Whatever text is in it stays text. */

/**
 * @template T
 * @typedef {Record<string, T> | Map<string, T>} Named
 */

/**
 * @typedef {object} Config
 * @property {Named<unknown>} [tables]
 * @property {object[]} [preprocess]
 * @property {Named<object>} [queues]
 * @property {object[]} [postprocess]
 */

/** The host reads no templates in these keys of a queue or a rule, so nothing is to be escaped. */
const VERBATIM = ["Label", "Description", "Class"];

/** Text in which `${...}` is filled in. Do not build it from names that others chose. */
export class Template {
  /** @param {string} text */
  constructor(text) {
    /** @readonly */
    this.text = text;
  }
}

/**
 * One line for each table, rule and queue, so that an error in one shows it alone.
 * @param {Config} config
 */
export function document(config) {
  const lines = entries(config).flatMap(([section, members]) => {
    /** @param {unknown} member */
    const write = (member) => (section === "tables" ? term(member, false) : body(member));
    const items = Array.isArray(members)
      ? members.map((member) => `  - ${write(member)}`)
      : entries(members).map(([name, member]) => `  ${quoted(name)}: ${write(member)}`);
    return items.length === 0 ? [] : [`${quoted(section)}:`, ...items];
  });
  return lines.join("\n") || "{}";
}

/** @param {unknown} keys */
function body(keys) {
  const members = entries(keys).map(([key, it]) => `${quoted(key)}: ${term(it, !VERBATIM.includes(key))}`);
  return `{${members.join(", ")}}`;
}

/**
 * @param {unknown} value
 * @param {boolean} escape
 * @returns {string}
 */
function term(value, escape) {
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return String(value);
  if (typeof value === "string") return quoted(escape ? value.split("${").join("$${") : value);
  if (value instanceof Template) return quoted(value.text);
  if (value === Infinity) throw new TypeError('a policy spells Infinity as "unlimited" or "all"');
  if (Array.isArray(value) || value instanceof Set) {
    return `[${[...value].map((item) => term(item, escape)).join(", ")}]`;
  }
  return `{${entries(value).map(([key, it]) => `${quoted(key)}: ${term(it, escape)}`).join(", ")}}`;
}

/**
 * `undefined` is an error: a criterion that silently went missing would widen its queue.
 * @param {unknown} map
 * @returns {[string, unknown][]}
 */
function entries(map) {
  if (map instanceof Map) return [...map];
  if (typeof map === "object" && map && [Object.prototype, null].includes(Object.getPrototypeOf(map))) {
    return Object.entries(map);
  }
  throw new TypeError(`a policy cannot hold ${map} there`);
}

/** @param {unknown} text */
function quoted(text) {
  /** @param {string} letter */
  const escaped = (letter) => `\\U${letter.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  return `"${String(text).replace(/["\\]/g, "\\$&").replace(/[^ -~]/gu, escaped)}"`;
}
