"""The time and memory of one process and its children."""

import os
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BUILT = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))
REGOPT = BUILT.resolve() / "release/regopt"
LIBRARY = BUILT.resolve() / "release/examples/time-library"

# The command line's own default, which the library does not have.
MEMORY_BYTES = 4 << 30
# A process that is still running this long after its time limit is killed.
GRACE_SECONDS = 3


@dataclass(frozen=True)
class Measurement:
    cpu: float
    wall: float
    mib: float
    ending: str
    output: str

    def cells(self, status: str | None = None) -> list[str]:
        figures = [f"{self.cpu:.3f}", f"{self.wall:.3f}", f"{self.mib:.0f}"]
        return [*figures, status or self.ending]


def measure(
    command: Sequence[str | Path], limit: float, folder: Path | None = None
) -> Measurement:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL
        )
        resource.prlimit(
            process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES)
        )
        killer = threading.Timer(limit + GRACE_SECONDS, process.kill)
        killer.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        killer.cancel()
        process.returncode = code = os.waitstatus_to_exitcode(status)
        is_killed = code < 0 and wall >= limit + GRACE_SECONDS
        ending = "killed" if is_killed else f"exit {code}" if code else "done"
        output.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        # A child inherits its parent's peak, so this process must stay small.
        return Measurement(
            cpu, wall, usage.ru_maxrss / 1024, ending, output.read(1 << 16)
        )
