"""`solver=scip`: SCIP's own search, and its LP solver for the relaxations."""

from __future__ import annotations

from typing import Any

from ._native import Search
from .solver import Relaxed, Row, Searched, Solver, Status, installed_version

ENDINGS: dict[str, Status] = {"optimal": "optimal", "infeasible": "infeasible", "timelimit": "timeout"}


class Scip(Solver):
    """SCIP, through the Python package pyscipopt"""

    requires = ("pyscipopt",)

    def add_columns(self, costs: list[float], integer: list[bool]) -> None:
        import pyscipopt

        self.costs, self.integer = costs, integer
        self.rows: list[Row] = []
        self.bounds = [(0.0, 1.0)] * len(costs)
        self.lp = pyscipopt.LP()
        self.lp.addCols([[] for _ in costs], costs, [0.0] * len(costs), [1.0] * len(costs))

    def add_rows(self, rows: list[Row]) -> None:
        self.rows += rows
        terms, lower, upper = map(list, zip(*rows))
        self.lp.addRows(terms, [max(limit, -self.lp.infinity()) for limit in lower], upper)

    def relax(self, lower: list[float], upper: list[float], seconds: float) -> Relaxed:
        import time

        from pyscipopt import SCIP_LPPARAM

        deadline, bounds = time.monotonic() + seconds, list(zip(lower, upper))
        for column, (old, new) in enumerate(zip(self.bounds, bounds)):
            if old != new:
                self.lp.chgBound(column, *new)
        self.bounds = bounds
        self.lp.setRealParam(SCIP_LPPARAM.LPTILIM, max(seconds, 1e-6))
        try:
            self.lp.solve()
        # pyscipopt has no narrower class for numerical trouble.
        except Exception:  # noqa: BLE001
            return Relaxed("failed")
        if self.lp.isOptimal():
            return Relaxed("optimal", self.lp.getPrimal(), self.lp.getDual())
        if ray := self.lp.getDualRay():
            return Relaxed("infeasible", duals=ray)
        return Relaxed("timeout" if time.monotonic() >= deadline else "failed")

    def integer_program(self) -> tuple[Any, list[Any]]:
        import pyscipopt

        model = pyscipopt.Model()
        model.hideOutput()
        columns = [
            model.addVar(vtype="B" if integer else "C", ub=1, obj=cost)
            for cost, integer in zip(self.costs, self.integer)
        ]
        for terms, lower, upper in self.rows:
            total = pyscipopt.quicksum(a * columns[j] for j, a in terms)
            model.addCons(total == upper if lower == upper else total <= upper)
        return model, columns

    def branch(self, search: Search) -> Searched:
        from pyscipopt import SCIP_EVENTTYPE

        model, columns = self.integer_program()
        if search.start:
            start = model.createSol()
            for column, value in zip(columns, search.start):
                model.setSolVal(start, column, value)
            model.addSol(start)

        def offer(*_: object) -> None:
            best = model.getBestSol()
            search.offer([model.getSolVal(best, column) for column in columns])

        def raise_bound(*_: object) -> None:
            if not model.isInfinity(bound := model.getDualbound()):
                search.raise_bound(bound)

        model.attachEventHandlerCallback(offer, [SCIP_EVENTTYPE.BESTSOLFOUND])
        model.attachEventHandlerCallback(raise_bound, [SCIP_EVENTTYPE.NODEBRANCHED])
        model.setParam("limits/time", search.seconds)
        model.setParam("randomization/randomseedshift", search.seed % 2**31)
        model.setParam("misc/catchctrlc", False)
        model.optimize()
        status = ENDINGS.get(model.getStatus(), "failed")
        if model.getNSols():
            offer()
        if status == "timeout":
            raise_bound()
        ending = Searched(status, model.getDualbound(), model.getNTotalNodes())
        model.freeProb()
        return ending

    def version(self) -> str | None:
        return installed_version("pyscipopt")
