//! `--certificate`, `--certify` and `verify`.

use crate::sandbox::{Sandbox, assert_has, project};
use flate2::{Compression, write::GzEncoder};
use std::io::Write;

fn zipped(text: &[u8]) -> Vec<u8> {
    let mut file = GzEncoder::new(Vec::new(), Compression::default());
    file.write_all(text).unwrap();
    file.finish().unwrap()
}

#[test]
fn a_certificate_proves_its_own_problem_s_bound_and_no_cheaper_one_s() {
    let sandbox = Sandbox::new();
    for method in ["optimal", "grund-hack:reduce=none"] {
        sandbox.write("graph", "4 2\n2 3 -1\n0 2 5\n0 3 7\n");
        sandbox.run(0, &format!("solve graph -m {method} --certificate cert"));
        let proven = "certified: no legal coloring costs less than 5\n";
        assert_eq!(sandbox.run(0, "verify graph cert").out, proven);
        sandbox.write("graph", "\u{feff}4\t2\r\n\r\n2 3 -1\r\n0 2 5\r\n0 3 7");
        assert_eq!(sandbox.run(0, "verify graph cert").out, proven);
    }
    sandbox.write("graph", "4 2\n0 2 5\n0 3 7\n");
    let printed = sandbox.run(1, "verify graph cert");
    assert!(!printed.out.starts_with("certified"));
}

#[test]
fn infeasibility_is_certified() {
    let sandbox = Sandbox::new();
    sandbox.write("graph", "5 2\n2 3 -1\n3 4 -1\n2 4 -1\n0 2 1\n");
    for method in ["optimal", "per-color", "grund-hack"] {
        sandbox.solve(&format!("graph -m {method} --certificate cert"));
        let printed = sandbox.run(0, "verify graph cert");
        assert_eq!(printed.out, "certified: there is no legal coloring\n");
    }
}

#[test]
fn an_overfull_clique_is_refuted_without_a_model() {
    let sandbox = Sandbox::new();
    let mut rng = fastrand::Rng::with_seed(0);
    let pairs = (1..=120).flat_map(|v| (1..v).map(move |u| (u, v)));
    let edges = pairs.filter(|(u, v)| (u % 9 == 0 && v % 9 == 0) || rng.bool());
    let lines: Vec<_> = edges.map(|(u, v)| format!("e {u} {v}\n")).collect();
    sandbox.write(
        "graph.col",
        format!("p edge 120 {}\n{}", lines.len(), lines.concat()),
    );
    let printed = sandbox.run(
        0,
        "solve graph.col --registers 12 --certificate cert --json",
    );
    assert_has(&printed.out, r#""evidence":"exact""#);
    let printed = sandbox.run(0, "verify graph.col cert --registers 12");
    assert_eq!(printed.out, "certified: there is no legal coloring\n");
    let printed = sandbox.run(1, "verify graph.col cert --registers 13");
    assert_has(&printed.out, "NOT certified");
}

#[test]
fn cuts_that_no_coloring_has_tested_are_remarked_on() {
    let sandbox = Sandbox::new();
    sandbox.write("graph", "5 2\n2 3 -1\n3 4 -1\n2 4 -1\n0 2 1\n0 3 1\n");
    let printed = sandbox.run(0, "solve graph -m grund-hack --json");
    assert_has(&printed.out, "the cuts were not tested");
    let printed = sandbox.run(0, "solve graph -m grund-hack:cuts=none --json");
    assert!(!printed.out.contains("not tested"));
}

#[test]
fn a_damaged_truncated_or_enormous_certificate_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "solve rivals --certificate cert");
    let whole = std::fs::read(sandbox.path("cert")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 4;
    let enormous = zipped(&[b' '; 1 << 20]).repeat(1025);
    for (bytes, reason) in [
        (&whole[..whole.len() - 5], "damaged"),
        (&flipped, "cert"),
        (b"", "damaged"),
        (b"cost 5", "damaged"),
        (&zipped(b"regopt certificate 2\n{}\n"), "newer regopt"),
        (&zipped(b"regopt certificate 1\n"), "cert:2"),
        (&enormous, "limit of 1 GiB"),
    ] {
        sandbox.write("cert", bytes);
        assert_has(&sandbox.run(2, "verify rivals cert").err, reason);
    }
}

#[test]
fn a_wrong_reduction_is_named_as_an_assumption() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("graph", "3 2\n0 2 5\n");
    sandbox.solve("graph -m grund-hack:reduce=no-zero --certificate cert");
    let printed = sandbox.run(1, "verify graph cert");
    assert_has(
        &printed.out,
        "NOT certified. Only under the assumptions no-zero",
    );
}

#[test]
fn sound_plugins_are_certified_with_no_witness() {
    let sandbox = Sandbox::with_plugins();
    sandbox.write("graph", "5 2\n2 3 -1\n0 2 5\n0 3 7\n2 4 9\n");
    sandbox.solve("graph -m pairs:reduce=leaf --certificate cert");
    assert_has(&sandbox.run(0, "verify graph cert").out, "less than 5");
}

#[test]
fn only_verified_rows_of_merged_shards_are_certified() {
    let sandbox = Sandbox::new();
    let graphs = project("instances/generated/ssa-1");
    let batch = format!(
        "run rivals {} -m optimal -m greedy --certify",
        graphs.display()
    );
    for shard in 1..=2 {
        sandbox.run(0, &format!("{batch} --shard {shard}/2 -o shard{shard}"));
    }
    sandbox.run(0, "merge shard1 shard2 -o out");
    let certified = || {
        let rows = sandbox.table("out/runs.csv");
        rows.iter()
            .filter(|row| row["evidence"] == "certified")
            .count()
    };
    assert_eq!(certified(), 0);
    assert_has(&sandbox.run(0, "verify out").out, "certified: 2 of 2");
    assert_eq!(certified(), 2);
    assert_has(&sandbox.run(0, "report out").out, "certified");

    let folder = sandbox.path("out/certificates/optimal");
    std::fs::copy(folder.join("rivals.cert"), folder.join("ssa-1.cert")).unwrap();
    assert_has(&sandbox.run(1, "verify out").out, "optimal on ssa-1");
    assert_eq!(certified(), 1);

    let forged = sandbox
        .read("out/runs.csv")
        .replace(",optimal,5,5,", ",infeasible,,5,");
    sandbox.write("out/runs.csv", forged);
    assert_has(&sandbox.run(1, "verify out").out, "optimal on rivals");
}

#[test]
fn a_function_s_certificate_says_what_stays_trusted() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "generate --instructions 30 --registers 3 -o f.fn");
    sandbox.run(0, "solve f.fn --certificate cert");
    let printed = sandbox.run(0, "verify f.fn cert");
    assert_has(&printed.out, "models every allocation stays trusted");
}

#[test]
fn a_function_s_certificate_for_another_machine_certifies_no_row() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "generate --instructions 30 --registers 3 -o f.fn");
    let machines = [
        "--registers 3",
        "--registers 4",
        "--registers 3 --target plain:load=9",
    ];
    for (index, machine) in machines.into_iter().enumerate() {
        sandbox.run(
            0,
            &format!("run f.fn -m optimal --certify {machine} -o out{index}"),
        );
        assert_has(
            &sandbox.run(0, &format!("verify out{index}")).out,
            "certified: 1 of 1",
        );
    }
    let certificate = |index: usize| {
        let files = walkdir::WalkDir::new(sandbox.path(&format!("out{index}/certificates")));
        files.into_iter().last().unwrap().unwrap().into_path()
    };
    for index in 1..machines.len() {
        std::fs::copy(certificate(index), certificate(0)).unwrap();
        assert_has(&sandbox.run(1, "verify out0").out, "for another machine");
    }
}
