//! The solver proves what HiGHS's simplex does, for graphs and for functions.

use std::process::Command;

/// The status, the cost and the evidence.
fn solve(file: &str, text: &str, method: &str) -> [String; 3] {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_outside-solver"));
    command
        .args(["run", file, "-m", method, "-o", "out"])
        .current_dir(&folder);
    assert!(command.output().unwrap().status.success(), "{method}");
    let record = &regopt::results::Results::read(&folder.path().join("out"))
        .unwrap()
        .records[0];
    [
        record.status.to_string(),
        format!("{:?}", record.cost),
        format!("{:?}", record.evidence),
    ]
}

#[test]
fn it_proves_optima_and_infeasibility_from_its_duals() {
    let function = include_str!("../../../instances/functions/keep.fn");
    // No two of five values in a ring share a color, which two colors cannot do.
    let ring = "7 2  2 3 -1  3 4 -1  4 5 -1  5 6 -1  6 2 -1";
    let graph =
        regopt::coalesce::generate::program(regopt::coalesce::generate::Shape::Ssa, 40, 3, 1);
    for (file, text, method) in [
        ("graph", &*graph.unwrap().to_string(), "grund-hack"),
        ("ring", ring, "grund-hack"),
        ("f.fn", function, "goodwin-wilken"),
    ] {
        let [status, cost, evidence] = solve(
            file,
            text,
            &format!("{method}:solver=interior:tolerance=1e-7"),
        );
        assert_eq!([status, cost], solve(file, text, method)[..2], "{file}");
        assert_eq!(evidence, "Some(Duals)", "{file}");
    }
}
