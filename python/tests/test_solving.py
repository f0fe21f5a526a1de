import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx
import pytest
import regopt

LOOPS = "instances/functions/loops.fn"


def test_a_problem_is_built_solved_and_checked(rivals):
    result = regopt.solve(rivals, method="optimal", time_limit=60)
    assert (result.status, result.cost, result.bound, result.coloring) == ("optimal", 5, 5, [0, 1, 1, 0])
    assert regopt.check(rivals, result) == regopt.check(rivals, result.coloring) == 5
    assert regopt.check(rivals, [0, 1, 0, 1]) == 7
    with pytest.raises(regopt.Error, match="nodes 2 and 3 interfere"):
        regopt.check(rivals, [0, 1, 0, 0])
    assert regopt.Problem.parse(str(rivals)) == pickle.loads(pickle.dumps(rivals)) == rivals


def test_a_problem_without_a_coloring_is_an_answer():
    result = regopt.solve(regopt.from_networkx(networkx.complete_graph(3), 2))
    assert (result.status, result.cost, result.coloring) == ("infeasible", None, None)


def test_a_file_of_functions_sums_its_functions():
    result = regopt.solve(LOOPS, registers=4)
    assert len(result.functions) > 1
    assert result.cost == result.bound == sum(each.cost for each in result.functions) == regopt.check(LOOPS, result)
    assert [each.instance for each in result.functions] == [f"loops.fn:{f['name']}" for f in regopt.functions(LOOPS)]


def test_a_certificate_proves_the_bound_of_its_own_problem_only(rivals):
    problem = regopt.generate(shape="ssa", nodes=80, seed=1)
    result = regopt.solve(problem, "per-color:reduce=none", certificate="proof")
    proven = regopt.verify(problem, "proof")
    assert proven.certified and proven.bound == result.cost > 0
    with pytest.raises(regopt.Error, match="refused"):
        regopt.verify(rivals, "proof")
    with pytest.raises(regopt.Error, match="no bound that it can certify"):
        regopt.solve(rivals, "greedy", certificate="none")


def test_errors_are_exceptions_with_regopts_messages(rivals):
    Path("bad").write_text("4 2\n2 9 -1\n")
    for call, message in [
        (lambda: regopt.solve("bad"), "bad:2: node 9 is out of range"),
        (lambda: regopt.read("missing"), "missing: No such file"),
        (lambda: regopt.solve(rivals, "optimol"), "did you mean `optimal`"),
        (lambda: regopt.solve(rivals, time_limt=1), "--time-limit"),
        (lambda: regopt.run(rivals, method="optimol"), "did you mean `optimal`"),
        (lambda: regopt.generate(shape="round"), "possible values"),
        (lambda: regopt.Problem(1, 2), "must count the 2 registers"),
        (lambda: regopt.load("nowhere"), "manifest.json"),
    ]:
        with pytest.raises(regopt.InputError, match=message):
            call()


def test_networkx_keeps_the_problem():
    problem = regopt.generate(nodes=60, registers=4, seed=3)
    optimum = regopt.solve(problem).cost
    assert optimum > 0
    assert regopt.solve(regopt.from_networkx(regopt.to_networkx(problem))).cost == optimum
    graph = networkx.Graph([("a", "b")])
    graph.add_node("eax", register=1)
    graph.add_edge("a", "eax", affinity=3)
    graph.nodes["a"]["allowed"] = {0}
    assert regopt.node_numbers(graph, 2) == {"eax": 1, "a": 2, "b": 3}
    result = regopt.solve(regopt.from_networkx(graph, 2))
    assert (result.cost, result.coloring) == (3, [0, 1, 0, 1])
    with pytest.raises(regopt.InputError, match="call it `affinity`"):
        regopt.from_networkx(networkx.Graph([(0, 1, {"weight": 2})]), 2)


def test_pictures_show_in_a_notebook(rivals):
    plain, colored = regopt.draw(rivals), regopt.draw(rivals, [0, 1, 1, 0])
    assert "<svg" in plain._repr_svg_()
    assert colored.svg != plain.svg


def test_a_data_frame_keeps_names_and_integers(rivals):
    Path("01").mkdir()
    for name, text in [("008", str(rivals)), ("NA", "2 1 0 1 -1"), ("1e3", str(rivals))]:
        Path("01", name).write_text(text)
    regopt.run("01", method=["optimal:label=Ours", "greedy"], out="out")
    frame = regopt.load("out")
    ours = frame[frame.label == "Ours"].set_index("instance")
    assert sorted(ours.index) == ["008", "1e3", "NA"]
    assert (ours.cost["008"], ours.status["NA"], ours.group["NA"]) == (5, "infeasible", "01")
    assert frame.cost.dtype == "Int64"
    assert list(regopt.report("out").method) == ["Ours", "greedy"]


def test_lists_are_swept():
    frame = regopt.run(LOOPS, method="optimal", registers=[4, 8])
    totals = frame.groupby("registers").cost.sum()
    assert [totals[4], totals[8]] == [regopt.solve(LOOPS, registers=count).cost for count in (4, 8)]


def test_threads_and_folders_do_not_share_a_worker():
    for cost in (1, 2):
        Path(f"in-{cost}").mkdir()
        Path(f"in-{cost}", "graph").write_text(f"2 2 0 1 {cost}")
    for cost in (1, 2):
        os.chdir(f"in-{cost}")
        with ThreadPoolExecutor(2) as pool:
            assert [each.cost for each in pool.map(regopt.solve, ["graph"] * 4)] == [cost] * 4
        assert regopt.solve("graph").cost == cost
        os.chdir("..")


@pytest.mark.parametrize("call", [regopt.solve, regopt.run])
def test_ctrl_c_ends_the_run_and_its_worker(rivals, call):
    @regopt.register
    class Endless(regopt.Heuristic):
        def color(self, graph, context):
            Path("new").write_text(str(os.getpid()))
            Path("new").rename("pid")
            time.sleep(600)

    def interrupt():
        while not Path("pid").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        call(rivals, method=Endless, time_limit=600)
    status = Path("/proc", Path("pid").read_text(), "status")
    for _ in range(1000):
        if not status.exists() or "zombie" in status.read_text():
            break
        time.sleep(0.01)
    else:
        pytest.fail("the worker lives on")
    assert regopt.solve(rivals).cost == 5


def test_the_command_is_installed_and_a_script_can_extend_it(rivals):
    Path("rivals").write_text(str(rivals))
    # It would hide Python's own, if workers looked in the current folder.
    Path("json.py").write_text("raise SystemExit('wrong module')")
    command = Path(sys.executable).with_name("regopt")
    assert "optimal, cost 5" in subprocess.check_output([command, "solve", "rivals"], text=True)
    assert subprocess.run([command, "solve", "missing"], check=False).returncode == 2
    Path("json.py").unlink()
    Path("mine.py").write_text(
        "import regopt\n"
        "@regopt.register\n"
        "class Mine(regopt.Heuristic):\n"
        "    def color(self, graph, context): return [0, 1, 0, 1]\n"
        "regopt.main()\n"
    )
    printed = subprocess.check_output([sys.executable, "mine.py", "solve", "rivals", "-m", "mine"], text=True)
    assert "feasible, cost 7" in printed


def test_a_forked_pool_leaves_the_parents_worker_alone(rivals, capsys):
    @regopt.register
    class Signed(regopt.Heuristic):
        def color(self, graph, context):
            print(os.getpid())
            return [0, 1, 1, 0]

    regopt.solve(rivals, Signed)
    before = capsys.readouterr().err
    child = multiprocessing.get_context("fork").Process(target=regopt.solve, args=[rivals])
    child.start()
    child.join()
    regopt.solve(rivals, Signed)
    assert (child.exitcode, capsys.readouterr().err) == (0, before)


def test_a_clusters_tasks_get_the_classes(rivals, monkeypatch):
    @regopt.register
    class Mine(regopt.Heuristic):
        def color(self, graph, context):
            return [0, 1, 0, 1]

    # A scheduler that runs the one task at once, and then has an empty queue.
    sbatch = 'for script; do :; done; cd "${script%/*}"; SLURM_ARRAY_TASK_ID=0 sh task.sh > 0.log 2>&1; echo done'
    Path("bin").mkdir()
    for name, script in [("sbatch", sbatch), ("squeue", ""), ("scontrol", "echo MaxArraySize = 9")]:
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    assert list(regopt.run(rivals, method=Mine, slurm=True).cost) == [7]
