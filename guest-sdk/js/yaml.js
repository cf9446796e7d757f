/** @file A value from the policy, as the host hands it over. */

import { MisreadError } from "./refusal.js";

/** A setting or the value of a key. An empty list or map is the same as nothing. */
export class Yaml {
  #leaves;
  #place;

  /**
   * @param {readonly {path: string[], text: string}[]} leaves Its scalars, with the keys that lead to each.
   * @param {string} place What an error about it starts with.
   */
  constructor(leaves, place = "") {
    this.#leaves = leaves;
    this.#place = place;
  }

  get isEmpty() {
    return this.#leaves.length === 0;
  }

  get #text() {
    const [first] = this.#leaves;
    return first?.path.length === 0 ? first.text : undefined;
  }

  /**
   * @template T
   * @param {string} expected
   * @param {(text: string) => T | undefined} parse
   */
  scalar(expected, parse) {
    if (this.#text === undefined) {
      const found = this.isEmpty ? "but there is nothing" : "not a list or a map";
      throw this.error(`expected ${expected}, ${found}`);
    }
    const value = parse(this.#text);
    if (value === undefined) throw this.error(`expected ${expected}, not \`${this.#text}\``);
    return value;
  }

  /** @returns {Map<string, Yaml>} */
  members() {
    if (this.#text !== undefined) throw this.error(`expected a map, not \`${this.#text}\``);
    /** @type {Map<string, {path: string[], text: string}[]>} */
    const members = new Map();
    for (const { path: [key = "", ...path], text } of this.#leaves) {
      const leaves = members.get(key) ?? [];
      leaves.push({ path, text });
      members.set(key, leaves);
    }
    return new Map([...members].map(([key, leaves]) => [key, new Yaml(leaves, this.#within(key))]));
  }

  /**
   * Stands for a member that is not there.
   * @param {string} key
   */
  absent(key) {
    return new Yaml([], this.#within(key));
  }

  /**
   * As elsewhere in a policy, one scalar may stand without the list.
   * @returns {Yaml[]}
   */
  items() {
    if (this.#text !== undefined) return [this];
    return [...this.members()].map(([key, item]) => {
      if (!/^\d+$/.test(key)) throw this.error("expected a list, not a map");
      return new Yaml(item.#leaves, `${this.#place}item ${Number(key) + 1}: `);
    });
  }

  /** @param {string} words */
  error(words) {
    return new MisreadError(this.#place + words);
  }

  /** @param {string} key */
  #within(key) {
    return `${this.#place}\`${key}\`: `;
  }
}
