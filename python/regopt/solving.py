"""One file at a time. A keyword argument is the command's flag of that name."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from . import _native, _program
from ._flags import Path, flags, scratch
from ._native import Point, Problem
from .batches import command
from .plugins import Cut, Plugin, name_of, register, registered

_STATUSES = ["infeasible", "memout", "timeout", "unsupported", "feasible", "optimal"]
_local = threading.local()


class Result:
    """A checked answer. Every column of runs.csv is an attribute, and a key of `record`."""

    status: str
    cost: int | None
    bound: int | None
    seconds: float
    solution: str | None
    """The text of the solution's file."""
    functions: list[Result]
    """For a file of functions, the result of each."""

    def __init__(self, record: dict[str, Any], functions: Sequence[Result] = ()) -> None:
        self.record, self.functions = record, list(functions)

    def __getattr__(self, column: str) -> Any:
        try:
            return vars(self)["record"][column]
        except KeyError:
            raise AttributeError(column) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.record]

    @property
    def coloring(self) -> list[int] | None:
        """A graph's color for each node, registers included."""
        if self.solution is None or self.functions:
            return None
        return [int(color) for color in self.solution.split()[2:]]

    def __repr__(self) -> str:
        shown = ["instance", "method", "status", "cost", "bound", "seconds", "message"]
        cells = [f"{key}={self.record[key]!r}" for key in shown if self.record.get(key) not in (None, "")]
        return f"Result({', '.join(cells)})"


def _whole(functions: list[Result]) -> Result:
    """A file's functions together: the worst status, and the sums of what all of them have."""
    if len(functions) == 1:
        return Result(functions[0].record, functions)
    record: dict[str, Any] = {
        "method": functions[0].method,
        "status": min((each.status for each in functions), key=_STATUSES.index),
    }
    for column in ["cost", "bound", "seconds"]:
        cells = [each.record[column] for each in functions]
        record[column] = None if None in cells else sum(cells)
    sections = [each.solution.partition("\nfunction ") for each in functions if each.solution]
    body = "".join(f"function {section[2]}" for section in sections)
    record["solution"] = f"{sections[0][0]}\n{body}" if sections else None
    return Result(record, functions)


def _desk() -> _native.Desk:
    """This thread's worker, which is replaced when anything changes that it has inherited."""
    state = (os.getpid(), os.getcwd(), dict(os.environb), _program.packed())
    if getattr(_local, "state", None) != state:
        _local.program = _program.Program(state[-1])
        _local.desk, _local.state = _program.registry().desk(_local.program), state
    return _local.desk


def solve(problem: Problem | Path, method: str | type[Plugin] = "optimal", **options: object) -> Result:
    """Solves a graph, or the functions of a file, under hard limits such as `time_limit=60`."""
    with scratch() as folder:
        runs = _desk().solve(folder.file_of(problem), name_of(method), flags(options))
    results = [Result(record) for record in json.loads(runs)]
    return _whole(results) if results[0].is_function else results[0]


def check(problem: Problem | Path, solution: Result | Sequence[int] | Path, **options: object) -> int:
    """The cost of a result, a list of colors or a solution's file. An illegal one raises `Error`."""
    with scratch() as folder:
        if isinstance(solution, Result):
            path: Path = folder.write("solution", solution.solution or "")
        elif isinstance(solution, str | os.PathLike):
            path = solution
        else:
            graph = problem if isinstance(problem, Problem) else Problem.read(problem, **options)  # type: ignore[arg-type]
            return graph.check(cast("Sequence[int]", solution))
        return sum(_native.Registry.check(folder.file_of(problem), path, flags(options)))


class Proven(NamedTuple):
    """What a certificate shows. It is true if that rests on no assumption."""

    certified: bool
    bound: int | None
    """For several functions, the sum. None says that there is no solution."""
    text: str

    def __bool__(self) -> bool:
        return self.certified

    def __repr__(self) -> str:
        return self.text


def verify(problem: Problem | Path, certificate: Path, registers: int | None = None) -> Proven:
    """Checks what `solve(..., certificate=PATH)` wrote. One that does not hold together raises `Error`."""
    with scratch() as folder:
        certified, bounds, texts = zip(*_native.verify(folder.file_of(problem), certificate, registers))
    return Proven(all(certified), None if None in bounds else sum(bounds), "\n".join(texts))


def functions(path: Path, **options: object) -> list[dict[str, Any]]:
    """The lowered functions of a file, each with its target, as `regopt export` writes them."""
    with scratch() as folder:
        command("export", path, out=folder.path("functions.json"), **options)
        return json.loads(folder.read("functions.json"))["functions"]


def relax(problem: Problem | Path, method: str = "grund-hack", time_limit: float = 60) -> Point:
    """The optimum of a method's root relaxation, on its reduced graph. It runs in this process."""
    graph = problem if isinstance(problem, Problem) else Problem.read(problem)
    return _program.registry().relax(graph, method, time_limit)


class Verdict(NamedTuple):
    """How a family of cuts fared. It is true if the family passed."""

    passed: bool
    text: str
    counterexample: Problem | None
    coloring: list[int] | None
    """The legal coloring of the counterexample that is cut off."""

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text.rstrip()


def check_cut(cut: type[Cut] | str, graphs: int = 4000, seed: int = 0, on: Problem | None = None) -> Verdict:
    """Tries a family on small graphs against all their colorings, in this process, and shrinks a failure."""
    if isinstance(cut, type) and registered.get(cut.name) is not cut:
        register(cut)
    return Verdict(*_program.registry().check_cut(name_of(cut), graphs, seed, on))
