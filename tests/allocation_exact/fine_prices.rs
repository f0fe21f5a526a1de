//! Random prices of every kind that LLVM's functions have, for generated ones.

use super::allocate::{
    Frame, Function, Need, Objective, Padding, Price, Registers, Role, Surcharge, Target,
    ValuePrices,
};
use fastrand::Rng;

/// Changes the prices and frequencies of a function, and returns its machine.
pub fn add(function: &mut Function, target: &Target, rng: &mut Rng) -> Target {
    let objective = rng.choice([Objective::Speed, Objective::Size]).unwrap();
    let mut target = target.clone().for_objective(objective);
    (target.prices.jump, target.prices.swap) = (rng.u64(0..3), target.prices.copy + rng.u64(0..2));
    let all = Registers::all(target.register_count());
    // Few sets, so that classes keep several registers.
    let sets = [(); 2].map(|()| Registers::from_iter(all.iter().filter(|_| rng.bool())));
    let price = |rng: &mut Rng, base, most_extra| Price {
        base,
        extra: rng.u64(..=most_extra),
        dearer: sets[rng.usize(..2)],
    };
    let draw_copy = |rng: &mut Rng| {
        let base = rng.u64(1..3);
        price(rng, base, 2)
    };
    let draw_fetch = |rng: &mut Rng, copy: Price| {
        let base = copy.base + copy.extra + rng.u64(..3);
        price(rng, base, copy.base)
    };
    // Values can be equal only if their copies cost the same.
    let usual = draw_copy(rng);
    for value in function.values.iter_mut().filter(|value| !value.pinned) {
        let copy = if rng.u8(..4) > 0 {
            usual
        } else {
            draw_copy(rng)
        };
        let (fetch, store) = (draw_fetch(rng, copy), rng.u64(..4));
        value.prices = (rng.u8(..6) > 0).then_some(ValuePrices { copy, fetch, store });
    }
    for instruction in &mut function.instructions {
        instruction.equates = false;
        for operand in &mut instruction.operands {
            operand.may_duplicate = false;
            if let Some((constant, own)) =
                operand.constant.zip(function.values[operand.value].prices)
            {
                function.constants[constant] = Some(draw_fetch(rng, own.copy));
            }
        }
        let operands = &instruction.operands;
        let is_plain = |at: usize, role| operands[at].role == role && !operands[at].foldable;
        if instruction.is_copy {
            let base = rng.u64(..4);
            instruction.copy_price = Some(price(rng, base, 2));
        } else if !operands.is_empty() && rng.bool() {
            let inputs =
                (1..operands.len()).filter(|&at| is_plain(0, Role::Def) && is_plain(at, Role::Use));
            let (over, set) = (
                inputs.filter(|_| rng.bool()).collect(),
                sets[rng.usize(..2)],
            );
            let within = (0..operands.len())
                .filter(|_| rng.bool())
                .map(|at| (at, set))
                .collect();
            let price = rng.u64(1..4);
            instruction.surcharges.push(Surcharge {
                price,
                within,
                over,
            });
        }
    }
    for block in &mut function.blocks {
        block.frequency = rng.u64(1..9);
        block.may_vanish = rng.bool();
    }
    function.blocks[0].frequency = 7;
    let base = rng.u64(..4);
    function.frame = Frame {
        regions: Vec::new(),
        setup: rng.u64(..3),
        need: rng
            .choice([Need::Fixed, Need::Slots, Need::SlotsOrSaves])
            .unwrap(),
        save: Some(price(rng, base, 2)),
        paddings: vec![Padding {
            registers: rng.choice([Registers::EMPTY, all, sets[0]]).unwrap(),
            others: rng.usize(..2),
            price: rng.u64(..4),
        }],
    };
    function.find_regions(&[rng.usize(..function.blocks.len())]);
    function.widen_moves(|_| true);
    assert_eq!(function.validate(), Ok(()));
    target
}
