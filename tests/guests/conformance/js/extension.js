/** @file The conformance guest in JavaScript. */

import {
  Changes, DerivedJob, LogicalQueue, Refusal, SiteConfig,
  action, afterQueues, beforeQueues, criterion, derivedField, field, kind, requirement,
} from "./jobweir-sdk/js/index.js";

/** @import { Job } from "./jobweir-sdk/js/index.js" */

const VIEWS = [field.QOS, field.QOS.asked, field.GRES.count("gpu")];

/** @param {Job} job */
const isVip = (job) => job.get(field.NAME) === "vip";

/** @param {Job} job */
const nodes = (job) => job.get(field.NODES) ?? 1;

export class Fields extends DerivedJob {
  fields() {
    const size = this.site.setting("NodesPerRack", kind.count);
    if (size < 1) throw new Refusal("`NodesPerRack` must be at least 1");
    const description = "How many racks the job needs.";
    return [
      derivedField("Racks", { kind: kind.count, reads: [field.NODES], description }, (job) =>
        Math.ceil(nodes(job) / size),
      ),
      derivedField("Views", { kind: kind.text, reads: VIEWS }, (job) =>
        VIEWS.map((/** @type {field.Field<unknown>} */ view) => job.get(view) ?? "-").join(" "),
      ),
      derivedField("IsTimed", { kind: kind.flag, reads: [field.TIME_LIMIT] }, (job) =>
        job.isSpecified(field.TIME_LIMIT),
      ),
      derivedField("Left", { kind: kind.count, reads: [field.ACCOUNT] }, (job) =>
        this.site.lookUp("bank.csv", [job.get(field.ACCOUNT) ?? "", "Left"], kind.count),
      ),
      derivedField("Hardware", { kind: kind.text, reads: [field.FACTS] }, (job) => {
        const gres = job.facts(["partitions", "gpu", "Nodes", "0", "Gres"], kind.text);
        return `${gres} ${job.facts(["associations", "0", "Account"], kind.text)}`;
      }),
    ];
  }

  hooks() {
    return [
      beforeQueues("greet", { reads: [field.NAME] }, (job) => {
        const words = this.site.setting("Words", kind.record({ Greeting: kind.text }));
        job.log(`${words.Greeting}, ${job.get(field.NAME) ?? ""}`);
        misbehave(job);
      }),
      afterQueues("sign", { reads: [field.NAME], writes: [field.ADMIN_COMMENT] }, (job) => {
        if (job.get(field.NAME) === "unsigned") throw new Refusal("this job cannot be signed");
        return new Changes().set(field.ADMIN_COMMENT, this.site.readText("notes/motd.txt").trimEnd());
      }),
    ];
  }
}

export class Keys extends LogicalQueue {
  keys() {
    const reads = [field.NAME];
    const writes = [field.TIME_LIMIT, field.REQUEUE, field.WCKEY];
    const grace = kind.record({ Minutes: kind.minutes });
    return [
      criterion("NameEndsWith", { kind: kind.list(kind.text), reads, check: checkEndings }, (job, endings) =>
        endings.some((ending) => job.get(field.NAME)?.endsWith(ending)),
      ),
      requirement("RequireNodeMultiple", { kind: kind.count, reads: [field.NODES] }, (job, multiple) => {
        if (nodes(job) % multiple !== 0) throw new Refusal(`ask for a multiple of ${multiple} nodes`);
        return true;
      }),
      action("ExtendTime", { kind: grace, reads: [field.TIME_LIMIT], writes }, (job, { Minutes }) => {
        if (!job.isSpecified(field.TIME_LIMIT)) throw new Refusal("give a time limit");
        return new Changes()
          .set(field.TIME_LIMIT, (job.get(field.TIME_LIMIT) ?? 0) + Minutes)
          .set(field.REQUEUE, true)
          .unset(field.WCKEY)
          .warn(`${job.label} extended the time limit`);
      }),
      criterion("MinNodes", { kind: kind.count, reads }, (job) => isVip(job) || super.matches()),
      requirement("RequireMaxNodes", { kind: kind.count, reads }, (job) => isVip(job) || super.validate()),
      action("ExecutionQos", { kind: kind.text, reads }, (job) => {
        const changes = super.apply();
        return isVip(job) ? changes.set(field.QOS, `${changes.get(field.QOS)}_vip`) : changes;
      }),
    ];
  }
}

export class Projects extends SiteConfig {
  generate() {
    const Apply = { ExecutionComment: this.site.files().join(" ") };
    const queues = new Map();
    for (const Account of this.site.readText("projects.txt").split(/\r?\n/).filter(Boolean)) {
      queues.set(`project-${Account}`, { EvaluationPriority: 5, MatchingCriteria: { Account }, Apply });
    }
    return { queues };
  }
}

/** @param {string[]} endings */
function checkEndings(endings) {
  if (endings.includes("")) throw new Refusal("an ending cannot be empty");
}

/** @param {Job} job */
function misbehave(job) {
  const name = job.get(field.NAME);
  const hoard = [];
  while (name === "loop");
  while (name === "hoard") hoard.push(new Uint8Array(4 << 20));
  if (name === "throw") throw new Error("told to fail");
  if (name === "peek") job.get(field.COMMENT);
}
