//! The allocator in a batch that the library runs, with this crate's program as the worker.

use regopt::experiment::{Batch, Experiment, Specification};
use regopt::{Registry, Status, WorkerProgram};
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_outside-allocator");
const FUNCTIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../instances/functions");

#[test]
fn it_passes_the_checker_and_never_beats_the_optimum() {
    let folder = tempfile::tempdir().unwrap();
    let methods = ["-m", "spill-all", "-m", "spill-all:skip=1", "-m", "optimal"];
    let mut command = Command::new(PROGRAM);
    command
        .args([
            "run",
            FUNCTIONS,
            "--registers",
            "3",
            "--function",
            "keep",
            "--function",
            "koseki",
            "-o",
        ])
        .arg(folder.path());
    assert!(command.args(methods).status().unwrap().success());
    let records = regopt::results::Results::read(folder.path())
        .unwrap()
        .records;
    let total = |method| -> u64 {
        let own = records.iter().filter(|record| record.method == method);
        own.map(|record| record.cost.expect(&record.message)).sum()
    };
    assert!(total("spill-all") > total("optimal") && total("spill-all:skip=1") > total("optimal"));
}

#[test]
fn its_option_is_listed_and_checked() {
    let printed = |arguments: &[&str]| {
        let output = Command::new(PROGRAM).args(arguments).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(printed(&["list"]).contains("skip=N(0)"));
    assert!(printed(&["completions", "fish"]).contains("spill-all:skip="));
    assert!(printed(&["solve", "f.fn", "-m", "spill-all:skpi=1"]).contains("did you mean `skip`?"));
    assert!(printed(&["solve", "f.fn", "-m", "spill-all:skip=x"]).contains("takes a whole number"));
}

#[test]
fn the_program_serves_as_the_worker_of_another() {
    let (registry, folder) = (Registry::default(), tempfile::tempdir().unwrap());
    let specification = Specification {
        paths: vec![format!("{FUNCTIONS}/keep.fn").into()],
        methods: vec!["optimal".into()],
        ..Specification::default()
    };
    let experiment = Experiment::new(&registry, &specification).unwrap();
    let run = |worker, name| {
        Batch::new(&registry, &experiment, WorkerProgram::at(worker)).run(folder.path().join(name))
    };
    let records = run(PROGRAM, "good").unwrap().records;
    assert!(
        !records.is_empty()
            && records
                .iter()
                .all(|record| record.status == Status::Optimal)
    );
    let refusal = run("/bin/true", "bad").err().unwrap().to_string();
    assert!(refusal.contains("does not answer as regopt"), "{refusal}");
}
