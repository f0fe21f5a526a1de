//! What users stored with release 0.1.0 still opens, whole.
//!
//! That release wrote everything in fixtures/released/. Never write those files again: if a test
//! here fails, the program needs a migration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

type Row = BTreeMap<String, String>;

/// A copy of the stored files, in which commands run.
struct Stored(tempfile::TempDir);

impl Stored {
    fn new() -> Self {
        let copy = Self(tempfile::tempdir().unwrap());
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released");
        for (name, bytes) in files(&root) {
            let path = copy.path(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        copy
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// The output of a command that must succeed.
    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_regopt"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert!(output.status.success(), "regopt {arguments}\n{out}{err}");
        out
    }

    fn table(&self, name: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }
}

/// The contents of each file under a folder, by its path from there.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().to_owned();
        (name, std::fs::read(entry.path()).unwrap())
    };
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(read).collect()
}

/// Each old row is among the new ones, which may have more columns.
#[track_caller]
fn assert_kept(old: &[Row], new: &[Row]) {
    assert!(!old.is_empty() && old.len() == new.len(), "{old:?} {new:?}");
    for row in old {
        let is_same = |other: &Row| row.iter().all(|(key, cell)| other.get(key) == Some(cell));
        assert!(new.iter().any(is_same), "{row:?} is not in {new:?}");
    }
}

#[test]
fn solutions_check_at_their_stored_costs() {
    let stored = Stored::new();
    let transcript = std::fs::read_to_string(stored.path("checks.txt")).unwrap();
    let checks: Vec<&str> = transcript.split("$ regopt ").skip(1).collect();
    assert_eq!(checks.len(), files(&stored.path("solutions")).len());
    for check in checks {
        let (command, printed) = check.split_once('\n').unwrap();
        assert_eq!(stored.run(command), printed, "{command}");
    }
}

#[test]
fn the_solutions_of_results_folders_check_at_the_costs_of_their_rows() {
    let (stored, mut checked) = (Stored::new(), 0);
    for folder in ["graphs-1", "graphs-2", "functions-1", "functions-2", "mir"] {
        let rows = stored.table(&format!("results/{folder}/runs.csv"));
        for row in rows.iter().filter(|row| row["outside"].is_empty()) {
            let (instance, method) = (&row["instance"], row["method"].replace(':', ","));
            let file = instance.split(':').next().unwrap();
            let seed = match row["group"].as_str() {
                "graphs" => format!("seed-{}/", row["seed"]),
                _ => String::new(),
            };
            let solution = format!("results/{folder}/solutions/{method}/{seed}{instance}.sol");
            let printed = stored.run(&format!("check {}/{file} {solution}", row["group"]));
            let (_, cost) = printed.split_once("legal, cost ").unwrap();
            assert_eq!(
                cost.split_whitespace().next(),
                Some(&*row["cost"]),
                "{solution}"
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 27);
}

#[test]
fn results_folders_report_their_stored_summaries() {
    let stored = Stored::new();
    for folder in ["graphs-1", "functions-2", "mir"] {
        let summary = format!("results/{folder}/summary.csv");
        let old = stored.table(&summary);
        std::fs::remove_file(stored.path(&summary)).unwrap();
        stored.run(&format!("report results/{folder}"));
        assert_kept(&old, &stored.table(&summary));
    }
}

#[test]
fn shards_merge_with_every_row_and_file_and_then_compare() {
    let stored = Stored::new();
    for (kind, rival) in [("graphs", "iterated"), ("functions", "priority")] {
        let shards = [1, 2].map(|shard| format!("results/{kind}-{shard}"));
        stored.run(&format!("merge {} --out all-{kind}", shards.join(" ")));
        let rows = |folder: &String| stored.table(&format!("{folder}/runs.csv"));
        let old: Vec<Row> = shards.iter().flat_map(rows).collect();
        assert_kept(&old, &rows(&format!("all-{kind}")));
        let merged = files(&stored.path(format!("all-{kind}")));
        for (name, bytes) in shards.iter().flat_map(|shard| files(&stored.path(shard))) {
            let is_of_one_run = name.components().count() > 1;
            assert!(
                !is_of_one_run || merged.get(&name) == Some(&bytes),
                "{name:?}"
            );
        }
        let printed = stored.run(&format!("compare optimal {rival} --in all-{kind}"));
        assert!(printed.contains(rival), "{printed}");
    }
    let printed = stored.run("compare optimal llvm --in results/mir");
    assert!(
        printed.contains("33322") && printed.contains("39206"),
        "{printed}"
    );
}

#[test]
fn experiments_run_again_and_agree_with_their_stored_results() {
    let stored = Stored::new();
    for kind in ["graphs", "functions"] {
        stored.run(&format!(
            "merge results/{kind}-1 results/{kind}-2 --out old-{kind}"
        ));
        stored.run(&format!("run {kind}.toml --jobs 1 --out new-{kind}"));
        // It fails on a cost below the other folder's bound.
        stored.run(&format!("compare old-{kind} new-{kind}"));
        let mut old = stored.table(&format!("old-{kind}/runs.csv"));
        for row in &mut old {
            let is_proven = row["status"] == "optimal";
            row.retain(|key, _| match key.as_str() {
                "instance" | "method" | "seed" => true,
                "status" | "cost" => is_proven,
                _ => false,
            });
        }
        assert_kept(&old, &stored.table(&format!("new-{kind}/runs.csv")));
    }
}
