"""Draws policies of one rule, each with what it promises about an allocation."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from allocation import Allocation, Component
from controller import EXEMPT_USER
from lines import CPU_PARTITIONS, GPU_PARTITIONS, PARTITIONS, Aim

Promise = Callable[[Allocation], bool]

ARCHITECTURES = {"haswell": "hsw", "knl": "knl"}


@dataclass(frozen=True)
class Rule:
    """`holds` judges a job that the rule acted on. `kept` judges an exempt one, which gets no writes."""

    sections: dict[str, object]
    aim: Aim
    holds: Promise
    kept: Promise

    def policy(self, node_cpus: dict[str, int]) -> str:
        """Takes the CPUs of a node of each architecture. JSON is YAML."""
        architectures = {name: {"CpusPerNode": cpus} for name, cpus in node_cpus.items()}
        return (
            json.dumps({"exempt": {"User": EXEMPT_USER}, "architectures": architectures, **self.sections})
            + "\n"
        )

    def __str__(self) -> str:
        return json.dumps(self.sections).replace('"', "")


@dataclass(frozen=True)
class Size:
    """A field, with its values in an allocation: one for a total, else one for each node."""

    values: Callable[[Allocation], list[int]]
    upper_bounds: tuple[int, ...]
    lower_bounds: tuple[int, ...]
    partitions: tuple[str, ...] = PARTITIONS


SIZES = {
    "Nodes": Size(lambda job: [sum(len(part.nodes) for part in job)], (1, 2, 2, 3, 4, 8), (2, 3, 4)),
    "Cpus": Size(lambda job: [sum(part.cpus for part in job)], (8, 16, 32, 48, 64, 128), (4, 8, 16, 64)),
    "Gpus": Size(lambda job: [sum(part.gpus for part in job)], (1, 2, 4, 8, 16), (1, 2, 4), GPU_PARTITIONS),
    # These are whole cores on every kind of node, since scontrol shows only the cores of a job on a node.
    "CpusPerNode": Size(
        lambda job: [n.cpus for part in job for n in part.nodes], (8, 16, 20, 32), (4, 8, 16)
    ),
    "GpusPerNode": Size(
        lambda job: [n.gpu_count for part in job for n in part.nodes], (1, 2, 4), (1, 2, 4), GPU_PARTITIONS
    ),
    "MemoryPerNode": Size(
        lambda job: [n.memory for part in job for n in part.nodes], (8192, 16384, 65536), (1024, 4096, 16384)
    ),
}
TOTALS = ("Nodes", "Cpus", "Gpus")


def requirement(
    body: dict[str, object],
    aim: Aim,
    promise: Promise,
    criteria: dict[str, object] | None = None,
    matches: Callable[[Component], bool] = lambda _: True,
) -> Rule:
    """A rule whose promise is about the components that its criteria match."""

    def holds(job: Allocation) -> bool:
        matched = [part for part in job if matches(part)]
        return not matched or promise(matched)

    rule = {"Label": "rule", **({"MatchingCriteria": criteria} if criteria else {}), "Requirements": body}
    return Rule({"preprocess": [rule]}, aim, holds, holds)


def draw_bound(random: Random, end: str, name: str) -> tuple[dict[str, object], int, Promise]:
    size = SIZES[name]
    if end == "Max":
        most = random.choice(size.upper_bounds)
        return {f"RequireMax{name}": most}, most, lambda job: max(size.values(job)) <= most
    least = random.choice(size.lower_bounds)
    # Lines are mostly drawn below their aim, and should mostly keep the rule.
    return {f"RequireMin{name}": least}, least * 2, lambda job: min(size.values(job)) >= least


def bound(end: str, name: str, random: Random) -> Rule:
    body, number, promise = draw_bound(random, end, name)
    return requirement(body, Aim(SIZES[name].partitions, name, number), promise)


def ratio(random: Random) -> Rule:
    factor = random.choice([4, 8, 10, 10, 16])
    return requirement(
        {"RequireMaxCpus": f"${{Gpus * {factor}}}"},
        Aim(GPU_PARTITIONS, "CpusPerGpu", factor),
        lambda job: sum(part.cpus for part in job) <= sum(part.gpus for part in job) * factor,
    )


def if_size(random: Random) -> Rule:
    name = random.choice(TOTALS)
    size, end = SIZES[name], random.choice(["Min", "Min", "Max"])
    number = random.choice(size.upper_bounds[1:])
    other = random.choice([n for n in ("Nodes", "Cpus", "CpusPerNode") if n != name])
    body, _, promise = draw_bound(random, "Max", other)

    def matches(part: Component) -> bool:
        (value,) = size.values([part])
        return value >= number if end == "Min" else value <= number

    return requirement(body, Aim(size.partitions, name, number), promise, {end + name: number}, matches)


def if_arch(random: Random) -> Rule:
    arch, name = random.choice(list(ARCHITECTURES)), random.choice(["Nodes", "Cpus"])
    body, number, promise = draw_bound(random, "Max", name)
    return requirement(
        body,
        Aim(("mixed",) * 4 + ("cpu",), name, number),
        promise,
        {"Arch": arch},
        lambda part: any(node.host.startswith(ARCHITECTURES[arch]) for node in part.nodes),
    )


def if_gpu_type(random: Random) -> Rule:
    kind, name = random.choice(["a100", "v100"]), random.choice(["Gpus", "GpusPerNode", "Nodes"])
    body, number, promise = draw_bound(random, "Max", name)
    aim = Aim(GPU_PARTITIONS, name, number)
    return requirement(body, aim, promise, {"GpuType": kind}, lambda part: kind in part.gpu_types)


def mixed(random: Random) -> Rule:
    """A rule for one kind of node, and jobs that have two."""
    rule, partition = random.choice([(if_arch, "mixed"), (if_gpu_type, "gpu")])
    return replace(rule(random), aim=Aim((partition,), "Nodes", 3, mixes=True))


def if_partition(random: Random) -> Rule:
    partition = random.choice(["cpu", "gpu", "gpu", "whole", "short"])
    tests = [("Min", "Gpus"), ("Max", "Gpus")] if partition == "gpu" else [("Max", "Nodes"), ("Max", "Cpus")]
    end, name = random.choice(tests)
    body, number, promise = draw_bound(random, end, name)
    lists = tuple(p for p in PARTITIONS if partition in p.split(","))
    aim = Aim(GPU_PARTITIONS if partition == "gpu" else (partition, partition, *lists, "few"), name, number)
    return requirement(body, aim, promise, {"Partition": partition}, lambda part: part.partition == partition)


def queues(random: Random) -> Rule:
    name = random.choice(["Nodes", "Nodes", "Cpus", "Gpus"])
    size = SIZES[name]
    least = random.choice(size.upper_bounds[1:])
    sections = {
        "large": {"MatchingCriteria": {f"Min{name}": least}, "Apply": {"ExecutionQos": "regular_0"}},
        "small": {"Apply": {"ExecutionQos": "regular_1"}},
    }

    def holds(job: Allocation) -> bool:
        return all(
            part.qos == ("regular_0" if size.values([part])[0] >= least else "regular_1") for part in job
        )

    return Rule({"queues": sections}, Aim(size.partitions, name, least), holds, lambda _: True)


def gpu_type(random: Random) -> Rule:
    kind = random.choice(["a100", "v100"])
    return requirement(
        {"RequireGpuType": kind},
        Aim(GPU_PARTITIONS),
        lambda job: all(part.gpu_types == {kind} for part in job),
        {"MinGpus": 1},
        lambda part: part.gpus >= 1,
    )


def not_exclusive(_: Random) -> Rule:
    return requirement(
        {"RequireExclusive": False},
        Aim((*CPU_PARTITIONS, "whole", "gpu")),
        lambda job: all(part.exclusive == "NO" for part in job),
    )


def cap_nodes(random: Random) -> Rule:
    most = random.choice(SIZES["Nodes"].upper_bounds)

    def holds(job: Allocation) -> bool:
        return all(len(part.nodes) <= most for part in job)

    sections = {"preprocess": [{"Label": "rule", "Apply": {"CapNodes": most}}]}
    return Rule(sections, Aim(PARTITIONS, "Nodes", most), holds, holds)


KINDS: dict[str, Callable[[Random], Rule]] = {
    **{end + name: partial(bound, end, name) for end in ("Max", "Min") for name in SIZES},
    "Ratio": ratio,
    "IfSize": if_size,
    "IfArch": if_arch,
    "IfGpuType": if_gpu_type,
    "Mixed": mixed,
    "IfPartition": if_partition,
    "Queues": queues,
    "GpuType": gpu_type,
    "NotExclusive": not_exclusive,
    "CapNodes": cap_nodes,
}


def applies(kind: str, select: str) -> bool:
    """Where memory is not a consumable resource, Slurm grants none."""
    return "Memory" in select or "Memory" not in kind
