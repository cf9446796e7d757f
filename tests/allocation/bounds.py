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
from rules import SIZES, applies

Started = tuple[list[str], Allocation]


def unguarded(jobweir: str, facts: str, select: str, jobs: list[Started]) -> Iterator[str]:
    """Each line that jobweir accepts as it is, under a bound that its allocation breaks."""
    # `--clusters` and a heterogeneous job's totals are left to the rules on the controller.
    jobs = [(line, job) for line, job in jobs if len(job) == 1 and "-M" not in line]
    # Where Slurm counts single CPUs, scontrol still shows whole cores on a node.
    hidden = "CpusPerNode" if "CR_CPU" in select else None
    names = [name for name in SIZES if applies(name, select) and name != hidden]
    for name in names:
        for end, tightest, step in (("Max", max, -1), ("Min", min, 1)):
            cases = [(tightest(SIZES[name].values(job)) + step, line, job) for line, job in jobs]
            cases = [case for case in cases if case[0] > 0]
            key = f"Require{end}{name}"
            results = accepted_unchanged(jobweir, facts, key, [case[:2] for case in cases])
            for (bound, line, job), is_unguarded in zip(cases, results, strict=True):
                if is_unguarded:
                    yield f"{key}: {bound} | {' '.join(line)} | got {job[0]}"


def accepted_unchanged(jobweir: str, facts: str, key: str, cases: list[tuple[int, list[str]]]) -> list[bool]:
    """A job's name picks the rule with its bound. A test that fails comes with its explanation."""
    if not cases:
        return []
    rules = [
        {"Label": f"at{bound}", "MatchingCriteria": {"Name": f"at{bound}"}, "Requirements": {key: bound}}
        for bound in sorted({bound for bound, _ in cases})
    ]
    tests = [
        {"Submit": shlex.join(["sbatch", "-J", f"at{bound}", *line, "job.sh"]), "Expect": {"Refused": True}}
        for bound, line in cases
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cluster.yaml").write_text(facts)
        (folder / "policy.yaml").write_text(json.dumps({"preprocess": rules}))
        (folder / "tests.yaml").write_text(json.dumps({"defaults": {"User": USER}, "tests": tests}))
        words = [jobweir, "test", "--policy", name, "--format", "json"]
        done = subprocess.run(words, text=True, stdout=subprocess.PIPE, check=False)
    results = json.loads(done.stdout)["tests"]
    if unread := [test["name"] for test in results if not test["passed"] and "explanation" not in test]:
        raise RuntimeError(f"jobweir cannot read lines that Slurm has started: {unread}")
    return [not test["passed"] and "\n  write " not in test["explanation"] for test in results]
