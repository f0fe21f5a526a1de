#!/usr/bin/env python3
"""Builds Lua, zlib and bzip2 with `regopt cc`, and compares their output with clang's builds.

Their unallocated MIR is kept in instances/mir/TARGET/PROGRAM. The small program `corners`, which is
tests/llvm/corners.c, needs no download.
"""

import json
import math
import resource
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from function_tables import table
from toolchain import ROOT, Failed, clang, launcher, parser, run, setups

DRIVERS = ROOT / "instances/programs"
SOURCES = DRIVERS / "sources"
MIR = ROOT / "instances/mir"
RUN_SECONDS = 600


@dataclass(frozen=True)
class Program:
    """A library, the crate that carries its source, and how to run it."""

    crate: str
    version: str
    sha256: str
    folder: str
    files: str
    flags: list[str]
    workload: Path

    def build(self, name: str, compiler: list[str], driver: list[str], out: Path) -> None:
        """`driver` compiles our own `main`, which is no part of the instances."""
        source = SOURCES / self.crate / self.folder
        files = sorted(path.name for glob in self.files.split() for path in source.glob(glob))
        flags = ["-O2", "-w", "-I.", *self.flags]
        run([*driver, *flags, "-c", str(DRIVERS / f"{name}.c"), "-o", f"{out}.o"], source)
        run([*compiler, *flags, *files, f"{out}.o", "-lm", "-o", str(out)], source)


# Any text will do for the compressors, and this one is pinned.
TEXT = SOURCES / "bzip2-sys/bzip2-1.0.8/manual.ps"
PROGRAMS = {
    "lua": Program(
        "lua-src",
        "551.1.1",
        "fc850974ab58b3b4bb65ac2415a077861a1c16b087629ee01cd04ccb9c82be61",
        "lua-5.4.9",
        "*.c",
        ["-DLUA_USE_POSIX"],
        DRIVERS / "workload.lua",
    ),
    "zlib": Program(
        "libz-sys",
        "1.1.33",
        "fee3f59f4321dab0c78d828942e7aa09d0bd8ad6e78a501977e6bf3d02938045",
        "src/zlib",
        "*.c",
        ["-DHAVE_UNISTD_H"],
        TEXT,
    ),
    "bzip2": Program(
        "bzip2-sys",
        "0.1.13",
        "225bff33b2141874fe80d71e07d6eec4f85c5c216453dd96388240f96e1acc14",
        "bzip2-1.0.8",
        "blocksort.c bzlib.c *compress.c *table.c huffman.c",
        [],
        TEXT,
    ),
}


def fetch(program: Program) -> None:
    """Has Cargo download a crate, unless it is here with the pinned hash."""

    def is_pinned(folder: Path) -> bool:
        record = folder / ".cargo-checksum.json"
        return record.exists() and json.loads(record.read_text())["package"] == program.sha256

    if is_pinned(SOURCES / program.crate):
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Cargo.toml").write_text(
            '[package]\nname = "sources"\nedition = "2021"\n[lib]\npath = "empty.rs"\n'
            f'[workspace]\n[dependencies]\n{program.crate} = "={program.version}"\n'
        )
        (folder / "empty.rs").touch()
        run(["cargo", "vendor", "--respect-source-config"], folder)
        if not is_pinned(folder / "vendor" / program.crate):
            raise Failed(f"{program.crate} {program.version} does not have the pinned SHA-256")
        shutil.rmtree(SOURCES / program.crate, ignore_errors=True)
        shutil.copytree(folder / "vendor" / program.crate, SOURCES / program.crate)


@dataclass
class Build:
    """A program as one compiler has built it, alone in its folder."""

    folder: Path
    command: list[str]
    seconds: float = math.inf

    def output(self) -> bytes:
        """Runs it, and keeps its least processor time."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        printed = run(self.command, self.folder, RUN_SECONDS)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.seconds = min(self.seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        return printed

    def figures(self) -> str:
        sections = run(["llvm-size-19", "-A", "program"], self.folder).decode().split()
        return f"{sections[sections.index('.text') + 1]}, {1000 * self.seconds:.1f}"


def build(name: str, target: str, compiler: list[str], scratch: str) -> Build:
    folder, command = Path(tempfile.mkdtemp(dir=scratch)), [*launcher(target), "./program"]
    if program := PROGRAMS.get(name):
        program.build(name, compiler, clang(target), folder / "program")
        command.append(str(program.workload))
    else:
        run([*compiler, "-O2", "-w", str(ROOT / f"tests/llvm/{name}.c"), "-o", "program"], folder)
    return Build(folder, command)


def measure(builds: dict[tuple[str, str], dict[str, Build]], runs: int) -> str:
    # In turns, so that a slow spell of the machine meets all builds alike.
    for _ in range(runs):
        for row in builds.values():
            for built in row.values():
                built.output()
    columns = list(dict.fromkeys(column for row in builds.values() for column in row))
    rows: list[list[object]] = [
        [*key, *(row[column].figures() if column in row else "FAILED" for column in columns)]
        for key, row in builds.items()
    ]
    caption = f"Bytes of code, and the least processor time of {runs} runs in milliseconds.\n"
    return f"{table(['program', 'target', *columns], rows)}\n{caption}"


def main(scratch: str) -> int:
    arguments = parser(__doc__)
    names = [*PROGRAMS, "corners"]
    arguments.add_argument("--programs", nargs="+", choices=names, default=list(PROGRAMS))
    arguments.add_argument("--measure", type=int, default=0, metavar="RUNS", help="print sizes and times")
    options = arguments.parse_args()
    if PROGRAMS.keys() & options.programs:
        for program in PROGRAMS.values():
            fetch(program)
    builds: dict[tuple[str, str], dict[str, Build]] = {}
    failures, log = 0, sys.stderr if options.measure else sys.stdout
    for setup in setups(options):
        for name in options.programs:
            if (name, setup.target) not in builds:
                builds[name, setup.target] = {"clang": build(name, setup.target, clang(setup.target), scratch)}
            row = builds[name, setup.target]
            keep_mir = MIR / setup.target / name if name in PROGRAMS else None
            try:
                built = build(name, setup.target, setup.compiler(keep_mir), scratch)
                if built.output() != row["clang"].output():
                    raise Failed("the output differs from that of clang's build")
                row[f"{setup.method} {setup.registers}".removesuffix(" all")] = built
                print(f"{name} {setup}: same", file=log, flush=True)
            except Failed as error:
                failures += 1
                print(f"{name} {setup}: FAILED: {error}", file=log, flush=True)
    if options.measure:
        print(measure(builds, options.measure), end="")
    return int(failures > 0)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as temporary:
            sys.exit(main(temporary))
    except Failed as error:
        sys.exit(str(error))
