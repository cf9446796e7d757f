"""Draws requests for slurmrestd, which does none of sbatch's arithmetic, and sends them.

A line is words of `member=value`. `:` begins another component, and `then` an update to the held job.
"""

import json
import re
from random import Random

import controller
import lines

Members = dict[str, object]

THEN = "then"
NUMBERS = {
    "-n": "tasks",
    "-c": "cpus_per_task",
    "--ntasks-per-node": "tasks_per_node",
    "--ntasks-per-socket": "tasks_per_socket",
    "--ntasks-per-core": "tasks_per_core",
    "--ntasks-per-gpu": "ntasks_per_tres",
    "--mincpus": "minimum_cpus_per_node",
    "--sockets-per-node": "sockets_per_node",
    "--threads-per-core": "threads_per_core",
    "--core-spec": "core_specification",
}
TEXTS = {
    "-p": "partition",
    "-C": "constraints",
    "--prefer": "prefer",
    "-w": "required_nodes",
    "-x": "excluded_nodes",
}
GPUS = {
    "--gres": "tres_per_node",
    "--gpus-per-node": "tres_per_node",
    "--gpus": "tres_per_job",
    "--gpus-per-task": "tres_per_task",
    "--gpus-per-socket": "tres_per_socket",
    "--cpus-per-gpu": "cpus_per_tres",
}
SWITCHES: dict[str, Members] = {
    "--exclusive": {"shared": ["none"]},
    "--overcommit": {"overcommit": True},
    "--spread-job": {"flags": ["SPREAD_JOB"]},
    "--use-min-nodes": {"flags": ["PREFER_MINIMUM_NODE_COUNT"]},
    "--hint": {"threads_per_core": 1},
    "-M": {},
}


def megabytes(size: str) -> int:
    return int(size.rstrip("MG")) * (1024 if size.endswith("G") else 1)


def members_of(random: Random, option: str, value: str) -> Members:
    """How a portal's author would spell one of sbatch's options."""
    if option == "-N":
        fewest, _, most = value.partition("-")
        ends = {"minimum_nodes": int(fewest)}, {"maximum_nodes": int(most or fewest)}
        return random.choice([{"nodes": value}, ends[0] | ends[1], ends[0] | ends[1], *ends])
    if option in ("--mem", "--mem-per-cpu"):
        return {"memory_per_node" if option == "--mem" else "memory_per_cpu": megabytes(value)}
    if option == "--mem-per-gpu":
        return {"memory_per_tres": f"gres/gpu:{megabytes(value)}"}
    if option in GPUS:
        kind, _, count = ("gpu:" + value.removeprefix("gpu:")).rpartition(":")
        return {GPUS[option]: f"gres/{kind}{random.choice('::=')}{count}"}
    if option in NUMBERS:
        return {NUMBERS[option]: int(value)}
    return {TEXTS[option]: value} if option in TEXTS else SWITCHES[option]


def beyond_sbatch(random: Random, has_gpus: bool) -> Members:
    """Members that sbatch has no option for, or that it refuses beside others."""
    few, many = random.choice([1, 2, 2, 3, 4]), random.choice([4, 8, 16, 24, 64, 100])
    zero = random.choice(["tasks", "minimum_nodes", "maximum_nodes", "cpus_per_task", "minimum_cpus"])
    ways: list[Members] = [{"minimum_cpus": many}] * 4 + [
        {"maximum_cpus": many},
        {"minimum_cpus": many, "maximum_cpus": many * few},
        {"minimum_cpus_per_node": many},
        {"overcommit": False},
        {"tasks": many},
        {"tasks_per_node": few},
        {"tasks_per_board": few},
        {"minimum_boards_per_node": 1, "minimum_sockets_per_board": 2},
        {"cpus_per_task": few},
        {"memory_per_cpu": many * 100},
        {"contiguous": True},
        {"flags": ["EXACT_MEMORY_REQUESTED"]},
        {"flags": ["EXACT_CPU_COUNT_REQUESTED", "EXACT_TASK_COUNT_REQUESTED"]},
        {zero: 0},
    ]
    if has_gpus:
        lists = ("tres_per_job", "tres_per_node", "tres_per_task", "cpus_per_tres")
        ways += [{name: f"gres/gpu:{few}"} for name in lists] * 2
        ways += [{"ntasks_per_tres": few}, {"memory_per_tres": f"gres/gpu:{many * 500}"}] * 2
    else:
        ways += [{"tres_per_task": f"cpu={many}"}]
    return random.choice(ways)


def draw_component(random: Random, aim: lines.Aim) -> Members:
    members: Members = {}
    for option, value in re.findall(
        r"(-\w|--[\w-]+)(?:[= ]([^-\s]\S*))?", " ".join(lines.draw_component(random, aim))
    ):
        members |= members_of(random, option, value)
    while random.random() < 0.35:
        members |= beyond_sbatch(random, members.get("partition") in lines.GPU_PARTITIONS)
    # As with sbatch, Slurm 24.11.5 crashes if it has to spread a job that has a total of GPUs.
    if members.keys() & {"tres_per_job", "tres_per_task", "ntasks_per_tres"} and "SPREAD" in str(members):
        del members["flags"]
    return members


def words(members: Members) -> list[str]:
    return [f"{name}={json.dumps(value, separators=(',', ':'))}" for name, value in members.items()]


def draw(random: Random, aim: lines.Aim) -> list[str]:
    job = draw_component(random, aim)
    if random.random() < 0.01:
        return [*words(job), ":", *words(draw_component(random, aim))]
    if random.random() < 0.7:
        return words(job)
    other = draw_component(random, lines.Aim((str(job.get("partition", "")),), aim.size, aim.bound))
    other.pop("partition", None)
    update = dict(random.sample(list(other.items()), min(len(other), random.choice([1, 1, 2]))))
    if not update or random.random() < 0.4:
        update |= beyond_sbatch(random, job.get("partition") in lines.GPU_PARTITIONS)
    return [*words(job), THEN, *words(update)]


def post(user: str, path: str, content: Members) -> tuple[str | None, str]:
    """The new job's id if there is one, and the errors."""
    body = json.dumps(content)
    done = controller.run_as(user, "post-to-slurmrestd", path, body)
    if done.returncode:
        raise RuntimeError(f"slurmrestd did not answer {body}: {done.stdout}{done.stderr}")
    answer = json.loads(done.stdout)
    errors = " ".join(f"{error.get('description', '')} {error['error']}" for error in answer["errors"])
    job = answer.get("job_id")
    return str(job) if job else None, errors


def parse(line: list[str]) -> Members:
    return {name: json.loads(value) for name, _, value in (word.partition("=") for word in line)}


def submit(user: str, line: list[str], name: str) -> tuple[str | None, str]:
    """Like `controller.sbatch`. A job is released whether or not its update was accepted."""
    needed = {
        "name": name,
        "script": "#!/bin/sh\ntrue\n",
        "environment": ["A=b"],
        "current_working_directory": "/tmp",
    }
    if ":" in line:
        at = line.index(":")
        return post(user, "job/submit", {"jobs": [needed | parse(line[:at]), needed | parse(line[at + 1 :])]})
    if THEN not in line:
        return post(user, "job/submit", {"job": needed | parse(line)})
    at = line.index(THEN)
    job, errors = post(user, "job/submit", {"job": needed | parse(line[:at]) | {"hold": True}})
    if job:
        post(user, f"job/{job}", parse(line[at + 1 :]))
        controller.run_as(user, "scontrol", "release", job)
    return job, errors
