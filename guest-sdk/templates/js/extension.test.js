/** @file Run these with `node --test`. They need no build. */

import assert from "node:assert/strict";
import test from "node:test";

import { RackFields, RackKeys } from "./extension.js";
import { field } from "./jobweir-sdk/js/index.js";
import { FakeJob } from "./jobweir-sdk/js/testing.js";

test("a part of a rack counts as one, and is refused", () => {
  const job = new FakeJob().setting("NodesPerRack", 16).set(field.NODES, 17);
  assert.equal(job.derive(RackFields, "Racks"), 2);
  assert.throws(() => job.validate(RackKeys, "RequireWholeRacks", true), /a multiple of 16/);
});
