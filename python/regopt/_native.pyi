from collections.abc import Iterable, Sequence
from os import PathLike
from typing import ClassVar, NoReturn, final

import numpy as np
from numpy.typing import NDArray

from ._program import Program
from .plugins import Entry

__all__ = [
    "VERSION",
    "Desk",
    "Error",
    "Expression",
    "Graph",
    "Inequality",
    "InputError",
    "Point",
    "Problem",
    "Registry",
    "Search",
    "Variables",
    "read_results",
    "verify",
]

VERSION: str

class Error(Exception):
    """A failed check, run or write."""

    output: str
    """What a command had printed."""

class InputError(Error):
    """Bad input or usage."""

@final
class Problem:
    """A graph to color. Nodes 0 to K - 1 are the registers, and node i has color i."""

    __hash__: ClassVar[None]  # type: ignore[assignment]
    def __new__(
        cls,
        nodes: int,
        registers: int,
        interferences: Sequence[tuple[int, int]] = ...,
        affinities: Sequence[tuple[int, int, int]] = ...,
    ) -> Problem: ...
    @staticmethod
    def read(path: str | PathLike[str], registers: int | None = None) -> Problem:
        """A file in the challenge's format, or a DIMACS graph with this many registers."""
    @staticmethod
    def parse(text: str) -> Problem:
        """The reverse of `str`: a text in the challenge's format."""
    def add_interference(self, u: int, v: int) -> None: ...
    def add_affinity(self, u: int, v: int, weight: int) -> None: ...
    @property
    def nodes(self) -> int:
        """N, with the registers."""
    @property
    def registers(self) -> int: ...
    @property
    def interferences(self) -> list[tuple[int, int]]: ...
    @property
    def affinities(self) -> list[tuple[int, int, int]]:
        """Each with its ends and its weight."""
    def graph(self) -> Graph:
        """The problem as a heuristic sees it."""
    def check(self, colors: Sequence[int]) -> int:
        """The cost of a legal coloring. An illegal one raises `Error`."""
    def read_solution(self, path: str | PathLike[str]) -> list[int]: ...
    def solution_text(self, colors: Sequence[int]) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __getnewargs__(self) -> tuple[int, int, list[tuple[int, int]], list[tuple[int, int, int]]]: ...

@final
class Graph:
    """A graph with no loops or repeats. Interferences with registers are each value's `allowed` colors."""

    @property
    def registers(self) -> int: ...
    @property
    def colors(self) -> range: ...
    @property
    def nodes(self) -> range: ...
    @property
    def values(self) -> range:
        """The nodes that are not registers."""
    @property
    def affinities(self) -> tuple[tuple[int, int, int], ...]:
        """Each with its ends and its weight. An edge `e` is a position among them."""
    @property
    def interferences(self) -> list[tuple[int, int]]: ...
    @property
    def cliques(self) -> list[list[int]]:
        """Cliques that cover the interferences."""
    def allowed(self, v: int) -> frozenset[int]: ...
    def neighbors(self, v: int) -> list[int]:
        """The values that interfere with it."""
    def links(self, v: int) -> list[tuple[int, int, int]]:
        """Its affinities, each as the other end, the edge and the weight."""
    def must_differ(self, u: int, v: int) -> bool: ...
    def edge_between(self, u: int, v: int) -> int | None: ...
    def label(self, v: int) -> int:
        """The node's number in the file."""
    def blank_coloring(self) -> list[int]:
        """A coloring to fill in: the registers have their colors."""
    def cost(self, colors: Sequence[int]) -> int | None:
        """The weight of the split affinities, or None for an illegal coloring."""

@final
class Expression:
    """A linear expression. Comparing it gives an `Inequality`."""

    __array_ufunc__: ClassVar[None]
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def __add__(self, other: Expression | float, /) -> Expression: ...
    def __radd__(self, other: Expression | float, /) -> Expression: ...
    def __sub__(self, other: Expression | float, /) -> Expression: ...
    def __rsub__(self, other: Expression | float, /) -> Expression: ...
    def __neg__(self) -> Expression: ...
    def __mul__(self, factor: float, /) -> Expression: ...
    def __rmul__(self, factor: float, /) -> Expression: ...
    def __truediv__(self, divisor: float, /) -> Expression: ...
    def __rtruediv__(self, other: object, /) -> NoReturn: ...
    def __le__(self, other: Expression | float, /) -> Inequality: ...
    def __ge__(self, other: Expression | float, /) -> Inequality: ...
    def __eq__(self, other: Expression | float, /) -> Inequality: ...  # type: ignore[override]

@final
class Inequality:
    def __bool__(self) -> bool: ...

@final
class Variables:
    """The variables of one model of one graph."""

    @property
    def graph(self) -> Graph:
        """One part of the problem, after the reductions."""
    @property
    def has_z(self) -> bool: ...
    def x(self, v: int, c: int) -> Expression:
        """Node v has color c. It is a constant for a register or a barred color."""
    def y(self, e: int) -> Expression:
        """The ends of affinity e have different colors."""
    def z(self, e: int, c: int) -> Expression:
        """Both ends of affinity e have color c. Only `per-color` has these."""
    def splits(self, edges: Iterable[int]) -> Expression:
        """The sum of y."""

@final
class Point:
    """The values of the variables in a solution of the relaxation."""

    @property
    def graph(self) -> Graph: ...
    def x(self, v: int, c: int) -> float: ...
    def y(self, e: int) -> float: ...
    def z(self, e: int, c: int) -> float: ...
    @property
    def xs(self) -> NDArray[np.float64]:
        """By node and color."""
    @property
    def ys(self) -> NDArray[np.float64]:
        """By affinity."""
    @property
    def zs(self) -> NDArray[np.float64]:
        """By affinity and color."""

@final
class Search:
    """The settings of a solver's own search, and its line to regopt."""

    @property
    def start(self) -> list[float] | None:
        """A solution to start from."""
    @property
    def seed(self) -> int: ...
    @property
    def seconds(self) -> float:
        """The time that is left now."""
    def offer(self, values: Sequence[float]) -> None:
        """Reports a solution, which regopt checks."""
    def raise_bound(self, bound: float) -> None:
        """Reports the dual bound so far."""

@final
class Registry:
    def __new__(cls, entries: Sequence[Entry]) -> Registry: ...
    @staticmethod
    def become_program(program: Program) -> None: ...
    def main(self, arguments: Sequence[str]) -> int: ...
    def run(self, arguments: Sequence[str]) -> None: ...
    def desk(self, program: Program) -> Desk: ...
    @staticmethod
    def check(problem: str | PathLike[str], solution: str | PathLike[str], flags: Sequence[str]) -> list[int]: ...
    def check_cut(
        self, name: str, graphs: int, seed: int, on: Problem | None
    ) -> tuple[bool, str, Problem | None, list[int] | None]: ...
    def relax(self, problem: Problem, method: str, seconds: float) -> Point: ...

@final
class Desk:
    def solve(self, path: str, method: str, flags: Sequence[str]) -> str: ...

def read_results(folder: str | PathLike[str]) -> str: ...
def verify(
    problem: str | PathLike[str], certificate: str | PathLike[str], registers: int | None
) -> list[tuple[bool, int | None, str]]: ...
