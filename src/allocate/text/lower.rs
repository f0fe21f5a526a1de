//! Lowers a function's blocks: φs become copies, and each critical edge gets a block.

use super::conventions::Conventions;
use super::emit::{Code, Emitter, Input};
use super::opcode::Opcode;
use super::parse::{Fault, Source};
use super::statement::Statement;
use crate::allocate::{
    Block, Function, MAX_EXECUTIONS, MAX_INSTRUCTIONS, Operand, Origin, Role, Value, size_limit,
};
use itertools::Itertools;

impl Source {
    fn distinct_successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].successors.iter().copied().dedup()
    }

    fn is_critical(&self, from: usize, to: usize) -> bool {
        self.distinct_successors(from).count() > 1 && self.blocks[to].predecessors.len() > 1
    }

    /// How often a block is left, and how often it is entered, by its critical edges at most.
    fn critical_frequencies(&self, block: usize) -> (f64, f64) {
        let frequency = |block: usize| self.blocks[block].frequency;
        let successors = self.distinct_successors(block);
        let leaving = successors.filter(|&next| !self.is_critical(block, next));
        let predecessors = self.blocks[block].predecessors.iter().copied();
        let arriving = predecessors.filter(|&last| !self.is_critical(last, block));
        (
            frequency(block) - leaving.map(frequency).sum::<f64>(),
            frequency(block) - arriving.map(frequency).sum::<f64>(),
        )
    }
}

struct Lowering<'a> {
    source: &'a Source,
    emitter: Emitter<'a>,
    frequencies: Vec<f64>,
    /// By source block: its [`Source::critical_frequencies`].
    critical: Vec<(f64, f64)>,
}

impl Lowering<'_> {
    /// The value that carries a φ's input over the edge.
    fn carrier(&mut self, phi: &Statement) -> Value {
        (self.emitter).value(&format!("{}.phi{}", phi.results[0].0, phi.line))
    }

    fn feed_phis(&mut self, from: usize, to: usize) {
        let blocks = &self.source.blocks;
        for phi in blocks[to].phis() {
            self.emitter.line = phi.line;
            let carrier = self.carrier(phi);
            (self.emitter).assign(carrier, phi.input_from(&blocks[from].name));
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Fault> {
        self.emitter.line = statement.line;
        if statement.opcode == Opcode::Phi {
            let result = self.emitter.value(&statement.results[0].0);
            let carrier = self.carrier(statement);
            self.emitter.copy(result, carrier);
            return Ok(());
        }
        let lowered = self.emitter.statement(statement);
        lowered.map_err(|why| (statement.line, why))
    }

    fn end_block(&mut self, name: String, successors: Vec<usize>, frequency: f64) {
        let function = &mut self.emitter.function;
        let start = (function.blocks.last()).map_or(0, |last| last.instructions.end);
        function.blocks.push(Block {
            name,
            instructions: start..function.instructions.len(),
            successors,
            ..Block::default()
        });
        self.frequencies.push(frequency);
    }

    /// Lowers a block, and after it the blocks on its critical edges.
    fn block(&mut self, index: usize, positions: &[usize]) -> Result<(), Fault> {
        let (source, block) = (self.source, &self.source.blocks[index]);
        let (last, body) = block.statements.split_last().expect("a block has ended");
        body.iter().try_for_each(|each| self.statement(each))?;
        let (mut successors, mut split) = (Vec::new(), Vec::new());
        for next in source.distinct_successors(index) {
            if source.is_critical(index, next) {
                split.push(next);
                successors.push(positions[index] + split.len());
            } else {
                self.feed_phis(index, next);
                successors.push(positions[next]);
            }
        }
        self.statement(last)?;
        self.end_block(block.name.clone(), successors, block.frequency);
        for next in split {
            self.feed_phis(index, next);
            self.statement(&Statement::bare(last.line, Opcode::Jump, Vec::new()))?;
            let name = format!("{}.{}", block.name, source.blocks[next].name);
            let frequency = f64::min(self.critical[index].0, self.critical[next].1).max(0.0);
            self.end_block(name, vec![positions[next]], frequency);
        }
        Ok(())
    }
}

/// Marks the constants and the stack arguments: a value that nothing else writes, or one definition.
fn mark_origins(function: &mut Function, code: &[Code]) {
    let results = function.instructions.iter().flat_map(|each| each.writes());
    let definitions = results.counts_by(|operand| operand.value);
    for (at, code) in code.iter().enumerate() {
        let origin = match (code.opcode, code.inputs.as_slice()) {
            (Opcode::Const | Opcode::Copy, [Input::Number(_)]) => Origin::Constant,
            (Opcode::Receive, _) => Origin::Argument,
            _ => continue,
        };
        let instruction = &function.instructions[at];
        let Operand {
            value,
            role,
            allowed,
            ..
        } = instruction.operands[0];
        let declaration = &mut function.values[value];
        if declaration.pinned || !instruction.clobbers.is_empty() {
            continue;
        } else if definitions[&value] == 1 {
            declaration.origin = origin;
        } else if (origin, role, allowed) == (Origin::Constant, Role::Def, declaration.class) {
            function.add_constant(at);
        }
    }
}

/// The valid function, and what each of its instructions computes.
pub(super) fn lower(
    source: &Source,
    conventions: &Conventions,
) -> Result<(Function, Vec<Code>), Fault> {
    let mut positions = vec![0];
    for index in 0..source.blocks.len() {
        let successors = source.distinct_successors(index);
        let split = successors.filter(|&next| source.is_critical(index, next));
        positions.push(positions[index] + 1 + split.count());
    }
    // Each block has an instruction.
    if positions[source.blocks.len()] > MAX_INSTRUCTIONS {
        return Err((source.line, size_limit()));
    }
    let mut emitter = Emitter::new(conventions);
    emitter.line = source.line;
    (emitter.receive(&source.parameters)).map_err(|why| (source.line, why))?;
    let mut lowering = Lowering {
        source,
        emitter,
        frequencies: Vec::new(),
        critical: (0..source.blocks.len())
            .map(|block| source.critical_frequencies(block))
            .collect(),
    };
    (0..source.blocks.len()).try_for_each(|index| lowering.block(index, &positions))?;
    let (mut function, code) = (lowering.emitter.function, lowering.emitter.code);
    function.name = source.name.clone();
    function.set_frequencies(&lowering.frequencies, &conventions.target, MAX_EXECUTIONS);
    mark_origins(&mut function, &code);
    (function.validate()).map_err(|(at, why)| (code[at].line, why))?;
    function.widen_moves(|_| true);
    Ok((function, code))
}
