"""Holds each allocation against the bounds that it only just breaks, which jobweir must not leave unguarded.

A random rule is seldom that close to a job. These are judged offline, by `jobweir test`, which costs the
controller nothing.
"""

import json
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from allocation import Allocation
from controller import USER
from rules import ARCHITECTURES, SIZES, TOTALS, applies

Started = tuple[list[str], Allocation]
Rule = dict[str, dict[str, object]]


def unguarded(jobweir: str, facts: str, select: str, jobs: list[Started]) -> Iterator[str]:
    """Each line that jobweir accepts as it is, under a bound that its allocation breaks."""
    # `--clusters` and a heterogeneous job's totals are left to the rules on the controller.
    jobs = [(line, job) for line, job in jobs if len(job) == 1 and "-M" not in line]
    # Where Slurm counts single CPUs, scontrol still shows whole cores on a node.
    hidden = "CpusPerNode" if "CR_CPU" in select else None
    names = [name for name in SIZES if applies(name, select) and name != hidden]
    for name in names:
        cases = [(rule, line, job) for line, job in jobs for rule in rules_broken(name, job)]
        results = accepted_unchanged(jobweir, facts, [case[:2] for case in cases])
        for (rule, line, job), is_unguarded in zip(cases, results, strict=True):
            if is_unguarded:
                yield f"{json.dumps(rule)} | {' '.join(line)} | got {job[0]}"


def rules_broken(name: str, job: Allocation) -> Iterator[Rule]:
    """On mixed nodes, also the same bounds for each kind, and a ban on just that total."""
    values = SIZES[name].values(job)
    hosts = [node.host for node in job[0].nodes]
    kinds = {
        "Arch": [arch for arch, start in ARCHITECTURES.items() if any(h.startswith(start) for h in hosts)],
        "GpuType": sorted(job[0].gpu_types),
    }
    mixed = [{"MatchingCriteria": {key: kind}} for key, own in kinds.items() if len(own) > 1 for kind in own]
    for end, bound in (("Max", max(values) - 1), ("Min", min(values) + 1)):
        if bound > 0:
            yield from ({**kind, "Requirements": {f"Require{end}{name}": bound}} for kind in [{}, *mixed])
    if mixed and name in TOTALS:
        exactly = {f"Min{name}": values[0], f"Max{name}": values[0]}
        yield {"MatchingCriteria": exactly, "Apply": {"Reject": "no"}}


def accepted_unchanged(jobweir: str, facts: str, cases: list[tuple[Rule, list[str]]]) -> list[bool]:
    """A job's name picks its rule. A test that fails comes with its explanation."""
    if not cases:
        return []
    labels: dict[str, str] = {}
    rules, tests = [], []
    for rule, line in cases:
        if (text := json.dumps(rule)) not in labels:
            label = labels[text] = f"rule{len(labels)}"
            criteria = {"Name": label, **rule.get("MatchingCriteria", {})}
            rules.append({**rule, "Label": label, "MatchingCriteria": criteria})
        submit = shlex.join(["sbatch", "-J", labels[text], *line, "job.sh"])
        tests.append({"Submit": submit, "Expect": {"Refused": True}})
    policy = {"architectures": {arch: {} for arch in ARCHITECTURES}, "preprocess": rules}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cluster.yaml").write_text(facts)
        (folder / "policy.yaml").write_text(json.dumps(policy))
        (folder / "tests.yaml").write_text(json.dumps({"defaults": {"User": USER}, "tests": tests}))
        words = [jobweir, "test", "--policy", name, "--format", "json"]
        done = subprocess.run(words, text=True, stdout=subprocess.PIPE, check=False)
    results = json.loads(done.stdout)["tests"]
    if unread := [test["name"] for test in results if not test["passed"] and "explanation" not in test]:
        raise RuntimeError(f"jobweir cannot read lines that Slurm has started: {unread}")
    return [not test["passed"] and "\n  write " not in test["explanation"] for test in results]
