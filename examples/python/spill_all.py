#!/usr/bin/env python3
"""An allocator for `command:run=python3 spill_all.py`. Every value lives in its slot."""

import json
import sys
from typing import Any

Function = dict[str, Any]


def reserved(function: Function, pinned: dict[str, str]) -> list[set[str]]:
    """For each instruction, the machine registers that hold arguments or results around it."""
    busy: list[set[str]] = [set() for _ in function["instructions"]]
    for block in function["blocks"]:
        live = set(block["live_out"])
        for at in reversed(range(block["start"], block["end"])):
            operands = function["instructions"][at]["operands"]
            busy[at] = {pinned[v] for v in live | {o["value"] for o in operands} if v in pinned}
            live -= {o["value"] for o in operands if o["role"] != "use"}
            live |= {o["value"] for o in operands if o["role"] in ("use", "tied")}
    return busy


def allocate(function: Function) -> list[tuple[list[str], list[tuple[str, str, str]]]]:
    """For each instruction its operands' registers, and the moves before it."""
    values = {value["name"]: value for value in function["values"]}
    pinned = {name: value["class"][0] for name, value in values.items() if value["pinned"]}
    steps = []
    stores: list[tuple[str, str, str]] = []
    for instruction, taken in zip(function["instructions"], reserved(function, pinned)):
        moves, stores, chosen = stores, [], dict(pinned)
        # The operands with fewest choices go first.
        for name in [o["value"] for o in sorted(instruction["operands"], key=lambda o: len(o["allowed"]))]:
            if name in chosen:
                continue
            uses = [o for o in instruction["operands"] if o["value"] == name]
            free = [r for r in uses[0]["allowed"] if r not in taken and all(r in o["allowed"] for o in uses)]
            chosen[name], origin = free[0], values[name]["origin"]
            taken.add(free[0])
            if any(o["role"] in ("use", "tied") for o in uses):
                moves.append(("rematerialize" if origin == "constant" else "load", name, free[0]))
            if any(o["role"] != "use" for o in uses) and origin == "computed":
                stores.append(("store", name, free[0]))
        steps.append(([chosen[o["value"]] for o in instruction["operands"]], moves))
    return steps


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as problem, open(sys.argv[2], "w", encoding="utf-8") as solution:
        print("allocation 1", file=solution)
        for function in json.load(problem)["functions"]:
            print("function", function["name"], file=solution)
            for at, (registers, moves) in enumerate(allocate(function)):
                for move in moves:
                    print(" ", *move, file=solution)
                print(f"{at}:", *registers, file=solution)
