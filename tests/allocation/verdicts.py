"""Judges a chain by the jobs that Slurm started, and by what Slurm does with the same commands alone."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import chains
from chains import ARRAY, SMALL, Chain, Step
from clauses import Clause, Policy
from controller import USER
from playback import Playback, Played, play
from records import Record, Tasks

COLUMNS = {
    "chains": "were played, on jobs that had been accepted",
    "commands": "were given in them",
    "failed": "of those were refused by the plugin or by Slurm",
    "half": "of those had changed the job all the same",
    "old": "chains had a job that was queued without the plugin",
    "arrays": "chains had an array",
    "running": "chains changed a running job",
    "started": "chains ended with every task started",
    "granted": "chains started a job past its rule, but no further than it was before or was granted",
    "unknown": "chains started a job past its rule, whose earlier state does not start and so has no size",
    "held": "chains ended with a job that is rightly held, and that an operator could release",
    "stuck": "chains ended with a job that does not start without the plugin either",
    "needless": "of those would start if they were submitted afresh",
    "resized": "chains ended with a job that an administrator had made too large for its confinement",
    "shrinks": "updates only shrank or shortened a job",
    "BROKE": "chains started a job that broke its rule, or was in the wrong queue",
    "ESCAPED": "chains started a job that only an operator may release",
    "STRANDED": "chains left a job unable to start, which starts without the plugin",
    "IMPOSSIBLE": "chains did the same, but by asking for a job that would not start if submitted afresh",
    "UNDONE": "chains lost what an administrator had granted",
    "REFUSED": "updates that only shrank or shortened a job, and worsened nothing, were refused",
}
FAULTS = tuple(column for column in COLUMNS if column.isupper())
# The keys that leave a job's size as it is.
NO_SIZE = {"TimeLimit", "QOS", "Account", "Comment", "AdminComment"}
# Slurm declines to resize an array whose tasks have records of their own, or a job that it has just resized.
SLURMS_OWN = re.compile("not supported for job arrays|DB index is being set")

# A column, and for a fault what shows it.
Finding = tuple[str, str]


@dataclass(frozen=True)
class Breach:
    """A started task that is past a clause. `grant` counts the steps up to an administrator's last."""

    clause: Clause
    task: int
    record: Record
    grant: int


@dataclass
class Case:
    """A chain as it went under its policy. `grants` and `fresh` are further jobs under the same policy."""

    policy: Policy
    chain: Chain
    ours: Playback
    grants: dict[int, Tasks] = field(default_factory=dict)
    fresh: dict[int, bool] = field(default_factory=dict)

    def compare_under_policy(self) -> None:
        """Starts the job as an administrator left it, and submits afresh what a waiting task asks for."""
        for count in {breach.grant for breach in self.breaches() if breach.grant}:
            again = play(self.chain.line, self.chain.steps[:count], starter="root")
            self.grants[count] = again.last if again else {}
        for task in self.waiting():
            if not self.is_half_applied() and (starts := self.starts_afresh(task)) is not None:
                self.fresh[task] = starts

    def starts_afresh(self, task: int) -> bool | None:
        """Returns `None` if sbatch cannot ask for what the updates did."""
        steps = [step for step in self.ours.effective() if step.reaches(task)]
        if not (line := chains.as_submission(self.chain.line, steps)):
            return None
        fresh = play(line, [])
        return bool(fresh and fresh.last[0].granted)

    def findings(self) -> list[Finding]:
        """Call this while the controller has no plugin."""
        steps = self.ours.steps
        counts = {
            "chains": 1,
            "commands": len(steps),
            "failed": sum(bool(played.error) for played in steps),
            "half": sum(played.is_half_applied for played in steps),
            "old": self.chain.is_old,
            "arrays": ARRAY in self.chain.line,
            "running": any(map(changes_running_job, steps)),
            "started": not self.waiting(),
        }
        once = dict([*map(self.judge_breach, self.breaches()), *self.judge_waiting(), *self.judge_grants()])
        counted = [(column, "") for column, count in counts.items() for _ in range(count)]
        return [*counted, *once.items(), *self.judge_shrinks()]

    def waiting(self) -> list[int]:
        return [task for task, record in self.ours.last.items() if not record.granted]

    def is_half_applied(self) -> bool:
        return any(played.is_half_applied for played in self.ours.steps)

    def breaches(self) -> Iterator[Breach]:
        """A task is judged as it starts, and again whenever it changes."""
        states = [self.ours.submitted, *(played.after for played in self.ours.steps), self.ours.last]
        for task in self.ours.last:
            previous = None
            for count, record in enumerate(state[task] for state in states):
                if not record.granted or record == previous:
                    continue
                for clause in self.policy.clauses:
                    if clause.excess(record) and (clause.kind == "limit" or not previous):
                        yield Breach(clause, task, record, self.last_grant(clause, task, count))
                previous = record

    def last_grant(self, clause: Clause, task: int, count: int) -> int:
        """A hold is lifted only by a release, or by a change of the amount that it goes by."""

        def grants(step: Step) -> bool:
            keys = step.changes.keys() - {"AdminComment"}
            if clause.kind != "hold":
                return bool(keys)
            amounts = keys & {"TimeLimit"} if "TimeLimit" in self.policy.bounds else keys - NO_SIZE
            return step.verb == "release" or bool(amounts)

        numbered = enumerate(self.ours.steps[:count], 1)
        theirs = [(n, one.step) for n, one in numbered if one.step.user != USER and one.took_effect]
        return max((n for n, step in theirs if step.reaches(task) and grants(step)), default=0)

    def without_plugin(self, steps: list[Step]) -> Tasks:
        alone = play(self.chain.line, steps)
        return alone.last if alone else {}

    def judge_breach(self, breach: Breach) -> Finding:
        fault = "ESCAPED" if breach.clause.kind == "hold" else "BROKE"
        if not breach.grant and not self.chain.is_old:
            return fault, f"started: {breach.record}"
        earlier = (self.grants[breach.grant] if breach.grant else self.without_plugin([])).get(breach.task)
        if not earlier or not earlier.granted:
            return "unknown", ""
        if breach.clause.excess(breach.record) <= breach.clause.excess(earlier):
            return "granted", ""
        return fault, f"started: {breach.record}\n  was entitled to: {earlier}"

    def judge_waiting(self) -> Iterator[Finding]:
        alone = self.without_plugin(self.ours.effective()) if self.waiting() else {}
        for task in self.waiting():
            if task not in alone or not alone[task].granted:
                yield "stuck", ""
                yield from [("needless", "")] * self.fresh.get(task, False)
                continue
            # A job may be held by a rule, or because half an update has left it as no rule allows.
            keeps = not any(clause.excess(alone[task]) for clause in self.policy.clauses)
            has_reason = self.policy.holds_jobs or self.is_half_applied()
            forced = self.ours.forced.get(task)
            if has_reason and forced and forced.granted and not self.fresh.get(task, keeps):
                yield "held", ""
            elif self.is_resized_by_administrator(task) and (
                self.ours.last[task].has_too_few_nodes_for(alone[task])
                or self.fresh.get(task) is False
                or self.starts_afresh(task) is False
            ):
                yield "resized", ""
            else:
                fresh = {True: "starts", False: "does not start", None: "was not tried"}[self.fresh.get(task)]
                ours = f"task {task}: {self.ours.last[task]}\n  a fresh submission {fresh}"
                fault = "IMPOSSIBLE" if self.starts_afresh(task) is False else "STRANDED"
                yield fault, f"{ours}\n  without the plugin: {alone[task]}"

    def is_resized_by_administrator(self, task: int) -> bool:
        steps = [step for step in self.ours.effective() if step.user != USER and step.reaches(task)]
        return any(step.changes.keys() - NO_SIZE and "NumNodes" not in step.changes for step in steps)

    def judge_grants(self) -> Iterator[Finding]:
        """An amount that an administrator set may fall only if the owner names something that bears on it."""
        for task in self.ours.last:
            granted: dict[str, int] = {}
            for played in (one for one in self.ours.steps + self.ours.ending if one.step.reaches(task)):
                keys, before, after = played.step.changes.keys(), played.before[task], played.after[task]
                if played.step.user != USER:
                    given = set() if played.error else keys & {"TimeLimit", "NumNodes"}
                    granted |= {key: int(played.step.changes[key].split("-")[0]) for key in given}
                    continue
                if played.took_effect and keys & {"QOS", "Account", "Partition"}:
                    granted.clear()
                elif played.took_effect:
                    named = keys | ({"NumNodes"} if keys - NO_SIZE - {"StartTime"} else set())
                    granted = {key: amount for key, amount in granted.items() if key not in named}
                for key, amount in sorted(granted.items()):
                    if (after.amount(key) or 0) < amount <= (before.amount(key) or 0):
                        yield "UNDONE", f"{key} was {before.values[key]}, and is {after.values[key]}"

    def judge_shrinks(self) -> Iterator[Finding]:
        limits = [clause for clause in self.policy.clauses if clause.kind == "limit"]
        for count, played in enumerate(self.ours.steps):
            if not only_shrinks(played):
                continue
            yield "shrinks", ""
            if played.took_effect or SLURMS_OWN.search(played.error):
                continue
            steps = self.ours.effective(count)
            alone = play(self.chain.line, [*steps, with_both_ends(played.step)])
            if not alone or alone.steps[-1].error:
                continue
            before = self.without_plugin(steps)
            pairs = [(before[task], after) for task, after in alone.last.items()]
            if all(
                old.granted and new.granted and all(one.excess(new) <= one.excess(old) for one in limits)
                for old, new in pairs
            ):
                yield "REFUSED", f"command {count + 1}; without the plugin: {pairs[0][1]}"

    def __str__(self) -> str:
        when = "  # before the plugin was loaded" if self.chain.is_old else ""
        commands = [
            f"{USER}: sbatch {shlex.join(self.chain.line)}{when}",
            *self.ours.steps,
            *self.ours.ending,
        ]
        return "\n".join(f"  {line}" for line in [f"policy: {self.policy}", *commands])


def changes_running_job(played: Played) -> bool:
    return any(record.granted and record != played.after.get(task) for task, record in played.before.items())


def with_both_ends(step: Step) -> Step:
    """Slurm 22.05 takes `NumNodes=2` for the fewest nodes only, which does not shrink a job."""
    nodes = step.changes.get("NumNodes")
    return replace(step, changes=step.changes | {"NumNodes": f"{nodes}-{nodes}"}) if nodes else step


def only_shrinks(played: Played) -> bool:
    step = played.step

    def is_less(record: Record, key: str, value: str) -> bool:
        return key in SMALL and value.isdigit() and 0 < int(value) < (record.amount(key) or 0)

    reached = [record for task, record in played.before.items() if step.reaches(task)]
    is_smaller = all(is_less(record, *change) for record in reached for change in step.changes.items())
    return step.user == USER and bool(step.changes) and is_smaller
