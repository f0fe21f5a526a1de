#!/usr/bin/env python3
"""Prints one table about the heuristic allocators from a results folder."""

import argparse
import math
import re
from pathlib import Path

from function_tables import Row, Runs, read, table

SIZES = [(1, 25), (26, 50), (51, 100), (101, 200), (201, 400), (401, math.inf)]
MOMENTS = [0.01, 0.03, 0.1, 0.3, 1, 2]


def proven(runs: Runs) -> dict[str, int]:
    return {name: int(run["cost"]) for name, run in runs["optimal"].items() if run["status"] == "optimal"}


def optimum(runs: Runs, _: Path) -> str:
    """Each method on the functions that it answers and whose optimum is proven."""
    optima, rows = proven(runs), []
    for method, own in runs.items():
        pairs = [(int(own[name]["cost"]), best) for name, best in optima.items() if own[name]["cost"]]
        logs = [math.log((cost + 1) / (best + 1)) for cost, best in pairs]
        row: list[object] = [
            f"`{method}`",
            len(pairs),
            sum(cost == best for cost, best in pairs),
            sum(cost < best for cost, best in pairs),
            f"{math.exp(sum(logs) / len(logs)):.2f}" if logs else "-",
        ]
        rows.append(row)
    rows.sort(key=lambda row: (str(row[-1]).zfill(9), str(row[0])))
    return table(["method", "functions", "at the optimum", "below it", "mean ratio"], rows)


def spills(runs: Runs, _: Path) -> str:
    """The share of functions with spill code, by the first folder in their names and by size."""
    answers = [run for own in runs.values() for run in own.values() if run["cost"]]
    machines = sorted({run["instance"].split("/")[0] for run in answers})

    def share(group: list[Row]) -> str:
        count = sum(any(int(run[part]) for part in ("loads", "stores", "folds")) for run in group)
        return f"{100 * count / len(group):.0f}% of {len(group)}" if group else "-"

    rows: list[list[object]] = []
    for low, high in [*SIZES, (1, math.inf)]:
        group = [run for run in answers if low <= int(run["size"]) <= high]
        shares = [share([run for run in group if run["instance"].startswith(f"{m}/")]) for m in machines]
        rows.append([f"{low} to {high}" if high < math.inf else f"{low} and more", *shares])
    return table(["instructions", *machines], rows)


def progress(runs: Runs, folder: Path) -> str:
    """The traced cost and bound of `network-flow`, over the optimum."""
    curves = []
    for name, best in proven(runs).items():
        text = (folder / "traces/network-flow" / f"{name}.log").read_text()
        points = re.findall(r"([\d.]+) s: cost (\d+), bound (\d+)", text)
        curves.append([(float(t), (int(c) + 1) / (best + 1), (int(b) + 1) / (best + 1)) for t, c, b in points])
    moments = {"first answer": [curve[0] for curve in curves]}
    for moment in MOMENTS:
        reached = [[point for point in curve if point[0] <= moment] for curve in curves]
        moments[f"{moment} s"] = [points[-1] for points in reached if points]
    rows: list[list[object]] = []
    for label, points in moments.items():
        means = [math.prod(point[i] for point in points) ** (1 / len(points)) for i in (1, 2) if points]
        rows.append([label, len(points), *([f"{mean:.2f}" for mean in means] or ["-", "-"])])
    return table(["time", "functions", "mean cost ratio", "mean bound ratio"], rows)


def main() -> None:
    tables = {make.__name__: make for make in (optimum, spills, progress)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    print(tables[options.table](read(options.folder), options.folder), end="")


if __name__ == "__main__":
    main()
