#!/usr/bin/env python3
"""Prints, from a results folder of functions, the tables that set `optimal` beside the others."""

import argparse
import csv
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

Row = dict[str, str]
Runs = dict[str, dict[str, Row]]
SIZES = [(1, 100), (101, 200), (201, 400), (401, 1000), (1001, math.inf)]
TOTALS = [(1, 400)]
WIDE_GAP = 5


def read(folder: Path) -> Runs:
    """The rows of a results folder, by method, and by instance with any swept prices."""
    runs: Runs = defaultdict(dict)
    with (folder / "runs.csv").open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            runs[row["method"]][f"{row['instance']} {row['prices']}".strip()] = row
    return runs


def table(header: list[str], rows: Iterable[list[object]]) -> str:
    lines: list[Iterable[object]] = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def by_size(optimal: Iterable[Row]) -> str:
    runs, rows = [run for run in optimal if run["size"]], []
    for low, high in SIZES + TOTALS:
        group = [run for run in runs if low <= int(run["size"]) <= high]
        if not group:
            continue
        proven = [run for run in group if run["status"] == "optimal"]
        open_runs = [run for run in group if run["status"] == "feasible" and run["bound"]]
        gaps = [100 * (1 - int(run["bound"]) / int(run["cost"])) for run in open_runs]
        row: list[object] = [
            f"{low} to {high}" if high < math.inf else f"{low} and more",
            len(group),
            len(proven),
            f"{100 * len(proven) / len(group):.1f}",
            f"{statistics.median(float(run['seconds']) for run in group):.3f}",
            *([f"{statistics.median(gaps):.1f}", f"{max(gaps):.1f}"] if gaps else ["-", "-"]),
            sum(gap > WIDE_GAP for gap in gaps),
        ]
        rows.append(row)
    largest = max((int(run["size"]) for run in runs if run["status"] == "optimal"), default=0)
    header = ["instructions", "functions", "proven", "proven %", "median seconds"]
    header += ["median open gap %", "widest", f"gaps over {WIDE_GAP}%"]
    return f"{table(header, rows)}\nThe largest proven function has {largest} instructions.\n"


def pairs(runs: Runs, method: str) -> list[tuple[Row, Row]]:
    """The runs of `optimal` and of the method, on the functions that both answer."""
    both = ((ours, runs[method].get(name)) for name, ours in runs["optimal"].items())
    return [(ours, theirs) for ours, theirs in both if theirs and ours["cost"] and theirs["cost"]]


def median_saving(both: list[tuple[Row, Row]], column: str) -> str:
    figures = [(int(a[column]), int(b[column])) for a, b in both if a[column] and b[column]]
    return f"{statistics.median([100 * (1 - ours / theirs) for ours, theirs in figures if theirs] or [0]):.1f}"


def savings(runs: Runs) -> str:
    """By method, and by the prices of a sweep."""
    rows: list[list[object]] = []
    for method in sorted(runs.keys() - {"optimal"}):
        for prices in sorted({run["prices"] for run in runs[method].values()}):
            both = [pair for pair in pairs(runs, method) if pair[0]["prices"] == prices]
            cheaper = sum(int(b["cost"]) < int(a["cost"]) for a, b in both)
            medians = [median_saving(both, column) for column in ["cost", "built_cost"]]
            rows.append([f"{method} {prices}".strip(), len(both), *medians, cheaper])
    header = ["method", "functions", "median % of overhead that optimal saves", "of built cost", "method is cheaper"]
    return table(header, rows)


def notes(runs: Runs, method: str) -> Iterable[str]:
    both = pairs(runs, method)
    proofs = [(a, b) for a, b in both if a["status"] == b["status"] == "optimal"]
    if proofs:
        ours, theirs = (sum(float(pair[i]["seconds"]) for pair in proofs) for i in (0, 1))
        yield f"on the {len(proofs)} that both prove, {theirs:.1f} s against {ours:.1f} s"
    below = [b for a, b in both if a["bound"] and int(b["cost"]) < int(a["bound"])]
    for move, count in Counter(run["outside"] or "NO MOVE OUTSIDE THE SET" for run in below).items():
        yield f"{count} below our bound, by: {move}"
    if method.startswith("llvm"):
        yield f"{sum(not theirs['outside'] for _, theirs in both)} of {len(both)} results pass the checker"
    if method.startswith("appel-george"):
        for message, count in Counter(run["message"] for run in runs[method].values()).most_common():
            yield f"{count}: {message}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    runs = read(parser.parse_args().folder)
    if not runs["optimal"]:
        parser.error("the folder has no runs of `optimal`")
    print(by_size(runs["optimal"].values()), savings(runs), sep="\n")
    for method in sorted(runs.keys() - {"optimal"}):
        for note in notes(runs, method):
            print(f"- `{method}`: {note}")


if __name__ == "__main__":
    main()
