"""Plays sbatch lines on a slurmctld of a mixed shape. All of this runs inside the cluster's namespaces."""

import os
import pwd
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import allocation
from allocation import Allocation

T = TypeVar("T")
Submit = Callable[[str, list[str], str], tuple[str | None, str]]

USER, EXEMPT_USER = "alice", "bob"


@dataclass(frozen=True)
class Outcome:
    """What came of a line. `words` are sbatch's complaint, or the reason why the job waits."""

    accepted: bool
    allocation: Allocation | None = None
    words: str = ""

    def __str__(self) -> str:
        if self.allocation:
            return " : ".join(map(str, self.allocation))
        return f"{'waits' if self.accepted else 'rejected'} ({self.words})"


@dataclass(frozen=True)
class Hardware:
    """One kind of node."""

    sockets: int
    cores: int
    threads: int
    memory: int
    gpus: int


def state_folder() -> Path:
    return Path(os.environ["SLURM_CONF"]).parent.parent


def must(*words: str) -> str:
    """The output of root's command, which has to succeed."""
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE).stdout


def run_as(user: str, *words: str) -> subprocess.CompletedProcess[str]:
    login = pwd.getpwnam(user)
    environment = {name: os.environ[name] for name in ("PATH", "SLURM_CONF")}
    identity = {"user": login.pw_uid, "group": login.pw_gid, "extra_groups": []}
    return subprocess.run(words, check=False, text=True, capture_output=True, env=environment, **identity)


def eventually(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + 60
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return found


def hardware() -> dict[Hardware, list[str]]:
    """The hosts of each kind that lines can be sent to."""
    kinds: dict[Hardware, list[str]] = {}
    for row in must("sinfo", "-hN", "-p", "all", "-o", "%N %X %Y %Z %m %G").splitlines():
        host, *sizes, gres = row.split()
        kinds.setdefault(Hardware(*map(int, sizes), sum(allocation.gpus(gres).values())), []).append(host)
    return kinds


def sbatch(user: str, line: list[str], name: str) -> tuple[str | None, str]:
    """The job's id if it was accepted, and what sbatch said."""
    done = run_as(user, "sbatch", "--parsable", "-J", name, *line, "job.sh")
    words = " ".join(done.stderr.replace("sbatch: error: ", "").split())
    return (None if done.returncode else done.stdout.strip().split(";")[0]), words


def show(job: str) -> str:
    """On a busy machine, 22.05's scontrol now and then loses its connection. So it gets a second try."""
    words = ("scontrol", "-d", "show", "job", job)
    done = subprocess.run(words, check=False, text=True, capture_output=True)
    if "Broken pipe" in done.stderr:
        log = (state_folder() / "log/slurmctld.log").read_text(errors="replace").splitlines()
        print(f"{done.stderr}slurmctld's log ends:", *log[-10:], sep="\n", flush=True)
        return must(*words)
    sys.stderr.write(done.stderr)
    done.check_returncode()
    return done.stdout


@contextmanager
def occupied(lines: list[list[str]], name: str = "crowd") -> Iterator[None]:
    """Holds what these lines ask for, which has to be free."""
    jobs = []
    try:
        for line in lines:
            job, words = sbatch(EXEMPT_USER, line, name)
            if not job:
                raise RuntimeError(f"sbatch {' '.join(line)}: {words}")
            jobs.append(job)
        if jobs:
            waiting = ("squeue", "-h", "--states=pending", f"--name={name}")
            eventually(f"these to start: {lines}", lambda: not must(*waiting))
        yield
    finally:
        if jobs:
            must("scancel", *jobs)


def pass_main_scheduler(name: str = "marker") -> None:
    """Returns once the scheduler has tried every job that waits: it has then started a later one."""
    with occupied([["-p", "spare", "--nice=1000"]], name):
        pass


def backfill_cycles() -> int:
    return int(re.findall(r"Total cycles: +(\d+)", must("sdiag"))[-1])


def pass_backfill(job: str) -> None:
    """Only the backfill scheduler starts a heterogeneous job. It runs every second or two."""
    before = backfill_cycles()
    deadline = time.monotonic() + 5
    # It does not count a cycle in which it finds no job that is eligible.
    while backfill_cycles() == before and time.monotonic() < deadline and "JobState=PENDING" in show(job):
        time.sleep(0.1)


def settle(job: str) -> Outcome:
    """What a job gets, once the scheduler has tried it."""
    text = show(job)
    if not (granted := allocation.parse(text)):
        if "HetJobId=" in text:
            pass_backfill(job)
        else:
            pass_main_scheduler()
        text = show(job)
        granted = allocation.parse(text)
    return Outcome(True, granted, "" if granted else allocation.value(text, "Reason"))


def play(user: str, line: list[str], name: str, submit: Submit = sbatch) -> Outcome:
    """Submits a line, and leaves the cluster as it was."""
    job, words = submit(user, line, name)
    if not job:
        if re.search("Zero Bytes|Unable to contact|timed out|Broken pipe", words):
            raise RuntimeError(f"slurmctld did not answer {user}'s `{' '.join(line)}`: {words}")
        return Outcome(False, words=words)
    try:
        return settle(job)
    finally:
        must("scancel", job)


def prepare() -> None:
    """Writes the batch script, and cancels what an interrupted run has left."""
    script = Path("job.sh")
    script.write_text("#!/bin/sh\ntrue\n")
    script.chmod(0o644)
    for user in (USER, EXEMPT_USER):
        must("scancel", "--user", user)
