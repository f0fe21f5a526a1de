#!/usr/bin/env python3
"""Measures the programs that `regopt cc` builds, beside clang's. Each must print what clang's does."""

import argparse
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from function_tables import Row, read, table
from programs import PROGRAMS, Build, build, fetch_all
from toolchain import BARE_METAL, REGOPT, Failed, Setup, clang, run

NAMES = ["lua", "zlib", "bzip2", "sqlite"]
SIZE_TARGETS = ["riscv64", BARE_METAL, "x86-64", "aarch64"]
# Cachegrind runs only this machine's code.
HOST = "x86-64"
# There is no system to run on, so the libraries are only linked, for the linker's relaxation.
BARE_FLAGS = ["-isystem/usr/include/newlib", "-ULUA_USE_POSIX", "-DSQLITE_OS_OTHER", "-nostdlib", "-fuse-ld=lld"]
UNRESOLVED = "-Wl,--unresolved-symbols=ignore-all,--entry=0"
# Lua would seed its hashes from the clock, and no two runs would count alike.
REPEATABLE = ["-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"]
# A frequency of 100 is one call.
ENTRY_FREQUENCY = 100
WALL_SECONDS = 1.2
WALL_RUNS = 5


def percent(ours: float, theirs: float) -> str:
    return f"{100 * (ours / theirs - 1):+.2f}"


def with_means(rows: Sequence[tuple[list[object], list[float]]]) -> list[list[object]]:
    """Each row's cells and its ratios in percent, and last the geometric means of those."""
    means = [statistics.geometric_mean(column) for column in zip(*(ratios for _, ratios in rows))]
    label: list[object] = ["geometric mean", *[""] * (len(rows[0][0]) - 1)]
    return [[*cells, *(percent(ratio, 1) for ratio in ratios)] for cells, ratios in [*rows, (label, means)]]


def text_bytes(built: Build) -> int:
    sections = run(["llvm-size-22", "-A", "program"], built.folder).decode().split()
    return int(sections[sections.index(".text") + 1])


@dataclass(frozen=True)
class Bench:
    names: list[str]
    time_limit: str
    scratch: str

    def build(self, name: str, target: str, compiler: list[str], flags: list[str]) -> Build:
        print(name, target, *compiler[:4], file=sys.stderr)
        if target != BARE_METAL:
            return build(name, target, compiler, self.scratch, flags)
        program, folder = PROGRAMS[name], Path(tempfile.mkdtemp(dir=self.scratch))
        options = program.options([*flags, *BARE_FLAGS, UNRESOLVED])
        run([*compiler, *options, *program.sources(), "-o", str(folder / "program")], program.source)
        return Build(folder, [])

    def builds(self, name: str, target: str, methods: list[str], flags: list[str]) -> list[Build]:
        """Clang's build, and then each method's."""
        compilers = [clang(target), *(Setup(target, m, "all", self.time_limit).compiler() for m in methods)]
        builds = [self.build(name, target, compiler, flags) for compiler in compilers]
        if target != BARE_METAL and len({built.output() for built in builds}) > 1:
            raise Failed(f"{name} for {target} prints something else than clang's build")
        return builds

    def rows(self, name: str, target: str, options: list[str], flags: list[str]) -> dict[str, dict[str, Row]]:
        """A batch over a program's functions."""
        program, out = PROGRAMS[name], Path(tempfile.mkdtemp(dir=self.scratch))
        batch = [REGOPT, "run", *program.sources(), "--target", target, "--out", str(out), *options]
        run([*batch, "--", *program.options(flags)], program.source)
        return read(out)

    def size(self) -> Iterator[str]:
        """`.text` under -Oz."""
        for target in SIZE_TARGETS:
            rows: list[tuple[list[object], list[float]]] = []
            for name in self.names:
                theirs, ours = map(text_bytes, self.builds(name, target, ["optimal"], ["-Oz"]))
                rows.append(([name, theirs, ours], [ours / theirs]))
            yield table([target, "bytes with clang -Oz", "with optimal", "%"], with_means(rows))

    def encodings(self) -> Iterator[str]:
        """The change in each function's bytes from LLVM's allocation to ours, predicted and real."""
        rows: list[list[object]] = []
        for target in SIZE_TARGETS:
            flags = ["-Oz", *(BARE_FLAGS if target == BARE_METAL else [])]
            options = ["-m", "optimal", "-m", "llvm", "--time-limit", self.time_limit]
            changes = []
            for name in self.names:
                runs = self.rows(name, target, options, flags)
                pairs = ((ours, runs["llvm"][function]) for function, ours in runs["optimal"].items())
                changes += [[int(a[key]) - int(b[key]) for key in ("cost", "bytes")] for a, b in pairs if a["bytes"]]
            errors = [abs(predicted - real) for predicted, real in changes]
            shares = (f"{100 * sum(error <= most for error in errors) / len(errors):.1f}" for most in (0, 4))
            rows.append([target, len(errors), *shares, *map(sum, zip(*changes))])
        yield table(["target", "functions", "equal %", "within 4 bytes %", "predicted sum", "real sum"], rows)

    def profile(self, name: str) -> list[str]:
        """The flags that compile with the profile of the workload itself."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        self.build(name, HOST, clang(HOST), [*REPEATABLE, f"-fprofile-generate={folder}"]).output()
        run(["llvm-profdata-22", "merge", "-o", "merged", *map(str, folder.iterdir())], folder)
        return [*REPEATABLE, f"-fprofile-use={folder / 'merged'}"]

    def speed(self) -> Iterator[str]:
        """Instructions plus data accesses under cachegrind, and wall time, at -O2 with a profile."""
        rows: list[tuple[list[object], list[float]]] = []
        for name in self.names:
            builds = self.builds(name, HOST, ["optimal"], self.profile(name))
            counts, walls, sizes = [executed(built) for built in builds], wall_seconds(builds), map(text_bytes, builds)
            sums = [sum(count) for count in counts]
            pairs: list[Sequence[float]] = [*zip(*counts), sums, walls, list(sizes)]
            rows.append(([name, sums[0], f"{walls[0]:.2f}"], [ours / theirs for theirs, ours in pairs]))
        changes = ["instructions %", "data accesses %", "their sum %", "wall time %", "bytes %"]
        yield table([HOST, "clang's sum", "clang's seconds", *changes], with_means(rows))

    def prediction(self) -> Iterator[str]:
        """The difference between two methods, by the profile and under cachegrind."""
        methods, rows = ["chaitin-briggs", "linear-scan"], []
        for name in self.names:
            flags = self.profile(name)
            sums = [sum(executed(built)) for built in self.builds(name, HOST, methods, flags)]
            runs, calls = self.rows(name, HOST, [f"--method={m}" for m in ["llvm", *methods]], flags), entries(name, flags)
            for method, total in zip(methods, sums[1:]):
                row: list[object] = [name, f"{method} less llvm", total - sums[0]]
                for key in ["cost", "built_cost"]:
                    pairs = ((f, ours[key], runs["llvm"][f][key]) for f, ours in runs[method].items())
                    change = sum(calls.get(f, 0) * (int(a) - int(b)) for f, a, b in pairs if a and b) / ENTRY_FREQUENCY
                    row += [round(change), percent(change, total - sums[0])]
                rows.append(row)
        yield table(["program", "difference", "cachegrind", "by cost", "error %", "by built_cost", "error %"], rows)


def entries(name: str, flags: list[str]) -> dict[str, int]:
    """How often each function is called, once inlining is done, by its name in a batch."""
    program, calls = PROGRAMS[name], {}
    for file in program.sources():
        text = run([*clang(HOST), *program.options(flags), "-S", "-emit-llvm", file, "-o", "-"], program.source).decode()
        counts = dict(re.findall(r'^(!\d+) = !{!"function_entry_count", i64 (\d+)', text, re.MULTILINE))
        for function, node in re.findall(r"^define .*?@([\w.]+)\(.* !prof (!\d+)", text, re.MULTILINE):
            calls[f"{file}:{function}"] = int(counts[node])
    return calls


def executed(built: Build) -> tuple[int, int]:
    """The instructions, and the data accesses, of one run."""
    run(["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=counts", *built.command], built.folder)
    lines = (built.folder / "counts").read_text().splitlines()
    events, summary = (next(line for line in lines if line.startswith(key)).split() for key in ["events:", "summary:"])
    counts = dict(zip(events[1:], map(int, summary[1:])))
    return counts["Ir"], counts["Dr"] + counts["Dw"]


def wall_seconds(builds: list[Build]) -> list[float]:
    """The least time of each, with the workload repeated until it takes over a second."""

    def once(built: Build, rounds: int) -> float:
        start = time.monotonic()
        run([*built.command, str(rounds)], built.folder)
        return time.monotonic() - start

    rounds = 1 + int(WALL_SECONDS * 3 / once(builds[0], 3))
    # In turns, so that a slow spell of the machine meets all builds alike.
    times = [[once(built, rounds) for built in builds] for _ in range(WALL_RUNS)]
    return [min(column) for column in zip(*times)]


def main() -> None:
    measures = {measure.__name__: measure for measure in [Bench.size, Bench.encodings, Bench.speed, Bench.prediction]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--programs", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--time-limit", default="10", help="seconds for each function")
    options = parser.parse_args()
    fetch_all(options.programs)
    with tempfile.TemporaryDirectory() as scratch:
        for text in measures[options.measure](Bench(options.programs, options.time_limit, scratch)):
            print(text, flush=True)


if __name__ == "__main__":
    try:
        main()
    except Failed as error:
        sys.exit(str(error))
