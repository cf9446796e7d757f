"""The record of a job, or of each task of an array, whether it waits or runs."""

import re
from dataclasses import dataclass, field

import allocation
import controller
from allocation import Component

# What an update can change. The reason and the priority are left out, since the scheduler changes them too.
KEYS = re.compile(
    r"(?<!\S)(Partition|QOS|Account|TimeLimit|TimeMin|Num\w+|CPUs/Task|Min\w+|ReqNodeList|ExcNodeList"
    r"|Features|TresPer\w+|\w+PerTres|Licenses|Dependency|Nice|Comment)=(\S*)"
)
FOREVER = 10**9


@dataclass(frozen=True)
class Record:
    """`granted` is `None` while the job waits."""

    values: dict[str, str]
    is_held: bool
    granted: Component | None
    reason: str = field(compare=False)

    @property
    def minutes(self) -> int:
        if not (parts := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):\d+", self.values["TimeLimit"])):
            return FOREVER
        return int(parts[1] or 0) * 1440 + int(parts[2]) * 60 + int(parts[3])

    def amount(self, key: str) -> int | None:
        """The number that this key of `scontrol update` would replace; of a range, its low end."""
        if key == "TimeLimit":
            return self.minutes
        shown = self.values.get({"CPUsPerTask": "CPUs/Task"}.get(key, key), "")
        if not (parts := re.fullmatch(r"(\d+)(?:-\d+)?([MG]?)", shown)):
            return None
        return int(parts[1]) * (1024 if parts[2] == "G" else 1)

    def has_too_few_nodes_for(self, started: "Record") -> bool:
        """Whether the job waits with a range of nodes that ends below what the other was granted."""
        _, _, most = self.values["NumNodes"].partition("-")
        return bool(most and started.granted and int(most) < len(started.granted.nodes))

    def __str__(self) -> str:
        if self.granted:
            return f"{self.granted} account={self.values['Account']} minutes={self.minutes}"
        unset = ("(null)", "N/A", "0")
        shown = " ".join(f"{key}={value}" for key, value in self.values.items() if value not in unset)
        return f"{'held' if self.is_held else 'waits'} for {self.reason} ({shown})"


# By the index in the array; a plain job has only 0.
Tasks = dict[int, Record]


def read(job: str) -> tuple[Tasks, bool]:
    """The tasks that have not ended, and whether the scheduler is free to start one."""
    tasks: Tasks = {}
    is_eligible = False
    for text in controller.show(job).strip().split("\n\n"):
        state = allocation.value(text, "JobState")
        if state not in ("PENDING", "RUNNING", "CONFIGURING"):
            continue
        granted = None if state == "PENDING" else allocation.component(text)
        is_held = allocation.value(text, "Priority") == "0"
        record = Record(dict(KEYS.findall(text)), is_held, granted, allocation.value(text, "Reason"))
        indices = re.search(r"ArrayTaskId=([\d,-]+)", text)
        tasks |= {int(index): record for index in allocation.numbers(indices[1] if indices else "0")}
        is_eligible |= not granted and not record.is_held
    return tasks, is_eligible
