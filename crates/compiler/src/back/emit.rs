//! Emits one function, keeping its values either in slots or on the stack.

use std::collections::{BTreeSet, HashMap};

use pila_neo_format::{Dialect, n3};

use super::{
    code::{Code, Instr, Label, Leave},
    schedule::{Schedule, Step, exception_of, operands},
    select,
    slots::Slots,
    stack::Stack,
};
use crate::{
    ir::{Block, BlockId, Exit, Function, Inst, Op, Prim, Target, Value},
    opt::facts::{Fact, Facts},
};

pub(super) struct Analysis<'a> {
    pub function: &'a Function,
    pub schedule: Schedule,
    pub facts: Facts,
    pub depths: Vec<u32>,
}

struct Emitter<'a> {
    function: &'a Function,
    analysis: &'a Analysis<'a>,
    code: Code,
    slots: Option<&'a Slots>,
    /// When there are no slots: the current stack, and the stack on entry to each block.
    stack: Stack,
    layouts: Vec<Option<Stack>>,
}

/// Block `n` starts at chunk `n + 1`, after the prologue.
fn label_of(block: BlockId) -> Label {
    block.0 + 1
}

pub(super) fn write(analysis: &Analysis<'_>, dialect: Dialect, slots: Option<&Slots>) -> Code {
    let function = analysis.function;
    let mut code = Code::new(dialect);
    for (block, &depth) in function.blocks.iter().zip(&analysis.depths) {
        let is_failure = matches!(block.exit, Exit::Throw(_) | Exit::Abort(_));
        code.new_chunk(if is_failure { 0 } else { 8_usize.pow(depth.min(4)) });
    }
    let first = &function.blocks[0];
    code.origin = first
        .insts
        .iter()
        .map(|it| it.origin)
        .find(|&it| it != Default::default())
        .unwrap_or(first.exit_origin);
    if let Some(slots) = slots.filter(|slots| slots.local_count + slots.argument_count > 0) {
        code.bytes(n3::INITSLOT, &[slots.local_count as u8, slots.argument_count as u8]);
        if let Some(mark) = slots.depth_mark {
            code.ops(&[n3::DEPTH, n3::INC]);
            code.slot(slots.store(mark));
        }
    }
    code.leave(Leave::Goto(label_of(BlockId(0))));
    let mut layouts = vec![None; function.blocks.len()];
    layouts[0] = Some(Stack(function.params().iter().rev().copied().map(Some).collect()));
    let mut emitter = Emitter { function, analysis, code, slots, stack: Stack::default(), layouts };
    (0..function.blocks.len()).for_each(|id| emitter.block(BlockId(id)));
    emitter.code
}

impl Emitter<'_> {
    fn block(&mut self, id: BlockId) {
        let block = &self.function.blocks[id.0];
        let schedule = &self.analysis.schedule;
        let steps = &schedule.steps[id.0];
        let live_out = schedule.live_out(self.function, block);
        self.code.at = label_of(id);
        self.stack = self.layouts[id.0].clone().unwrap_or_default();
        let fetches = steps.iter().enumerate();
        let last_uses: HashMap<_, _> = fetches
            .filter_map(
                |(at, step)| if let Step::Fetch(value) = step { Some((*value, at)) } else { None },
            )
            .collect();
        let mut test = None;
        let mut landing = None;
        for (at, (&step, origin)) in steps.iter().zip(origins(block, steps)).enumerate() {
            self.code.origin = origin;
            match step {
                Step::Fetch(value) => {
                    self.fetch(value, last_uses[&value] == at && !live_out.contains(&value))
                }
                Step::Run(index) => {
                    let inst = &block.insts[index];
                    if inst.is_guarded {
                        let label = *landing.insert(self.code.new_chunk(0));
                        self.code.add(Instr::Try(label));
                    }
                    let is_condition =
                        at + 1 == steps.len() && matches!(block.exit, Exit::Branch(..));
                    test = self.run(inst, id, is_condition);
                }
                Step::Keep(value) => self.keep(value),
                Step::Drop => {
                    self.code.op(n3::DROP);
                    self.stack.pop(1);
                }
            }
        }
        self.code.origin = block.exit_origin;
        self.exit(block, test, landing);
    }

    fn fetch(&mut self, value: Value, is_last_use: bool) {
        match self.slots.and_then(|slots| Some(slots.load(slots.of_value(value)?))) {
            Some(slot) => {
                self.code.slot(slot);
                self.stack.0.push(None);
            }
            None => self.stack.fetch(&mut self.code, self.function, value, is_last_use),
        }
    }

    fn keep(&mut self, value: Value) {
        self.stack.pop(1);
        match self.slots.and_then(|slots| Some(slots.store(slots.of_value(value)?))) {
            Some(slot) => self.code.slot(slot),
            None => self.stack.0.push(Some(value)),
        }
    }

    /// Emits an instruction. If it is a branch's condition, returns the comparison that is left for
    /// the jump to make, and whether to swap the jump's targets.
    fn run(
        &mut self,
        inst: &Inst,
        block: BlockId,
        is_condition: bool,
    ) -> Option<(Option<Prim>, bool)> {
        self.stack.pop(operands(self.function, inst).len());
        self.stack.0.extend(inst.result.map(|_| None));
        let args: Vec<Fact> =
            inst.args.iter().map(|&arg| self.analysis.facts.at(arg, block)).collect();
        match (&inst.op, self.slots) {
            (Op::Load(variable), Some(slots)) => {
                self.code.slot(slots.load(slots.of_variable(*variable)))
            }
            (Op::Store(variable), Some(slots)) => {
                self.code.slot(slots.store(slots.of_variable(*variable)))
            }
            _ => match select::write(&mut self.code, self.function, inst, &args)? {
                prim @ (Prim::NumEq | Prim::NumNe)
                    if is_condition
                        && args[0].is_number()
                        && self.function.small_constant(inst.args[1]) == Some(0)
                        && self.code.remove_last(&Instr::Push(0.into())) =>
                {
                    return Some((None, prim == Prim::NumEq));
                }
                prim if is_condition && self.code.dialect == Dialect::N3 => {
                    return Some((Some(prim), false));
                }
                prim => select::compare(&mut self.code, prim, &args),
            },
        }
        None
    }

    fn exit(&mut self, block: &Block, test: Option<(Option<Prim>, bool)>, landing: Option<Label>) {
        let is_n3 = self.code.dialect == Dialect::N3;
        let leave = match (&block.exit, landing) {
            (Exit::Jump(target), _) | (Exit::Guard(_, [target, _]), None) => {
                Leave::Goto(self.edge(target))
            }
            (Exit::Branch(_, [yes, no]), _) => {
                self.stack.pop(1);
                let (test, is_swapped) = test.unwrap_or_default();
                let [yes, no] = [self.edge(yes), self.edge(no)];
                Leave::If(test, if is_swapped { [no, yes] } else { [yes, no] })
            }
            (Exit::Guard(_, [normal, handler]), Some(landing)) => {
                self.emit_landing_pad(block, landing, handler);
                Leave::EndTry(self.edge(normal))
            }
            (Exit::Return(result), _) => {
                let top = self.stack.0.len().checked_sub(1).filter(|_| result.is_some());
                if self.slots.is_none() {
                    self.stack.retain(&mut self.code, |position, _| Some(position) == top);
                }
                self.stop(n3::RET)
            }
            // The code that catches the exception removes what this function left on the stack.
            (Exit::Throw(_), _) => self.stop(n3::THROW),
            (Exit::Abort(_), _) if !is_n3 => self.stop(n3::THROW),
            (Exit::Abort(message), _) => {
                self.stop(if message.is_some() { n3::ABORTMSG } else { n3::ABORT })
            }
        };
        self.code.leave(leave);
    }

    fn stop(&mut self, opcode: u8) -> Leave {
        self.code.op(opcode);
        Leave::Stop
    }

    /// Emits the landing pad for an exception from `block`'s last instruction.
    fn emit_landing_pad(&mut self, block: &Block, landing: Label, handler: &Target) {
        let from = std::mem::replace(&mut self.code.at, landing);
        let is_call =
            matches!(block.insts.last(), Some(Inst { op: Op::Call(_) | Op::External(_), .. }));
        if let Some(mark) =
            self.slots.and_then(|slots| Some(slots.load(slots.depth_mark?))).filter(|_| is_call)
        {
            // All functions of a script share one stack, and unwinding leaves their items on it.
            let (clear, done) = (self.code.new_chunk(0), self.code.new_chunk(0));
            self.code.op(n3::DEPTH);
            self.code.slot(mark);
            self.code.leave(Leave::If(Some(Prim::Gt), [clear, done]));
            self.code.at = clear;
            self.code.op(n3::NIP);
            self.code.leave(Leave::Goto(landing));
            self.code.at = done;
        }
        self.stack.0.push(None);
        match exception_of(block, &self.analysis.schedule.use_counts) {
            Some(exception) => self.keep(exception),
            None => {
                self.code.op(n3::DROP);
                self.stack.pop(1);
            }
        }
        let next = self.edge(handler);
        self.code.leave(Leave::EndTry(next));
        self.code.at = from;
    }

    /// A new chunk that puts the values where `target` expects them, and goes there.
    fn edge(&mut self, target: &Target) -> Label {
        let weight = self.code.weight().min(self.code.chunks[label_of(target.block)].weight);
        let from = self.code.at;
        let edge = self.code.new_chunk(weight);
        let params = &self.function.blocks[target.block.0].params;
        let stack = self.stack.clone();
        self.code.at = edge;
        if let Some(slots) = self.slots {
            let pairs = params.iter().zip(&target.args);
            let moves: Vec<_> =
                pairs.filter(|it| slots.of_value(*it.0) != slots.of_value(*it.1)).collect();
            moves.iter().for_each(|it| self.fetch(*it.1, false));
            moves.iter().rev().for_each(|it| self.keep(*it.0));
        } else if params.is_empty()
            && self.analysis.facts.dominators.predecessors[target.block.0].len() == 1
        {
            self.layouts[target.block.0] = Some(stack.clone());
        } else {
            let live: &BTreeSet<_> = &self.analysis.schedule.live_in[target.block.0];
            let layout = self.layouts[target.block.0]
                .get_or_insert_with(|| stack.order_for(live, params, &target.args));
            let source = |value: &Value| {
                params.iter().position(|it| it == value).map_or(*value, |index| target.args[index])
            };
            let wanted: Vec<_> = layout.0.iter().flatten().map(source).collect();
            self.stack.arrange(&mut self.code, self.function, &wanted);
        }
        self.code.leave(Leave::Goto(label_of(target.block)));
        (self.code.at, self.stack) = (from, stack);
        edge
    }
}

/// The source location of each step. Pushing an operand is attributed to the instruction that uses
/// it.
fn origins(block: &Block, steps: &[Step]) -> Vec<crate::ir::Origin> {
    let mut next = block.exit_origin;
    let of_step = |(at, step): (usize, &Step)| {
        let run = if matches!(step, Step::Keep(_) | Step::Drop) { &steps[at - 1] } else { step };
        if let Step::Run(index) = run {
            next = block.insts[*index].origin;
        }
        next
    };
    let mut origins: Vec<_> = steps.iter().enumerate().rev().map(of_step).collect();
    origins.reverse();
    origins
}
