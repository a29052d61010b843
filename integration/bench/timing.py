"""Start the jobs of `workloads` on this machine, and time them."""

import os
import runpy
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

WORKLOADS = runpy.run_path(str(Path(__file__).resolve().parent / "workloads"))


class Timed(NamedTuple):
    wall: float
    cpu: float
    rss: float
    log: str


def prepare(name: str, data: Path, mb: int) -> Path:
    return Path(WORKLOADS["prepare"](name, data, mb))


def local_mode(bobbin: str) -> list[str]:
    return [bobbin, "streaming", "-jt", "local", "-fs", "file:///"]


def job_arguments(name: str, source: Path, scratch: str) -> list[str]:
    return [*shlex.split(f"{WORKLOADS['PARALLEL']} {WORKLOADS['JOBS'][name].args}"), "-input", str(source), "-output", f"{scratch}/out"]


def timed(argv: list[str], scratch: str, **variables: str) -> Timed:
    """Run a command in the scratch folder, which must succeed."""
    environment = {**os.environ, **variables, "LC_ALL": "C", "PYTHONUNBUFFERED": ""}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        job = subprocess.Popen(argv, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, job.returncode, usage = os.wait4(job.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        log = output.read().decode(errors="replace")
    if job.returncode:
        raise ValueError(f"{shlex.join(argv)} failed:\n{log[-2000:]}")
    return Timed(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, log)
