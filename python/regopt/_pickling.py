"""Classes on their way to another process. Those of a notebook or a script go by value."""

from __future__ import annotations

import hashlib
import io
import os
import pickle
import sys
import types
from typing import Any

import cloudpickle

from ._native import InputError
from .plugins import Plugin


class Fingerprint(cloudpickle.Pickler):
    """Leaves out what differs between two runs of the same code: files, lines and the classes' random tags."""

    def __init__(self, out: io.BytesIO) -> None:
        super().__init__(out)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            return tuple, ((value.co_code, value.co_consts, value.co_names),)
        if isinstance(value, type | types.FunctionType):
            self.modules.add(value.__module__)
        elif isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            return reduced[0], (value.__name__, value.__bases__), *reduced[2:]
        return reduced


def fingerprint(classes: dict[str, type[Plugin]]) -> str:
    """Changes with the classes' code, with the values that it uses, and with the modules that it names."""
    out = io.BytesIO()
    pickler = Fingerprint(out)
    pickler.dump(sorted(classes.items()))
    for name in sorted(pickler.modules - {"__main__", None}):
        path = getattr(sys.modules.get(name), "__file__", None)
        if path and os.path.isfile(path):
            with open(path, "rb") as source:
                out.write(source.read())
    return hashlib.sha256(out.getvalue()).hexdigest()


def pack(classes: dict[str, type[Plugin]]) -> bytes:
    try:
        pickled = cloudpickle.dumps(classes)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"a plug-in uses a value that cannot go to a worker process: {error}") from error
    return pickle.dumps((fingerprint(classes), [os.path.abspath(folder) for folder in sys.path], pickled))


def unpack(packed: bytes) -> dict[str, type[Plugin]]:
    _, sys.path[:], pickled = pickle.loads(packed)
    return pickle.loads(pickled)
