/** @file Write a jobweir extension in JavaScript: export subclasses of the points from `extension.js`. */

export { Template } from "./config.js";
export { action, afterQueues, beforeQueues, criterion, derivedField, requirement } from "./declare.js";
export * as field from "./field.js";
export { Changes } from "./job.js";
export * as kind from "./kind.js";
export { DerivedJob, LogicalQueue, SiteConfig } from "./points.js";
export { Refusal } from "./refusal.js";

/** @typedef {import("./job.js").Job} Job */
/** @typedef {import("./job.js").Site} Site */
