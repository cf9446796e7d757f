"""Draws the jobs that crowd a cluster, leaving a few CPUs, GPUs and megabytes on most nodes."""

from random import Random

from controller import Hardware

# Each job takes the same from several nodes, since a job for each node would be slow to submit.
JOBS_FOR_EACH_KIND = 3


def draw(random: Random, kinds: dict[Hardware, list[str]], by_socket: bool) -> list[list[str]]:
    lines = []
    for kind, hosts in kinds.items():
        busy = random.sample(hosts, len(hosts) - random.randint(0, max(1, len(hosts) // 6)))
        for group in (busy[index::JOBS_FOR_EACH_KIND] for index in range(JOBS_FOR_EACH_KIND)):
            # Where whole sockets are allocated, a job on each would leave nothing.
            spared = (
                kind.cores * (kind.sockets - 1) if by_socket else random.choice([1, 1, 2, 2, 3, 4, 8, 12])
            )
            cpus = (kind.sockets * kind.cores - spared) * kind.threads
            memory = kind.memory - random.choice([4000, 16000, 40000, 64000, 90000])
            gpus = random.randrange(kind.gpus) if kind.gpus else 0
            line = f"-p all -t 240 -w {','.join(group)} -N {len(group)} -c {cpus} --mem={memory}"
            lines.append(line.split() + [f"--gres=gpu:{gpus}"] * bool(gpus))
    return lines
