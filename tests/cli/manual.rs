//! The commands of the README, of docs/ and of `--help`, taken from there and run.
//!
//! They run in one folder that `regopt unpack` has filled, in the order in which a user reads them.

use crate::sandbox::{Sandbox, assert_has, project};
use itertools::Itertools;
use std::process::Command;

/// A fenced block holds commands if one of its lines starts like this.
const STARTS: [&str; 5] = ["regopt ", "make ", "cargo ", "python3 ", "source "];

/// Its commands are long experiments, with placeholders.
const LONG: &str = "docs/benchmarks.md";
/// examples/barred-cut/tests/tutorial.rs runs its commands.
const TUTORIAL: &str = "docs/adding-a-cut.md";

fn read(page: &str) -> String {
    std::fs::read_to_string(project(page)).unwrap()
}

/// The README, and then the pages in the order of its table.
fn pages() -> Vec<String> {
    let readme = read("README.md");
    let (_, table) = readme.split_once("## Documentation").unwrap();
    let entries = std::fs::read_dir(project("docs")).unwrap().flatten();
    let pages = entries.map(|entry| format!("docs/{}", entry.file_name().display()));
    let pages = pages.filter(|page| page.ends_with(".md"));
    let place = |page: &String| {
        table
            .find(page)
            .unwrap_or_else(|| panic!("{page} is not listed"))
    };
    ["README.md".into()]
        .into_iter()
        .chain(pages.sorted_by_key(place))
        .collect()
}

fn blocks(page: &str) -> Vec<String> {
    let text = read(page).replace("\\\n", "");
    let fenced = text.split("```").skip(1).step_by(2);
    let untagged = fenced.filter_map(|block| block.strip_prefix('\n'));
    let is_command = |line: &str| STARTS.iter().any(|start| line.starts_with(start));
    let commands = untagged.filter(|block| block.lines().any(is_command));
    commands.map(String::from).collect()
}

/// The bundle, a C project, and small stand-ins for what `regopt fetch` downloads.
fn workplace() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "unpack");
    for (name, graph) in [("000", "challenge-1"), ("001", "challenge-2")] {
        let text = sandbox.read(&format!("instances/generated/{graph}"));
        sandbox.write(&format!("instances/challenge/{name}"), &text);
        sandbox.write(&format!("my-graphs/{name}"), &text);
        for set in ["grund-hack", "iterated", "optimistic"] {
            let solution = format!("instances/published/{set}/{name}.asl");
            sandbox.run(
                0,
                &format!("solve my-graphs/{name} -m greedy -o {solution}"),
            );
        }
    }
    sandbox.write("f.c", "int f(int x, int y) { return x / y + x; }\n");
    sandbox.write("hello.c", "int main(void) { return 0; }\n");
    sandbox.write(
        "f.rs",
        "#[no_mangle]\npub fn f(x: u32, y: u32) -> u32 { x / y + x }\n",
    );
    let rules = "CFLAGS = -O2\nhello: hello.o f.o\nclean:\n\trm -f hello *.o\n";
    sandbox.write("Makefile", rules);
    sandbox
}

/// The line with its batch cut down to `seconds` for each run.
fn hurried(line: &str, words: &[&str], seconds: &str) -> String {
    if !matches!(
        words,
        ["regopt", "run" | "demo" | "solve", ..] | ["regopt", "cuts", "gap", ..]
    ) {
        return line.into();
    }
    let mut words = words.to_vec();
    match words.iter().position(|word| *word == "--time-limit") {
        Some(at) => words[at + 1] = seconds,
        None => {
            let end = words.iter().position(|word| *word == "--");
            let end = end.unwrap_or(words.len());
            words.splice(end..end, ["--time-limit", seconds]);
        }
    }
    shlex::try_join(words).unwrap()
}

/// What to run for one line: nothing, if it is checked here or is run elsewhere.
fn stand_in(sandbox: &Sandbox, line: &str) -> Option<String> {
    let words = shlex::split(line).unwrap();
    let words = words.iter().map(String::as_str).collect_vec();
    let parse_only = || {
        sandbox.run(0, &format!("{} --help", words[1..].join(" ")));
        None
    };
    match words[..] {
        // A download, and a cluster, which slurm.rs covers.
        ["regopt", "fetch", ..] => parse_only(),
        ["regopt", ..] if words.contains(&"--slurm") => parse_only(),
        ["regopt", ..] if line.contains("cp_sat") || line.contains("cp-sat") => {
            let python = project("target/ortools/bin");
            if !python.exists() {
                eprintln!("skipped, until `make target/ortools` has run: {line}");
                return parse_only();
            }
            let command = hurried(line, &words, "2");
            Some(format!("PATH=\"{}:$PATH\" {command}", python.display()))
        }
        ["regopt", "solve", ..] => Some(hurried(line, &words, "2")),
        ["cargo", ..] | ["make", "demo" | "test"] => {
            assert_has(
                &(read(".ci/run") + &read(".ci/install")),
                &words[..2].join(" "),
            );
            None
        }
        // The project's other rules download or run for long. `make CC=...` is the user's own.
        ["make", rule, ..] if rule != "clean" && !rule.starts_with("CC=") => {
            let mut make = Command::new("make");
            let planned = make.arg("-n").args(&words[1..]).current_dir(project(""));
            let output = planned.output().unwrap();
            assert!(output.status.success(), "{line}: {output:?}");
            None
        }
        _ => Some(hurried(line, &words, "0.1")),
    }
}

fn run_block(sandbox: &Sandbox, block: &str) {
    let lines = block.lines().filter_map(|line| stand_in(sandbox, line));
    sandbox.shell(&lines.collect_vec().join("\n"));
}

#[test]
fn the_commands_of_the_manual_work() {
    let sandbox = workplace();
    let pages = pages()
        .into_iter()
        .filter(|page| page != LONG && page != TUTORIAL);
    let blocks = pages.flat_map(|page| blocks(&page)).collect_vec();
    assert!(blocks.len() > 15, "the blocks were not recognized");
    blocks.iter().for_each(|block| run_block(&sandbox, block));

    let reports = read("docs/reports.md");
    let paper = reports
        .split("```")
        .find_map(|block| block.strip_prefix("latex\n"));
    sandbox.write("paper.tex", paper.unwrap());
    let log = sandbox.shell("pdflatex -interaction=nonstopmode -halt-on-error paper.tex");
    assert!(!log.contains("Overfull"), "{log}");
}

/// The lines of `--help` under a heading.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    let lines = help.lines().skip_while(|line| !line.starts_with(heading));
    lines.skip(1).take_while(|line| !line.is_empty()).collect()
}

fn run_examples(sandbox: &Sandbox, command: &str) -> usize {
    let mut asking = sandbox.command(&format!("{command} --help"));
    let help = String::from_utf8(asking.env("COLUMNS", "100").output().unwrap().stdout).unwrap();
    let examples = section(&help, "Example")
        .into_iter()
        .map(str::trim)
        .join("\n");
    assert_has(&examples, &format!("regopt{command}"));
    run_block(sandbox, &examples);
    let listed = section(&help, "Commands").into_iter();
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    1 + names
        .map(|name| run_examples(sandbox, &format!("{command} {name}")))
        .sum::<usize>()
}

#[test]
fn every_command_has_examples_and_they_work() {
    assert!(run_examples(&workplace(), "") > 15);
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    for page in pages() {
        let text = read(&page);
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.is_empty() && !link.contains("://")) {
            assert!(
                project(&page).with_file_name(link).exists(),
                "{page}: {link}"
            );
        }
    }
}
