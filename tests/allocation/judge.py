"""Judges what came of a line, beside what came of it for an exempt user, and keeps the figures."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from controller import Outcome
from plugin import Decision
from rest import THEN
from rules import Rule

MOST_STOPPED = 0.05
# Slurm has faults of its own: 22.05 rejects some GPU jobs with `-N 1` that it runs on one node without it.
MOST_REJECTED = 0.001
COLUMNS = {
    "lines": "were played, each by both users",
    "started": "started under the rule",
    "written": "of those had been written to by the plugin",
    "BROKE": "started and broke the rule",
    "REJECTED": "passed the plugin, and Slurm rejected them although it accepts them without it",
    "tempting": "broke the rule for the exempt user",
    "keeping": "started and kept the rule for the exempt user",
    "STOPPED": "of those were refused or left waiting under the rule",
}
FINDINGS = ("BROKE", "REJECTED", "STOPPED")


@dataclass(frozen=True)
class Trial:
    """One line under one rule. There is no decision if sbatch itself rejected the line."""

    rule: Rule
    line: list[str]
    crowded: bool
    ours: Outcome
    exempt: Outcome
    decision: Decision | None

    def columns(self) -> list[str]:
        ours, exempt, decision = self.ours.allocation, self.exempt.allocation, self.decision or Decision()
        kept = exempt and self.rule.kept(exempt)
        # A job that keeps its rule only after an update is rightly refused before it.
        keeping = kept and THEN not in self.line
        # Slurm accepts a job that is too large for its partition, and never starts it.
        could_start = self.exempt.accepted and self.exempt.words != "PartitionNodeLimit"
        counts = {
            "lines": True,
            "started": ours,
            "written": ours and decision.writes,
            "BROKE": ours and not self.rule.holds(ours),
            "REJECTED": could_start and not self.ours.accepted and not decision.refused,
            "tempting": exempt and not kept,
            "keeping": keeping,
            "STOPPED": keeping and not ours,
        }
        return [column for column, counted in counts.items() if counted]

    def __str__(self) -> str:
        writes = " ".join(self.decision.writes) if self.decision else ""
        return (
            f"{self.rule} | {'crowded' if self.crowded else 'idle'} | {' '.join(self.line)}"
            f" | ours: {self.ours} | exempt: {self.exempt} | wrote: {writes or 'nothing'}"
        )


class Figures:
    def __init__(self) -> None:
        self.rows: dict[str, Counter[str]] = defaultdict(Counter)

    def count(self, kind: str, trial: Trial) -> None:
        self.rows[kind].update(trial.columns())

    def total(self) -> Counter[str]:
        return sum(self.rows.values(), Counter())

    def failures(self) -> list[str]:
        total = self.total()
        checks = {
            f"{total['BROKE']} started jobs broke their rule": total["BROKE"],
            f"Slurm rejected {total['REJECTED']} lines that it accepts without the plugin": (
                total["REJECTED"] > total["lines"] * MOST_REJECTED
            ),
            f"more than {MOST_STOPPED:.0%} of the lines that keep their rule were stopped": (
                total["STOPPED"] > total["keeping"] * MOST_STOPPED
            ),
            "too few jobs started for the run to show anything": total["started"] * 5 <= total["lines"],
            "too few lines keep their rule for the run to show anything": total["keeping"] * 5
            <= total["lines"],
            "no line would have broken its rule, so the run shows nothing": (
                not total["tempting"] and not total["written"]
            ),
        }
        return [failure for failure, failed in checks.items() if failed]

    def __str__(self) -> str:
        total = self.total()
        rows = {"rule": dict(zip(COLUMNS, COLUMNS, strict=True)), **self.rows, "all": total}
        table = [
            f"{kind:<17}" + "".join(f"{row[column]:>9}" for column in COLUMNS) for kind, row in rows.items()
        ]
        legend = [f"{total[column]:>6} {column}: {meaning}" for column, meaning in COLUMNS.items()]
        return "\n".join([*table, "", *legend]) + f" ({total['STOPPED'] / max(1, total['keeping']):.1%})"
