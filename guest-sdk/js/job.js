/** @file What a hook sees and what it gives back: the job, the site's grants, and changes. */

import { host, throwing } from "./bridge.js";
import { MisreadError } from "./refusal.js";
import { lift, lower } from "./value.js";
import { Yaml } from "./yaml.js";

/** @import { Changes as HostChanges, Value } from "jobweir:extension/types@1.1.0" */
/** @import { Field, Writable } from "./field.js" */
/** @import { Kind } from "./kind.js" */

/** The job being judged. Reading a field that the hook did not declare fails the call. */
export class Job {
  /** @param {string} label */
  constructor(label) {
    /**
     * The queue or rule that holds the key; empty in a derived field or a hook.
     * @readonly
     */
    this.label = label;
  }

  /**
   * A field's value, which may be Slurm's default or an estimate.
   * @template T
   * @param {Field<T>} field
   */
  get(field) {
    return lift(field, host.get(field.name));
  }

  /**
   * Whether a field counts as set.
   * @param {Field<unknown>} field
   */
  isSpecified(field) {
    return host.isSpecified(field.name);
  }

  /**
   * The cluster's facts under a path such as `["partitions", "gpu", "Nodes"]`. The hook must read `FACTS`.
   * @template T
   * @param {string[]} path
   * @param {Kind<T>} kind
   */
  facts(path, kind) {
    return kind.read(new Yaml(host.facts(path), `facts \`${path.join(".")}\`: `));
  }

  /**
   * Adds a line to the controller's log and to `explain`.
   * @param {string} line
   */
  log(line) {
    host.log(String(line));
  }
}

/** What the extension's entry in the policy gives it. */
export class Site {
  /**
   * One member of `Settings`.
   * @template T
   * @param {string} name
   * @param {Kind<T>} kind
   */
  setting(name, kind) {
    return kind.read(new Yaml(host.settings([name]), `setting \`${name}\`: `));
  }

  /**
   * All of `Settings`.
   * @template T
   * @param {Kind<T>} kind
   */
  settings(kind) {
    return kind.read(new Yaml(host.settings([]), "`Settings`: "));
  }

  /** The sorted paths of the files under `Files`. */
  files() {
    return host.listFiles();
  }

  /**
   * The content of one of those files.
   * @param {string} path
   */
  read(path) {
    const content = host.readFile(path);
    if (content === undefined) throw new MisreadError(`there is no \`${path}\` under \`Files\``);
    return content;
  }

  /**
   * Looks a key up in a CSV or JSON file, which the host has indexed. The rest of `path` leads to a column.
   * @template T
   * @param {string} file
   * @param {string[]} path
   * @param {Kind<T>} kind
   */
  lookUp(file, path, kind) {
    const leaves = throwing(MisreadError, () => host.lookUp(file, path));
    return leaves.length ? kind.read(new Yaml(leaves, `\`${path.join(".")}\` in \`${file}\`: `)) : undefined;
  }

  /**
   * The text of one of those files.
   * @param {string} path
   */
  readText(path) {
    const content = this.read(path);
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(content);
    } catch {
      throw new MisreadError(`\`${path}\` is not UTF-8`);
    }
  }
}

/**
 * Changes as the host gave them.
 * @type {(changes: HostChanges) => Changes}
 */
export let liftChanges;

/**
 * What an action returned, as the host takes it.
 * @type {(changes: unknown) => HostChanges}
 */
export let lowerChanges;

/** What an action does to an accepted job. Writing a field that it did not declare fails the call. */
export class Changes {
  /** @type {Map<string, Value | undefined>} */
  #edits = new Map();
  /** @type {string[]} */
  #warnings = [];

  /**
   * Replaces a field whole.
   * @template T
   * @param {Writable<T>} field
   * @param {NoInfer<T>} value
   */
  set(field, value) {
    this.#edits.set(field.name, lower(field, value));
    return this;
  }

  /**
   * Unsets a field.
   * @param {Writable<unknown>} field
   */
  unset(field) {
    return this.set(field, undefined);
  }

  /**
   * Tells the user something.
   * @param {string} text
   */
  warn(text) {
    this.#warnings.push(String(text));
    return this;
  }

  /** What the user is to be told. */
  get warnings() {
    return [...this.#warnings];
  }

  /**
   * What a field is being set to.
   * @template T
   * @param {Writable<T>} field
   */
  get(field) {
    return lift(field, this.#edits.get(field.name));
  }

  // Only code in the class can reach its private members, and these two are not for authors.
  static {
    liftChanges = ({ edits, warnings }) => {
      const changes = new Changes();
      changes.#edits = new Map(edits.map(({ field, value }) => [field, value]));
      changes.#warnings = warnings;
      return changes;
    };
    lowerChanges = (changes = new Changes()) => {
      if (!(changes instanceof Changes)) {
        throw new TypeError(`an action must return Changes or nothing, not ${changes}`);
      }
      const edits = [...changes.#edits].map(([field, value]) => ({ field, value }));
      return { edits, warnings: changes.#warnings };
    };
  }
}
