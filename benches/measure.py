"""What the benchmarks share: the binary under test, timing and tables."""

import functools
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mib: float


@functools.cache
def binary() -> Path:
    """The binary named by CLAW_INTEGRITY_BINARY, or else a fresh release build."""
    if named := os.environ.get("CLAW_INTEGRITY_BINARY"):
        return Path(named).resolve()
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=REPOSITORY, check=True)
    return REPOSITORY / "target/release/claw-integrity"


def measure(
    command: Command, runs: int = 11, env: Mapping[str, str] | None = None, exits: Sequence[int] = (0,)
) -> Cost:
    """Median times over `runs`, after one run that warms the caches and gives the peak memory."""
    peak_mib = measure_once(command, env, exits).peak_mib
    walls, cpus = zip(*(_run(command, env, exits) for _ in range(runs)), strict=True)
    return Cost(statistics.median(walls), statistics.median(cpus), peak_mib)


def measure_once(command: Command, env: Mapping[str, str] | None = None, exits: Sequence[int] = (0,)) -> Cost:
    # A child of this process would start with Python's memory counted against it.
    with tempfile.NamedTemporaryFile("r") as report:
        wall, cpu = _run(["time", "--quiet", "--format=%M", f"--output={report.name}", *command], env, exits)
        return Cost(wall, cpu, int(report.read()) / 1024)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def _run(command: Command, env: Mapping[str, str] | None, exits: Sequence[int]) -> tuple[float, float]:
    environment = {**os.environ, **(env or {})}
    start = time.perf_counter()
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in exits:
        raise SystemExit(f"exit {child.returncode}: {' '.join(map(str, command[:8]))}")
    return wall, usage.ru_utime + usage.ru_stime
