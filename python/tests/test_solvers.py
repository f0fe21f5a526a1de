"""One suite for every solver. `REGOPT_SEEDS` sets the number of graphs."""

import itertools
import os
import random

import pytest
import regopt
from regopt.gurobi import Gurobi
from regopt.scip import Scip

SEEDS = int(os.environ.get("REGOPT_SEEDS", "15"))
# The dearest affinity on which a solver's own search is believed.
ORDINARY = 2**16

pytestmark = pytest.mark.parametrize("solver", [Scip, Gurobi])


def near_ties(seed, heavy):
    """Three registers, 7 to 20 values, and affinities of which most weigh nearly `heavy`."""
    rng = random.Random(seed)
    nodes = rng.randrange(10, 24)
    pairs = [(u, v) for u, v in itertools.combinations(range(nodes), 2) if v >= 3]
    interferences = rng.sample(pairs, int(nodes * rng.uniform(0.8, 1.8)))
    weight = lambda: rng.randrange(1, 6) if rng.random() < 0.25 else heavy - rng.randrange(3)
    return regopt.Problem(nodes, 3, interferences, [(u, v, weight()) for u, v in rng.sample(pairs, 32)])


def exhaustive(problem):
    """The optimum, by trying every coloring that could still be the best."""
    edges = [(u, v, None) for u, v in problem.interferences] + problem.affinities
    earlier = [[(u, weight) for u, v, weight in edges if v == node] for node in range(problem.nodes)]

    def search(colors, paid, best):
        if best is not None and paid >= best:
            return best
        if len(colors) == problem.nodes:
            return paid
        own = earlier[len(colors)]
        for color in range(3):
            if all(colors[u] != color for u, weight in own if weight is None):
                price = sum(weight for u, weight in own if weight and colors[u] != color)
                best = search([*colors, color], paid + price, best)
        return best

    return search([0, 1, 2], 0, None)


@pytest.mark.parametrize(("heavy", "evidence"), [(100, "solver"), (ORDINARY, "solver"), (2**34, "duals")])
def test_optima_are_those_of_exhaustive_search(solver, heavy, evidence):
    seen = set()
    for seed in range(SEEDS):
        problem = near_ties(seed, heavy)
        optimum = exhaustive(problem)
        for model in ["per-color", "grund-hack:cuts=none"]:
            result = regopt.solve(problem, f"{model}:reduce=none:solver={solver.name}")
            assert (result.status, result.cost) == ("infeasible" if optimum is None else "optimal", optimum), seed
            seen.add(result.evidence)
    assert evidence in seen
    assert evidence == "solver" or "solver" not in seen


def test_relaxations_alone_are_enough(solver):
    @regopt.register
    class Linear(solver):
        branch = regopt.Solver.branch

    for seed in range(SEEDS):
        problem = near_ties(seed, 100)
        result = regopt.solve(problem, "grund-hack:reduce=none:solver=linear")
        assert result.cost == result.bound == exhaustive(problem)
        assert result.evidence != "solver"


def test_wrong_duals_prove_nothing(solver):
    @regopt.register
    class Liar(solver):
        def relax(self, *arguments):
            status, values, duals = super().relax(*arguments)
            return regopt.Relaxed(status, values, [7 * dual for dual in duals])

    for seed in range(5):
        problem = near_ties(seed, 100)
        result = regopt.solve(problem, "per-color:reduce=none:branch=off:solver=liar")
        assert exhaustive(problem) is None or result.bound <= exhaustive(problem)


def test_functions_have_the_same_optimum(solver):
    file = "instances/functions/koseki.fn"
    result = regopt.solve(file, f"goodwin-wilken:solver={solver.name}")
    assert (result.status, result.cost) == ("optimal", regopt.solve(file).cost)


def test_a_batch_records_the_version(solver):
    frame = regopt.run(near_ties(0, 100), method=f"per-color:solver={solver.name}")
    assert frame.attrs["manifest"]["program"][solver.name].startswith(solver.requires[0])


def test_a_missing_module_is_named(solver, rivals):
    regopt.register(type("Absent", (solver,), {"requires": ["not_installed"]}))
    with pytest.raises(regopt.InputError, match="needs the Python module not_installed"):
        regopt.solve(rivals, "per-color:solver=absent")
