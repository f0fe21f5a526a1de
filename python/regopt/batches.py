"""Batches and their results. A keyword argument is the command's flag of that name."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from . import _native, _program
from ._flags import Path, Scratch, flags, scratch, words
from ._native import Error, InputError, Problem

if TYPE_CHECKING:
    import pandas

Instances = Problem | Path | Iterable[Problem | Path]


def command(*arguments: object, **options: object) -> str:
    """Runs any command of `regopt` with the registered classes, and returns what it prints."""
    import subprocess

    program = _program.Program(_program.packed())
    line = program.command_line([*words(arguments), *flags(options)])
    with os.fdopen(os.memfd_create("regopt-error"), "rb") as error:
        environment = {**os.environ, _program.ERROR_VARIABLE: str(error.fileno())}
        done = subprocess.run(line, stdout=subprocess.PIPE, env=environment, pass_fds=[error.fileno()], check=False)
        error.seek(0)
        message = error.read().decode() or f"regopt ended with status {done.returncode}"
    printed = done.stdout.decode(errors="replace")
    if done.returncode:
        failure = InputError(message) if done.returncode == 2 else Error(message)
        failure.output = printed
        raise failure
    return printed


def _files(instances: Instances, folder: Scratch) -> list[str]:
    listed = [instances] if isinstance(instances, Problem | str | os.PathLike) else instances
    return [folder.file_of(each, f"problem-{index}") for index, each in enumerate(listed)]


def load(folder: Path) -> pandas.DataFrame:
    """The rows of a results folder, with each method's label. `attrs["manifest"]` is its manifest."""
    import pandas

    manifest, columns, records = json.loads(_native.read_results(folder))
    frame = pandas.DataFrame({name: pandas.array([row[name] for row in records]) for name in columns})
    frame["label"] = frame["method"].replace(manifest.get("labels", {}))
    frame.attrs["manifest"] = manifest
    return frame


def run(instances: Instances, *, out: Path | None = None, **options: object) -> pandas.DataFrame:
    """Runs a batch under hard limits, or resumes the one in `out`, and returns its rows."""
    with scratch() as folder:
        out = out or folder.path("results")
        command("run", *_files(instances, folder), out=out, **options)
        return load(out)


def report(folder: Path, **options: object) -> pandas.DataFrame:
    """Writes a results folder's tables, figures and page, and returns the summary."""
    command("report", folder, **options)
    return _table(os.path.join(folder, "summary.csv"))


def _table(path: str) -> pandas.DataFrame:
    import pandas

    texts = dict.fromkeys(["instance", "method", "cuts"], "string")
    return pandas.read_csv(path, dtype=texts, keep_default_na=False, na_values=[""])


class Gap(NamedTuple):
    """How much of a model's root gap each set of cuts closes."""

    summary: pandas.DataFrame
    instances: pandas.DataFrame
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


def gap(instances: Instances, *, out: Path | None = None, **options: object) -> Gap:
    """Measures families of cuts. `cuts` lists classes, names, or names joined by `+`."""
    with scratch() as folder:
        out = out or folder.path("results")
        text = command("cuts", "gap", *_files(instances, folder), out=out, **options)
        return Gap(_table(os.path.join(out, "gap.csv")), _table(os.path.join(out, "gap-instances.csv")), text)
