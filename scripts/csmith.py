#!/usr/bin/env python3
"""Compares csmith's random programs, built by `regopt cc`, with their clang builds."""

import itertools
import platform
import random
import sys
import tempfile
from pathlib import Path

from toolchain import (
    BARE_METAL,
    MACHINES,
    ROOT,
    Failed,
    Setup,
    Tally,
    clang,
    launch,
    parser,
    run,
    setups,
)

# Some programs never end. One whose clang build runs longer than this is replaced by the next.
PATIENCE_SECONDS = 1
FLAGS = ["-Wno-everything", "-I/usr/include/csmith", "program.c"]
# Each level leaves other code for the allocator.
LEVELS = ["-O0", "-O1", "-O2", "-O2", "-O3", "-Os", "-Oz"]
# Each program gets each of these with a chance of one in four.
EXTRAS = ["-fno-omit-frame-pointer", "-fstack-protector-strong", "-fstack-clash-protection", "-fno-inline"]
# And one of its target's.
FLAVORS = {
    "x86-64": ["", "-g", "-fPIC", "-fno-pie -no-pie", "-march=x86-64-v3", "-march=native -g"],
    "i686": ["", "-g", "-fPIC", "-fno-pie -no-pie", "-msse2", "-march=native"],
    "aarch64": ["", "-g", "-fPIC", "-mbranch-protection=standard", "-march=armv8.4-a"],
    "riscv64": ["", "-gdwarf-4", "-fPIC", "-march=rv64gc_zba_zbb_zbs", "-msave-restore"],
    "thumb2": ["", "-g", "-fPIC"],
    BARE_METAL: ["", "-g", "-march=rv32imc", "-march=rv32emc -mabi=ilp32e", "-march=rv32imac_zba_zbb"],
}
BARE = ROOT / "tests/llvm/bare"
RUNTIME = [f"-I{BARE}", f"{BARE}/runtime.c", "-ffreestanding", "-nostdlib", "-fuse-ld=lld", "-Wl,--image-base=0x80000000"]


def flags_for(seed: int, target: str) -> list[str]:
    chance = random.Random(seed)
    is_native = platform.machine() == "x86_64"
    flavors = [flavor for flavor in FLAVORS[target] if is_native or "native" not in flavor]
    extras = [extra for extra in EXTRAS if chance.random() < 0.25]
    return [chance.choice(LEVELS), *chance.choice(flavors).split(), *extras]


def agrees(seed: int, setup: Setup, folder: Path, tally: Tally) -> bool:
    """False if the program is too slow to tell. A difference raises `Failed`."""
    flags = [*flags_for(seed, setup.target), *(RUNTIME if setup.target == BARE_METAL else []), *FLAGS]
    run(["csmith", "--seed", str(seed), "--no-argc", "--output", "program.c"], folder)
    run([*clang(setup.target), *flags, "-o", "theirs"], folder)
    try:
        expected = run(launch(setup.target, "./theirs"), folder, PATIENCE_SECONDS)
    except Failed:
        return False
    run([*setup.compiler(), *flags, "-o", "ours"], folder, tally=tally)
    found = run(launch(setup.target, "./ours"), folder, 60 * PATIENCE_SECONDS)
    if found != expected or b"checksum" not in found:
        raise Failed(f"printed {found!r}, and clang's build {expected!r}")
    return True


def main() -> int:
    arguments = parser(__doc__, list(MACHINES))
    arguments.add_argument("--count", type=int, default=200, help="programs to compare")
    arguments.add_argument("--seed", type=int, default=1, help="the first program's seed")
    options = arguments.parse_args()
    # The slack is for slow programs. It runs out if no clang build can run at all.
    seeds = iter(range(options.seed, options.seed + 2 * options.count + 10))
    passed, tally = 0, Tally()
    with tempfile.TemporaryDirectory() as folder:
        for setup in itertools.islice(itertools.cycle(setups(options)), options.count):
            for seed in seeds:
                name = f"seed {seed} {setup} {' '.join(flags_for(seed, setup.target))}"
                try:
                    if not agrees(seed, setup, Path(folder), tally):
                        continue
                    passed += 1
                    print(f"{name}: same", flush=True)
                except Failed as error:
                    print(f"{name}: FAILED: {error}", flush=True)
                break
    print(f"{passed} of {options.count} programs agree with clang; {tally}")
    return int(passed < options.count)


if __name__ == "__main__":
    sys.exit(main())
