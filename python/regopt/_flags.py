"""Python's arguments as the command line's, so that each option is defined once."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator

from ._native import Problem

Path = str | os.PathLike[str]


def word(value: object) -> str:
    if isinstance(value, type):
        return str(getattr(value, "name", value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def words(value: object) -> list[str]:
    """One for each item of a list, or else one."""
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return [word(item) for item in value] if is_list else [word(value)]  # type: ignore[attr-defined]


def flags(options: dict[str, object]) -> list[str]:
    """`time_limit=5` is `--time-limit=5`, True is a bare flag, a list repeats one, and `clang` follows `--`."""
    arguments = []
    for keyword, value in options.items():
        flag = "--" + keyword.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif value is not None and value is not False and keyword != "clang":
            arguments += [f"{flag}={each}" for each in words(value)]
    return arguments + (["--", *words(options["clang"])] if options.get("clang") else [])


class Scratch:
    """A temporary folder, made when its first file is named."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.stack, self.folder = stack, ""

    def path(self, name: str) -> str:
        if not self.folder:
            import tempfile

            self.folder = self.stack.enter_context(tempfile.TemporaryDirectory(prefix="regopt-"))
        return os.path.join(self.folder, name)

    def write(self, name: str, text: str) -> str:
        with open(self.path(name), "w", encoding="utf-8") as file:
            file.write(text)
        return self.path(name)

    def read(self, name: str) -> str:
        with open(self.path(name), encoding="utf-8") as file:
            return file.read()

    def file_of(self, problem: Problem | Path, name: str = "problem") -> str:
        """The problem's file, which is written if it has none."""
        return self.write(name, str(problem)) if isinstance(problem, Problem) else os.fspath(problem)


@contextlib.contextmanager
def scratch() -> Iterator[Scratch]:
    with contextlib.ExitStack() as stack:
        yield Scratch(stack)
