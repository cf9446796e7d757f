"""The conformance guest in Python."""

import math
from typing import TypedDict

from jobweir import (
    Changes,
    DerivedJob,
    Job,
    LogicalQueue,
    Minutes,
    Refusal,
    Site,
    SiteConfig,
    action,
    after_queues,
    before_queues,
    criterion,
    derived_field,
    field,
    requirement,
)

VIEWS = (field.QOS, field.QOS.asked, field.GRES.count("gpu"))


class Grace(TypedDict):
    Minutes: int


class Fields(DerivedJob):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.size = site.setting("NodesPerRack", int)
        if self.size < 1:
            raise Refusal("`NodesPerRack` must be at least 1")

    @derived_field("Racks", reads=[field.NODES])
    def racks(self, job: Job) -> int:
        """How many racks the job needs."""
        return math.ceil((job.get(field.NODES) or 1) / self.size)

    @derived_field("Views", reads=VIEWS)
    def views(self, job: Job) -> str:
        values = (job.get(VIEWS[0]), job.get(VIEWS[1]), job.get(VIEWS[2]))
        return " ".join("-" if value is None else str(value) for value in values)

    @derived_field("IsTimed", reads=[field.TIME_LIMIT])
    def is_timed(self, job: Job) -> bool:
        return job.is_specified(field.TIME_LIMIT)

    @derived_field("Hardware", reads=[field.FACTS])
    def hardware(self, job: Job) -> str:
        gres = job.facts(["partitions", "gpu", "Nodes", "0", "Gres"], str)
        return f"{gres} {job.facts(['associations', '0', 'Account'], str)}"

    @derived_field("Left", reads=[field.ACCOUNT])
    def left(self, job: Job) -> int | None:
        return self.site.look_up("bank.csv", [job.get(field.ACCOUNT) or "", "Left"], int)

    @before_queues("greet", reads=[field.NAME])
    def greet(self, job: Job) -> None:
        words = self.site.setting("Words", dict[str, str])
        job.log(f"{words['Greeting']}, {job.get(field.NAME) or ''}")
        misbehave(job)

    @after_queues("sign", reads=[field.NAME], writes=[field.ADMIN_COMMENT])
    def sign(self, job: Job) -> Changes:
        if job.get(field.NAME) == "unsigned":
            raise Refusal("this job cannot be signed")
        return Changes().set(field.ADMIN_COMMENT, self.site.read_text("notes/motd.txt").removesuffix("\n"))


def check_endings(endings: list[str]) -> None:
    if "" in endings:
        raise Refusal("an ending cannot be empty")


class Keys(LogicalQueue):
    @criterion("NameEndsWith", reads=[field.NAME], check=check_endings)
    def name_ends_with(self, job: Job, endings: list[str]) -> bool:
        return (job.get(field.NAME) or "").endswith(tuple(endings))

    @requirement("RequireNodeMultiple", reads=[field.NODES])
    def node_multiple(self, job: Job, multiple: int) -> bool:
        if (job.get(field.NODES) or 1) % multiple:
            raise Refusal(f"ask for a multiple of {multiple} nodes")
        return True

    @action("ExtendTime", reads=[field.TIME_LIMIT], writes=[field.TIME_LIMIT, field.REQUEUE, field.WCKEY])
    def extend_time(self, job: Job, grace: Grace) -> Changes:
        if not job.is_specified(field.TIME_LIMIT):
            raise Refusal("give a time limit")
        limit = Minutes((job.get(field.TIME_LIMIT) or 0) + grace["Minutes"])
        changes = Changes().set(field.TIME_LIMIT, limit).set(field.REQUEUE, True).unset(field.WCKEY)
        return changes.warn(f"{job.label} extended the time limit")

    @criterion("MinNodes", reads=[field.NAME])
    def min_nodes(self, job: Job, _nodes: int) -> bool:
        return is_vip(job) or super().matches()

    @requirement("RequireMaxNodes", reads=[field.NAME])
    def max_nodes(self, job: Job, _nodes: int) -> bool:
        return is_vip(job) or super().validate()

    @action("ExecutionQos", reads=[field.NAME])
    def execution_qos(self, job: Job, _qos: str) -> Changes:
        changes = super().apply()
        return changes.set(field.QOS, f"{changes.get(field.QOS)}_vip") if is_vip(job) else changes


class Projects(SiteConfig):
    def generate(self) -> dict[str, object]:
        queues = {
            f"project-{project}": {
                "EvaluationPriority": 5,
                "MatchingCriteria": {"Account": project},
                "Apply": {"ExecutionComment": " ".join(self.site.files())},
            }
            for project in self.site.read_text("projects.txt").splitlines()
        }
        return {"queues": queues}


def is_vip(job: Job) -> bool:
    return job.get(field.NAME) == "vip"


def misbehave(job: Job) -> None:
    name = job.get(field.NAME)
    hoard = []
    while name == "loop":
        pass
    while name == "hoard":
        hoard.append(bytes(4 << 20))
    if name == "throw":
        raise RuntimeError("told to fail")
    if name == "peek":
        job.get(field.COMMENT)
