"""Plays each seed's rules and lines on the running cluster, and reports the findings."""

import re
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from random import Random

import bounds
import controller
import crowd
import lines
import rest
import rules
from controller import EXEMPT_USER, USER
from judge import FINDINGS, Figures, Trial
from plugin import Plugin
from rules import Rule


class Run:
    def __init__(self, options: Namespace) -> None:
        controller.prepare()
        self.options = options
        self.draw, self.submit = (rest.draw, rest.submit) if options.rest else (lines.draw, controller.sbatch)
        self.hardware = controller.hardware()
        self.facts = controller.must(options.jobweir, "snapshot")

    def rules(self) -> Iterator[tuple[int, str, Rule, Random]]:
        """Each rule has a generator of its own, so `--only-rule` repeats the lines of a whole run."""
        options = self.options
        for seed in range(options.seed, options.seed + options.seeds):
            for kind, draw in rules.KINDS.items():
                if rules.applies(kind, options.select) and re.search(options.only_rule, kind):
                    random = Random(f"{seed} {kind}")
                    yield seed, kind, draw(random), random

    def states(self, rule: Rule, random: Random) -> Iterator[tuple[bool, list[list[str]]]]:
        """Holds the cluster crowded and then idle, and gives half of the rule's lines for each."""
        count = self.options.lines
        drawn = [self.draw(random, rule.aim) for _ in range(count)]
        with controller.occupied(crowd.draw(random, self.hardware, "Socket" in self.options.select)):
            yield True, drawn[: count // 2]
        yield False, drawn[count // 2 :]

    def policy(self, rule: Rule) -> str:
        cpus = {
            hosts[0][:3]: kind.sockets * kind.cores * kind.threads for kind, hosts in self.hardware.items()
        }
        return rule.policy({name: cpus[prefix] for name, prefix in rules.ARCHITECTURES.items()})

    def trials(self, plugin: Plugin, rule: Rule, random: Random) -> Iterator[Trial]:
        plugin.offer(self.policy(rule))
        for crowded, drawn in self.states(rule, random):
            # The exempt user goes first, while the policy loads.
            exempt = [controller.play(EXEMPT_USER, line, "exempt", self.submit) for line in drawn]
            plugin.wait_for_policy()
            ours = [
                controller.play(USER, line, f"line-{index}", self.submit) for index, line in enumerate(drawn)
            ]
            decisions = plugin.decisions()
            for index, line in enumerate(drawn):
                decision = decisions.get(f"line-{index}")
                if ours[index].accepted and not decision:
                    raise RuntimeError(f"the journal has no decision about: {shlex.join(line)}")
                yield Trial(rule, line, crowded, ours[index], exempt[index], decision)

    def keep_finding(self, folder: Path, trial: Trial, text: str) -> None:
        """Leaves what `jobweir explain` needs, and a script that calls it."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "cluster.yaml").write_text(self.facts)
        (folder / "policy.yaml").write_text(self.policy(trial.rule))
        explain = f"jobweir explain --cluster cluster.yaml --user {USER} -- sbatch {shlex.join(trial.line)}"
        with (folder / "explain.sh").open("a") as script:
            script.write(f"# {text}\n{explain}\n")

    def judge(self) -> bool:
        """Returns whether the run passed."""
        plugin, figures, options = Plugin(self.options.jobweir), Figures(), self.options
        started = []
        for seed, kind, rule, random in self.rules():
            folder = options.findings / f"{options.suite}-{options.select}-{seed}-{kind}"
            (folder / "explain.sh").unlink(missing_ok=True)
            for trial in self.trials(plugin, rule, random):
                figures.count(kind, trial)
                if trial.exempt.allocation and not options.rest:
                    started.append((trial.line, trial.exempt.allocation))
                found = "+".join(column for column in trial.columns() if column in FINDINGS)
                text = f"{found or 'ok'} seed {seed} {kind} | {trial}"
                if found and not options.rest:
                    self.keep_finding(folder, trial, text)
                if found or options.verbose:
                    print(text, flush=True)
        unguarded = list(bounds.unguarded(options.jobweir, self.facts, options.select, started))
        print("".join(f"UNGUARDED {text}\n" for text in unguarded), end="")
        print(f"\n{figures}\n")
        if not options.rest and any(figures.total()[column] for column in FINDINGS):
            print(f"to see a finding offline, run `sh explain.sh` in its folder under {options.findings}")
        failures = figures.failures()
        if unguarded:
            failures.append(f"{len(unguarded)} bounds would have let through a job that breaks them")
        print("\n".join(f"FAILED: {failure}" for failure in failures) or "passed")
        return not failures
