"""Starts a suite's cluster and its controller, and runs a test again inside the cluster's namespaces."""

import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from controller import EXEMPT_USER

CLUSTER = Path(__file__).resolve().parent.parent / "cluster/cluster"
LAB = Path(os.environ.get("JOBWEIR_LAB", "/var/tmp/jobweir-lab")).resolve()
# Each variant's shape and SelectTypeParameters.
SELECT = {
    **{name: ("mixed", name) for name in ("CR_Core_Memory", "CR_Core", "CR_CPU_Memory", "CR_CPU")},
    "CR_Socket_Memory": ("mixed", "CR_Socket_Memory"),
    "CR_Core_Memory-one-task": ("mixed", "CR_Core_Memory,CR_ONE_TASK_PER_CORE"),
    "CR_Core_Memory-one-thread": ("mixed-one-thread", "CR_Core_Memory"),
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_suite_option(parser: ArgumentParser) -> None:
    suites = subprocess.run([CLUSTER, "suites"], check=True, capture_output=True, text=True).stdout.split()
    parser.add_argument("--suite", choices=suites, default=suites[-1], help="default: %(default)s")


def find_jobweir(parser: ArgumentParser) -> str:
    if not (command := shutil.which(os.environ.get("JOBWEIR", "jobweir"))):
        parser.error("set JOBWEIR to the installed command")
    os.environ["JOBWEIR"] = os.path.abspath(command)
    return os.environ["JOBWEIR"]


def cluster(*words: str) -> None:
    subprocess.run([CLUSTER, *words], check=True)


def install_plugin(options: Namespace) -> None:
    """Halts the controller, and leaves it a plugin with no past and no rules."""
    base = LAB / options.suite
    cluster("halt", options.suite)
    folders = ["--slurm-source", str(base / "source"), "--slurm-include", str(base / "include")]
    subprocess.run(
        [options.jobweir, "plugin", "build", *folders, "--out", base / "state/plugins"], check=True
    )
    shutil.rmtree(base / "state/save/jobweir", ignore_errors=True)
    (base / "state/log/jobweir.jsonl").unlink(missing_ok=True)
    (base / "state/etc/policy.yaml").write_text(f"exempt: {{User: {EXEMPT_USER}}}\n")


def restart_controller(options: Namespace, with_plugin: bool) -> None:
    shape, select = SELECT[options.select]
    # Accounting is spared the jobs, which would double the work.
    settings = [f"SelectTypeParameters={select}", "AccountingStorageEnforce=associations,limits,qos,nojobs"]
    cluster("restart", options.suite, shape, *settings, *["JobSubmitPlugins=jobweir"] * with_plugin)


def run_in_cluster(options: Namespace, start_controller: Callable[[Namespace], None]) -> int:
    """Runs this program again as the cluster's root, with `--inside` and the current folder."""
    enter = [str(CLUSTER), "run", options.suite, "root"]
    try:
        if not options.keep or subprocess.run([*enter, "true"], capture_output=True, check=False).returncode:
            cluster("start", options.suite)
        start_controller(options)
        again = [sys.executable, os.path.abspath(sys.argv[0]), *sys.argv[1:], "--inside", os.getcwd()]
        return subprocess.run([*enter, *again], check=False).returncode
    except subprocess.CalledProcessError as error:
        sys.exit(f"failed: {' '.join(map(str, error.cmd))}")
    finally:
        if not options.keep:
            cluster("stop", options.suite)
