//! The tutorial's commands, taken from its page and run on this crate's program.

use std::path::Path;
use std::process::Command;

const PAGE: &str = include_str!("../../../docs/adding-a-cut.md");

fn output_of(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_barred-cut"));
    command.args(arguments.split_whitespace());
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_tutorial_s_commands_work() {
    let folder = tempfile::tempdir().unwrap();
    let page = PAGE.replace("\\\n", "").replace("limit 5", "limit 0.2");
    let mut printed = String::new();
    for line in page.lines().map(|line| line.trim_start_matches("$ ")) {
        let ours = line.strip_prefix("cargo run --release -- ");
        let arguments = ours.or(line.strip_prefix("regopt ").filter(|_| !line.contains('{')));
        printed.extend(arguments.map(|arguments| output_of(folder.path(), arguments)));
    }
    let line = |start| printed.lines().find(|line| line.starts_with(start));
    assert!(PAGE.contains(line("barred: passed").unwrap()), "{printed}");
    let closed = line("| with barred").unwrap().split('|').nth(2).unwrap();
    assert!(closed.trim().parse::<f64>().unwrap() > 0.0, "{printed}");
    assert!(line("| grund-hack:cuts=path+clique-ray+barred").is_some());
    assert!(folder.path().join("lp.svg").exists());
}

#[test]
fn the_tutorial_shows_this_code() {
    let (_, code) = include_str!("../src/main.rs").split_once("\n\n").unwrap();
    assert!(PAGE.contains(code));
}
