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
 *
 * Interpreted code and each use of a pattern are dear in fuel, so the engine's own writer does most of this.
 * @param {Config} config
 */
export function document(config) {
  const lines = Object.entries(object(config)).flatMap(([section, members]) => {
    const write = section === "tables" ? table : body;
    const items = Array.isArray(members)
      ? members.map((member) => `  - ${write(member)}`)
      : named(members).map(([name, it]) => `  ${JSON.stringify(String(name))}: ${write(it)}`);
    return items.length === 0 ? [] : [`${JSON.stringify(section)}:`, ...items];
  });
  // YAML forbids some characters that JSON allows, and takes others for the end of a line.
  /** @param {string} letter */
  const escaped = (letter) => `\\U${letter.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  return lines.join("\n").replace(/[^ -~\n]/gu, escaped) || "{}";
}

/**
 * Queues are tried in order, and an object would put first the names that are whole numbers.
 * @param {unknown} members
 * @returns {[unknown, unknown][]}
 */
function named(members) {
  return members instanceof Map ? [...members] : Object.entries(object(members));
}

/** @param {unknown} entries */
function table(entries) {
  return JSON.stringify(entries, (_, value) => term(value));
}

/** @param {unknown} keys */
function body(keys) {
  const root = object(keys);
  return JSON.stringify(root, function (key, value) {
    if (typeof value !== "string") return term(value);
    const isVerbatim = !value.includes("${") || (this === root && VERBATIM.includes(key));
    return isVerbatim ? value : value.split("${").join("$${");
  });
}

/**
 * The value in a form that JSON has.
 * @param {unknown} value
 */
function term(value) {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (Number.isFinite(value) || Array.isArray(value)) return value;
  if (value === Infinity) throw new TypeError('a policy spells Infinity as "unlimited" or "all"');
  if (value instanceof Template) return value.text;
  return value instanceof Set ? [...value] : object(value);
}

/**
 * `undefined` is an error: a criterion that silently went missing would widen its queue.
 * @param {unknown} map
 * @returns {object}
 */
function object(map) {
  if (map && (Object.getPrototypeOf(map) ?? Object.prototype) === Object.prototype) return map;
  if (map instanceof Map) return Object.fromEntries(map);
  throw new TypeError(`a policy cannot hold ${map} there`);
}
