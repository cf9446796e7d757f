/**
 * @file A fake job, for testing an extension natively with `node --test`.
 *
 * Where the host would fail the call (an undeclared read or write, a value of the wrong kind), the fake throws. It
 * derives nothing: set each field, in each view, that the hook reads.
 */

import { host } from "./bridge.js";
import { verdict } from "./declare.js";
import { FACTS } from "./field.js";
import { Changes, Job, liftChanges, lowerChanges } from "./job.js";
import { Refusal } from "./refusal.js";
import { lift, lower } from "./value.js";
import { Yaml } from "./yaml.js";

/** @import { Declaration, Leaf, Value } from "jobweir:extension/types@1.1.0" */
/** @import { Key } from "./declare.js" */
/** @import { Field } from "./field.js" */
/** @import { DerivedJob, LogicalQueue, SiteConfig } from "./points.js" */

/** A job, with the settings and files of the extension that judges it. */
export class FakeJob {
  /**
   * What the extension has logged.
   * @type {string[]}
   */
  log = [];
  #label;
  /** @type {Map<string, {value?: Value, specified: boolean}>} */
  #values = new Map();
  /** @type {Leaf[]} */
  #leaves = [];
  /** @type {Map<string, Uint8Array>} */
  #files = new Map();
  /** @type {boolean | Changes | Refusal | undefined} */
  #inherited;
  /** @type {string[]} */
  #reads = [];

  /** @param {string} label The queue or rule that holds the key. */
  constructor(label = "") {
    this.#label = label;
  }

  /**
   * Sets a field. With `{specified: false}` it does not count as set, like Slurm's default time.
   * @template T
   * @param {Field<T>} field
   * @param {NoInfer<T>} value
   */
  set(field, value, { specified = true } = {}) {
    this.#values.set(field.name, { value: lower(field, value), specified });
    return this;
  }

  /**
   * Adds a member to `Settings`.
   * @param {string} name
   * @param {unknown} value
   */
  setting(name, value) {
    return this.#add(["settings", name], value);
  }

  /**
   * Adds to the cluster's facts.
   * @param {string[]} path
   * @param {unknown} value
   */
  fact(path, value) {
    return this.#add(["facts", ...path], value);
  }

  /**
   * Adds what a look-up of a key in a file finds.
   * @param {string} file
   * @param {string} key
   * @param {unknown} value
   */
  row(file, key, value) {
    return this.#add(["rows", file, key], value);
  }

  /**
   * Adds a file under `Files`.
   * @param {string} path
   * @param {string | Uint8Array} content
   */
  file(path, content) {
    this.#files.set(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
    return this;
  }

  /**
   * Sets what the overridden key would answer.
   * @param {boolean | Changes | Refusal} answer
   */
  inheriting(answer) {
    this.#inherited = answer;
    return this;
  }

  /**
   * Checks the settings and a key's value, as loading the policy does.
   * @type {(Class: new () => LogicalQueue, key: string, value: unknown) => void}
   */
  check(Class, key, value) {
    find(this.#start(Class).keys(), key).check(new Yaml(leaves(value, [])));
  }

  /**
   * Runs a key of `MatchingCriteria`.
   * @type {(Class: new () => LogicalQueue, key: string, value: unknown) => boolean}
   */
  matches(Class, key, value) {
    return verdict(key, this.#call(this.#key(Class, key, "matching-criteria"), value));
  }

  /**
   * Runs a key of `Requirements`. It may throw a `Refusal`.
   * @type {(Class: new () => LogicalQueue, key: string, value: unknown) => boolean}
   */
  validate(Class, key, value) {
    return verdict(key, this.#call(this.#key(Class, key, "requirements"), value));
  }

  /**
   * Runs a key of `Apply`. It may throw a `Refusal`.
   * @type {(Class: new () => LogicalQueue, key: string, value: unknown) => Changes}
   */
  apply(Class, key, value) {
    return this.#act(this.#key(Class, key, "apply"), value);
  }

  /**
   * Works out a derived field.
   * @type {(Class: new () => DerivedJob, field: string) => unknown}
   */
  derive(Class, name) {
    const entry = find(this.#start(Class).fields(), name);
    return lift(entry.field, lower(entry.field, this.#call(entry)));
  }

  /**
   * Runs a hook. It may throw a `Refusal`.
   * @type {(Class: new () => DerivedJob, hook: string) => Changes}
   */
  run(Class, hook) {
    return this.#act(find(this.#start(Class).hooks(), hook));
  }

  /**
   * Runs `generate`.
   * @param {new () => SiteConfig} Class
   */
  generate(Class) {
    return this.#start(Class).generate();
  }

  /** @type {(path: string[], value: unknown) => this} */
  #add(path, value) {
    this.#leaves.push(...leaves(value, path));
    return this;
  }

  /** @type {(Class: new () => LogicalQueue, key: string, section: Key["section"]) => Key} */
  #key(Class, key, section) {
    return find(this.#start(Class).keys().filter((it) => it.section === section), key);
  }

  /** @type {(entry: Pick<Key, "declaration" | "run">, value?: unknown) => unknown} */
  #call({ declaration, run }, value) {
    this.#reads = declaration.reads;
    return run(new Job(this.#label), new Yaml(leaves(value, [])));
  }

  /** @type {(entry: Pick<Key, "declaration" | "run">, value?: unknown) => Changes} */
  #act(entry, value) {
    const changes = lowerChanges(this.#call(entry, value));
    const inherited = this.#inherited instanceof Changes ? lowerChanges(this.#inherited).edits : [];
    const allowed = [...entry.declaration.writes, ...inherited.map((edit) => edit.field)];
    const other = changes.edits.find((edit) => !allowed.includes(edit.field));
    if (other) throw new Error(`the extension wrote \`${other.field}\`, which it did not declare`);
    return liftChanges(changes);
  }

  /**
   * Makes this job the host, and starts a class.
   * @template T
   * @param {new () => T} Class
   */
  #start(Class) {
    /** @param {string} field */
    const reading = (field) => {
      if (!this.#reads.includes(field)) throw new Error(`the extension read \`${field}\`, which it did not declare`);
      return this.#values.get(field);
    };
    /** @param {string[]} start */
    const under = (...start) =>
      this.#leaves
        .filter(({ path }) => start.every((step, index) => path[index] === step))
        .map(({ path, text }) => ({ path: path.slice(start.length), text }));
    const inherited = () => {
      if (this.#inherited instanceof Refusal) throw this.#inherited;
      if (this.#inherited !== undefined) return this.#inherited;
      throw new Error("the extension called an inherited behaviour that this key does not have");
    };
    /** @type {Omit<typeof host, "fail">} */
    const fake = {
      get: (field) => reading(field)?.value,
      isSpecified: (field) => reading(field)?.specified ?? false,
      settings: (path) => under("settings", ...path),
      facts: (path) => (reading(FACTS.name), under("facts", ...path)),
      lookUp: (file, path) => under("rows", file, ...path),
      listFiles: () => [...this.#files.keys()].sort(),
      readFile: (path) => this.#files.get(path),
      matches: () => inherited() === true,
      validate: () => inherited() === true,
      apply: () => lowerChanges(inherited()),
      log: (line) => void this.log.push(line),
    };
    Object.assign(host, fake);
    this.#reads = [];
    return new Class();
  }
}

/**
 * @template {{declaration: Declaration}} T
 * @param {T[]} entries
 * @param {string} name
 */
function find(entries, name) {
  const entry = entries.find((it) => it.declaration.name === name);
  if (!entry) throw new Error(`the class declares no such \`${name}\``);
  return entry;
}

/** @type {(value: unknown, path: string[]) => Leaf[]} */
function leaves(value, path) {
  if (typeof value !== "object" || value === null) return [{ path, text: String(value ?? "None") }];
  return Object.entries(value).flatMap(([key, member]) => leaves(member, [...path, key]));
}
