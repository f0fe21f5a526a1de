//! What a window gains fits the rest of the allocation, and is gained there too.

use super::Windows;
use super::cutout::cut_out;
use super::needs::Fixed;
use crate::Registry;
use crate::allocate::exact::settings::{Root, Settings};
use crate::allocate::toolbox::Toolbox;
use crate::allocate::{Allocation, Function, Objective, Target, Task, check, text};
use crate::core::{Deadline, Session};
use crate::llvm::Module;
use crate::mip::Effort;

/// Solves windows of a heuristic's allocation. For each that is improved, this returns its own
/// gain and the whole function's, without the saves.
fn gains(function: &Function, target: &Target, seed: u64) -> Vec<(i64, i64)> {
    let session = Session::new(600.0).with_seed(seed);
    let task = Task::new(function, target, &session);
    let method = ["linear-scan", "chaitin-briggs:partial=on", "regalloc2"][seed as usize % 3];
    let answer = Registry::default()
        .allocator(method)
        .unwrap()
        .solve(&task)
        .unwrap();
    let Some(whole) = answer.allocation else {
        return Vec::new();
    };
    let toolbox = Toolbox::default();
    let settings = Settings {
        solver: toolbox.solvers().own("highs"),
        effort: Effort::Lean,
        cuts: Vec::new(),
        branches: true,
        root: Root::Simplex,
    };
    let coalescer = toolbox.own_coalescer("optimal");
    let (mut windows, fixed) = (
        Windows::new(&task, &settings, &coalescer),
        Fixed::new(function, whole),
    );
    windows.seconds = 0.2;
    let cost =
        |function: &Function, allocation: &Allocation| match check(function, target, allocation) {
            Ok(overhead) => (overhead.total() - overhead.saves) as i64,
            Err(why) => panic!("{}, seed {seed}: {why}", function.name),
        };
    let gain = |size| {
        let window = windows.chooser.next(&fixed.allocation, size);
        let cutout = cut_out(&fixed, target, &window.inside, window.prohibitive());
        windows.kinds.rotate_left(1);
        let better = windows
            .solve(&cutout, Deadline::after(windows.seconds))
            .unwrap()?;
        let spliced = cutout.splice(&fixed.allocation, &better);
        let own = cost(&cutout.function, &cutout.allocation) - cost(&cutout.function, &better);
        Some((
            own,
            cost(function, &fixed.allocation) - cost(function, &spliced),
        ))
    };
    [1, 20, 40].into_iter().filter_map(gain).collect()
}

#[test]
fn under_flat_prices_the_whole_function_gains_what_a_window_does() {
    let mut count = 0;
    for seed in 0..30 {
        let name = ["plain", "m68k"][seed as usize % 2];
        let target = Target::load_with(name, Some(3 + seed as usize % 5)).unwrap();
        let program = text::Program::generate(&target, 120, seed).unwrap();
        for (own, whole) in gains(&program.function, program.target(), seed) {
            // A window starts without the stores that change nothing, so the whole can gain more.
            assert!(whole >= own, "seed {seed}: {whole} < {own}");
            count += 1;
        }
    }
    assert!(count >= 20, "{count}");
}

#[test]
fn windows_of_llvms_functions_fit_under_both_objectives() {
    let mut count = 0;
    for (target, objective) in [
        ("i686", Objective::Speed),
        ("x86-64", Objective::Size),
        ("aarch64", Objective::Speed),
    ] {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("instances/kernels")
            .join(target);
        for entry in folder.read_dir().unwrap().flatten() {
            let module = Module::read(entry.path(), None, None)
                .unwrap()
                .with_objective(Some(objective));
            for index in 0..module.names().len() {
                let (function, target) = (module.function(index).unwrap(), module.target_of(index));
                count += gains(function, target, index as u64)
                    .iter()
                    .filter(|gain| gain.1 > 0)
                    .count();
            }
        }
    }
    assert!(count >= 10, "{count}");
}
