"""Graphs from files, from the generator and from networkx, and their pictures."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from . import _program
from ._flags import Path, flags, scratch
from ._native import Graph, InputError, Problem
from .batches import command

if TYPE_CHECKING:
    import networkx

read = Problem.read


def generate(**options: object) -> Problem:
    """A seeded graph. The options are `shape`, `nodes`, `registers` and `seed`."""
    with scratch() as folder:
        _program.registry().run(["regopt", "generate", *flags({**options, "out": folder.path("graph")})])
        return Problem.read(folder.path("graph"))


def to_networkx(graph: Problem | Graph) -> networkx.Graph:
    """Registers have the attribute `register`. Each edge has `interferes`, and some an `affinity`."""
    import networkx

    converted = networkx.Graph(registers=graph.registers)
    converted.add_nodes_from((node, {"register": node}) for node in range(graph.registers))
    if isinstance(graph, Graph):
        converted.add_nodes_from((v, {"allowed": graph.allowed(v), "label": graph.label(v)}) for v in graph.values)
    else:
        converted.add_nodes_from(range(graph.nodes))
    for u, v, weight in graph.affinities:
        earlier = converted.get_edge_data(u, v, {}).get("affinity", 0)
        converted.add_edge(u, v, interferes=False, affinity=earlier + weight)
    converted.add_edges_from(graph.interferences, interferes=True)
    return converted


def node_numbers(graph: networkx.Graph, registers: int) -> dict[Hashable, int]:
    """Each node's number in `from_networkx`: its `register`, or the next from K on."""
    fixed = {node: register for node, register in graph.nodes(data="register") if register is not None}
    for node, register in fixed.items():
        if register not in range(registers):
            raise InputError(f"node {node!r} is register {register!r}, but K is {registers}")
    values = (node for node in graph if node not in fixed)
    return fixed | {node: number for number, node in enumerate(values, registers)}


def from_networkx(graph: networkx.Graph, registers: int | None = None) -> Problem:
    """The reverse of `to_networkx`. An edge with neither attribute is an interference."""
    registers = graph.graph.get("registers") if registers is None else registers
    if registers is None:
        raise InputError("give the number of `registers`")
    number = node_numbers(graph, registers)
    problem = Problem(max([registers - 1, *number.values()]) + 1, registers)
    for node, allowed in graph.nodes(data="allowed", default=range(registers)):
        for barred in sorted(set(range(registers)).difference(allowed)):
            problem.add_interference(barred, number[node])
    for u, v, edge in graph.edges(data=True):
        if "weight" in edge and not edge.keys() & {"affinity", "interferes"}:
            raise InputError(f"edge {u!r} to {v!r} has a `weight`; call it `affinity`, or set `interferes`")
        if edge.get("interferes", "affinity" not in edge):
            problem.add_interference(number[u], number[v])
        if "affinity" in edge:
            problem.add_affinity(number[u], number[v], edge["affinity"])
    return problem


class Picture(NamedTuple):
    """A drawing that a notebook shows."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Picture; its text is in .svg>"


def draw(problem: Problem | Path, coloring: Sequence[int] | None = None, **options: object) -> Picture:
    """A graph with a coloring, or with `relaxation=METHOD`; `around` and `radius` choose a part. Needs Graphviz."""
    with scratch() as folder:
        if coloring is not None:
            graph = problem if isinstance(problem, Problem) else read(problem, options.get("registers"))  # type: ignore[arg-type]
            options["solution"] = folder.write("solution", graph.solution_text(coloring))
        command("draw", folder.file_of(problem), out=folder.path("picture.svg"), **options)
        return Picture(folder.read("picture.svg"))
