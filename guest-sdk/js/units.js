/** @file Times and sizes as a policy spells them. A test holds these equal to the host's own readers. */

const MINUTES = new Map([["m", 1], ["min", 1], ["h", 60], ["d", 24 * 60]]);

/** The seconds in each part of a time, by the separators between the parts. */
const SECONDS = new Map([
  ["", [60]],
  [":", [60, 1]],
  ["::", [3600, 60, 1]],
  ["-", [86400, 3600]],
  ["-:", [86400, 3600, 60]],
  ["-::", [86400, 3600, 60, 1]],
]);

/**
 * Reads `30`, `4:00:00`, `2-0`, `90m`, `4h`, `2d` or `unlimited`. Seconds round up.
 * @param {string} spelling
 */
export function minutes(spelling) {
  const text = spelling.trim().toLowerCase();
  if (text === "unlimited" || text === "infinite") return Infinity;
  if (/^\d+([-:]\d+)*$/.test(text)) {
    const each = SECONDS.get(text.replace(/\d/g, "")) ?? [];
    const seconds = text.split(/[-:]/).reduce((sum, part, at) => sum + Number(part) * (each[at] ?? NaN), 0);
    return exact(Math.ceil(seconds / 60));
  }
  const [, number, unit = ""] = /^(\d+)\s*([a-z]+)$/.exec(text) ?? [];
  return exact(Number(number) * (MINUTES.get(unit) ?? NaN));
}

/**
 * Reads `4096`, `4G`, `4GB` or `all`. Kilobytes round up.
 * @param {string} spelling
 */
export function megabytes(spelling) {
  const text = spelling.trim().toLowerCase();
  if (text === "all") return Infinity;
  const [, number, prefix = "m"] = /^(\d+)(?:\s*([kmgt])(?:i?b)?)?$/.exec(text) ?? [];
  return exact(Math.ceil(Number(number) * 1024 ** ("kmgt".indexOf(prefix) - 1)));
}

/**
 * The number, if it is whole and has lost no digits.
 * @param {number} number
 */
export function exact(number) {
  return Number.isSafeInteger(number) ? number : undefined;
}
