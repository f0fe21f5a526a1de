"""Optimal register allocation: exact methods, heuristics and checked comparisons.

docs/python.md is the manual.
"""

from ._native import VERSION as __version__
from ._native import (
    Error,
    Expression,
    Graph,
    Inequality,
    InputError,
    Point,
    Problem,
    Search,
    Variables,
)
from ._program import main
from .batches import Gap, command, gap, load, report, run
from .graphs import (
    Picture,
    draw,
    from_networkx,
    generate,
    node_numbers,
    read,
    to_networkx,
)
from .plugins import Allocator, Context, Cut, Heuristic, Step, register, unregister
from .solver import Relaxed, Row, Searched, Solver
from .solving import (
    Proven,
    Result,
    Verdict,
    check,
    check_cut,
    functions,
    relax,
    solve,
    verify,
)

__all__ = [
    "Allocator",
    "Context",
    "Cut",
    "Error",
    "Expression",
    "Gap",
    "Graph",
    "Heuristic",
    "Inequality",
    "InputError",
    "Picture",
    "Point",
    "Problem",
    "Proven",
    "Relaxed",
    "Result",
    "Row",
    "Search",
    "Searched",
    "Solver",
    "Step",
    "Variables",
    "Verdict",
    "__version__",
    "check",
    "check_cut",
    "command",
    "draw",
    "from_networkx",
    "functions",
    "gap",
    "generate",
    "load",
    "main",
    "node_numbers",
    "read",
    "register",
    "relax",
    "report",
    "run",
    "solve",
    "to_networkx",
    "unregister",
    "verify",
]
