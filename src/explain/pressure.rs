//! Where the most values are live at once.

use crate::Cost;
use crate::allocate::{Function, Liveness, Registers, Target, Value};
use crate::llvm::Provenance;
use serde::Serialize;

/// The point at which one bank is shortest of registers. Of several, it is the most frequent.
#[derive(Debug, Serialize)]
pub(super) struct Peak {
    pub bank: String,
    /// Whether it is about the values that outlive a call, and the registers that do.
    pub across_call: bool,
    pub live: usize,
    pub registers: usize,
    pub frequency: Cost,
    /// The instruction after which the values are live.
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Copy)]
struct Point {
    at: usize,
    live: usize,
    registers: usize,
    frequency: Cost,
}

fn peak(
    function: &Function,
    liveness: &Liveness,
    usable: Registers,
    across_call: bool,
) -> Option<Point> {
    let mut points = Vec::new();
    liveness.sweep(function, |at, block, live| {
        let instruction = &function.instructions[at];
        let lost = match across_call {
            true if (instruction.clobbers & usable).is_empty() => return,
            true => instruction.clobbers,
            false => Registers::EMPTY,
        };
        let is_result = |value| instruction.writes().any(|result| result.value == value);
        let counts = |&&value: &&Value| {
            !((function.values[value].class & usable).is_empty() || across_call && is_result(value))
        };
        points.push(Point {
            at,
            live: live.members().iter().filter(counts).count(),
            registers: (usable - lost).len(),
            frequency: block.frequency,
        });
    });
    let points = points.into_iter().filter(|point| point.live > 0);
    points.min_by_key(|point| {
        let spare = point.registers as isize - point.live as isize;
        (spare, std::cmp::Reverse(point.frequency), point.at)
    })
}

/// For each bank in use its peak, and its peak across a call. `locate` describes an instruction.
pub(super) fn peaks(
    function: &Function,
    target: &Target,
    locate: impl Fn(usize) -> Provenance,
) -> Vec<Peak> {
    let (liveness, mut peaks) = (Liveness::new(function), Vec::new());
    for &bank in &target.banks {
        let named = target.classes.iter().find(|class| *class.1 == bank);
        let usable = bank & function.general_registers();
        for across_call in [false, true] {
            let point = peak(function, &liveness, usable, across_call);
            peaks.extend(point.map(|point| Peak {
                bank: named.map(|class| class.0.clone()).unwrap_or_default(),
                across_call,
                live: point.live,
                registers: point.registers,
                frequency: point.frequency,
                provenance: locate(point.at),
            }));
        }
    }
    peaks
}
