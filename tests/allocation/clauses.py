"""Draws the policies for chains of updates. Each clause measures how far a started job is past it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from typing import Literal

from controller import EXEMPT_USER
from records import Record
from rules import SIZES, TOTALS

TIMES = (30, 60, 120)
# For each key, the value in which a rule applies and then others.
PLACES = {
    "QOS": ("regular", "normal", "shared"),
    "Partition": ("short", "cpu", "long"),
    "Account": ("m2", "m1"),
}


@dataclass(frozen=True)
class Clause:
    """A `limit` binds a job for as long as it runs. A `route` and a `hold` bind it as it starts."""

    kind: Literal["limit", "route", "hold"]
    excess: Callable[[Record], int]


@dataclass(frozen=True)
class Policy:
    """`bounds`, `place` and `routes` say what the chains should aim at: `routes` are what queues write."""

    sections: dict[str, object]
    clauses: list[Clause]
    bounds: dict[str, int]
    place: str = ""
    routes: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def holds_jobs(self) -> bool:
        return any(clause.kind == "hold" for clause in self.clauses)

    def __str__(self) -> str:
        """JSON is YAML."""
        return json.dumps({"exempt": [{"User": EXEMPT_USER}, {"ActorIsAdmin": True}], **self.sections})


def amounts(name: str, job: Record) -> list[int]:
    assert job.granted
    return [job.minutes] if name == "TimeLimit" else SIZES[name].values([job.granted])


def draw_bound(random: Random, name: str, end: str = "Max") -> int:
    if name == "TimeLimit":
        return random.choice(TIMES)
    return random.choice(SIZES[name].upper_bounds if end == "Max" else SIZES[name].lower_bounds)


def past(end: str, name: str, bound: int, job: Record) -> int:
    values = amounts(name, job)
    return max(0, max(values) - bound if end == "Max" else bound - min(values))


def one_rule(place: str, body: dict[str, object], tests: list[tuple[str, str, int]]) -> Policy:
    """A rule that applies everywhere, or only in the first of the `PLACES` of a key."""

    def excess(test: tuple[str, str, int], job: Record) -> int:
        return past(*test, job) if not place or job.values[place] == PLACES[place][0] else 0

    criteria = {"MatchingCriteria": {place.capitalize(): PLACES[place][0]}} if place else {}
    clauses = [Clause("limit", partial(excess, test)) for test in tests]
    bounds = {name: bound * (2 if end == "Min" else 1) for end, name, bound in tests}
    return Policy({"preprocess": [{"Label": "rule", **criteria, **body}]}, clauses, bounds, place)


def requirement(place: str, end: str, names: tuple[str, ...], random: Random) -> Policy:
    """A bound on one of these, and sometimes on the time as well."""
    name = random.choice(names)
    tests = [(end, name, draw_bound(random, name, end))]
    if name != "TimeLimit" and random.random() < 0.4:
        tests.append(("Max", "TimeLimit", draw_bound(random, "TimeLimit")))
    return one_rule(place, {"Requirements": {f"Require{e}{n}": bound for e, n, bound in tests}}, tests)


def cap(places: tuple[str, ...], random: Random) -> Policy:
    tests = [("Max", name, draw_bound(random, name)) for name in ("Nodes", "TimeLimit")]
    return one_rule(random.choice(places), {"Apply": {f"Cap{n}": bound for _, n, bound in tests}}, tests)


def queues(key: str, random: Random) -> Policy:
    """Large jobs get one QOS or partition and a limit on their time; the others get another."""
    name = random.choice(["Nodes", "Nodes", "Cpus"])
    least, minutes = random.choice(SIZES[name].upper_bounds[1:]), draw_bound(random, "TimeLimit")
    large, small = ("regular_0", "regular_1") if key == "QOS" else ("long", "short")
    write = f"Execution{key.capitalize()}"
    asked = {"Qos": ["normal", "regular"]} if key == "QOS" and random.random() < 0.5 else {}
    sections = {
        "large": {
            "MatchingCriteria": {**asked, f"Min{name}": least},
            "Requirements": {"RequireMaxTimeLimit": minutes},
            "Apply": {write: large},
        },
        "small": {**({"MatchingCriteria": asked} if asked else {}), "Apply": {write: small}},
    }

    def is_misrouted(job: Record) -> int:
        return job.values[key] != (large if amounts(name, job)[0] >= least else small)

    def overtime(job: Record) -> int:
        return past("Max", "TimeLimit", minutes, job) if amounts(name, job)[0] >= least else 0

    return Policy(
        {"queues": sections, **({"defaults": {"Qos": "regular"}} if asked else {})},
        [Clause("route", is_misrouted), Clause("limit", overtime)],
        {name: least, "TimeLimit": minutes},
        routes={key: (large, small)},
    )


def hold(random: Random) -> Policy:
    name = random.choice([*TOTALS, "Nodes", "TimeLimit"])
    most = draw_bound(random, name)
    rule = {"Label": "rule", "MatchingCriteria": {f"Min{name}": most + 1}, "Apply": {"ExecutionHold": True}}
    clause = Clause("hold", partial(past, "Max", name, most))
    return Policy({"preprocess": [rule]}, [clause], {name: most + 1})


KINDS: dict[str, Callable[[Random], Policy]] = {
    "MaxTotal": partial(requirement, "", "Max", TOTALS),
    "MaxPerNode": partial(requirement, "", "Max", tuple(name for name in SIZES if name not in TOTALS)),
    "Min": partial(requirement, "", "Min", tuple(SIZES)),
    "InQos": partial(requirement, "QOS", "Max", ("Nodes", "TimeLimit", *SIZES)),
    "InPartition": partial(requirement, "Partition", "Max", ("Nodes", "Cpus", "MemoryPerNode", "TimeLimit")),
    "InAccount": partial(requirement, "Account", "Max", ("Nodes", "TimeLimit", *SIZES)),
    "QosQueues": partial(queues, "QOS"),
    "PartitionQueues": partial(queues, "Partition"),
    "Cap": partial(cap, ("", "", *PLACES)),
    "Hold": hold,
}


def draw(random: Random, kind: str) -> Policy:
    """Some sites turn the note off, so that every job is judged by its record alone."""
    policy = KINDS[kind](random)
    settings = {"settings": {"Note": False}} if random.random() < 0.2 else {}
    return replace(policy, sections=policy.sections | settings)
