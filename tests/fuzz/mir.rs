use crate::damage::{self, pick};
use crate::functions::{allocations, repriced};
use crate::sandbox::{Sandbox, project};
use crate::{accepted, fuzz};
use fastrand::Rng;
use itertools::Itertools;
use regopt::llvm::Module;

const TARGETS: [&str; 4] = ["x86-64", "i686", "aarch64", "riscv64"];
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

fn kept(target: &str) -> String {
    std::fs::read_to_string(project(&format!("instances/kernels/{target}/sort.mir"))).unwrap()
}

fn judge(module: regopt::Result<Module>, random: &mut Rng) -> bool {
    let Some(module) = accepted("f.mir", module) else {
        return false;
    };
    let one = |index| {
        let function = module.function(index).ok()?;
        let found = allocations(function, module.target_of(index), random);
        random.choice(found)
    };
    let all: Option<Vec<_>> = (0..module.names().len()).map(one).collect();
    all.is_some_and(|all| accepted("f.mir", module.write(&all)).is_some())
}

/// Each reading starts llc, so the damage is light.
#[test]
fn every_method_is_right_on_damaged_mir() {
    let files = TARGETS.map(kept);
    let make = |random: &mut Rng| {
        let file = random.choice(&files).unwrap();
        let (ir, rest) = file.split_once("\n---\n").unwrap();
        let documents = rest.split("\n# ").next().unwrap().split("\n---\n");
        let document = random.choice(documents.collect_vec()).unwrap();
        let (head, body) = document.split_once("\nbody:").unwrap();
        format!(
            "{ir}\n---\n{head}\nbody:{}\n",
            damage::once(random, body, ADDITIONS)
        )
    };
    fuzz(40, make, |text, random| {
        let registers = pick(random, &[None, Some(3), Some(5)]);
        judge(Module::parse("f.mir", text, None, registers), random)
    });
}

#[test]
fn mir_is_written_or_refused_under_a_damaged_target() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("t.toml").display().to_string();
    let files = TARGETS.map(kept);
    let read = |index: usize, target: &str| {
        sandbox.write("t.toml", target);
        Module::parse("f.mir", &files[index], Some(&path), Some(5))
    };
    let make = |random: &mut Rng| {
        let index = random.usize(..TARGETS.len());
        let target = repriced(random, TARGETS[index]);
        let target = damage::deeply(random, &target, &["*"], |t| read(index, t).is_ok());
        format!("{index}\n{target}")
    };
    fuzz(20, make, |text, random| {
        let (index, target) = text.split_once('\n').unwrap();
        match read(index.parse().unwrap(), target) {
            Err(fault) if fault.to_string().contains("t.toml") => false,
            module => judge(module, random),
        }
    });
}
