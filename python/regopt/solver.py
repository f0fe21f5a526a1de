"""What a MIP solver offers. It serves one model, which may gain rows between calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ._native import Search
from .plugins import Plugin

Status = Literal["optimal", "infeasible", "timeout", "failed"]

Row = tuple[list[tuple[int, float]], float, float]
"""The terms, each a column and its coefficient; the lower limit; the upper limit.

The lower limit is the upper one, or minus infinity.
"""


class Relaxed(NamedTuple):
    """A solver's word on a linear relaxation. regopt verifies it."""

    status: Status
    values: Sequence[float] = ()
    """At an optimum, one for each column."""
    duals: Sequence[float] = ()
    """One for each row, at most 0 for an inequality. For `infeasible`, a Farkas ray or nothing."""


class Searched(NamedTuple):
    """How a solver's own search ended. After `failed`, regopt's own branch and cut takes over."""

    status: Status
    bound: float = 0.0
    """For `optimal`, the final dual bound."""
    nodes: int = 0


class Solver(Plugin):
    """A solver of linear programs, and perhaps of integer ones, for `solver=NAME`."""

    _kind = "solver"

    def add_columns(self, costs: list[float], integer: list[bool]) -> None:
        """Called once, first. Each variable is in [0, 1], and the cost is minimized."""
        raise NotImplementedError("a solver needs the method `add_columns`")

    def add_rows(self, rows: list[Row]) -> None:
        """Appends constraints."""
        raise NotImplementedError("a solver needs the method `add_rows`")

    def relax(self, lower: list[float], upper: list[float], seconds: float) -> Relaxed:
        """Solves the linear relaxation within these bounds on the columns."""
        raise NotImplementedError("a solver needs the method `relax`")

    def branch(self, search: Search) -> Searched:
        """Solves the integer program with no gap, and tells `search` of its solutions and bounds."""
        return Searched("failed")

    def version(self) -> str | None:
        """The version for a results folder's manifest."""
        return None


def installed_version(package: str) -> str | None:
    """A package's name and version, without loading it."""
    from importlib import metadata

    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return None
