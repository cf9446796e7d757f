/** @file The conformance guest under the fake job. */

import assert from "node:assert/strict";
import test from "node:test";

import { Fields, Keys, Projects } from "./extension.js";
import { Changes, DerivedJob, beforeQueues, field } from "./jobweir-sdk/js/index.js";
import { FakeJob } from "./jobweir-sdk/js/testing.js";

class Careless extends DerivedJob {
  hooks() {
    return [beforeQueues("write", {}, () => new Changes().set(field.NICE, 1))];
  }
}

const fake = (name = "a") =>
  new FakeJob("grace").setting("NodesPerRack", 16).setting("Words", { Greeting: "hi" }).set(field.NAME, name);

test("fields", () => {
  const job = fake().set(field.TIME_LIMIT, 5, { specified: false }).set(field.ACCOUNT, "m1");
  job.fact(["partitions", "gpu"], { Nodes: [{ Gres: "gpu:4" }] }).fact(["associations"], [{ Account: "m1" }]);
  job.row("bank.csv", "m1", { Left: 7 });
  assert.deepEqual(["IsTimed", "Hardware", "Left"].map((it) => job.derive(Fields, it)), [false, "gpu:4 m1", 7]);
});

test("keys", () => {
  assert.ok(fake("a-even").matches(Keys, "NameEndsWith", ["-odd", "-even"]));
  assert.throws(() => fake().check(Keys, "NameEndsWith", ""), /cannot be empty/);
  const changes = fake().set(field.TIME_LIMIT, 5).apply(Keys, "ExtendTime", { Minutes: 10 });
  assert.deepEqual([changes.get(field.TIME_LIMIT), changes.warnings], [15, ["grace extended the time limit"]]);
});

test("inherited answers", () => {
  assert.ok(!fake().inheriting(false).validate(Keys, "RequireMaxNodes", 1));
  const job = fake("vip").inheriting(new Changes().set(field.QOS, "big"));
  assert.equal(job.apply(Keys, "ExecutionQos", "big").get(field.QOS), "big_vip");
});

test("hooks and config", () => {
  const job = fake().file("projects.txt", "m1\n");
  job.run(Fields, "greet");
  assert.deepEqual(job.log, ["hi, a"]);
  assert.ok(job.generate(Projects).queues);
});

test("declarations are enforced", () => {
  assert.throws(() => fake("peek").run(Fields, "greet"), /read `Comment`/);
  assert.throws(() => fake().run(Careless, "write"), /wrote `Nice`/);
});
