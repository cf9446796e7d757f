/** @file Declares keys, fields and hooks, each with all that it reads and writes. */

import { Field } from "./field.js";

/** @import { Declaration } from "jobweir:extension/types@1.1.0" */
/** @import { Writable } from "./field.js" */
/** @import { Changes, Job } from "./job.js" */
/** @import { FieldKind, Kind } from "./kind.js" */
/** @import { Yaml } from "./yaml.js" */

/**
 * @typedef {object} Reading
 * @property {readonly Field<unknown>[]} [reads] The fields that it may read.
 * @property {string} [description] One line for the schema and the reference.
 */

/**
 * @typedef {object} Writing
 * @property {readonly Writable<unknown>[]} [writes] The fields that it may write.
 */

/**
 * @template T
 * @typedef {object} Valued
 * @property {Kind<T>} kind How the key's value is read.
 * @property {(value: T) => void} [check] Is given each value at load, and may throw a `Refusal`.
 */

/**
 * @typedef {object} Key
 * @property {"matching-criteria" | "requirements" | "apply"} section
 * @property {Declaration} declaration
 * @property {(value: Yaml) => void} check
 * @property {(job: Job, value: Yaml) => unknown} run
 */

/** @typedef {{field: Field<unknown>, declaration: Declaration, run: (job: Job) => unknown}} DerivedField */
/** @typedef {{stage: string, declaration: Declaration, run: (job: Job) => unknown}} Hook */

/**
 * A key of `MatchingCriteria`.
 * @template T
 * @param {string} name
 * @param {Valued<T> & Reading} options
 * @param {(job: Job, value: T) => boolean} matches
 */
export function criterion(name, options, matches) {
  return key("matching-criteria", name, options, matches);
}

/**
 * A key of `Requirements`, named `Require...`. False refuses the job in the host's words, and a `Refusal` in
 * its own.
 * @template T
 * @param {string} name
 * @param {Valued<T> & Reading} options
 * @param {(job: Job, value: T) => boolean} validate
 */
export function requirement(name, options, validate) {
  return key("requirements", name, options, validate);
}

/**
 * A key of `Apply`, which returns its changes, if it has any.
 * @template T
 * @param {string} name
 * @param {Valued<T> & Reading & Writing} options
 * @param {(job: Job, value: T) => Changes | void} apply
 */
export function action(name, options, apply) {
  return key("apply", name, options, apply);
}

/**
 * A field, which is worked out only if the policy reads it.
 * @template T
 * @param {string} name
 * @param {{kind: FieldKind<T>} & Reading} options
 * @param {(job: Job) => NoInfer<T> | undefined} derive
 * @returns {DerivedField}
 */
export function derivedField(name, { kind, ...options }, derive) {
  if (!kind?.name) throw new TypeError(`\`${name}\` needs a kind that a field can have, such as kind.count`);
  return { field: new Field(name, kind), declaration: declaration(name, options), run: derive };
}

/**
 * An action for every job, after the last rule of `preprocess`.
 * @param {string} name
 * @param {Reading & Writing} options
 * @param {(job: Job) => Changes | void} run
 * @returns {Hook}
 */
export function beforeQueues(name, options, run) {
  return { stage: "before-queues", declaration: declaration(name, options), run };
}

/**
 * An action for every job, before the first rule of `postprocess`.
 * @param {string} name
 * @param {Reading & Writing} options
 * @param {(job: Job) => Changes | void} run
 * @returns {Hook}
 */
export function afterQueues(name, options, run) {
  return { stage: "after-queues", declaration: declaration(name, options), run };
}

/**
 * The answer of a criterion or a requirement. A forgotten `return`, or a promise, must not pass for one.
 * @param {string} key
 * @param {unknown} answer
 */
export function verdict(key, answer) {
  if (typeof answer !== "boolean") throw new TypeError(`\`${key}\` must return true or false, not ${answer}`);
  return answer;
}

/**
 * @template T
 * @param {Key["section"]} section
 * @param {string} name
 * @param {Valued<T> & Reading & Writing} options
 * @param {(job: Job, value: T) => unknown} run
 * @returns {Key}
 */
function key(section, name, { kind, check = () => {}, ...options }, run) {
  if (!kind?.read) throw new TypeError(`\`${name}\` needs the kind of its value, such as kind.count`);
  return {
    section,
    declaration: declaration(name, options),
    check: (value) => check(kind.read(value)),
    run: (job, value) => run(job, kind.read(value)),
  };
}

/**
 * @param {string} name
 * @param {Reading & Writing} options
 * @returns {Declaration}
 */
function declaration(name, { description = "", reads = [], writes = [], ...others }) {
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`\`${name}\` has the unknown option \`${unknown}\``);
  /** @param {Field<unknown>} field */
  const nameOf = (field) => {
    if (field instanceof Field) return field.name;
    throw new TypeError(`\`${name}\` declares ${field}, which is not a field such as field.NODES`);
  };
  return { name, description, reads: reads.map(nameOf), writes: writes.map(nameOf) };
}
