"""What the example sites and the cookbook promise about sizes, and the lines that try to break each promise.

The cluster is idle, so `--spread-job` stands in for a crowded one. Updates, heterogeneous jobs, and Cori's
queues for 1,400 nodes and more are not covered; nor are the sites and recipes that are not named here.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from allocation import Component

CHECKOUT = Path(__file__).resolve().parents[2]
COOKBOOK = CHECKOUT / "docs/cookbook.md"

# The nodes of the shape mixed-large.
KNL, HASWELL, V100, A100 = "knl[0001-0100]", "hsw[0001-0400]", "gpu[01-14]", "gpu[15-18]"
# Those that some examples need besides.
C24, C40, C48, FAT = "hsw[0501-0508]", "hsw[0511-0518]", "hsw[0521-0528]", "hsw[0531-0534]"
TRAIN = "hsw[0541-0544]"
NODES = [
    f"NodeName={names} State=CLOUD Port=16830 Sockets=2 {hardware}"
    for names, hardware in {
        C24: "CoresPerSocket=12 ThreadsPerCore=1 RealMemory=96000",
        C40: "CoresPerSocket=20 ThreadsPerCore=1 RealMemory=96000",
        C48: "CoresPerSocket=24 ThreadsPerCore=1 RealMemory=384000",
        FAT: "CoresPerSocket=48 ThreadsPerCore=2 RealMemory=3100000",
        TRAIN: "CoresPerSocket=28 ThreadsPerCore=2 RealMemory=1030400 Gres=gpu:8",
    }.items()
]

# Ways to get more than was asked for.
GREEDY = [
    "--exclusive",
    "--exclusive=user",
    "--core-spec=1",
    "--mem=0",
    "--mem=100000",
    "-c 16 --mem-per-cpu=6000",
    "-c 1 --mem-per-cpu=40000",
    "-c 32 --threads-per-core=1",
    "--mincpus=40",
    "-n 60",
    "-n 8 --spread-job",
    "-N 1-4",
    "-N 2 -n 60",
]


@dataclass(frozen=True)
class Promise:
    """`holds` for whatever `command` is given. With `starts` it must start; with `tries` it may."""

    prose: str
    command: str
    holds: Callable[[Component], bool]
    starts: list[str]
    tries: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Example:
    """A policy's file, or the cookbook and a recipe's heading, and what the cluster needs for it."""

    policy: Path
    partitions: dict[str, str]
    promises: list[Promise]
    heading: str = ""
    qos: str = ""
    reservations: dict[str, str] = field(default_factory=dict)
    files: tuple[str, ...] = ()

    def text(self) -> str:
        text = self.policy.read_text()
        if not self.heading:
            return text
        return text.split(f"\n## {self.heading}\n")[1].split("```yaml title=policy.yaml\n")[1].split("```")[0]


def site(name: str) -> Path:
    return CHECKOUT / "site-policies" / name / "policy.yaml"


def all_on(job: Component, prefix: str) -> bool:
    return all(node.host.startswith(prefix) for node in job.nodes)


def has_half_haswells(job: Component) -> bool:
    is_half = all(node.cpus <= 32 and node.memory <= 64000 for node in job.nodes)
    return is_half and all_on(job, "hsw") and job.exclusive == "NO"


def has_whole_nodes(job: Component, cpus: int) -> bool:
    return all(node.cpus == cpus for node in job.nodes)


WHOLE = f"Nodes={KNL},{HASWELL} DefaultTime=10 OverSubscribe=EXCLUSIVE"
ARCHITECTURES = ["--prefer=knl", "-C haswell --prefer=knl", "-C knl --prefer=haswell", "-C knl|haswell"]

CORI = Example(
    site("cori"),
    files=("data/projects.txt", "extension/cori.wasm"),
    qos="gpu_a gpu_b flex interactive_haswell interactive_knl",
    partitions={
        **dict.fromkeys(["debug", "regular", "regularx"], WHOLE),
        **dict.fromkeys(["resv", "resv_shared"], f"Nodes={KNL},{HASWELL}"),
        "shared": "Nodes=hsw[0001-0060] DefaultTime=10 MaxNodes=1",
        "gpu": f"Nodes={V100}",
    },
    reservations={"course": "hsw[0391-0400],knl[0097-0100]"},
    promises=[
        Promise(
            "shared: up to half of one Haswell node",
            "sbatch -q shared",
            lambda job: len(job.nodes) == 1 and has_half_haswells(job),
            starts=["", "-c 32", "-n 32 --mem=64000", "-n 31 --mem-per-cpu=2000", "-p regular,shared"],
            tries=GREEDY + ARCHITECTURES,
        ),
        Promise(
            "reservation_shared: up to half of each Haswell node",
            "sbatch --reservation=course -t 10",
            lambda job: has_half_haswells(job) if job.qos == "resv_shared" else job.qos == "resv",
            starts=["", "-c 32 --mem=64000", "-N 2 -n 64", "-N 4 --ntasks-per-node=32", "--prefer=knl"],
            tries=GREEDY + ARCHITECTURES,
        ),
        Promise(
            "reservation: whole nodes",
            "sbatch --reservation=course -t 10 --exclusive",
            lambda job: job.qos == "resv" and (has_whole_nodes(job, 272) or has_whole_nodes(job, 64)),
            starts=["-C knl -N 2"],
            tries=["", "-C knl --prefer=haswell"],
        ),
        Promise(
            "gpu_b: at most 16 GPUs",
            "sbatch -A m2 -q gpu",
            lambda job: job.qos == "gpu_b" and 1 <= job.gpus <= 16,
            starts=["--gpus=16", "--gres=gpu:4 -n 8 --spread-job", "--gres=gpu:8 -N 1-4", "-G 1 --exclusive"],
            tries=["--gres=gpu:1 -N 3 --exclusive", "--gres=gpu:1 -N 3 --core-spec=1", "--gres=gpu:8 -n 200"],
        ),
        Promise(
            "regular_knl is for work that asks for KNL",
            "sbatch -q regular",
            lambda job: all_on(job, "knl") if job.qos == "regular_knl_1" else job.qos == "regular_1",
            starts=["", "-N 5", "-C knl -n 300", "-c 100", "--mem=0", "-w knl0001", *ARCHITECTURES],
        ),
        Promise(
            "flex: KNL jobs",
            "sbatch -q flex --time-min=5",
            lambda job: all_on(job, "knl"),
            starts=["-C knl", "-C knl --prefer=haswell"],
            tries=["", "-C knl|haswell"],
        ),
        Promise(
            "interactive: at most 64 nodes, under the QOS of their architecture",
            "salloc -q interactive -C haswell",
            lambda job: len(job.nodes) <= 64 and job.qos == "interactive_haswell" and all_on(job, "hsw"),
            starts=["-N 64", "-N 2-100", "-n 100 --spread-job", "--prefer=knl"],
            tries=["-n 65 -c 33", "-n 4000 --threads-per-core=1"],
        ),
    ],
)

EXCLUSIVE_NODES = Example(
    site("exclusive-nodes"),
    partitions=dict.fromkeys(["cpu", "serial", "maint"], f"Nodes={HASWELL}"),
    promises=[
        Promise(
            "jobs get whole nodes",
            "sbatch -q normal -t 10 -p cpu",
            lambda job: has_whole_nodes(job, 64),
            starts=["", "-n 100", "--oversubscribe", "--exclusive=user"],
        ),
        Promise(
            "a serial job shares one node",
            "sbatch -q normal -t 10 -p serial",
            lambda job: len(job.nodes) == 1 and job.exclusive != "NODE",
            starts=["", "-n 60", "-n 8 --spread-job"],
            tries=[*GREEDY, "-n 60 --threads-per-core=1", "-p serial,cpu"],
        ),
        Promise(
            "a job on several nodes needs --exclusive",
            "sbatch -q normal -t 10 -p maint",
            lambda job: len(job.nodes) == 1 or job.exclusive == "NODE",
            starts=["-n 60", "-n 100 --exclusive", "-N 1-4 --exclusive"],
            tries=[*GREEDY, "-n 60 --threads-per-core=1", "-n 100"],
        ),
    ],
)

FILLING = ["-N 2 -n 2", "-N 1-4 -n 48", "-N 2-4 -n 96", "-N 2 -n 48 -O", "-N 2 -n 80 -O", "-n 48", "-n 8 -O"]

WHOLE_NODES = Example(
    site("whole-nodes"),
    partitions={"c24": f"Nodes={C24}", "c40": f"Nodes={C40}"},
    promises=[
        Promise(
            "a job on several nodes fills them",
            "sbatch -t 10 -p c24",
            lambda job: len(job.nodes) == 1 or has_whole_nodes(job, 24),
            starts=["", "-n 8 --spread-job", "-N 2 -n 48", "-N 2 -n 4 -c 12"],
            tries=[*FILLING, "-w hsw[0501-0502]", "-N 1-4"],
        ),
        Promise(
            "any job in a whole-node family fills its nodes",
            "sbatch -t 10 -p c40",
            lambda job: has_whole_nodes(job, 40),
            starts=["-n 40", "-N 2 --ntasks-per-node=40", "-N 1-2 -n 80"],
            tries=[*FILLING, "", "-n 40 -O"],
        ),
    ],
)

STRICT_RATIOS = Example(
    site("strict-ratios"),
    partitions={"train": f"Nodes={TRAIN}", "bigmem": f"Nodes={FAT}"},
    promises=[
        Promise(
            "a GPU job takes CPUs and memory in the proportions of its node",
            "sbatch -A m1 -p train",
            lambda job: (
                job.cpus == 14 * job.gpus and all(n.memory <= 128800 * n.gpu_count for n in job.nodes)
            ),
            starts=[
                "--gres=gpu:1 -c 14",
                "--gres=gpu:2 -n 4 -c 7 -N 1 --mem=257600",
                "--gres=gpu:2 --cpus-per-gpu=14 --mem-per-gpu=128800",
                "--gres=gpu:1 -n 14 --spread-job --mem-per-cpu=9200",
                "--gres=gpu:4 -N 2 --ntasks-per-node=4 -c 14",
            ],
            tries=[
                *(
                    f"--gres=gpu:1 -n 14 {more}"
                    for more in ["--exclusive", "--threads-per-core=1", "-O", "-N 1-4"]
                ),
                "--gres=gpu:1 -c 14 --mincpus=40",
                "--gres=gpu:1 -N 2 -n 28 --mem-per-cpu=9200",
            ],
        ),
        Promise(
            "bigmem needs at least 96 CPUs",
            "sbatch -A m1 -p bigmem",
            lambda job: job.cpus >= 96,
            starts=["-n 96", "-N 2 -n 96"],
            tries=["-n 96 -O", "-n 90", "--exclusive"],
        ),
    ],
)

BEST_FIT = Example(
    site("best-fit-partitions"),
    qos="cpu48",
    partitions={
        **dict.fromkeys(["small", "medium"], f"Nodes={C48}"),
        "large": f"Nodes={FAT}",
        **dict.fromkeys(["spill2", "spill1", "spill0"], f"Nodes={C48}"),
    },
    promises=[
        Promise(
            "a job that takes a whole 48-core node belongs on one",
            "sbatch",
            lambda job: job.partition == "small",
            starts=["-c 48", "-n 48 --mem=100G", "-N 2 --ntasks-per-node=48"],
        ),
        Promise(
            "a job runs only in a partition that it fits",
            "sbatch -p spill0",
            lambda job: len(job.nodes) <= 2 and all(n.memory <= 180 * 1024 for n in job.nodes),
            starts=["", "-c 48 --mem=180G", "-n 20 --mem-per-cpu=4G", "-N 2 --ntasks-per-node=20"],
            tries=[*GREEDY, "-N 2 -n 40"],
        ),
    ],
)

GPU_PARTITIONS = Example(
    COOKBOOK,
    heading="GPU partitions",
    partitions={"gpu": f"Nodes={V100},{A100}", "cpu": f"Nodes={HASWELL}"},
    promises=[
        Promise(
            "GPU jobs go to gpu and get an allowed type; no other job runs there",
            "sbatch",
            lambda job: job.gpu_types == ({"a100"} if job.partition == "gpu" else set()),
            starts=[
                "-p cpu",
                "--gpus=1",
                "--gres=gpu:4 -N 2",
                "-n 2 --gpus-per-task=a100:1",
                "-G 1 --exclusive",
            ],
            tries=["--gres=gpu:8", "--gpus=v100:1", "-p gpu", "-p gpu,cpu", "-p gpu --exclusive"],
        )
    ],
)


def route(job: Component) -> tuple[str, str]:
    if len(job.nodes) >= 128:
        return "regular_0", "compute"
    return "regular_1", "bigmem" if max(node.memory for node in job.nodes) >= 500 * 1024 else "compute"


ROUTING = Example(
    COOKBOOK,
    heading="Routing",
    partitions={"compute": f"Nodes={HASWELL}", "bigmem": f"Nodes={FAT}"},
    promises=[
        Promise(
            "a job's queue is the one for its size",
            "sbatch",
            lambda job: (job.qos, job.partition) == route(job),
            starts=["", "-N 128", "-N 2-200", "-N 128-200", "-n 200 --spread-job", "-n 8200", "--mem=600G"],
            tries=[*GREEDY, "-n 5000 --threads-per-core=1", "-n 100 --mem-per-cpu=6G", "-n 130 -c 33"],
        )
    ],
)

PER_GPU = Example(
    COOKBOOK,
    heading="CPUs and memory per GPU",
    partitions={"a100": f"Nodes={A100}"},
    promises=[
        Promise(
            "16 CPUs and 120G for each GPU",
            "sbatch -p a100",
            lambda job: (
                job.cpus <= 16 * job.gpus and all(n.memory <= 120 * 1024 * n.gpu_count for n in job.nodes)
            ),
            starts=["--gpus=1", "--gpus=2 -c 32", "--gres=gpu:1 -n 16", "--gpus=2 -N 1 --mem=240G"],
            tries=[
                *(f"--gres=gpu:1 {more}" for more in GREEDY),
                "--gpus=4 -N 2 --mem=240G",
                "--gpus=2 -n 2 --mem=240G",
            ],
        )
    ],
)

HALF_A_NODE = Example(
    COOKBOOK,
    heading="Half a node",
    partitions={"shared": f"Nodes={HASWELL} MaxNodes=UNLIMITED"},
    promises=[
        Promise(
            "at most 32 CPUs and 60G of each node",
            "sbatch -p shared",
            lambda job: all(node.cpus <= 32 and node.memory <= 60 * 1024 for node in job.nodes),
            starts=["", "-N 2 -n 64", "-n 64", "-c 32 --mem=60G"],
            tries=GREEDY,
        )
    ],
)

INTERACTIVE = Example(
    COOKBOOK,
    heading="Interactive limits",
    partitions={"cpu": f"Nodes={HASWELL}", "gpu": f"Nodes={V100}"},
    promises=[
        Promise(
            "an interactive job has at most 2 nodes",
            "salloc -p cpu",
            lambda job: len(job.nodes) <= 2,
            starts=["", "-n 100", "-n 8 --spread-job", "-N 1-4"],
            tries=["-n 100 --threads-per-core=1", "-n 3 --mem-per-cpu=100G", "-p gpu --gpus=64"],
        )
    ],
)

EXAMPLES = {
    "cori": CORI,
    "exclusive-nodes": EXCLUSIVE_NODES,
    "whole-nodes": WHOLE_NODES,
    "strict-ratios": STRICT_RATIOS,
    "best-fit-partitions": BEST_FIT,
    "gpu-partitions": GPU_PARTITIONS,
    "routing": ROUTING,
    "per-gpu": PER_GPU,
    "half-a-node": HALF_A_NODE,
    "interactive": INTERACTIVE,
}
