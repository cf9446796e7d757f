"""Draws ordinary sbatch lines: first the job that a user has in mind, then one of the ways to ask for it."""

from dataclasses import dataclass
from random import Random

CPU_PARTITIONS = (
    *["cpu"] * 6,
    *["mixed"] * 3,
    *[
        "",
        "whole",
        "memcap",
        "memdef",
        "memnode",
        "few",
        "long,short",
        "few,cpu",
        "cpu,whole",
        "memdef,mixed",
    ],
)
GPU_PARTITIONS = (*["gpu"] * 8, *["gpudef"] * 3, "gpudef,gpu", "old")
PARTITIONS = CPU_PARTITIONS + GPU_PARTITIONS


@dataclass(frozen=True)
class Aim:
    """Where a rule's lines should go, which size should be near which bound, and whether to mix nodes."""

    partitions: tuple[str, ...] = PARTITIONS
    size: str = ""
    bound: int = 0
    mixes: bool = False


@dataclass
class Job:
    """What a user has in mind. `tasks`, `gpus` and `memory` are for each node; `cpus` is for each task."""

    partition: str
    nodes: int
    tasks: int
    cpus: int
    gpus: int
    memory: int

    @property
    def host_format(self) -> tuple[str, int, int]:
        """How the partition's hosts are named, and the first and last of their numbers."""
        if self.partition in GPU_PARTITIONS:
            return "gpu[{:02}-{:02}]", 1, 10
        return ("knl[{:04}-{:04}]", 1, 12) if "mixed" in self.partition else ("hsw[{:04}-{:04}]", 1, 32)


def near(random: Random, bound: int) -> int:
    sizes = [bound // 4, bound // 2, bound // 2, bound * 3 // 4, bound, bound, bound, bound + 1, bound * 2]
    return max(1, random.choice(sizes))


def divisor(random: Random, number: int, most: int) -> int:
    return random.choice([n for n in (1, 1, 2, 3, 4, 5, 8, 10, 16) if number % n == 0 and n <= most])


def draw_job(random: Random, aim: Aim) -> Job:
    partition = random.choice(aim.partitions)
    has_gpus = partition in GPU_PARTITIONS and random.random() < 0.92
    nodes = random.choice([1, 1, 1, 1, 2, 2, 2, 3, 4, 4, 8])
    cpus = random.choice([1, 2, 4, 4, 6, 8, 8, 12, 16, 20, 32, 64])
    gpus = random.choice([1, 1, 1, 2, 2, 3, 4, 4, 8]) * has_gpus
    memory = random.choice([1, 2, 4, 8, 16, 32, 64]) * 1024
    size = near(random, aim.bound)
    match aim.size:
        case "Nodes":
            nodes = size
        case "Cpus":
            nodes = max(divisor(random, size, 4), -(-size // 64))
            cpus = size // nodes
        case "Gpus" if has_gpus:
            nodes = max(divisor(random, size, 4), -(-size // 8))
            gpus = size // nodes
        case "CpusPerNode":
            cpus = min(size, 64)
        case "GpusPerNode" if has_gpus:
            gpus = min(size, 8)
        case "MemoryPerNode":
            memory = size + 1023 * (size == aim.bound + 1)
        case "CpusPerGpu" if has_gpus:
            cpus = min(size * gpus, 80)
    tasks = random.choice([1, cpus, divisor(random, cpus, cpus), *[gpus] * (3 if gpus else 0)])
    return Job(partition, nodes, tasks, max(1, cpus // tasks), gpus, memory)


def task_options(random: Random, job: Job) -> list[str]:
    nodes, tasks = f"-N {job.nodes}", f"-n {job.nodes * job.tasks}"
    per_node = f"--ntasks-per-node={job.tasks}"
    fewest = random.randint(max(1, job.nodes // 2), job.nodes)
    span = f"-N {fewest}-{job.nodes + random.choice([1, 2, job.nodes])}"
    ways = [[tasks]] * 5 + [[nodes, tasks]] * 3 + [[nodes, per_node]] * 4 + [[nodes]] * 2
    ways += [[tasks, per_node], [span], [span, tasks], [span, per_node], []]
    return random.choice(ways)


def gpu_options(random: Random, job: Job, has_tasks: bool) -> list[str]:
    kind = random.choice(
        ["", "", "", "", "v100:", "a100:" if job.gpus <= 4 and job.partition == "gpu" else ""]
    )
    ways = [f"--gres=gpu:{kind}{job.gpus}"] * 4 + [f"--gpus={kind}{job.gpus * job.nodes}"] * 3
    ways += [f"--gpus-per-node={kind}{job.gpus}"] * 2
    if has_tasks and job.gpus % job.tasks == 0:
        ways += [f"--gpus-per-task={kind}{job.gpus // job.tasks}"] * 3
    return [random.choice(ways)]


def megabytes(size: int) -> str:
    """Rounded down to a number that a person would type."""
    return f"{size // 1024}G" if size >= 1024 else f"{max(100, size // 100 * 100)}M"


def memory_options(random: Random, job: Job) -> list[str]:
    ways = [f"--mem={megabytes(job.memory)}"] * 3
    ways += [f"--mem-per-cpu={megabytes(job.memory // (job.tasks * job.cpus))}"] * 2
    if job.gpus:
        ways += [f"--mem-per-gpu={megabytes(job.memory // job.gpus)}"] * 2
    return [random.choice(ways)]


def feature_options(random: Random, job: Job) -> list[str]:
    ways = ["-C knl", "-C haswell"] * 4 + ["--prefer=knl", "--prefer=haswell", "-C quad", "-C knl|haswell"]
    ways += ["-C knl&quad", "-C haswell --prefer=knl"]
    if job.nodes > 1:
        ways += [f"-C [knl*{job.nodes // 2}&haswell*{job.nodes - job.nodes // 2}]"]
    return [random.choice(ways)]


def rare_options(random: Random, job: Job) -> list[str]:
    """`--exclusive=user` is left out: a make-believe node keeps its owner after the job is cancelled."""
    name, first, last = job.host_format
    start = random.randint(first, max(first, last - job.nodes))
    ways = [
        f"--ntasks-per-socket={max(1, job.tasks // 2)}",
        "--ntasks-per-core=1",
        f"--mincpus={job.tasks * job.cpus}",
        "--threads-per-core=1",
        "--hint=nomultithread",
        "--hint=compute_bound",
        "--overcommit",
        "--spread-job",
        "--use-min-nodes",
        "--core-spec=2",
        "-w " + name.format(start, min(last, start + job.nodes - 1)),
        "-x " + name.format(first, start),
        "-M cori",
    ]
    if job.gpus:
        ways += [f"--ntasks-per-gpu={max(1, job.tasks // job.gpus)}"]
    return [random.choice(ways)]


def mixing_options(random: Random, job: Job) -> list[str]:
    """Slurm seldom gives a job two kinds of node. These leave it one node of a kind, or name some."""
    all_but_one, one_of_each = {
        "gpu": (["gpu[02-10]", "gpu[12-14]"], ["gpu10", "gpu11"]),
        "mixed": (["hsw[0034-0040]", "knl[0002-0012]"], ["hsw0033", "knl0001"]),
    }[job.partition]
    ways = [f"-x {hosts}" for hosts in (*all_but_one, ",".join(all_but_one))]
    ways += [f"-w {hosts}" for hosts in (*one_of_each, ",".join(one_of_each))]
    return [random.choice(ways), *random.choice([[], ["--exclusive"]])]


def draw_component(random: Random, aim: Aim) -> list[str]:
    job = draw_job(random, aim)
    options = [f"-p {job.partition}"] * bool(job.partition) + task_options(random, job)
    if job.gpus and random.random() < 0.15:
        options += [f"--cpus-per-gpu={max(1, job.tasks * job.cpus // job.gpus)}"]
    elif job.cpus > 1 and random.random() < (0.95 if "Cpus" in aim.size else 0.6):
        options += [f"-c {job.cpus}"]
    if job.gpus and random.random() < 0.03:
        options += [f"--gpus-per-socket={max(1, job.gpus // 2)} --sockets-per-node={min(2, job.gpus)}"]
    elif job.gpus:
        options += gpu_options(random, job, any("-n" in option for option in options))
    if random.random() < 0.02:
        options += ["--mem=0"]
    elif random.random() < (0.8 if aim.size == "MemoryPerNode" else 0.3):
        options += memory_options(random, job)
    if aim.mixes:
        options += mixing_options(random, job)
    elif job.partition == "mixed" and random.random() < 0.7:
        options += feature_options(random, job)
    if random.random() < 0.07:
        options += ["--exclusive"]
    if random.random() < 0.2:
        options += rare_options(random, job)
    words = " ".join(options).split()
    # Slurm 24.11.5 crashes if it has to spread a job that has a total of GPUs, with or without a plugin.
    if any(word.startswith(("--gpus=", "--gpus-per-task=", "--ntasks-per-gpu=")) for word in words):
        return [word for word in words if word != "--spread-job"]
    return words


def draw(random: Random, aim: Aim) -> list[str]:
    """The words between `sbatch` and the script."""
    line = draw_component(random, aim)
    # Few are heterogeneous, since such a job takes a second or two to start.
    if random.random() < 0.01:
        line += [":", *(draw_component(random, aim) or ["-n", "1"])]
    return line
