//! The demo, the bundle, completions, hints, and output into pipes.

use crate::sandbox::{Sandbox, assert_has, project};
use std::process::Stdio;

#[test]
fn the_demo_needs_no_files_and_leaves_none() {
    let sandbox = Sandbox::new();
    let table = sandbox.run(0, "demo --time-limit 0.05").out;
    assert_has(&table, "| grund-hack ");
    assert_eq!(table.contains("solver=cbc"), cfg!(feature = "cbc"));
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn unpacking_gives_the_repository_s_files_and_replaces_none() {
    let sandbox = Sandbox::new();
    sandbox.write("here/experiments/demo.toml", "mine");
    assert_has(&sandbox.run(0, "unpack -o here").err, "demo.toml");
    assert_eq!(sandbox.read("here/experiments/demo.toml"), "mine");
    for folder in ["generated", "split", "functions", "kernels"] {
        let files = walkdir::WalkDir::new(project("instances").join(folder)).into_iter();
        for file in files.flatten().filter(|entry| entry.path().is_file()) {
            let name = file.path().strip_prefix(project("")).unwrap();
            let unpacked = std::fs::read(sandbox.path("here").join(name)).ok();
            assert!(unpacked == std::fs::read(file.path()).ok(), "{name:?}");
        }
    }
    assert_has(&sandbox.run(0, "unpack -o here").out, "wrote 0 files");
}

#[test]
fn bash_completes_commands_flags_and_methods() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.run(0, "completions bash").out);
    for (before, start, expected) in [
        ("", "de", "demo"),
        ("", "wor", ""),
        ("run", "--time", "--time-limit"),
        ("solve --method", "chai", "chaitin-briggs"),
        ("cuts gap -m", "per", "per-color"),
    ] {
        let script = format!(
            "set +e; source ./script; COMP_WORDS=(regopt {before} {start}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _regopt regopt {start} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo \"${{COMPREPLY[*]}}\""
        );
        assert_eq!(sandbox.shell(&script).trim(), expected, "{before} {start}");
    }
    for (typed, expected) in [
        ("optimal:route=r", "relaxation"),
        ("per-color:cuts=tree:warm", "warm-start=on warm-start=off"),
        ("chaitin-briggs:choice=", "chaitin bernstein"),
    ] {
        let script = format!(
            "source ./script; COMP_LINE='regopt solve -m {typed}'; COMP_POINT=${{#COMP_LINE}}
             _regopt_options; echo \"${{COMPREPLY[*]}}\""
        );
        assert_eq!(sandbox.shell(&script).trim(), expected, "{typed}");
    }
    for shell in ["zsh", "fish"] {
        assert_has(
            &sandbox.run(0, &format!("completions {shell}")).out,
            "grund-hack",
        );
    }
}

/// A sandbox with the bundle, the function file `f.fn`, and results in `out`.
fn furnished() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "unpack");
    sandbox.write("f.fn", "function keep(x)\ncall f()\nret x\n");
    sandbox.write("f.c", "int f(int x) { return x + 1; }\n");
    sandbox.run(0, "run rivals -m optimal -m greedy -o out");
    sandbox
}

#[test]
fn a_misspelled_name_gets_the_nearest_wherever_it_stands() {
    let sandbox = furnished();
    let grid = "instances = ['rivals']\n[[grid]]\nmethod = 'per-color'\nsolvr = ['highs']";
    sandbox.write("grid.toml", grid);
    for (arguments, meant) in [
        ("solve rivals -m optimal:route=elimnation", "elimination"),
        ("solve rivals -m optimal:solver=higs", "highs"),
        ("solve rivals -m optimal:reduce=cor", "core"),
        ("solve rivals -m optimistic:tund=on", "tuned"),
        ("solve rivals -m per-color:cliques=of", "on` or `off"),
        ("solve rivals -m solutions:dri=x", "dir"),
        ("solve rivals -m comand:run=x", "command"),
        ("solve f.fn -m chaitin", "chaitin-briggs"),
        ("solve f.fn -m chordal:coalescer=recolr", "recolor"),
        ("solve f.fn -m llvm:regalloc=gredy", "greedy"),
        ("solve f.fn --target m86k", "m68k"),
        ("solve f.fn --function kep", "keep"),
        ("run f.fn --function kep -o new", "keep"),
        ("run rivals -m itreated -o new", "iterated"),
        ("run grid.toml -o new", "solver"),
        ("export rivals -m per-colour -o x.lp", "per-color"),
        ("export f.fn -m appel-goerge -o x.lp", "appel-george"),
        ("draw rivals --relaxation grund-hak", "grund-hack"),
        ("cc -m lvm -- -c f.c", "llvm"),
        ("cuts check tre", "tree"),
        ("cuts gap rivals --cuts tre", "tree"),
        ("report out --pair gredy optimal", "greedy"),
        ("report out --instance rival", "rivals"),
        ("compare gredy optimal --in out", "greedy"),
    ] {
        let hint = format!("did you mean `{meant}`?");
        assert_has(&sandbox.run(2, arguments).err, &hint);
    }
    assert_has(&sandbox.run(2, "solv rivals").err, "'solve'");
    assert_has(&sandbox.run(2, "solve rivals --metod x").err, "'--method'");
}

/// One command for each way in which regopt prints. `fetch` prints as `list` does.
const PRINTERS: [&str; 18] = [
    "--help",
    "list",
    "unpack",
    "completions bash",
    "demo --time-limit 0.02",
    "solve rivals -o rivals.sol",
    "solve f.fn --listing --trace",
    "check rivals rivals.sol",
    "run rivals f.fn -m optimal -o second",
    "merge out -o merged",
    "report out",
    "compare optimal greedy --in out",
    "generate",
    "generate -o /dev/stdout",
    "draw rivals",
    "cuts check path --graphs 50",
    "cuts gap rivals --cuts tree",
    "cc -- -O2 -S f.c -o -",
];

#[test]
fn a_pipe_gets_plain_results_and_no_progress_and_may_be_closed() {
    let sandbox = furnished();
    for arguments in PRINTERS {
        let printed = sandbox.run(0, arguments);
        assert_eq!(printed.err, "", "{arguments}");
        assert!(!printed.out.is_empty(), "{arguments}");
        assert!(!printed.out.contains(['\x1b', '\r']), "{arguments}");
    }
    // This time `run` and `merge` also have a message for standard error. `cc` fails as clang does.
    for arguments in PRINTERS.iter().filter(|words| !words.starts_with("cc ")) {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = sandbox.command(arguments);
        let status = command.stdout(closed()).stderr(closed()).status().unwrap();
        assert!(status.success(), "{arguments}: {status}");
    }
}

#[test]
fn a_folder_for_graphs_is_relative_to_the_experiment_file() {
    let sandbox = furnished();
    let experiment = "instances = ['../f.fn']\nmethods = ['preference:graphs=drawn']";
    sandbox.write("study/e.toml", experiment);
    sandbox.run(0, "run study/e.toml -o first");
    assert!(sandbox.path("study/drawn").is_dir() && !sandbox.path("drawn").exists());
    sandbox.run(0, "run study/e.toml -m preference:graphs=drawn -o second");
    assert!(sandbox.path("drawn").is_dir());
}
