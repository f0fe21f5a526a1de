#!/usr/bin/env python3
"""Times `regopt cc` on SQLite beside clang, and chaitin-briggs on ever longer functions."""

import contextlib
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from programs import SOURCES, SQLITE, fetch
from toolchain import REGOPT, Failed, Setup, clang, run

REPEATS = 3
VARIABLES = [f"v{number}" for number in range(20)]


def resident_mib(session: int) -> float:
    """The memory of all processes in a session. Pages that they share count once for each."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) if int(fields[3]) == session else 0
    return pages * resource.getpagesize() / 2**20


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sqlite(name: str, compiler: list[str]) -> str:
    """The least wall time and processor time of the repeats, and the most memory."""
    source = SOURCES / "libsqlite3-sys/sqlite3/sqlite3.c"
    times, peak = [], 0.0
    for _ in range(REPEATS):
        wall, used = time.monotonic(), processor_seconds()
        with subprocess.Popen([*compiler, "-O2", "-c", source, "-o", os.devnull], start_new_session=True) as process:
            while process.poll() is None:
                peak = max(peak, resident_mib(process.pid))
                time.sleep(0.1)
        if process.returncode:
            raise Failed(f"{name} cannot compile SQLite")
        times.append((time.monotonic() - wall, processor_seconds() - used))
    return " | ".join([f"| {name}", *(f"{min(column):.1f}" for column in zip(*times)), f"{peak:.0f} |"])


def long_function(statements: int) -> str:
    """Branches, loops and calls over more variables than there are registers."""
    chance = random.Random(1)
    forms = [
        "if ({0} > {1}) {2} += g({0});",
        "while (g({0})) {1} ^= g({2});",
        "p[{2} & 63] = {0} = {1} * {2} >> ({0} & 7);",
    ]
    lines = [f"int {name} = g(0);" for name in VARIABLES]
    lines += [forms[at % 3].format(*chance.sample(VARIABLES, 3)) for at in range(statements)]
    return "\n".join(["int g(int); int f(int *p) {", *lines, f"return {'+'.join(VARIABLES)}; }}"])


def growth(statements: int) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "long.c").write_text(long_function(statements))
        compiler = Setup("x86-64", "llvm", "all").compiler(folder)
        run([*compiler, "-O1", "-c", "long.c"], folder)
        command = [REGOPT, "solve", "long.mir", "--method=chaitin-briggs", "--json"]
        rows = [json.loads(run(command, folder)) for _ in range(REPEATS)]
    row = min(rows, key=lambda row: row["cpu_seconds"])
    return f"| {row['size']:,} | {row['cpu_seconds']:.3f} | {row['peak_mib']:.0f} |"


if __name__ == "__main__":
    try:
        fetch(SQLITE)
        print("| Compiler | Wall | Processor | Peak MiB |\n|---|--:|--:|--:|")
        print(sqlite("clang", clang("x86-64")), flush=True)
        print(sqlite("`regopt cc`", [REGOPT, "cc", "--strict", "--target", "x86-64", "--"]), flush=True)
        print("\n| Instructions | Processor | Peak MiB |\n|--:|--:|--:|")
        for statements in [625, 1250, 2500]:
            print(growth(statements), flush=True)
    except Failed as error:
        sys.exit(str(error))
