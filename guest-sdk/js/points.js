/** @file The three extension points, which a site subclasses. */

import { host, throwing } from "./bridge.js";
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
    return host.matches();
  }

  /** What the built-in requirement would answer. It may throw a `Refusal`. */
  validate() {
    return throwing(Refusal, host.validate);
  }

  /** What the built-in action would do. Its writes count as declared. It may throw a `Refusal`. */
  apply() {
    return liftChanges(throwing(Refusal, host.apply));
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
