"""`solver=gurobi`. The licence that comes with gurobipy takes 2,000 variables and 2,000 constraints."""

from __future__ import annotations

import functools
from typing import Any

from ._native import Search
from .solver import Relaxed, Row, Searched, Solver, Status, installed_version


@functools.cache
def environment() -> Any:
    """One for the process, since each takes out a licence."""
    import gurobipy

    return gurobipy.Env(params={"OutputFlag": 0, "Threads": 1})


def status_of(model: Any) -> Status:
    from gurobipy import GRB

    endings: dict[int, Status] = {
        GRB.OPTIMAL: "optimal",
        GRB.INFEASIBLE: "infeasible",
        # No model is unbounded.
        GRB.INF_OR_UNBD: "infeasible",
        GRB.TIME_LIMIT: "timeout",
    }
    return endings.get(model.Status, "failed")


class Gurobi(Solver):
    """Gurobi, through the Python package gurobipy"""

    requires = ("gurobipy",)

    def add_columns(self, costs: list[float], integer: list[bool]) -> None:
        import gurobipy

        self.integer = integer
        self.lp = gurobipy.Model(env=environment())
        self.lp.Params.InfUnbdInfo = 1
        self.columns = list(self.lp.addVars(range(len(costs)), ub=1, obj=costs).values())

    def add_rows(self, rows: list[Row]) -> None:
        import gurobipy

        for terms, lower, upper in rows:
            total = gurobipy.LinExpr([(a, self.columns[j]) for j, a in terms])
            self.lp.addLConstr(total, "=" if lower == upper else "<", upper)

    def relax(self, lower: list[float], upper: list[float], seconds: float) -> Relaxed:
        from gurobipy import GRB

        self.lp.setAttr("LB", self.columns, lower)
        self.lp.setAttr("UB", self.columns, upper)
        self.lp.Params.TimeLimit = seconds
        self.lp.optimize()
        if self.lp.Status == GRB.OPTIMAL:
            return Relaxed("optimal", self.lp.getAttr("X"), self.lp.getAttr("Pi"))
        if self.lp.Status == GRB.INFEASIBLE:
            return Relaxed("infeasible", duals=self.lp.getAttr("FarkasDual"))
        return Relaxed(status_of(self.lp))

    def branch(self, search: Search) -> Searched:
        from gurobipy import GRB

        self.lp.update()
        model = self.lp.copy()
        columns = model.getVars()
        # The last relaxation may have fixed some.
        model.setAttr("LB", columns, [0] * len(columns))
        model.setAttr("UB", columns, [1] * len(columns))
        model.setAttr("VType", columns, ["B" if integer else "C" for integer in self.integer])
        if search.start:
            model.setAttr("Start", columns, search.start)
        model.Params.InfUnbdInfo = 0
        model.Params.MIPGap = 0
        model.Params.Seed = search.seed % 2_000_000_000
        model.Params.TimeLimit = search.seconds

        def raise_bound(bound: float) -> None:
            if abs(bound) < GRB.INFINITY:
                search.raise_bound(bound)

        def observe(model: Any, where: int) -> None:
            if where == GRB.Callback.MIPSOL:
                search.offer(model.cbGetSolution(columns))
            elif where == GRB.Callback.MIP:
                raise_bound(model.cbGet(GRB.Callback.MIP_OBJBND))

        with model:
            model.optimize(observe)
            status = status_of(model)
            if model.SolCount:
                search.offer(model.getAttr("X"))
            bound = getattr(model, "ObjBound", 0.0)
            if status == "timeout":
                raise_bound(bound)
            return Searched(status, bound, int(model.NodeCount))

    def version(self) -> str | None:
        return installed_version("gurobipy")
