/** @file Teaches a policy about racks. Every exported subclass of a point is part of the extension. */

// jobweir extension:
//   Name: "{{name}}"
//   Version: 0.1.0
//   Settings: {NodesPerRack: count}
//   Keys: {RequireWholeRacks: flag}

import {
  DerivedJob, LogicalQueue, Refusal, derivedField, field, kind, requirement,
} from "./jobweir-sdk/js/index.js";

/** @import { Job, Site } from "./jobweir-sdk/js/index.js" */

export class RackFields extends DerivedJob {
  size = rackSize(this.site);

  fields() {
    return [
      derivedField(
        "Racks",
        { kind: kind.count, reads: [field.NODES], description: "How many racks the job needs." },
        (job) => Math.ceil(nodes(job) / this.size),
      ),
    ];
  }
}

export class RackKeys extends LogicalQueue {
  size = rackSize(this.site);

  keys() {
    return [
      requirement(
        "RequireWholeRacks",
        { kind: kind.flag, reads: [field.NODES], description: "The job fills every rack that it uses." },
        (job, isRequired) => {
          if (isRequired && nodes(job) % this.size !== 0) {
            throw new Refusal(`ask for a multiple of ${this.size} nodes`);
          }
          return true;
        },
      ),
    ];
  }
}

/** @param {Site} site */
function rackSize(site) {
  const size = site.setting("NodesPerRack", kind.count);
  if (size < 1) throw new Refusal("`NodesPerRack` must be at least 1");
  return size;
}

/** @param {Job} job */
function nodes(job) {
  return job.get(field.NODES) ?? 1;
}
