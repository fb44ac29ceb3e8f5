"""Runs commands in turns, and reports what each cost."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Step:
    argv: Sequence[str | Path]
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    exit_codes: Sequence[int] = (0,)


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float
    peak_mib: float

    HEADER = f"{'wall ms':>10}{'CPU ms':>10}{'peak MiB':>10}"

    def __str__(self) -> str:
        return f"{self.wall_ms:10.1f}{self.cpu_ms:10.1f}{self.peak_mib:10.1f}"

    def times(self, other: "Cost") -> "Cost":
        return Cost(
            self.wall_ms / other.wall_ms,
            self.cpu_ms / other.cpu_ms,
            self.peak_mib / other.peak_mib,
        )


# Prepares a fresh run, which is not timed, and returns its steps.
Contender = Callable[[], list[Step]]


def run(step: Step) -> tuple[float, float]:
    """Returns the milliseconds of wall time and of CPU time."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(
            step.argv, cwd=step.cwd, env=step.env, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in step.exit_codes:
            log.seek(0)
            raise SystemExit(f"{step.argv} failed: {log.read().decode()}")
    return wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000


def peak_mib(step: Step) -> float:
    """Through GNU time, because a child of Python starts with Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as kib:
        timer = [shutil.which("time") or "time", "-qf%M", f"--output={kib.name}"]
        run(Step([*timer, *step.argv], step.cwd, step.env, step.exit_codes))
        return int(kib.read()) / 1024


def in_turns(contenders: Mapping[str, Contender], rounds: int) -> dict[str, Cost]:
    """Median times, after a round that warms the caches and measures memory."""
    peaks = {name: max(map(peak_mib, fresh())) for name, fresh in contenders.items()}
    walls: dict[str, list[float]] = {name: [] for name in contenders}
    cpus: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, fresh in contenders.items():
            spent = [run(step) for step in fresh()]
            walls[name].append(sum(wall for wall, _ in spent))
            cpus[name].append(sum(cpu for _, cpu in spent))
    median = statistics.median
    return {
        name: Cost(median(walls[name]), median(cpus[name]), peaks[name])
        for name in contenders
    }
