use crate::damage::{self, pick};
use crate::functions::{allocations, repriced};
use crate::sandbox::{Sandbox, project};
use crate::{accepted, fuzz};
use fastrand::Rng;
use itertools::Itertools;
use regopt::llvm::{Module, Refusal};

const TARGETS: [&str; 3] = ["x86-64", "i686", "riscv64"];
const ADDITIONS: &[&str] = &[
    ".sub_8bit",
    ".sub_8bit_hi",
    ".sub_32bit",
    "(tied-def 0)",
    ", undef %1",
    ", implicit %0",
    ", implicit-def %1",
    ", def early-clobber %2",
    ", implicit-def dead early-clobber $ecx",
    ", implicit-def $x10",
    ", implicit $ah",
    ", csr_32",
    ", csr_64",
    ", %bb.1",
];

/// Each function of a target's kernels as a file of its own, without the lines that say nothing.
fn samples(target: &str) -> Vec<String> {
    let folder = project("instances/kernels").join(target);
    let paths = folder.read_dir().unwrap().map(|e| e.unwrap().path());
    let mut samples = Vec::new();
    for text in paths.sorted().map(|p| std::fs::read_to_string(p).unwrap()) {
        let triple = text.lines().find(|line| line.contains("target triple"));
        for document in text.split("\n---\n").skip(1) {
            let is_idle = |line: &&str| {
                [" false", " ''", " []", " 0", " {}"]
                    .iter()
                    .any(|end| line.ends_with(end))
                    && !line.starts_with("    ")
                    && !line.contains("isCalleeSavedInfoValid")
            };
            let kept = document
                .lines()
                .filter(|l| !l.trim().is_empty() && !is_idle(l));
            let kept = kept.format("\n");
            samples.push(format!("--- |\n{}\n...\n---\n{kept}\n", triple.unwrap()));
        }
    }
    samples
}

/// Whether the file has functions, and all can be read.
fn is_readable(module: regopt::Result<Module>) -> bool {
    module
        .is_ok_and(|m| !m.names().is_empty() && (0..m.names().len()).all(|i| m.function(i).is_ok()))
}

fn judge(file: &str, module: regopt::Result<Module>, random: &mut Rng) -> bool {
    let Some(module) = accepted(file, module).filter(|module| module.names().len() == 1) else {
        return false;
    };
    let function = match module.function(0) {
        Ok(function) => function,
        Err(Refusal::Malformed(error)) => return accepted::<()>(file, Err(error)).is_some(),
        Err(Refusal::Unsupported(_)) => return false,
    };
    for allocation in allocations(function, module.target(), random) {
        module.write(&[allocation]).unwrap();
    }
    true
}

#[test]
fn every_method_is_right_on_damaged_mir() {
    let mut all = TARGETS.map(samples).concat();
    let calls = std::fs::read_to_string(project("tests/fixtures/calls.mir")).unwrap();
    all.push(calls[..calls.rfind("---").unwrap()].to_owned());
    all.sort_by_key(String::len);
    let make = |random: &mut Rng| {
        // The short ones come more often, because the exact methods take only those.
        let sample = &all[random.usize(..all.len()).min(random.usize(..all.len()))];
        damage::deeply(random, sample, ADDITIONS, |text| {
            is_readable(Module::parse("f.mir", text, None, None))
        })
    };
    fuzz(30, make, |text, random| {
        let registers = pick(random, &[None, Some(3), Some(5)]);
        judge(
            "f.mir",
            Module::parse("f.mir", text, None, registers),
            random,
        )
    });
}

#[test]
fn mir_is_written_or_refused_under_a_damaged_target() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("t.toml").display().to_string();
    let samples = TARGETS.map(samples);
    let read = |mir: &str, target: &str| {
        sandbox.write("t.toml", target);
        Module::parse("f.mir", mir, Some(&path), Some(5))
    };
    let make = |random: &mut Rng| {
        let index = random.usize(..TARGETS.len());
        let (mir, target) = (
            random.choice(&samples[index]).unwrap(),
            repriced(random, TARGETS[index]),
        );
        let target = damage::deeply(random, &target, &["*"], |t| is_readable(read(mir, t)));
        format!("{mir}===\n{target}")
    };
    fuzz(30, make, |text, random| {
        let (mir, target) = text.split_once("===\n").unwrap();
        judge("f.mir", read(mir, target), random)
    });
}
