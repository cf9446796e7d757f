/** @file The exported functions, each of which finds an author's function by name and runs it. */

import * as cluster from "jobweir:extension/cluster@1.1.0";
import * as inherited from "jobweir:extension/inherited@1.1.0";
import * as job from "jobweir:extension/job@1.1.0";
import * as report from "jobweir:extension/report@1.1.0";
import * as site from "jobweir:extension/site@1.1.0";

import * as extension from "../../extension.js";
import { host } from "./bridge.js";
import { document } from "./config.js";
import { verdict } from "./declare.js";
import { Job, lowerChanges } from "./job.js";
import { DerivedJob, LogicalQueue, Point, SiteConfig } from "./points.js";
import { MisreadError, Refusal } from "./refusal.js";
import { lower } from "./value.js";
import { Yaml } from "./yaml.js";

/** @import { Declaration, Leaf } from "jobweir:extension/types@1.1.0" */

const AT_LOAD = [Refusal, MisreadError];
const TRACEBACK_LINES = 12;

Object.assign(host, cluster, inherited, job, report, site);

/**
 * The exported subclasses of a point, less those that another of them extends.
 * @template {Point} T
 * @param {new () => T} point
 * @returns {(new () => T)[]}
 */
function subclasses(point) {
  /** @type {any[]} */
  const exported = [...new Set(Object.values(extension))];
  const classes = exported.filter((it) => it?.prototype instanceof point);
  return classes.filter((base) => !classes.some((other) => other.prototype instanceof base));
}

// This much runs in the build, so a mistake stops that.
const [QUEUES, JOBS, CONFIGS] = [subclasses(LogicalQueue), subclasses(DerivedJob), subclasses(SiteConfig)];
if (subclasses(Point).length === 0) {
  throw new TypeError("extension.js exports no subclass of LogicalQueue, DerivedJob or SiteConfig");
}
if (CONFIGS.length > 1) throw new TypeError("extension.js exports more than one SiteConfig");

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
}

const jobs = once(() => JOBS.map((Subclass) => new Subclass()));
const keys = once(() => QUEUES.flatMap((Subclass) => new Subclass().keys()));
const fields = once(() => jobs().flatMap((it) => it.fields()));
const hooks = once(() => jobs().flatMap((it) => it.hooks()));

/**
 * @template {{declaration: Declaration}} T
 * @param {T[]} entries
 * @param {string} name
 */
function find(entries, name) {
  const entry = entries.find((it) => it.declaration.name === name);
  if (!entry) throw new TypeError(`\`${name}\` was declared at load, but not now`);
  return entry;
}

/**
 * Makes the errors of the classes in `answers` the function's error result, and any other a failure.
 * @template T
 * @param {(new (message: string) => Error)[]} answers
 * @param {() => T} call
 * @param {(error: Error) => unknown} payload
 */
function guarded(answers, call, payload = (error) => error.message) {
  try {
    return call();
  } catch (error) {
    if (error instanceof Error && answers.some((answer) => error instanceof answer)) {
      throw { payload: payload(error) };
    }
    host.fail(`${String(error)}${logTraceback(error)}`);
    throw error;
  }
}

/**
 * Logs the calls in the author's own files, and says where the innermost is.
 * @param {unknown} error
 */
function logTraceback(error) {
  const frames = error instanceof Error ? (error.stack?.split("\n") ?? []) : [];
  const own = frames.filter((frame) => !/jobweir-sdk\/|initializer\.js/.test(frame)).slice(0, TRACEBACK_LINES);
  const calls = own.map((frame) => /^(.*)@[./]*(.+:\d+):\d+$/.exec(frame)).filter((call) => call !== null);
  for (const [, name, place] of calls.toReversed()) host.log(`traceback: ${place} in ${name || "a function"}`);
  return calls[0] ? ` at ${calls[0][2]}` : "";
}

/**
 * @param {string} key
 * @param {string} label
 * @param {Leaf[]} argument
 */
function call(key, label, argument) {
  return find(keys(), key).run(new Job(label), new Yaml(argument));
}

/** @type {(...args: Parameters<typeof call>) => boolean} */
const test = (key, ...rest) => verdict(key, call(key, ...rest));

export const logicalQueue = {
  keys: () => guarded(AT_LOAD, keys),
  /** @type {(key: string, argument: Leaf[]) => void} */
  check: (key, argument) => void guarded(AT_LOAD, () => find(keys(), key).check(new Yaml(argument))),
  /** @type {typeof test} */
  matches: (...args) => guarded([], () => test(...args)),
  /** @type {typeof test} */
  validate: (...args) => guarded([Refusal], () => test(...args)),
  /** @type {typeof call} */
  apply: (...args) => guarded([Refusal], () => lowerChanges(call(...args))),
};

export const derivedJob = {
  fields: () =>
    guarded(AT_LOAD, () => fields().map((it) => ({ kind: it.field.kind.name, declaration: it.declaration }))),
  hooks: () => guarded(AT_LOAD, hooks),
  /** @param {string} name */
  derive: (name) =>
    guarded([], () => {
      const { field, run } = find(fields(), name);
      return lower(field, run(new Job("")));
    }),
  /** @param {string} hook */
  run: (hook) => guarded([Refusal], () => lowerChanges(find(hooks(), hook).run(new Job("")))),
};

export const siteConfig = {
  generate: () =>
    guarded(
      AT_LOAD,
      () => document(CONFIGS[0] ? new CONFIGS[0]().generate() : {}),
      (error) => (error instanceof Refusal ? error.messages : [error.message]),
    ),
};
