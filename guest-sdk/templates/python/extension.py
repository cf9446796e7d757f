"""Teaches a policy about racks. Every subclass of a point in this module is part of the extension."""

# jobweir extension:
#   Name: "{{name}}"
#   Version: 0.1.0
#   Settings: {NodesPerRack: count}
#   Keys: {RequireWholeRacks: flag}

import math

from jobweir import DerivedJob, Job, LogicalQueue, Refusal, Site, derived_field, field, requirement


class Racks(DerivedJob, LogicalQueue):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.size = site.setting("NodesPerRack", int)
        if self.size < 1:
            raise Refusal("`NodesPerRack` must be at least 1")

    @derived_field("Racks", reads=[field.NODES])
    def racks(self, job: Job) -> int:
        """How many racks the job needs."""
        return math.ceil(nodes(job) / self.size)

    @requirement("RequireWholeRacks", reads=[field.NODES])
    def fills_racks(self, job: Job, is_required: bool) -> bool:
        """The job fills every rack that it uses."""
        if is_required and nodes(job) % self.size:
            raise Refusal(f"ask for a multiple of {self.size} nodes")
        return True


def nodes(job: Job) -> int:
    return job.get(field.NODES) or 1
