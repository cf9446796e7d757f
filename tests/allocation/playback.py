"""Plays a chain on the running controller, and keeps the job's record after each command."""

import re
from dataclasses import dataclass, field

import controller
import records
from chains import DEFERRED, Step
from controller import USER
from records import Tasks


@dataclass(frozen=True)
class Played:
    """`error` is empty if the command succeeded."""

    step: Step
    error: str
    before: Tasks
    after: Tasks

    @property
    def took_effect(self) -> bool:
        return not self.error or self.before != self.after

    @property
    def is_half_applied(self) -> bool:
        return bool(self.error) and self.took_effect

    def __str__(self) -> str:
        result = "half applied" if self.is_half_applied else "failed"
        return f"{self.step}" + (f"  # {result}: {self.error}" if self.error else "")


@dataclass
class Playback:
    """`ending` is the attempt to start the job. `forced` is what an operator's release then made of it."""

    submitted: Tasks
    steps: list[Played] = field(default_factory=list)
    ending: list[Played] = field(default_factory=list)
    last: Tasks = field(default_factory=dict)
    forced: Tasks = field(default_factory=dict)

    def effective(self, count: int | None = None) -> list[Step]:
        """Of the first steps, those that did not simply fail."""
        return [played.step for played in self.steps[:count] if played.took_effect]


def resume_idle_nodes() -> None:
    """When a running job shrinks, Slurm finds that the make-believe nodes which it gave up do not respond."""
    if idle := controller.must("sinfo", "-h", "-p", "all", "--states=idle", "-o", "%N").strip():
        controller.must("scontrol", "update", f"NodeName={idle}", "State=DOWN", "Reason=test")
        controller.must("scontrol", "update", f"NodeName={idle}", "State=RESUME")


class Job:
    def __init__(self, number: str, line: list[str]) -> None:
        self.number = number
        self.is_deferred = DEFERRED in line
        self.tasks: Tasks = {}
        self.look()

    def look(self) -> None:
        """Lets the scheduler try the job first, so that no command races with it."""
        self.tasks, is_eligible = records.read(self.number)
        if is_eligible and not self.is_deferred:
            controller.pass_main_scheduler()
            self.tasks, is_eligible = records.read(self.number)
            if is_eligible:
                resume_idle_nodes()
                controller.pass_main_scheduler()
                self.tasks, _ = records.read(self.number)

    def command(self, step: Step) -> Played:
        before, done = self.tasks, controller.run_as(step.user, *step.words(self.number))
        words = " ".join(done.stderr.replace("scontrol: error: ", "").split())
        if re.search("Zero Bytes|Unable to contact|timed out|Update of this parameter", words):
            raise RuntimeError(f"slurmctld did not judge `{step}`: {words}")
        self.look()
        # For the tasks of an array, scontrol may print an error and still exit with 0.
        has_failed = done.returncode or re.search(r"\d_[\d,-]+: ", words)
        return Played(step, (words or "no message") if has_failed else "", before, self.tasks)

    def start(self, user: str) -> list[Played]:
        ending = []
        if self.is_deferred:
            ending.append(self.command(Step(user, "update", {"StartTime": "now"})))
            self.is_deferred = False
            self.look()
        if any(task.is_held and not task.granted for task in self.tasks.values()):
            ending.append(self.command(Step(user, "release")))
        return ending

    def take_turns(self) -> Tasks:
        """Each task as it starts. One that waits gets the nodes of those that run."""
        tasks = self.tasks
        running = [f"{self.number}_{index}" for index, task in tasks.items() if task.granted]
        if 0 < len(running) < len(tasks):
            controller.must("scancel", *running)
            self.look()
        return tasks | self.tasks


def submit(line: list[str]) -> str | None:
    job, words = controller.sbatch(USER, line, "chain")
    if re.search("Zero Bytes|Unable to contact|timed out", words):
        raise RuntimeError(f"slurmctld did not answer `sbatch {' '.join(line)}`: {words}")
    return job


def play(
    line: list[str], steps: list[Step], starter: str = USER, queued: str | None = None
) -> Playback | None:
    """Returns `None` if the line is rejected. `queued` is the job, if the line was submitted earlier."""
    if not (number := queued or submit(line)):
        return None
    try:
        job = Job(number, line)
        playback = Playback(job.tasks, [job.command(step) for step in steps])
        playback.ending = job.start(starter)
        playback.last = job.take_turns()
        if any(not task.granted for task in playback.last.values()):
            job.is_deferred = DEFERRED in line
            job.start("oper")
            playback.forced = job.take_turns()
        return playback
    finally:
        controller.must("scancel", number)
