"""The benchmark's inputs. `large` is ten times the largest real graph or function."""

import random
import re
import subprocess
from pathlib import Path

from measure import REGOPT

SSA = "--shape ssa --registers 15"
GRAPHS = {
    "tiny": "--nodes 30",
    "usual": "--nodes 1000",
    "medium": "--nodes 28600",
    "medium-ssa": f"--nodes 28600 {SSA}",
    "large": "--nodes 286000",
    "large-ssa": f"--nodes 286000 {SSA}",
}
FUNCTIONS = {
    "tiny": "--instructions 10",
    "usual": "--instructions 150",
    "large": "--instructions 56000",
}
SOURCES = {"tiny": 2, "usual": 25, "large": 9000}
"""The statements of a C function."""
LIMITS = {"tiny": 0.5, "usual": 0.5, "large": 3.0, "large-ssa": 3.0}


def source(statements: int) -> str:
    """A C function that keeps twenty variables live across arithmetic, branches and calls."""
    rng = random.Random(0)
    names = [f"v{index}" for index in range(20)]
    lines = ["unsigned step(unsigned);", "unsigned f(volatile unsigned *p) {"]
    lines += [f"unsigned {name} = *p;" for name in names]
    for index in range(statements):
        a, b, c = rng.sample(names, 3)
        call = f"if ({b} & 1) {a} = step({c});"
        lines.append(call if index % 10 == 9 else f"*p = {a} = {a} * {b} + ({c} ^ *p);")
    return "\n".join([*lines, f"return {' + '.join(names)};", "}\n"])


def write_copies(original: Path, count: int, path: Path) -> None:
    """Writes independent copies of a graph, which share only the registers."""
    text = re.sub(r"^[%#].*", "", original.read_text(), flags=re.MULTILINE)
    with path.open("w") as out:
        for copy in range(count):
            numbers = (int(word[0]) for word in re.finditer(r"\S+", text))
            nodes, registers = next(numbers), next(numbers)
            values = nodes - registers
            if copy == 0:
                print(registers + count * values, registers, file=out)
            for *ends, weight in zip(numbers, numbers, numbers):
                moved = (end + copy * values * (end >= registers) for end in ends)
                print(*moved, weight, file=out)


class Inputs:
    """Makes each input when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, kind: str, size: str) -> Path:
        name = {"graphs": "graph", "functions": "function.fn", "sources": "source.c"}[
            kind
        ]
        path = self.folder / size / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            if kind == "sources":
                path.write_text(source(SOURCES[size]))
            else:
                options = (GRAPHS if kind == "graphs" else FUNCTIONS)[size].split()
                subprocess.run([REGOPT, "generate", *options, "-o", path], check=True)
        return path
