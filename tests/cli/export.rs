//! Exported models reach our optimum in the `cbc` program.

use crate::sandbox::{Sandbox, UNCOLORABLE, project};
use itertools::iproduct;
use regopt::coalesce::generate::{Shape, arbitrary, program};
use std::process::Command;

/// The model's optimum, or `None` if it is infeasible.
fn optimum_in_cbc(sandbox: &Sandbox, model: &str) -> Option<u64> {
    sandbox.write("answer", "");
    let mut cbc = Command::new("cbc");
    cbc.current_dir(sandbox.path(""));
    let output = cbc.args([model, "solve", "solution", "answer"]).output();
    let output = output.expect("`make test` installs cbc");
    let answer = sandbox.read("answer");
    let verdict = answer.lines().next().unwrap_or_default();
    if verdict.to_lowercase().contains("infeasible") {
        return None;
    }
    let value = verdict.strip_prefix("Optimal - objective value ");
    let value = value.unwrap_or_else(|| panic!("{answer}{output:?}"));
    Some(value.parse::<f64>().unwrap().round() as u64)
}

#[test]
fn lp_and_mps_files_have_our_optimum() {
    let sandbox = Sandbox::new();
    let special = [
        UNCOLORABLE,
        "2 2  0 1 5",
        "3 2  2 0 -1  2 1 -1",
        "3 2  0 0 -1  1 2 4",
    ];
    let programs = [Shape::Challenge, Shape::Ssa].map(|shape| program(shape, 30, 4, 1).unwrap());
    let generated = (0..6).map(|seed| arbitrary(7, seed)).chain(programs);
    let generated = generated.map(|problem| problem.to_string());
    for graph in generated.chain(special.map(String::from)) {
        sandbox.write("graph", &graph);
        let optimum = sandbox.solve("graph")["cost"].as_u64();
        let methods = [
            "grund-hack",
            "per-color",
            "grund-hack:reduce=fix+dominance:cuts=tree+color-set+symmetry",
        ];
        for (method, model) in iproduct!(methods, ["model.lp", "model.mps"]) {
            sandbox.run(0, &format!("export graph -m {method} -o {model}"));
            let found = optimum_in_cbc(&sandbox, model);
            assert_eq!(found, optimum, "{method} as {model}, on\n{graph}");
        }
    }
}

#[test]
fn function_models_have_our_optimum_and_our_model_bound() {
    let sandbox = Sandbox::new();
    for seed in 0..4 {
        let machine = "--target m68k --registers 4";
        sandbox.run(
            0,
            &format!("generate --instructions 25 --seed {seed} {machine} -o f.fn"),
        );
        for (method, field) in [("goodwin-wilken", "cost"), ("appel-george", "model_bound")] {
            let ours = sandbox.solve(&format!("f.fn -m {method}"))[field].as_u64();
            assert!(ours > Some(0));
            for model in ["model.lp", "model.mps"] {
                sandbox.run(0, &format!("export f.fn -m {method} -o {model}"));
                assert_eq!(
                    optimum_in_cbc(&sandbox, model),
                    ours,
                    "{method}, seed {seed}"
                );
            }
        }
    }
}

#[test]
fn the_second_phase_is_a_graph_whose_optimum_is_the_cost_of_the_copies() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "keep.fn",
        std::fs::read(project("instances/functions/keep.fn")).unwrap(),
    );
    let answer = sandbox.solve("keep.fn -m appel-george:coalescer=optimal:graphs=Out");
    assert_eq!(answer["message"], "spilling proven; coalescing proven");
    let mut graphs = std::fs::read_dir(sandbox.path("Out")).unwrap();
    let name = graphs.next().unwrap().unwrap().file_name();
    let graph = sandbox.solve(&format!("Out/{}", name.to_str().unwrap()));
    let spilling = answer["model_bound"].as_u64().unwrap();
    assert_eq!(
        graph["cost"].as_u64(),
        answer["cost"].as_u64().map(|cost| cost - spilling)
    );
}

#[test]
fn a_time_limit_need_not_be_whole() {
    let sandbox = Sandbox::new();
    for command in ["export rivals -o model.lp", "draw rivals"] {
        sandbox.run(0, &format!("{command} --time-limit 0.5"));
        sandbox.run(2, &format!("{command} --time-limit NaN"));
    }
}
