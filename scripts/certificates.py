#!/usr/bin/env python3
"""Times `optimal` on folders of graphs without and with certificates, and then their checking."""

import argparse
import resource
import sys
import tempfile
from pathlib import Path

from function_tables import read, table
from speed import processor_seconds
from toolchain import REGOPT, Failed, run


def seconds(*arguments: str) -> float:
    before = processor_seconds()
    run([REGOPT, *arguments], Path.cwd())
    return processor_seconds() - before


def measure(graphs: Path, scratch: Path) -> list[object]:
    plain, certified = scratch / "plain", scratch / "certified"
    batch = ["run", str(graphs), "--method=optimal", "--time-limit=60", "--jobs=1"]
    times = [
        seconds(*batch, "--out", str(plain)),
        seconds(*batch, "--certify", "--out", str(certified)),
        seconds("verify", str(certified)),
    ]
    rows = read(certified)["optimal"].values()
    proofs = sum((row["status"], row["evidence"]) == ("optimal", "certified") for row in rows)
    sizes = [path.stat().st_size / 1e6 for path in (certified / "certificates").rglob("*") if path.is_file()]
    return [graphs.name, len(rows), proofs, *(f"{figure:.2f}" for figure in [*times, sum(sizes), max(sizes)])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    rows = []
    for graphs in parser.parse_args().folders:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(graphs, Path(scratch)))
    header = ["set", "graphs", "certified optimal", "plain seconds", "with certificates", "checking", "MB", "largest MB"]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    print(f"{table(header, rows)}\nSeconds are processor time. No process took over {peak} MiB.")


if __name__ == "__main__":
    try:
        main()
    except Failed as error:
        sys.exit(str(error))
