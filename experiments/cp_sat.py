#!/usr/bin/env python3
"""Coalesces a graph with OR-Tools CP-SAT, as a `command` method: cp_sat.py PROBLEM SOLUTION.

One Boolean for each node and color, at most one for each clique and color, and a Boolean for each
affinity that is true if its ends differ. Needs the Python package `ortools`.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ortools.sat.python import cp_model

Colors = list[list[cp_model.IntVar]]


@dataclass
class Graph:
    registers: int
    neighbors: list[set[int]]
    affinities: Counter[tuple[int, int]]


def read(path: Path) -> Graph:
    text = re.sub(r"\A#.*|%.*", "", path.read_text(encoding="utf-8-sig"))
    nodes, registers, *edges = map(int, text.split())
    graph = Graph(registers, [set() for _ in range(nodes)], Counter())
    for u, v, weight in zip(edges[::3], edges[1::3], edges[2::3], strict=True):
        if weight < 0:
            graph.neighbors[u].add(v)
            graph.neighbors[v].add(u)
        elif u != v:
            graph.affinities[min(u, v), max(u, v)] += weight
    return graph


def cliques(neighbors: list[set[int]]) -> Iterator[list[int]]:
    """Greedy maximal cliques that cover every interference."""
    uncovered = [set(each) for each in neighbors]
    for node, left in enumerate(uncovered):
        while left:
            clique, candidates = [node], set(neighbors[node])
            while candidates:
                clique.append(min(candidates & left or candidates))
                candidates &= neighbors[clique[-1]]
            for member in clique:
                uncovered[member].difference_update(clique)
            yield clique


def build(graph: Graph) -> tuple[cp_model.CpModel, Colors]:
    model, palette = cp_model.CpModel(), range(graph.registers)
    has = [[model.new_bool_var("") for _ in palette] for _ in graph.neighbors]
    for colors in has:
        model.add_exactly_one(colors)
    for register in palette:
        model.add_bool_or([has[register][register]])
    for clique in cliques(graph.neighbors):
        for color in palette:
            model.add_at_most_one(has[node][color] for node in clique)
    costs = []
    for (u, v), weight in graph.affinities.items():
        split = model.new_bool_var("")
        costs.append(weight * split)
        for ours, theirs in zip(has[u], has[v], strict=True):
            model.add_bool_or([split, ~ours, theirs])
            model.add_bool_or([split, ours, ~theirs])
    model.minimize(sum(costs))
    return model, has


def core_guided(threads: int, seed: int) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = threads
    solver.parameters.random_seed = seed % 2**31
    solver.parameters.optimize_with_core = True
    solver.parameters.linearization_level = 0
    return solver


class Writer(cp_model.CpSolverSolutionCallback):
    """Writes each better solution in one step, so that the time limit finds a whole one."""

    def __init__(self, has: Colors, path: Path) -> None:
        super().__init__()
        self.has, self.path = has, path

    def on_solution_callback(self) -> None:
        values = list(self.response_proto.solution)
        colors = [[values[x.index] for x in each].index(1) for each in self.has]
        draft = self.path.with_suffix(".new")
        draft.write_text(" ".join(map(str, [len(self.has), len(self.has[0]), *colors])))
        draft.replace(self.path)


def print_bound(bound: float) -> None:
    print("bound", max(0, round(bound)), flush=True)


def main() -> None:
    problem, solution = map(Path, sys.argv[1:])
    graph = read(problem)
    if any(node in others for node, others in enumerate(graph.neighbors)):
        print("infeasible")
        return
    model, has = build(graph)
    solver = core_guided(
        threads=int(os.environ.get("REGOPT_THREADS", "1")),
        seed=int(os.environ.get("REGOPT_SEED", "0")),
    )
    solver.best_bound_callback = print_bound
    # regopt stops the script at the time limit, and takes the last solution and bound.
    status = solver.solve(model, Writer(has, solution))
    if status == cp_model.INFEASIBLE:
        print("infeasible")
    elif status == cp_model.OPTIMAL:
        print_bound(solver.best_objective_bound)
    else:
        sys.exit(f"CP-SAT ended with {solver.status_name(status)}")


if __name__ == "__main__":
    main()
