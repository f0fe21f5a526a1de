"""What the scripts on real programs share: building with an allocator, and running the result."""

import argparse
import os
import platform
import re
import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release"
REGOPT = str(BUILD / "regopt")


@dataclass(frozen=True)
class Machine:
    """What clang and qemu call a target. `libraries` is its folder under /usr."""

    triple: str
    qemu: str
    libraries: str = ""
    flags: tuple[str, ...] = ()


BARE_METAL = "riscv32"
MACHINES = {
    "x86-64": Machine("x86_64-linux-gnu", "x86_64", "x86_64-linux-gnu"),
    "i686": Machine("i686-linux-gnu", "i386", "i686-linux-gnu"),
    "aarch64": Machine("aarch64-linux-gnu", "aarch64", "aarch64-linux-gnu"),
    "riscv64": Machine("riscv64-linux-gnu", "riscv64", "riscv64-linux-gnu"),
    "thumb2": Machine("armv7-linux-gnueabihf", "arm", "arm-linux-gnueabihf", ("-mthumb",)),
    BARE_METAL: Machine("riscv32-unknown-elf", "system-riscv32"),
}
HOSTED = ["x86-64", "i686", "aarch64", "riscv64"]


class Failed(Exception):
    """A command that did not succeed, with its last words."""


@dataclass(frozen=True)
class Setup:
    """One way to compile. `registers` is a number or `all`."""

    target: str
    method: str
    registers: str
    time_limit: str = "10"

    def __str__(self) -> str:
        return f"{self.target} {self.method} {self.registers}"

    def compiler(self, keep_mir: Path | None = None) -> list[str]:
        options = ["--target", self.target]
        if self.registers != "all":
            options += ["--registers", self.registers]
        if self.method == "random":
            return [str(BUILD / "examples/random-cc"), *options, "--"]
        options += ["--time-limit", self.time_limit, "--verbose"]
        if keep_mir:
            options += ["--keep-mir", str(keep_mir)]
        return [REGOPT, "cc", "--method", self.method, *options, "--"]


def clang(target: str) -> list[str]:
    return ["clang-22", f"--target={MACHINES[target].triple}", *MACHINES[target].flags]


@dataclass
class Tally:
    """The functions that regopt has allocated, and by reason those that it has left to LLVM."""

    ours: int = 0
    functions: int = 0
    left: Counter[str] = field(default_factory=Counter)

    def add(self, messages: str) -> None:
        for ours, functions in re.findall(r"^regopt: allocated (\d+) of (\d+)", messages, re.MULTILINE):
            self.ours += int(ours)
            self.functions += int(functions)
        self.left.update(re.findall(r"^regopt: .* is left to LLVM: (.*)", messages, re.MULTILINE))

    def __str__(self) -> str:
        reasons = "".join(f"; {count} left: {reason}" for reason, count in self.left.most_common())
        return f"{self.ours} of {self.functions} functions are ours{reasons}"


def run(command: list[str], folder: Path, seconds: float | None = None, tally: Tally | None = None) -> bytes:
    """The standard output of a command that must succeed."""
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(str(error)) from error
    if done.returncode:
        words = done.stderr.decode(errors="replace")[-2000:]
        raise Failed(f"{shlex.join(command)} ended with {done.returncode}\n{words}")
    if tally is not None:
        tally.add(done.stderr.decode(errors="replace"))
    return done.stdout


def launch(target: str, program: str) -> list[str]:
    """The command that runs a program of this target on this machine."""
    machine = MACHINES[target]
    root = f"/usr/{machine.libraries}"
    if target == BARE_METAL:
        board = ["-machine", "virt", "-bios", "none", "-display", "none", "-serial", "stdio"]
        return [f"qemu-{machine.qemu}", *board, "-device", f"loader,file={program},cpu-num=0"]
    if machine.qemu == platform.machine():
        return [program]
    if (target, platform.machine()) == ("i686", "x86_64"):
        return [f"{root}/lib/ld-linux.so.2", "--library-path", f"{root}/lib", program]
    return [f"qemu-{machine.qemu}", "-L", root, program]


def parser(description: str | None, targets: list[str]) -> argparse.ArgumentParser:
    """The options that choose the setups. `targets` are those that can be chosen."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--methods",
        nargs="+",
        default=["chaitin-briggs", "priority", "linear-scan"],
        help="methods of `regopt cc`, or `random` for tests/fixtures/random_cc.rs",
    )
    parser.add_argument("--targets", nargs="+", choices=targets, default=HOSTED)
    parser.add_argument("--registers", nargs="+", default=["all", "5"], help="numbers, or `all`")
    parser.add_argument("--time-limit", default="10", help="seconds for each function")
    return parser


def setups(options: argparse.Namespace) -> list[Setup]:
    return [
        Setup(target, method, registers, options.time_limit)
        for registers in options.registers
        for method in options.methods
        for target in options.targets
    ]
