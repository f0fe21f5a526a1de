#!/usr/bin/env python3
"""Prints the wall time of one batch for each number of jobs up to the cores. The arguments are `regopt run`'s."""

import os
import sys
import tempfile
import time
from pathlib import Path

from function_tables import read, table
from toolchain import BUILD, run

REPEATS = 3


def batch(jobs: int) -> tuple[float, int]:
    """Its seconds, and its runs."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run([str(BUILD / "regopt"), "run", *sys.argv[1:], "--jobs", str(jobs), "--out", folder], Path.cwd())
        return time.perf_counter() - started, sum(map(len, read(Path(folder)).values()))


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({min(2**power, cores) for power in range(cores.bit_length() + 1)})
    best = {jobs: min(batch(jobs) for _ in range(REPEATS)) for jobs in counts}
    rows: list[list[object]] = [
        [jobs, runs, f"{seconds:.2f}", f"{best[1][0] / seconds:.2f}"] for jobs, (seconds, runs) in best.items()
    ]
    print(table(["jobs", "runs", f"seconds, best of {REPEATS}", "speed-up"], rows), end="")


if __name__ == "__main__":
    main()
