#!/usr/bin/env python3
"""Builds real programs with `regopt cc`, and compares their output with that of clang's builds.

The functions of Lua, zlib, bzip2 and BLAKE3 are kept in instances/mir/TARGET/PROGRAM. The small programs in
tests/llvm need no download.
"""

import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from toolchain import (
    BARE_METAL,
    MACHINES,
    ROOT,
    Failed,
    Tally,
    clang,
    launch,
    parser,
    run,
    setups,
)

DRIVERS = ROOT / "instances/programs"
SOURCES = DRIVERS / "sources"
MIR = ROOT / "instances/mir"
RUN_SECONDS = 600
SMALL = {"corners": "corners.c", "throws": "throws.cpp"}

Compile = Callable[[list[str], Path], object]


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    sha256: str


@dataclass(frozen=True)
class Program:
    """A library, the crate that carries its source if Debian does not, and how to run it."""

    crate: Crate | None
    folder: str
    files: str
    flags: list[str]
    workload: Path | None = None
    # By target: the files that need flags of their own. A target that is absent cannot run them.
    kernels: dict[str, dict[str, str]] | None = None

    @property
    def source(self) -> Path:
        return (SOURCES / self.crate.name if self.crate else DRIVERS) / self.folder

    def sources(self) -> list[str]:
        return sorted(str(path.relative_to(self.source)) for glob in self.files.split() for path in self.source.glob(glob))

    def options(self, more: Sequence[str]) -> list[str]:
        return ["-O2", "-w", "-I.", *self.flags, *more]

    def build(self, name: str, target: str, compile_: Compile, out: Path, more: Sequence[str]) -> None:
        """Clang compiles our own `main` if that is C, so it is no part of the instances."""
        source, files, flags = self.source, self.sources(), self.options(more)
        if (main := DRIVERS / f"{name}.c").exists():
            files.append(f"{out}.o")
            run([*clang(target), *flags, "-c", str(main), "-o", files[-1]], source)
        else:
            files += [str(main.with_suffix(".cpp")), "--driver-mode=g++"]
        for kernel, features in self.kernels[target].items() if self.kernels else []:
            files.append(f"{out}-{kernel}.o")
            compile_([*flags, *features.split(), "-c", kernel, "-o", files[-1]], source)
        compile_([*flags, *files, "-lm", "-o", str(out)], source)


BZIP2 = Crate("bzip2-sys", "0.1.13", "225bff33b2141874fe80d71e07d6eec4f85c5c216453dd96388240f96e1acc14")
SQLITE = Crate("libsqlite3-sys", "0.41.0", "7afda52a0fe64b054cb7027592478e1121f85e3a81cb767e9920eeb4578572aa")
# Any text will do for the compressors, and this one is pinned.
TEXT = SOURCES / "bzip2-sys/bzip2-1.0.8/manual.ps"
X86_KERNELS = {
    "blake3_sse2.c": "-msse2",
    "blake3_sse41.c": "-msse4.1",
    "blake3_avx2.c": "-mavx2",
    "blake3_avx512.c": "-mavx512f -mavx512vl",
}
PROGRAMS = {
    "lua": Program(
        Crate("lua-src", "551.1.1", "fc850974ab58b3b4bb65ac2415a077861a1c16b087629ee01cd04ccb9c82be61"),
        "lua-5.4.9",
        "*.c",
        ["-DLUA_USE_POSIX"],
        DRIVERS / "workload.lua",
    ),
    "zlib": Program(
        Crate("libz-sys", "1.1.33", "fee3f59f4321dab0c78d828942e7aa09d0bd8ad6e78a501977e6bf3d02938045"),
        "src/zlib",
        "*.c",
        ["-DHAVE_UNISTD_H"],
        TEXT,
    ),
    "bzip2": Program(BZIP2, "bzip2-1.0.8", "blocksort.c bzlib.c *compress.c *table.c huffman.c", [], TEXT),
    "sqlite": Program(
        SQLITE,
        "sqlite3",
        "sqlite3.c",
        [],
        DRIVERS / "workload.sql",
    ),
    "blake3": Program(
        Crate("blake3", "1.8.9", "68fe79e887dd9b3d00ffb29973ff39df3d99b81e6fefbde49636989bd56264d6"),
        "c",
        "blake3.c blake3_dispatch.c blake3_portable.c",
        [],
        kernels={"x86-64": X86_KERNELS, "i686": X86_KERNELS, "aarch64": {"blake3_neon.c": ""}},
    ),
    # GoogleTest runs tests of nlohmann's JSON library, which reports each fault as an exception.
    "json": Program(None, "/usr/src/googletest/googletest", "src/gtest-all.cc", ["-Iinclude", "-idirafter/usr/include"]),
}
# Those whose functions are kept as instances.
KEPT = ["lua", "zlib", "bzip2", "blake3"]


def fetch(crate: Crate) -> None:
    """Has Cargo download a crate, unless it is here with the pinned hash."""

    def is_pinned(folder: Path) -> bool:
        record = folder / ".cargo-checksum.json"
        return record.exists() and json.loads(record.read_text())["package"] == crate.sha256

    if is_pinned(SOURCES / crate.name):
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Cargo.toml").write_text(
            '[package]\nname = "sources"\nedition = "2021"\n[lib]\npath = "empty.rs"\n'
            f'[workspace]\n[dependencies]\n{crate.name} = "={crate.version}"\n'
        )
        (folder / "empty.rs").touch()
        run(["cargo", "vendor", "--respect-source-config"], folder)
        if not is_pinned(folder / "vendor" / crate.name):
            raise Failed(f"{crate.name} {crate.version} does not have the pinned SHA-256")
        shutil.rmtree(SOURCES / crate.name, ignore_errors=True)
        shutil.copytree(folder / "vendor" / crate.name, SOURCES / crate.name)


def fetch_all(names: Sequence[str]) -> None:
    for name in PROGRAMS.keys() & names:
        for crate in filter(None, [PROGRAMS[name].crate, BZIP2]):
            fetch(crate)


@dataclass
class Build:
    """A program as one compiler has built it, alone in its folder."""

    folder: Path
    command: list[str]
    tally: Tally = field(default_factory=Tally)

    def output(self) -> bytes:
        return run(self.command, self.folder, RUN_SECONDS)


def build(name: str, target: str, compiler: list[str], scratch: str, flags: Sequence[str] = ()) -> Build:
    built = Build(Path(tempfile.mkdtemp(dir=scratch)), launch(target, "./program"))

    def compile_(arguments: list[str], folder: Path) -> None:
        run([*compiler, *arguments], folder, tally=built.tally)

    if program := PROGRAMS.get(name):
        program.build(name, target, compile_, built.folder / "program", flags)
        built.command += [str(program.workload)] if program.workload else []
    else:
        mode = ["--driver-mode=g++"] if SMALL[name].endswith(".cpp") else []
        compile_([*mode, "-O2", "-w", *flags, str(ROOT / "tests/llvm" / SMALL[name]), "-o", "program"], built.folder)
    return built


def main(scratch: str) -> int:
    arguments = parser(__doc__, [target for target in MACHINES if target != BARE_METAL])
    arguments.add_argument("--programs", nargs="+", choices=[*PROGRAMS, *SMALL], default=["lua", "zlib", "bzip2"])
    arguments.add_argument("--no-keep", action="store_true", help="leave instances/mir alone")
    arguments.add_argument("--flags", type=shlex.split, default=[], help="further flags, as in --flags=-Oz")
    options = arguments.parse_args()
    fetch_all(options.programs)
    expected: dict[tuple[str, str], bytes] = {}
    failures = 0
    for setup in setups(options):
        for name in options.programs:
            kernels = PROGRAMS[name].kernels if name in PROGRAMS else None
            if kernels and setup.target not in kernels:
                continue
            if (name, setup.target) not in expected:
                theirs = build(name, setup.target, clang(setup.target), scratch, options.flags)
                expected[name, setup.target] = theirs.output()
            keep_mir = MIR / setup.target / name if name in KEPT and not options.no_keep else None
            try:
                built = build(name, setup.target, setup.compiler(keep_mir), scratch, options.flags)
                if built.output() != expected[name, setup.target]:
                    raise Failed("the output differs from that of clang's build")
                print(f"{name} {setup}: same; {built.tally}", flush=True)
            except Failed as error:
                failures += 1
                print(f"{name} {setup}: FAILED: {error}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as temporary:
            sys.exit(main(temporary))
    except Failed as error:
        sys.exit(str(error))
