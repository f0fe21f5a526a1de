#!/usr/bin/env python3
"""Times every subcommand and every method on tiny, usual and large inputs, and prints Markdown.

`make bench` builds what this needs. All inputs are generated, but for --graph.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from inputs import FUNCTIONS, GRAPHS, LIMITS, SOURCES, Inputs, write_copies
from measure import LIBRARY, REGOPT, Measurement, measure

Row = tuple[list[str], Callable[[], list[str]]]
"""The cells that name a row, and the way to measure its other cells."""

FIGURES = ["CPU s", "wall s", "MiB", "status"]
# These need more than a name, and are timed among the subcommands.
NOT_ALONE = {"solutions"}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def solve(file: Path, method: str, limit: float) -> Measurement:
    options = f"--method {method} --time-limit {limit} --threads 1 --json"
    return measure([REGOPT, "solve", file, *options.split()], limit)


def answer(run: Measurement, *keys: str) -> list[str]:
    """The figures of a run that printed an answer, and some of the answer's fields."""
    row = json.loads(run.output) if run.output else {}
    fields = ["" if row.get(key) is None else str(row[key]) for key in keys]
    status = row.get("status")
    if "near the time limit" in (row.get("message") or ""):
        status = f"{status}, cut short"
    return [*run.cells(status), *fields]


def methods(inputs: Inputs, kind: str, sizes: list[str]) -> Iterator[Row]:
    def both_ways(method: str, size: str) -> list[str]:
        file, limit = inputs.get(kind, size), LIMITS[size]
        by_library = measure([LIBRARY, file, method, str(limit)], limit)
        return answer(solve(file, method, limit), "cost") + answer(by_library, "cost")

    for method in output(LIBRARY, kind).split():
        for size in sizes if method not in NOT_ALONE else []:
            yield [method, size], partial(both_ways, method, size)


def recipes(size: str) -> list[str]:
    """Command lines in which each may use what the earlier ones wrote."""
    limit = f"--time-limit {LIMITS[size]}"
    batch = "run {graphs} {functions} -m greedy -m priority --jobs 1"
    return [
        f"generate {GRAPHS[size]} -o graph",
        f"generate {FUNCTIONS[size]} -o function.fn",
        "solve {graphs} -m greedy -o answers/graph.sol",
        "solve {functions} -m priority -o function.sol",
        "solve graph -m solutions:dir=answers",
        "solve {graphs} -m 'command:run=sh -c \"cp answers/graph.sol $1\"'",
        "check {graphs} answers/graph.sol",
        "check {functions} function.sol",
        f"{batch} --shard 1/2 -o first",
        f"{batch} --shard 2/2 -o second",
        "merge first second -o merged",
        "report merged",
        "compare merged merged",
        "export {graphs} -o graph.lp",
        "export {functions} -m appel-george -o function.mps",
        "draw {graphs} --solution answers/graph.sol --around 20 -o picture.dot",
        f"cuts gap {{graphs}} --cuts tree {limit} --jobs 1",
        "cc -m priority --keep-mir mir -- -O1 -c {sources} -o object.o",
        "solve mir/source.mir -m priority -o allocated.mir",
        "solve mir/source.mir -m llvm",
        f"explain {{sources}} {limit} -- -O1",
        f"solve {{graphs}} {limit} --certificate graph.cert",
        "verify {graphs} graph.cert",
    ]


ONCE = [
    "list",
    "help",
    "completions bash",
    "unpack",
    "cuts check tree --graphs 200",
    "demo --time-limit 0.05",
]


def subcommands(inputs: Inputs) -> Iterator[Row]:
    def run(recipe: str, size: str) -> list[str]:
        folder = inputs.folder / f"subcommands-{size}"
        (folder / "answers").mkdir(parents=True, exist_ok=True)
        words = [
            inputs.get(word[1:-1], size) if word.startswith("{") else word
            for word in shlex.split(recipe)
        ]
        return measure([REGOPT, *words], 30, folder).cells()

    # `fetch` is left out, since it would time the network.
    cases = [(recipe, size) for size in SOURCES for recipe in recipes(size)]
    cases += [(recipe, "") for recipe in ONCE]
    for recipe, size in cases:
        yield [f"`{recipe}`", size], partial(run, recipe, size)
    timed = {recipe.split()[0] for recipe, _ in cases}
    commands = output(REGOPT, "--help").split("Commands:")[1].split("\n\n")[0]
    for name in re.findall(r"^  (\S+)", commands, re.MULTILINE):
        if name not in timed:
            yield [f"`{name}`", ""], lambda: ["", "", "", "not timed"]


def growth(inputs: Inputs) -> Iterator[Row]:
    def run(size: str) -> list[str]:
        cells = answer(solve(inputs.get("graphs", size), "optimal", 8), "cost", "bound")
        cost, bound = cells[-2:]
        return [*cells, f"{1 - int(bound) / int(cost):.1%}" if cost and bound else ""]

    for size in ["medium", "medium-ssa", "large", "large-ssa"]:
        yield [size], partial(run, size)


def repeats(inputs: Inputs, graph: Path | None) -> Iterator[Row]:
    def run(original: Path, limit: float) -> list[str]:
        tenfold = inputs.folder / "copies"
        write_copies(original, 10, tenfold)
        one, ten = (solve(file, "optimal", limit) for file in (original, tenfold))
        return [*answer(one, "cost"), *answer(ten, "cost"), f"{ten.cpu / one.cpu:.1f}"]

    yield ["usual"], lambda: run(inputs.get("graphs", "usual"), 8)
    if graph:
        yield [graph.name], lambda: run(graph, 8)


def print_table(title: str, columns: list[str], rows: Iterator[Row], only: str) -> None:
    chosen = [row for row in rows if re.search(only, " ".join([title, *row[0]]))]
    if chosen:
        names = len(chosen[0][0])
        rule = ["---"] * names + ["--:"] * (len(columns) - names)
        print(f"\n## {title}\n\n| {' | '.join(columns)} |\n| {' | '.join(rule)} |")
    for cells, figures in chosen:
        print(f"| {' | '.join(cells + figures())} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        default="",
        metavar="REGEX",
        help="the rows in which it matches `TITLE NAME INPUT`, as in 'Graph.*pbqp large'; "
        "a subcommand's row may need the earlier ones of its input",
    )
    parser.add_argument("--graph", type=Path, help="a graph to time ten copies of")
    options = parser.parse_args()

    print(
        "# Timing\n\nOne run for each row, on one thread, from starting the process to its end."
    )
    print(
        "CPU time includes the workers, and MiB is the peak of the largest process.\n"
    )
    print(
        "| input | graph | function | C statements | time limit |\n| --- | --- | --- | --: | --: |"
    )
    for size, graph in GRAPHS.items():
        function = f"`{FUNCTIONS[size]}`" if size in FUNCTIONS else ""
        print(
            f"| {size} | `{graph}` | {function} | {SOURCES.get(size, '')} | {LIMITS.get(size, '')} |"
        )

    solved = [*FIGURES, "cost"]
    ways = ["method", "input", *solved, *(f"library {name}" for name in solved)]
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder))
        tables = [
            ("Graph methods", ways, methods(inputs, "graphs", list(LIMITS))),
            ("Function methods", ways, methods(inputs, "functions", list(FUNCTIONS))),
            ("Subcommands", ["command", "input", *FIGURES], subcommands(inputs)),
            ("`optimal` with 8 s", ["input", *solved, "bound", "gap"], growth(inputs)),
            (
                "Ten copies in one file, with 8 s",
                ["graph", *solved, *(f"ten: {name}" for name in solved), "CPU ratio"],
                repeats(inputs, options.graph),
            ),
        ]
        for title, columns, rows in tables:
            print_table(title, columns, rows, options.only)


if __name__ == "__main__":
    main()
