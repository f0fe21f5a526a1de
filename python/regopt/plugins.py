"""Cuts, heuristics and allocators as classes, and the list of those that are registered."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from . import _native
from ._native import Graph, Inequality, InputError, Point, Variables

Setting = bool | int | float | str | None


class Plugin:
    """What every plug-in has. The keyword arguments of its `__init__` are its options."""

    _kind: ClassVar[str]
    name: ClassVar[str]
    """The name in a method's spelling. By default `OddCycle` is `odd-cycle`."""
    requires: ClassVar[Sequence[str]] = ()
    """The modules that it imports as it runs. They are loaded before a run's clock starts."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", cls.__name__).lower().strip("-")


class Cut(Plugin):
    """A family of inequalities that every legal coloring satisfies, for `cuts=NAME`."""

    _kind = "cut"

    def enumerate(self, vars: Variables) -> Iterable[Inequality | bool]:
        """The inequalities to add before the first solve."""
        return ()

    def separate(self, vars: Variables, point: Point) -> Iterable[Inequality | bool]:
        """Inequalities that `point` may violate. Satisfied ones and repeats are dropped."""
        return ()

    def permute(self, graph: Graph, coloring: list[int]) -> Sequence[int]:
        """For a family that breaks symmetry: a legal coloring that it keeps, and that costs no more."""
        return coloring

    def _implements(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Cut, method)


class Context(NamedTuple):
    """What a method knows about its run."""

    seconds: float
    """The time that was left at the call."""
    seed: int


class Heuristic(Plugin):
    """A method that looks for a good coloring and proves nothing."""

    _kind = "heuristic"

    def color(self, graph: Graph, context: Context) -> Sequence[int] | None:
        """A legal color for each node, registers included, or None if it finds none."""
        raise NotImplementedError("a heuristic needs the method `color`")

    def _color(self, graph: Graph, seconds: float, seed: int) -> Sequence[int] | None:
        return self.color(graph, Context(seconds, seed))


class Step(NamedTuple):
    """What happens at one instruction, in the words of a solution file."""

    operands: Sequence[str]
    """For each operand a register, `memory` or `omitted`."""
    moves: Sequence[Sequence[str]] = ()
    """The moves before it, such as `("load", "x", "r0")`."""


class Allocator(Plugin):
    """A method for functions."""

    _kind = "allocator"

    def allocate(self, function: dict[str, Any], context: Context) -> Iterable[Step] | None:
        """One step for each instruction, or None. `function` is as `regopt.functions` gives it."""
        raise NotImplementedError("an allocator needs the method `allocate`")

    def _allocate(self, function: str, seconds: float, seed: int) -> str | None:
        steps = self.allocate(json.loads(function), Context(seconds, seed))
        if steps is None:
            return None
        lines: list[Sequence[str]] = []
        for at, (operands, moves) in enumerate(steps):
            lines += [*moves, [f"{at}:", *operands]]
        return "\n".join(map(" ".join, lines))


class Entry:
    """A class as the registry needs it. src/plugins.rs reads the attributes."""

    def __init__(self, plugin: type[Plugin]) -> None:
        self.plugin = plugin
        self.kind = plugin._kind
        self.name = plugin.name
        self.summary = (plugin.__doc__ or "").strip().partition("\n")[0]
        defaults = _defaults(plugin)
        self.keywords = {keyword.replace("_", "-"): keyword for keyword in defaults}
        self.options = list(zip(self.keywords, defaults.values()))
        missing = [name for name in plugin.requires if not importlib.util.find_spec(name)]
        self.obstacle = f"`{self.name}` needs the Python module {missing[0]}" if missing else None

    def configure(self, options: dict[str, Setting]) -> Callable[[], Plugin]:
        if is_worker and not self.obstacle:
            for name in self.plugin.requires:
                importlib.import_module(name)
        given = {self.keywords[key]: value for key, value in options.items()}
        return functools.partial(self.plugin, **given)


def _defaults(plugin: type[Plugin]) -> dict[str, Setting]:
    if plugin.__init__ is object.__init__:
        return {}
    import inspect

    defaults = {}
    for keyword, parameter in inspect.signature(plugin).parameters.items():
        if not isinstance(parameter.default, Setting):
            raise InputError(f"`{keyword}` of {plugin.__name__} needs a number, switch or text as its default")
        defaults[keyword] = parameter.default
    return defaults


registered: dict[str, type[Plugin]] = {}
is_worker = False

P = TypeVar("P", bound=Plugin)


def register(plugin: type[P]) -> type[P]:
    """Makes a class available by its name, in place of an earlier one. Use it as a decorator."""
    if not (isinstance(plugin, type) and hasattr(plugin, "_kind")):
        raise InputError("a plug-in is a subclass of Cut, Heuristic, Allocator or Solver")
    if not re.fullmatch(r"(?!none$)[a-z0-9-]+", plugin.name):
        raise InputError(f"a name is lower-case letters, digits and dashes, not `{plugin.name}`")
    # A name that regopt itself has is refused here, and not at the first solve.
    _native.Registry([Entry(plugin)])
    registered[plugin.name] = plugin
    return plugin


def unregister(plugin: type[Plugin] | str) -> None:
    """Forgets a class."""
    registered.pop(name_of(plugin), None)


def name_of(plugin: type[Plugin] | str) -> str:
    return plugin if isinstance(plugin, str) else plugin.name
