#!/usr/bin/env python3
"""Times `optimal` beside RC2 and CP-SAT, graph by graph, and prints the ratios as Markdown.

Each has one thread, and is measured in processor time. Ours includes reading and checking. Exits
with status 1 if any two contradict each other.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import peers
from peers import PEERS, Run

# Below this, a ratio says more about starting up than about solving.
LEAST_PEER_SECONDS = 0.1


def refutes(run: Run, other: Run) -> bool:
    """Whether one run's coloring is one that the other rules out."""
    if run.cost is None:
        return False
    return other.status == "infeasible" or run.cost < (other.bound or 0)


@dataclass(frozen=True)
class Race:
    path: Path
    ours: Run
    theirs: list[Run]
    our_wall_seconds: float

    @property
    def group(self) -> str:
        return self.path.parent.name

    @property
    def faster_peer(self) -> Run:
        return min(self.theirs, key=lambda run: (not run.proven, run.seconds))

    @property
    def ratio(self) -> float:
        return self.faster_peer.seconds / self.ours.seconds

    @property
    def is_disputed(self) -> bool:
        return any(refutes(*two) for two in permutations([self.ours, *self.theirs], 2))


def measure(path: Path, regopt: Path, seconds: float) -> Race:
    command = [str(regopt), "solve", str(path), "--threads=1", "--json"]
    row = json.loads(subprocess.check_output([*command, f"--time-limit={seconds}"]))
    ours = Run(row["status"], row["cpu_seconds"], row["cost"], row["bound"])
    theirs = [peers.run(peer, path, seconds) for peer in PEERS.values()]
    race = Race(path, ours, theirs, row["seconds"])
    print(race, file=sys.stderr)
    return race


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    print(f"## {title}\n")
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join("" if cell is None else str(cell) for cell in row), "|")
    print()


def totals(group: str, races: Sequence[Race]) -> list[object]:
    shared = [race for race in races if race.faster_peer.proven]
    ours = sum(race.ours.seconds for race in shared)
    peer = sum(race.faster_peer.seconds for race in shared)
    ratios = [r.ratio for r in shared if r.faster_peer.seconds >= LEAST_PEER_SECONDS]
    return [
        group,
        len(races),
        sum(race.ours.proven for race in races),
        len(shared),
        f"{sum(race.our_wall_seconds for race in shared):.3f}",
        f"{ours:.3f}",
        f"{peer:.2f}",
        f"{peer / ours:.1f}" if shared else None,
        f"{min(ratios):.2f}" if ratios else None,
    ]


def details(race: Race) -> list[object]:
    runs = [race.ours, *race.theirs]
    times = (f"{run.seconds:.4f}" if run.proven else "open" for run in runs)
    return [race.path.name, race.group, race.ours.cost, race.ours.bound, *times]


def report(races: Sequence[Race], seconds: float) -> None:
    counts = ["graphs", "we prove", "a peer proves"]
    times = ["our wall seconds", "our seconds", "peer seconds"]
    print_table(
        f"Totals, with {seconds:g} s for each run",
        ["set", *counts, *times, "ratio", "worst ratio"],
        (
            totals(group, [race for race in races if race.group == group])
            for group in sorted({race.group for race in races})
        ),
    )
    print(
        "Seconds are processor time, summed over the graphs that a peer proves, with the faster peer on each.\n"
        "A ratio is its time over ours. The worst is the least among the graphs on which\n"
        f"it needs {LEAST_PEER_SECONDS} s or more.\n"
    )
    header = ["graph", "set", "our cost", "our bound", "optimal", *PEERS]
    print_table("Seconds for each graph", header, map(details, races))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, nargs="+", help="files, or their folders; each folder is a set")
    built = Path(__file__).resolve().parent.parent / "target/release/regopt"
    parser.add_argument("--regopt", type=Path, default=built, help="our program")
    parser.add_argument("--time-limit", type=float, default=60, help="for each run")
    arguments = parser.parse_args()
    races = [
        measure(path.resolve(), arguments.regopt, arguments.time_limit)
        for given in arguments.graphs
        for path in (sorted(given.iterdir()) if given.is_dir() else [given])
        if path.is_file()
    ]
    report(races, arguments.time_limit)
    if disputed := [race.path.name for race in races if race.is_disputed]:
        sys.exit(f"CONTRADICTION: a cost is below a bound on {', '.join(disputed)}")


if __name__ == "__main__":
    main()
