/** @file The host's functions. `component.js` puts the real ones here, and `testing.js` those of a fake job. */

/**
 * @typedef {typeof import("jobweir:extension/job@1.1.0") & typeof import("jobweir:extension/site@1.1.0")
 *   & typeof import("jobweir:extension/cluster@1.1.0") & typeof import("jobweir:extension/inherited@1.1.0")
 *   & typeof import("jobweir:extension/report@1.1.0")} Host
 */

export const host = /** @type {Host} */ ({});

/**
 * Calls a host function. The bindings throw its error result as the `payload` of an error.
 * @template T
 * @param {new (message: string) => Error} As
 * @param {() => T} call
 */
export function throwing(As, call) {
  try {
    return call();
  } catch (error) {
    throw error instanceof Error && "payload" in error ? new As(String(error.payload)) : error;
  }
}
