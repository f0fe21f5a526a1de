//! Functions from LLVM. These need LLVM, the cross tools and qemu, which `make test` installs.

mod built;
mod cc;
mod inputs;
mod miscompiles;
mod objective;
mod peer;
mod reader;
#[path = "../cli/sandbox.rs"]
#[expect(dead_code, reason = "the command line's tests use the rest")]
mod sandbox;

use regopt::llvm::Module;
use std::path::{Path, PathBuf};
use std::process::Command;

const REGOPT: &str = env!("CARGO_BIN_EXE_regopt");
const TARGETS: [&str; 4] = ["x86-64", "i686", "aarch64", "riscv64"];

/// The bundled kernels of one target.
fn kernels(target: &str, registers: Option<usize>) -> Vec<Module> {
    let folder = sandbox::project("instances/kernels").join(target);
    let read = |entry: std::fs::DirEntry| Module::read(entry.path(), None, registers).unwrap();
    folder.read_dir().unwrap().flatten().map(read).collect()
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let done = command.output().unwrap();
    let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(done.status.success(), "{command:?}\n{out}{err}");
    out
}

fn random_cc() -> PathBuf {
    Path::new(REGOPT).with_file_name("examples/random-cc")
}
