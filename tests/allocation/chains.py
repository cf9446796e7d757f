"""Draws chains: a job, and the `scontrol` commands that its owner and the administrators then give."""

from dataclasses import dataclass, field
from random import Random

import lines
from clauses import PLACES, Policy
from controller import USER
from lines import GPU_PARTITIONS, Aim

ADMINISTRATORS = ("root", "oper")
HELD, DEFERRED, ARRAY = "-H", "--begin=now+1hour", "--array=0-1"
# Slurm fails each of these at another point of an update by the owner, and keeps the earlier changes.
FAILING = (
    "CPUsPerTask=0",
    "CPUsPerTask=0",
    "NumTasks=0",
    "Features=nosuch",
    "Dependency=afterok:60000000",
    "Licenses=nosuch",
    "Licenses=matlab:99",
    "ReqNodeList=nosuch",
    "ExcNodeList=nosuch",
    "ReservationName=nosuch",
    "TimeLimit=43200",
    "TimeMin=43200",
    "Gres=nosuch:1",
    "Nice=-5",
    "Priority=900000",
    "OverSubscribe=YES",
    "TasksPerNode=2",
    "Deadline=2001-01-01",
)
GRANTS = ("TimeLimit=230", "TimeLimit=230", "NumNodes=9-9 NumTasks=9")
SMALL = {"NumNodes": (1, 1, 2), "TimeLimit": (5, 9, 20), "CPUsPerTask": (1, 2), "MinMemoryNode": (512, 1024)}


@dataclass(frozen=True)
class Step:
    """One `scontrol` command, for the whole job or for one task of its array."""

    user: str
    verb: str
    changes: dict[str, str] = field(default_factory=dict)
    task: int | None = None

    def words(self, job: str) -> list[str]:
        target = job if self.task is None else f"{job}_{self.task}"
        changes = [f"{key}={value}" for key, value in self.changes.items()]
        return ["scontrol", self.verb, f"job={target}" if changes else target, *changes]

    def reaches(self, task: int) -> bool:
        return self.task in (None, task)

    def __str__(self) -> str:
        return f"{self.user}: {' '.join(self.words('$J'))}"


@dataclass(frozen=True)
class Chain:
    """An `old` job was queued while the controller had no plugin, so it has no note and was never judged."""

    line: list[str]
    steps: list[Step]
    is_old: bool = False


def uses_gpus(policy: Policy) -> bool:
    return any("Gpus" in name for name in policy.bounds)


def near(random: Random, policy: Policy, name: str, usual: tuple[int, ...]) -> int:
    bound = policy.bounds.get(name)
    return lines.near(random, bound) * random.choice([1, 1, 1, 2]) if bound else random.choice(usual)


def draw_size(random: Random, policy: Policy) -> dict[str, str]:
    """Mostly a key that bears on what the policy bounds."""
    nodes = min(12, near(random, policy, "Nodes", (1, 2, 2, 3, 4, 8)))
    cpus = near(random, policy, "Cpus", (4, 8, 16, 64))
    per_node = min(64, near(random, policy, "CpusPerNode", (2, 4, 8, 16, 32)))
    gpus = min(8, near(random, policy, "GpusPerNode", (1, 2, 4, 8)))
    memory = near(random, policy, "MemoryPerNode", (1024, 8192, 32768))
    count = [f"NumNodes={nodes}", f"NumNodes={nodes}-{nodes}", f"NumNodes={max(1, nodes // 2)}-{nodes}"]
    hosts = f"gpu[01-{min(10, nodes):02}]" if uses_gpus(policy) else f"hsw[0001-{nodes:04}]"
    each = [f"CPUsPerTask={per_node}", f"MinCPUsNode={per_node}", f"NumTasks={cpus}", f"NumCPUs={cpus}"]
    ways = {
        "Nodes": [*count, *count, f"ReqNodeList={hosts}", f"NumTasks={cpus}", f"NumCPUs={cpus * 4}"],
        "Cpus": [*each, *each, *count],
        "CpusPerNode": [*each, count[0]],
        "Gpus": [f"Gres=gpu:{gpus}", f"Gres=gpu:{gpus}", f"TresPerJob=gres/gpu:{gpus}", *count],
        "GpusPerNode": [f"Gres=gpu:{gpus}", f"Gres=gpu:{gpus}", f"TresPerJob=gres/gpu:{gpus}", count[0]],
        "MemoryPerNode": [f"MinMemoryNode={memory}"] * 3 + [f"MinMemoryCPU={memory // 8}", *each[:2]],
        "TimeLimit": [f"TimeLimit={near(random, policy, 'TimeLimit', (10, 60, 200))}"],
    }
    name = random.choice([*policy.bounds] * 4 + ["Nodes", "Cpus", "MemoryPerNode", "TimeLimit"])
    return pairs(random.choice(ways[name]))


def pairs(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in text.split())}


def draw_move(random: Random, policy: Policy) -> dict[str, str]:
    if policy.place and random.random() < 0.8:
        return {policy.place: random.choice([PLACES[policy.place][0]] * 3 + [*PLACES[policy.place]])}
    ways = [f"{key}={value}" for key, values in PLACES.items() for value in values]
    ways += [f"{key}={value}" for key, values in policy.routes.items() for value in values] * 2
    ways += ["Partition=whole", "Partition=memdef", "Partition=long,short", "Partition=gpu Gres=gpu:1"]
    if "Partition" in policy.routes:
        # These queues would send a job with GPUs to a partition that has none.
        ways = [way for way in ways if "gpu" not in way]
    if uses_gpus(policy):
        ways = [way for way in ways if "Partition" not in way] + ["Partition=gpudef", "Partition=gpu"]
    return pairs(random.choice(ways))


def draw_shrink(random: Random, keys: list[str]) -> dict[str, str]:
    key = random.choice(keys)
    return {key: str(random.choice(SMALL[key]))}


def draw_dodge(random: Random, policy: Policy) -> dict[str, str]:
    """A change that the policy accepts as a whole, and whose first part alone would get round it."""
    if policy.routes:
        name, least = next(iter(policy.bounds.items()))
        sizes = [{"NumNodes": f"{n}-{n}"} for n in (1, least)] if name == "Nodes" else []
        sizes = sizes or [{"NumNodes": "1-2", "NumTasks": str(n), "CPUsPerTask": "1"} for n in (2, least)]
        return random.choice(sizes) | {"TimeLimit": str(policy.bounds["TimeLimit"])}
    fixes = {
        "Nodes": "NumNodes=1-1",
        "Cpus": "NumNodes=1-1 NumTasks=2 CPUsPerTask=1 MinCPUsNode=1",
        "CpusPerNode": "NumNodes=1-1 NumTasks=2 CPUsPerTask=1 MinCPUsNode=1",
        "Gpus": "NumNodes=1-1 Gres=gpu:1",
        "GpusPerNode": "Gres=gpu:1",
        "MemoryPerNode": "MinMemoryNode=1024",
        "TimeLimit": "TimeLimit=20",
    }
    move = {policy.place: PLACES[policy.place][0]} if policy.place else {}
    return move | pairs(" ".join(fixes[name] for name in policy.bounds))


def draw_changes(random: Random, policy: Policy, is_running: bool) -> dict[str, str]:
    size, move = draw_size(random, policy), draw_move(random, policy)
    both = move | size | (draw_size(random, policy) if random.random() < 0.3 else {})
    shrink = draw_shrink(random, ["NumNodes", "TimeLimit"] * 2 + ([] if is_running else [*SMALL]))
    failing = pairs(random.choice(FAILING))
    # Slurm changes these before anything else.
    early = pairs(random.choice(["ExcNodeList=hsw0032", "Comment=note", "ReqNodeList="]))
    if is_running:
        return random.choice([shrink] * 5 + [size, move, move | shrink, shrink | failing])
    whole = [size] * 4 + [shrink] * 4 + [move] * 2 + [both] * 2 + [move | shrink, early | size]
    broken = [both, both, move | shrink, move | shrink, size, early | both]
    if policy.place or policy.routes:
        dodge = draw_dodge(random, policy)
        whole += [dodge, dodge]
        broken += [dodge] * 7 + [early | dodge] * 2
    return random.choice(whole + [changes | failing for changes in broken])


def draw_step(random: Random, policy: Policy, line: list[str], is_old: bool) -> Step:
    task = random.choice([None, 0, 1]) if ARRAY in line else None
    is_running = HELD not in line and DEFERRED not in line
    verb = random.choice(["update"] * (4 if policy.holds_jobs else 16) + ["hold", "uhold", "release"])
    if is_old or random.random() < 0.8:
        return Step(USER, verb, draw_changes(random, policy, is_running) if verb == "update" else {}, task)
    user = random.choice(ADMINISTRATORS)
    if verb != "update":
        return Step(user, random.choice([verb, "release"]), task=task)
    if random.random() < 0.25:
        return Step("root", verb, {"AdminComment": "overwritten"}, task)
    more = pairs(random.choice(GRANTS)), draw_size(random, policy), draw_move(random, policy)
    return Step(user, verb, random.choice(more), task)


def draw_request(random: Random, policy: Policy) -> list[str]:
    name, bound = next(iter(policy.bounds.items()))
    partitions = GPU_PARTITIONS if uses_gpus(policy) else ("cpu", "cpu", "cpu", "long", "short", "")
    # A job outside the place where a rule applies should be too large for it.
    aim = Aim(partitions, name, bound * (2 if policy.place else 1))
    line = lines.draw_component(random, aim)
    if random.random() < 0.8:
        line += ["-t", str(min(240, near(random, policy, "TimeLimit", (10, 30, 60, 120))))]
    if policy.place and random.random() < 0.2:
        line += [f"--{policy.place.lower()}={PLACES[policy.place][0]}"]
    return line


def draw(random: Random, policy: Policy) -> Chain:
    line, is_old = draw_request(random, policy), random.random() < 0.2
    if is_old:
        # This is also how a job looks that the policy has routed, once its note is gone.
        line += [f"--{key.lower()}={random.choice(values)}" for key, values in policy.routes.items()]
    line += random.choice([[HELD], [HELD], [DEFERRED], [DEFERRED], *[[]] * (0 if is_old else 1)])
    line += [ARRAY] * (random.random() < 0.15)
    steps = [draw_step(random, policy, line, is_old) for _ in range(random.randint(1, 4))]
    if not is_old and random.random() < 0.15:
        # The owner then changes a job that has more than the policy gives.
        grant = Step(random.choice(ADMINISTRATORS), "update", pairs(random.choice(GRANTS)))
        steps = [grant, *steps[:3]]
    return Chain(line, steps, is_old)


def as_submission(line: list[str], steps: list[Step]) -> list[str] | None:
    """The line that asks at once for what these steps lead to, if sbatch has an option for each change."""
    options = {
        "NumNodes": "--nodes=",
        "NumTasks": "--ntasks=",
        "CPUsPerTask": "--cpus-per-task=",
        "MinCPUsNode": "--mincpus=",
        "MinMemoryNode": "--mem=",
        "MinMemoryCPU": "--mem-per-cpu=",
        "TimeLimit": "--time=",
        "ReqNodeList": "--nodelist=",
        "ExcNodeList": "--exclude=",
        **{key: f"--{key.lower()}=" for key in (*PLACES, "Gres", "Comment")},
    }
    changes = [change for step in steps for change in step.changes.items()]
    changes = [
        (key, value) for key, value in changes if key != "AdminComment" and f"{key}={value}" not in FAILING
    ]
    if any(key not in options for key, _ in changes):
        return None
    # The last of two options wins.
    kept = [word for word in line if word not in (HELD, DEFERRED, ARRAY)]
    if any(key.startswith("MinMemory") for key, _ in changes):
        kept = [word for word in kept if not word.startswith("--mem")]
    return kept + [options[key] + value for key, value in changes]
