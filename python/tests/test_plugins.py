import re
import runpy
import subprocess
import sys
import time
from pathlib import Path

import nbclient
import nbformat
import numpy
import pytest
import regopt

GRAPH = "instances/generated/ssa-3"


class Barred(regopt.Cut):
    def enumerate(self, vars):
        graph = vars.graph
        for u in graph.values:
            for v, e, _ in graph.links(u):
                yield vars.y(e) >= sum(vars.x(u, c) for c in graph.allowed(u) - graph.allowed(v))


class Surplus(regopt.Cut):
    """The family `color-set` again."""

    def separate(self, vars, point):
        graph = vars.graph
        for e, (u, v, _) in enumerate(graph.affinities):
            surplus = point.xs[u] - point.xs[v]
            if surplus.clip(0).sum() > point.ys[e] + 1e-6:
                colors = [c for c in graph.colors if surplus[c] > 1e-9 or c not in graph.allowed(v)]
                yield vars.y(e) >= sum(numpy.float64(1) * vars.x(u, c) - vars.x(v, c) for c in colors)


def test_a_sound_cut_is_tried_as_its_twin_in_rust():
    page = Path("docs/adding-a-cut.md").read_text()
    assert str(regopt.check_cut(Barred)) in page


def test_a_wrong_cut_gets_a_small_counterexample_and_fails_in_a_run():
    class Wrong(regopt.Cut):
        def enumerate(self, vars):
            for e, (u, _, _) in enumerate(vars.graph.affinities):
                yield vars.y(e) >= vars.x(u, 0)

    verdict = regopt.check_cut(Wrong)
    assert not verdict
    assert verdict.counterexample.nodes <= 3
    assert regopt.check(verdict.counterexample, verdict.coloring) == 0
    assert not regopt.check_cut(Wrong, on=verdict.counterexample)
    with pytest.raises(regopt.Error, match="cut `wrong` cuts off a legal coloring"):
        regopt.solve(GRAPH, "grund-hack:cuts=wrong")


@pytest.mark.parametrize(
    ("inequality", "message"),
    [
        (lambda vars: vars.y(1000) >= 0, "IndexError: there is no affinity 1000"),
        (lambda vars: 0 <= vars.x(0, 0) <= 1, "neither true nor false"),
        (lambda vars: vars.x(0, 0), "TypeError"),
        (lambda vars: vars.x(0, 0) <= float("inf"), "not finite"),
        (lambda vars: sum([]) >= 1, "cuts off"),
        (lambda vars: vars.x(0, 0) * 2 - 1 == 3 - vars.x(0, 0) / 0.5, "UNTESTED"),
    ],
)
def test_a_slip_in_a_cut_is_named(inequality, message):
    class Slip(regopt.Cut):
        def enumerate(self, vars):
            yield inequality(vars)

    verdict = regopt.check_cut(Slip, graphs=50)
    assert not verdict
    assert message in verdict.text


def test_ctrl_c_in_a_cut_is_no_verdict():
    class Pressed(regopt.Cut):
        def enumerate(self, vars):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        regopt.check_cut(Pressed)
    assert regopt.check_cut(Barred, graphs=50)


def test_a_separated_cut_closes_the_same_gap_as_its_twin():
    regopt.register(Surplus)
    assert regopt.check_cut(Surplus, graphs=300)
    table = regopt.gap(GRAPH, cuts=[Surplus, "color-set"]).instances.set_index("cuts")["root bound"]
    assert table["base"] < table["with surplus"] == table["with color-set"]


def test_a_points_arrays_hold_its_values():
    point = regopt.relax(GRAPH, "per-color")
    graph = point.graph
    assert point.xs.tolist() == [[point.x(v, c) for c in graph.colors] for v in graph.nodes]
    assert point.zs.tolist() == [[point.z(e, c) for c in graph.colors] for e in range(len(point.ys))]
    assert numpy.allclose(point.xs.sum(axis=1), 1)
    assert numpy.allclose(point.ys + point.zs.sum(axis=1), 1)


def test_a_heuristic_has_options_and_is_checked(rivals, capsys):
    @regopt.register
    class Fixed(regopt.Heuristic):
        def __init__(self, first_color=0, clash=False):
            self.colors = [0, 1, first_color, first_color if clash else 1 - first_color]

        def color(self, graph, context):
            print("seed", context.seed)
            return self.colors

    assert regopt.solve(rivals, Fixed, seed=4).cost == 7
    assert "seed 4" in capsys.readouterr().err
    assert regopt.solve(rivals, "fixed:first-color=1").cost == 5
    with pytest.raises(regopt.Error, match="illegal coloring"):
        regopt.solve(rivals, "fixed:clash=on")
    with pytest.raises(regopt.InputError, match="did you mean `clash`"):
        regopt.solve(rivals, "fixed:clahs=on")


def test_a_batch_holds_classes_to_its_limits(rivals):
    @regopt.register
    class Unruly(regopt.Heuristic):
        def __init__(self, vice=""):
            self.vice = vice

        def color(self, graph, context):
            if self.vice == "sloth":
                time.sleep(600)
            return bytearray(1 << 32) if self.vice == "greed" else 1 / 0

    methods = [f"unruly:vice={vice}" for vice in ["sloth", "greed", "wrath"]]
    with pytest.raises(regopt.Error, match="1 of the runs ended in an error"):
        regopt.run(rivals, method=[*methods, "optimal"], time_limit=2, memory_limit="1GiB", out="out")
    rows = regopt.load("out").set_index("method")
    assert list(rows.status[[*methods, "optimal"]]) == ["timeout", "memout", "error", "optimal"]
    assert re.search("ZeroDivisionError.*in color", rows.message[methods[2]])


def test_a_folder_resumes_only_with_the_same_code(rivals):
    def run(colors):
        script = (
            f"import regopt\nCOLORS = {colors}\n"
            "@regopt.register\nclass Mine(regopt.Heuristic):\n"
            "    def color(self, graph, context): return COLORS\n"
            "regopt.run('rivals', method=Mine, out='out')"
        )
        return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False).stderr

    Path("rivals").write_text(str(rivals))
    assert run([0, 1, 0, 1]) == ""
    assert "resuming: 1 runs are done" in run([0, 1, 0, 1])
    assert "the program has changed" in run([0, 1, 1, 0])


def test_names_that_cannot_work_are_refused():
    for name, message in [("optimal", "is taken"), ("My Cut", "lower-case")]:
        with pytest.raises(regopt.InputError, match=message):
            regopt.register(type("Mine", (regopt.Heuristic,), {"name": name}))


def test_an_allocator_is_a_class_or_a_command():
    example = runpy.run_path("examples/python/spill_all.py")["allocate"]

    @regopt.register
    class SpillAll(regopt.Allocator):
        def __init__(self, careless=False):
            self.careless = careless

        def allocate(self, function, context):
            return [regopt.Step(operands, [] if self.careless else moves) for operands, moves in example(function)]

    file = "instances/kernels/i686/sort.mir"
    as_class = regopt.solve(file, SpillAll)
    as_command = regopt.solve(file, f"command:run={sys.executable} examples/python/spill_all.py")
    assert as_class.cost == as_command.cost == regopt.check(file, as_class) > regopt.solve(file, "priority").cost
    with pytest.raises(regopt.Error, match="failed the check"):
        regopt.solve(file, "spill-all:careless=on")


def test_the_notebook_runs_and_is_short():
    notebook = nbformat.read("examples/python/new-cut.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = str([cell.outputs for cell in cells])
    for part in ["<svg", "surplus: passed", "careless: FAILED", "with surplus"]:
        assert part in shown
    essential = [cell for cell in cells if "aside" not in cell.metadata.get("tags", [])]
    assert sum(len(cell.source.splitlines()) for cell in essential) < 30


def test_the_manuals_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) > 4
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)
