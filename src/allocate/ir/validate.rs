//! The rules that a function must keep before any allocator sees it.

use super::{
    Function, Instruction, Liveness, MAX_INSTRUCTIONS, Operand, Origin, Role, Surcharge, Value,
    ValuePrices, size_limit,
};

/// The most values that may be live into a block, summed over a function's blocks.
const MAX_LIVE: usize = 20_000_000;

/// Whether a surcharge's operands exist, and those that it compares are always in registers.
fn fits(surcharge: &Surcharge, instruction: &Instruction) -> bool {
    let is_plain = |position: usize, role| {
        (instruction.operands.get(position)).is_some_and(|o| o.role == role && !o.foldable)
    };
    (surcharge.within.iter()).all(|pair| pair.0 < instruction.operands.len())
        && (surcharge.over.iter())
            .all(|&input| is_plain(0, Role::Def) && is_plain(input, Role::Use))
}

impl Function {
    /// Checks the rules that the documentation of its types states. Allocators rely on them.
    ///
    /// A fault comes with the position of the instruction that shows it.
    pub fn validate(&self) -> Result<(), (usize, String)> {
        if self.blocks.is_empty() || self.instructions.len() > MAX_INSTRUCTIONS {
            return Err((0, size_limit()));
        }
        let mut reached = vec![false; self.blocks.len()];
        self.reverse_postorder()
            .into_iter()
            .for_each(|block| reached[block] = true);
        for (block, reached) in self.blocks.iter().zip(reached) {
            let fault = match () {
                () if block.instructions.is_empty() => "is empty",
                () if block.instructions.start > 0
                    && self.instructions[block.instructions.start].glued =>
                {
                    "begins with a glued instruction"
                }
                () if !reached => "is never reached",
                () if block.successors.contains(&0) => "jumps to the entry",
                () if block.depth > self.frame.regions.len() => {
                    "is in a region that the frame lacks"
                }
                () => continue,
            };
            return Err((
                block.instructions.start,
                format!("block {} {fault}", block.name),
            ));
        }
        let runs = (0..=self.frame.regions.len()).map(|depth| self.frame_frequency(depth));
        if !runs.rev().is_sorted() {
            return Err((0, "a region runs more often than one around it".into()));
        }
        let mut definitions = vec![0; self.values.len()];
        for (at, instruction, block) in self.walk() {
            let is_stuck = at + 1 == block.instructions.end || self.instructions[at + 1].glued;
            if !instruction
                .surcharges
                .iter()
                .all(|each| fits(each, instruction))
            {
                return Err((at, "a surcharge names the wrong operands".into()));
            }
            if instruction.equates && !self.can_equate(instruction) {
                return Err((
                    at,
                    "only a copy between values that are alike equates".into(),
                ));
            }
            for operand in &instruction.operands {
                definitions[operand.value] += usize::from(operand.role.writes());
                if let Some(fault) =
                    self.fault(instruction, operand, is_stuck, definitions[operand.value])
                {
                    return Err((at, format!("{} {fault}", self.values[operand.value].name)));
                }
            }
        }
        let too_many = || {
            (
                0,
                format!(
                    "the values that are live into its blocks sum to over the limit of {MAX_LIVE}"
                ),
            )
        };
        let liveness = Liveness::within(self, MAX_LIVE).ok_or_else(too_many)?;
        let Some(&undefined) = liveness.live_in(0).first() else {
            return self.destroyed_pin(&liveness).map_or(Ok(()), Err);
        };
        let reader = self
            .instructions
            .iter()
            .position(|i| i.reads().any(|o| o.value == undefined));
        let name = &self.values[undefined].name;
        Err((
            reader.unwrap_or(0),
            format!("{name} can be read before it is written"),
        ))
    }

    /// A pinned value cannot make way, so no instruction that it outlives may clobber its register.
    fn destroyed_pin(&self, liveness: &Liveness) -> Option<(usize, String)> {
        let pinned: Vec<Value> = self
            .all_values()
            .filter(|&value| self.values[value].pinned)
            .collect();
        let mut found = None;
        liveness.sweep(self, |at, _, live| {
            let instruction = &self.instructions[at];
            let is_lost = |&&value: &&Value| {
                self.values[value].class.is_subset(instruction.clobbers)
                    && live.contains(value)
                    && instruction.writes().all(|operand| operand.value != value)
            };
            if !instruction.clobbers.is_empty()
                && let Some(&value) = pinned.iter().find(is_lost)
            {
                let name = &self.values[value].name;
                found = Some((at, format!("{name} is destroyed here, and read later")));
            }
        });
        found
    }

    /// Whether an operand's constant is declared, stands alone, and is priced like its value.
    fn can_repeat(&self, instruction: &Instruction, operand: &Operand) -> bool {
        let declaration = &self.values[operand.value];
        let price = (operand.constant).and_then(|constant| self.constants.get(constant.index()));
        let is_in_order = match (price, declaration.prices) {
            (Some(None), None) => true,
            (Some(&Some(fetch)), Some(own)) => ValuePrices { fetch, ..own }.are_in_order(),
            _ => false,
        };
        is_in_order
            && (operand.role, instruction.operands.len()) == (Role::Def, 1)
            && (declaration.origin, declaration.pinned) == (Origin::Computed, false)
    }

    fn fault(
        &self,
        instruction: &Instruction,
        operand: &Operand,
        is_stuck: bool,
        definitions: usize,
    ) -> Option<&'static str> {
        let (declaration, writes) = (&self.values[operand.value], operand.role.writes());
        let recurs = declaration.origin != Origin::Computed;
        Some(match () {
            () if operand.allowed.is_empty() => "has no register that the instruction accepts",
            () if !operand.allowed.is_subset(declaration.class) => "is asked for outside its class",
            () if declaration.prices.is_some_and(|own| !own.are_in_order()) => {
                "has a price that a detour would beat"
            }
            () if operand.foldable && (declaration.pinned || instruction.is_copy) => {
                "cannot be folded"
            }
            () if operand.may_duplicate && !self.can_duplicate(instruction, operand) => {
                "cannot be duplicated"
            }
            () if operand.constant.is_some() && !self.can_repeat(instruction, operand) => {
                "cannot have its constant again"
            }
            () if writes && is_stuck && !declaration.pinned => {
                "is written where it cannot be stored"
            }
            () if operand.role.reads() && instruction.glued && !declaration.pinned => {
                "is read where it cannot be loaded"
            }
            () if writes && recurs && (definitions > 1 || instruction.operands.len() > 1) => {
                "cannot be recomputed from its definition"
            }
            () if instruction
                .writes()
                .filter(|other| other.value == operand.value)
                .count()
                > 1 =>
            {
                "is written twice by one instruction"
            }
            () => return None,
        })
    }
}
