/** @file The three extension points, which a site subclasses. */

import * as inherited from "jobweir:extension/inherited@1.1.0";

import { Site, liftChanges } from "./job.js";
import { Refusal } from "./refusal.js";

/** @import { DerivedField, Hook, Key } from "./declare.js" */
/** @import { Config } from "./config.js" */

/** What the points share. One is made at load, where an error stops the policy, and again for each job. */
export class Point {
  /** @readonly */
  site = new Site();
}

/**
 * Adds keys to queues and rules. A key with a built-in key's name overrides it in the queues whose `Class` is
 * this extension, and reaches the built-in one through `super`.
 */
export class LogicalQueue extends Point {
  /**
   * Made by `criterion`, `requirement` and `action`.
   * @returns {Key[]}
   */
  keys() {
    return [];
  }

  /** What the built-in criterion would answer. */
  matches() {
    return inherited.matches();
  }

  /** What the built-in requirement would answer. It may throw a `Refusal`. */
  validate() {
    return refusing(inherited.validate);
  }

  /** What the built-in action would do. Its writes count as declared. It may throw a `Refusal`. */
  apply() {
    return liftChanges(refusing(inherited.apply));
  }
}

/** Adds fields, and hooks round the queues. */
export class DerivedJob extends Point {
  /**
   * Made by `derivedField`.
   * @returns {DerivedField[]}
   */
  fields() {
    return [];
  }

  /**
   * Made by `beforeQueues` and `afterQueues`.
   * @returns {Hook[]}
   */
  hooks() {
    return [];
  }
}

/** Adds to the policy as it loads. */
export class SiteConfig extends Point {
  /**
   * Queues, rules and tables, laid out as in a policy.
   * @returns {Config}
   */
  generate() {
    throw new TypeError(`${this.constructor.name} has no method generate()`);
  }
}

/**
 * The bindings throw a host function's error result as the `payload` of an error.
 * @template T
 * @param {() => T} call
 */
function refusing(call) {
  try {
    return call();
  } catch (error) {
    throw error instanceof Error && "payload" in error ? new Refusal(String(error.payload)) : error;
  }
}
