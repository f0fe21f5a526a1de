"""The two fastest off-the-shelf solvers that we know for coalescing, on one thread each.

A peer's time is its solver's processor time alone: reading the graph and writing down the model in
Python are free. Needs the Python packages `ortools` and `python-sat`.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from pathlib import Path

from ortools.sat.python import cp_model
from pysat.examples.rc2 import RC2, RC2Stratified
from pysat.formula import WCNF, IDPool

sys.path.append(str(Path(__file__).resolve().parent.parent / "experiments"))
import cp_sat

# Returns the optimum, or None if there is no coloring.
Search = Callable[[], int | None]
Peer = Callable[[cp_sat.Graph], Search]


@dataclass(frozen=True)
class Run:
    status: str
    seconds: float
    cost: int | None = None
    bound: int | None = None

    @property
    def proven(self) -> bool:
        return self.status in ("optimal", "infeasible")


def rc2(graph: cp_sat.Graph) -> Search:
    """Stratified core-guided MaxSAT, on Glucose."""
    formula, names, palette = WCNF(), IDPool(), range(graph.registers)
    has = [[names.id((v, c)) for c in palette] for v in range(len(graph.neighbors))]
    for register in palette:
        formula.append([has[register][register]])
    for colors in has:
        formula.append(colors)
        formula.extend([-one, -other] for one, other in combinations(colors, 2))
    for u, rivals in enumerate(graph.neighbors):
        for v, c in product(rivals, palette):
            if u <= v:
                formula.append([-has[u][c], -has[v][c]])
    for (u, v), weight in (+graph.affinities).items():
        kept = names.id(("kept", u, v))
        formula.append([kept], weight=weight)
        for ours, theirs in zip(has[u], has[v], strict=True):
            formula.extend([[-kept, -ours, theirs], [-kept, ours, -theirs]])

    def search() -> int | None:
        # The stratified search fails on a formula without soft clauses.
        kind = partial(RC2Stratified, blo="div") if formula.soft else RC2
        solver = kind(formula, solver="g4", adapt=True, exhaust=True, minz=True)
        return None if solver.compute() is None else solver.cost

    return search


def or_tools(graph: cp_sat.Graph) -> Search:
    """CP-SAT's core-guided search, with clique constraints and no linear relaxation."""
    model, _ = cp_sat.build(graph)

    def search() -> int | None:
        solver = cp_sat.core_guided(threads=1, seed=0)
        is_infeasible = solver.solve(model) == cp_model.INFEASIBLE
        return None if is_infeasible else round(solver.objective_value)

    return search


PEERS: dict[str, Peer] = {"RC2": rc2, "CP-SAT": or_tools}


def work(peer: Peer, path: Path, parent: Connection) -> None:
    search = peer(cp_sat.read(path))
    parent.send("ready")
    start = time.process_time()
    cost = search()
    status = "infeasible" if cost is None else "optimal"
    parent.send(Run(status, time.process_time() - start, cost, cost))


def run(peer: Peer, path: Path, seconds: float) -> Run:
    """In a process that can be ended, since RC2 has no time limit of its own."""
    receiver, sender = Pipe(duplex=False)
    child = Process(target=work, args=(peer, path, sender))
    child.start()
    sender.close()
    receiver.recv()
    result = receiver.recv() if receiver.poll(seconds) else Run("timeout", seconds)
    child.kill()
    child.join()
    return result
