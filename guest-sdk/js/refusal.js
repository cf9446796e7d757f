/** @file The errors that are answers, and not failures of the extension. */

/** Refuses the job with this message or, at load, the policy. `generate` may give several messages. */
export class Refusal extends Error {
  /** @param {[string, ...string[]]} messages */
  constructor(...messages) {
    super(messages.join("; "));
    this.name = "Refusal";
    /** @readonly */
    this.messages = messages.map(String);
  }
}

/** The policy does not hold what the extension expects. At load, its message stands alone. */
export class MisreadError extends Error {
  /** @override */
  name = "MisreadError";
}
