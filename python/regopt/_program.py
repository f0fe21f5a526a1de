"""This interpreter with its plug-ins, as a program that regopt can start again.

Every run is in a worker process, which gets the registered classes as a pickle.
"""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import _native, plugins
from .gurobi import Gurobi
from .scip import Scip

PACKAGE = os.path.dirname(os.path.abspath(__file__))
# Without the current folder on the path, where any file could hide a module.
BOOT = (
    f"import sys; sys.path[:] = [*filter(None, sys.path), {os.path.dirname(PACKAGE)!r}]; "
    "from regopt._program import serve; serve"
)
# Names the open file into which a command writes its error, in place of standard error.
ERROR_VARIABLE = "REGOPT_ERROR_FD"


def registry() -> _native.Registry:
    classes: dict[str, type[plugins.Plugin]] = {Scip.name: Scip, Gurobi.name: Gurobi, **plugins.registered}
    return _native.Registry([plugins.Entry(plugin) for plugin in classes.values()])


def packed() -> bytes:
    """The registered classes as they are now, with all that they refer to."""
    if not plugins.registered:
        return b""
    from . import _pickling

    return _pickling.pack(plugins.registered)


class Program:
    """How to start a worker. src/commands.rs reads the attributes."""

    def __init__(self, pickled: bytes) -> None:
        self.interpreter = sys.executable
        self.arguments = ["-c", f"{BOOT}(has_plugins={bool(pickled)})"]
        own = sorted(name for name in os.listdir(PACKAGE) if name.endswith((".py", ".so")))
        self.sources = [os.path.join(PACKAGE, name) for name in own]
        self.plugins, self.fingerprint = None, ""
        if pickled:
            import pickle

            self.fingerprint = pickle.loads(pickled)[0]
            # A file in memory goes with this process, however that ends.
            self.file = os.fdopen(os.memfd_create("regopt-plugins"), "wb")
            self.file.write(pickled)
            self.file.flush()
            self.plugins = f"/proc/{os.getpid()}/fd/{self.file.fileno()}"

    def command_line(self, arguments: Sequence[str]) -> list[str]:
        return [self.interpreter, *self.arguments, *filter(None, [self.plugins]), *arguments]


def execute(arguments: Sequence[str], pickled: bytes) -> NoReturn:
    # Python would look at Ctrl-C only once the command has returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = Program(pickled)
    _native.Registry.become_program(program)
    descriptor = os.environ.pop(ERROR_VARIABLE, None)
    if descriptor is None:
        sys.exit(registry().main(["regopt", *arguments]))
    try:
        registry().run(["regopt", *arguments])
    except _native.Error as error:
        os.write(int(descriptor), str(error).encode())
        sys.exit(2 if isinstance(error, _native.InputError) else 1)
    sys.exit(0)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs the whole command line, with the classes that are registered, and exits."""
    sys.stdout.flush()
    execute(sys.argv[1:] if arguments is None else arguments, packed())


def serve(has_plugins: bool) -> NoReturn:
    """The start of every process that a `Program` makes."""
    arguments, pickled = sys.argv[1:], b""
    plugins.is_worker = arguments[-1] == "worker"
    # Standard output is a worker's line to its parent, and a command's result.
    sys.stdout = sys.stderr
    # Each of NumPy's threads would count against the memory limit.
    if plugins.is_worker:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if has_plugins:
        with open(arguments.pop(0), "rb") as file:
            pickled = file.read()
    if has_plugins and arguments != ["keeper"]:
        from . import _pickling

        plugins.registered.update(_pickling.unpack(pickled))
        # For a point's arrays, before any clock runs.
        if plugins.is_worker and any(issubclass(each, plugins.Cut) for each in plugins.registered.values()):
            import numpy  # noqa: F401
    execute(arguments, pickled)
