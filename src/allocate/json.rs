//! Lowered functions as JSON, for allocators in any language. docs/any-language.md has the format.

use super::{
    Block, Function, Instruction, LiveSet, Liveness, Origin, Price, Registers, Role, Surcharge,
    Target, Value,
};
use serde_json::{Map, Value as Json, json};

/// The version of the format.
const FORMAT: u32 = 1;

struct Writer<'a> {
    function: &'a Function,
    target: &'a Target,
    liveness: Liveness,
}

impl Writer<'_> {
    fn registers(&self, set: Registers) -> Json {
        set.iter()
            .map(|register| self.target.register_name(register))
            .collect()
    }

    fn values(&self, values: &[Value]) -> Json {
        let mut sorted = values.to_vec();
        sorted.sort();
        sorted
            .iter()
            .map(|&value| &*self.function.values[value].name)
            .collect()
    }

    fn target(&self) -> Json {
        let target = self.target;
        let classes = target.classes.iter();
        let classes = classes.map(|(name, &set)| (name.clone(), self.registers(set)));
        json!({
            "name": target.name,
            "banks": Json::from_iter(target.banks.iter().map(|&bank| self.registers(bank))),
            "classes": Map::from_iter(classes),
            "allocatable": self.registers(target.allocatable),
            "callee_saved": self.registers(target.callee_saved),
            "objective": target.objective,
            "prices": target.prices,
        })
    }

    fn price(&self, price: Price) -> Json {
        json!({"base": price.base, "extra": price.extra, "dearer": self.registers(price.dearer)})
    }

    fn frame(&self) -> Json {
        let frame = &self.function.frame;
        let paddings = frame.paddings.iter().map(|padding| {
            json!({
                "registers": self.registers(padding.registers),
                "others": padding.others,
                "price": padding.price,
            })
        });
        json!({
            "regions": frame.regions,
            "setup": frame.setup,
            "need": frame.need,
            "save": frame.save.map(|price| self.price(price)),
            "paddings": Json::from_iter(paddings),
        })
    }

    fn surcharge(&self, surcharge: &Surcharge) -> Json {
        let within = (surcharge.within.iter())
            .map(|&(operand, set)| json!({"operand": operand, "registers": self.registers(set)}));
        json!({"price": surcharge.price, "within": Json::from_iter(within), "over": surcharge.over})
    }

    fn value(&self, value: Value) -> Json {
        let declared = &self.function.values[value];
        json!({
            "name": declared.name,
            "class": self.registers(declared.class),
            "pinned": declared.pinned,
            "origin": match declared.origin {
                Origin::Computed => "computed",
                Origin::Constant => "constant",
                Origin::Argument => "argument",
            },
            "prices": declared.prices.map(|own| json!({
                "copy": self.price(own.copy),
                "fetch": self.price(own.fetch),
                "store": own.store,
            })),
        })
    }

    fn block(&self, index: usize, block: &Block, live: &mut LiveSet) -> Json {
        self.liveness.live_out(self.function, index, live);
        json!({
            "name": block.name,
            "start": block.instructions.start,
            "end": block.instructions.end,
            "successors": block.successors,
            "frequency": block.frequency,
            "may_vanish": block.may_vanish,
            "depth": block.depth,
            "live_in": self.values(self.liveness.live_in(index)),
            "live_out": self.values(live.members()),
        })
    }

    fn instruction(&self, instruction: &Instruction) -> Json {
        let operands = instruction.operands.iter().map(|operand| {
            json!({
                "value": self.function.values[operand.value].name,
                "role": match operand.role {
                    Role::Use => "use",
                    Role::Def => "def",
                    Role::EarlyDef => "early-def",
                    Role::Tied => "tied",
                },
                "allowed": self.registers(operand.allowed),
                "preferred": self.registers(operand.preferred),
                "foldable": operand.foldable,
                "may_duplicate": operand.may_duplicate,
                "constant": operand.constant,
            })
        });
        json!({
            "operands": Json::from_iter(operands),
            "clobbers": self.registers(instruction.clobbers),
            "is_copy": instruction.is_copy,
            "equates": instruction.equates,
            "glued": instruction.glued,
            "pair": instruction.pair,
            "copy_price": instruction.copy_price.map(|price| self.price(price)),
            "surcharges": Json::from_iter(instruction.surcharges.iter().map(|s| self.surcharge(s))),
        })
    }
}

/// One function with its target, as one line.
pub fn function(function: &Function, target: &Target) -> String {
    let (liveness, mut live) = (Liveness::new(function), LiveSet::new(function));
    let writer = Writer {
        function,
        target,
        liveness,
    };
    let blocks = function.blocks.iter().enumerate();
    let blocks = blocks.map(|(index, block)| writer.block(index, block, &mut live));
    let values = function.all_values().map(|value| writer.value(value));
    let constants = function.constants.iter();
    let constants = constants.map(|own| own.map(|price| writer.price(price)));
    // As text at once: a tree of all instructions takes twenty times the memory.
    let instructions = function
        .instructions
        .iter()
        .map(|each| writer.instruction(each));
    format!(
        r#"{{"name":{},"target":{},"frame":{},"values":[{}],"constants":{},"blocks":[{}],"instructions":[{}]}}"#,
        json!(function.name),
        writer.target(),
        writer.frame(),
        itertools::join(values, ","),
        Json::from_iter(constants),
        itertools::join(blocks, ","),
        itertools::join(instructions, ","),
    )
}

/// The text of a file of functions, each with its target.
pub fn file<'a>(functions: impl IntoIterator<Item = (&'a Function, &'a Target)>) -> String {
    let lines = functions
        .into_iter()
        .map(|(each, target)| function(each, target));
    let lines = itertools::join(lines, ",\n");
    format!("{{\"format\":{FORMAT},\"functions\":[\n{lines}\n]}}\n")
}
