"""What Slurm has granted to a job, read from `scontrol -d show job`."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Node:
    """A job's share of one node. `cpus` counts every thread of the cores that it holds; `memory` is in MB."""

    host: str
    cpus: int
    gpus: dict[str, int]
    memory: int

    @property
    def gpu_count(self) -> int:
        return sum(self.gpus.values())


@dataclass(frozen=True)
class Component:
    """A job, or one part of a heterogeneous job. `cpus` is what accounting charges."""

    partition: str
    qos: str
    exclusive: str
    cpus: int
    nodes: list[Node]

    @property
    def gpus(self) -> int:
        return sum(node.gpu_count for node in self.nodes)

    @property
    def gpu_types(self) -> set[str]:
        return {name for node in self.nodes for name in node.gpus}

    def __str__(self) -> str:
        hosts: dict[str, list[str]] = {}
        for node in self.nodes:
            gpus = "".join(f"/{count}x{name}" for name, count in node.gpus.items())
            hosts.setdefault(f"{node.cpus}cpu/{node.memory}M{gpus}", []).append(node.host)
        shares = " + ".join(f"{len(names)}*{share}@{names[0]}" for share, names in hosts.items())
        return (
            f"nodes={len(self.nodes)} cpus={self.cpus} gpus={self.gpus} partition={self.partition} "
            f"qos={self.qos} exclusive={self.exclusive} ({shares})"
        )


Allocation = list[Component]


def numbers(ranges: str) -> list[str]:
    """Spells out `01-03,07`, keeping the width."""
    ends = [part.split("-") for part in ranges.split(",")]
    return [str(n).zfill(len(end[0])) for end in ends for n in range(int(end[0]), int(end[-1]) + 1)]


def hosts(hostlist: str) -> list[str]:
    parts = re.findall(r"([^,\[]+)(?:\[([^\]]+)\])?", hostlist)
    return [name + number for name, ranges in parts for number in (numbers(ranges) if ranges else [""])]


def gpus(gres: str) -> dict[str, int]:
    terms = re.findall(r"gpu(?::([a-z]\w*))?:(\d+)", gres)
    return {name or "gpu": int(count) for name, count in terms if int(count)}


def value(record: str, key: str) -> str:
    found = re.search(rf"(?:^|\s){key}=(\S*)", record)
    if not found:
        raise ValueError(f"scontrol shows no {key} in: {record}")
    return found[1]


def exclusive(record: str) -> str:
    """`NO`, `NODE`, `USER`, `MCS` or `TOPO`. Before 26.05, Slurm shows it as a kind of oversubscription."""
    if " Exclusive=" in record:
        return value(record, "Exclusive")
    shown = value(record, "OverSubscribe")
    return {"OK": "NO", "YES": "NO", "NO": "NODE"}.get(shown, shown)


def component(record: str) -> Component:
    shares = re.findall(r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", record)
    nodes = [
        Node(host, len(numbers(ids)), gpus(gres), int(memory))
        for hostlist, ids, memory, gres in shares
        for host in hosts(hostlist)
    ]
    # An update can give a job more nodes than tasks. Slurm then charges for nodes on which it grants nothing.
    shared = {node.host for node in nodes}
    nodes += [Node(host, 0, {}, 0) for host in hosts(value(record, "NodeList")) if host not in shared]
    tres = dict(term.split("=") for term in value(record, "(?:Alloc)?TRES").split(","))
    found = Component(
        value(record, "Partition"), value(record, "QOS"), exclusive(record), int(tres["cpu"]), nodes
    )
    if len(nodes) != int(tres["node"]):
        raise ValueError(f"the nodes do not add up in: {record}")
    return found


def parse(text: str) -> Allocation | None:
    """Returns `None` unless every component has its nodes."""
    records = text.strip().split("\n\n")
    if any(value(record, "JobState") not in ("RUNNING", "CONFIGURING") for record in records):
        return None
    return [component(record) for record in records]
