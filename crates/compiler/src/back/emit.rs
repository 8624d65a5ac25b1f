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
    ir::{Block, BlockId, Exit, Function, Inst, Op, Origin, Prim, Target, Value},
    opt::facts::{Fact, Facts},
};

pub(super) struct Analysis<'a> {
    pub function: &'a Function,
    pub schedule: Schedule,
    pub facts: Facts,
    pub depths: Vec<u32>,
    optimizes: bool,
    /// For each value, whether all its uses read it as a number, whatever its type.
    is_only_number: Vec<bool>,
    /// For each block, whether no path from it returns.
    only_fails: Vec<bool>,
    /// The source location of each block's first code.
    first_origins: Vec<Origin>,
}

impl<'a> Analysis<'a> {
    pub fn new(function: &'a Function, dialect: Dialect, optimizes: bool) -> Self {
        use Prim::*;
        let mut is_only_number = vec![true; function.value_count()];
        let mut only_fails = vec![false; function.blocks.len()];
        for (id, block) in function.blocks.iter().enumerate().rev() {
            for inst in &block.insts {
                let is_arithmetic = matches!(inst.op, Op::Prim(prim)
                    if prim.is_comparison() || matches!(prim, Add | Sub | Mul | Div | Mod | Negate));
                inst.args.iter().for_each(|arg| is_only_number[arg.0] &= is_arithmetic);
            }
            let condition = usize::from(matches!(block.exit, Exit::Branch(..)));
            block.exit.uses().skip(condition).for_each(|value| is_only_number[value.0] = false);
            only_fails[id] = !matches!(block.exit, Exit::Return(_))
                && block.exit.targets().iter().all(|target| only_fails[target.block.0]);
        }
        let schedule = Schedule::new(function);
        let first_origin = |(block, steps): (&Block, &Vec<Step>)| {
            origins(block, steps).first().copied().unwrap_or(block.exit_origin)
        };
        Self {
            function,
            first_origins: function.blocks.iter().zip(&schedule.steps).map(first_origin).collect(),
            schedule,
            facts: Facts::new(function, dialect),
            depths: function.loop_depths(),
            optimizes,
            is_only_number,
            only_fails,
        }
    }
}

struct Emitter<'a> {
    function: &'a Function,
    analysis: &'a Analysis<'a>,
    code: Code,
    slots: Option<&'a Slots>,
    /// When there are no slots: the current stack, and the stack on entry to each block.
    stack: Stack,
    layouts: Vec<Option<Stack>>,
    /// The landing pads so far, by all that their code depends on.
    landings: HashMap<Landing, Label>,
}

#[derive(PartialEq, Eq, Hash)]
struct Landing {
    handler: BlockId,
    /// The slot, or else the constant, of each of the handler's arguments.
    args: Vec<Result<usize, Value>>,
    exception_slot: Option<usize>,
    clears_stack: bool,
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
    let (stack, landings) = Default::default();
    let mut emitter = Emitter { function, analysis, code, slots, stack, layouts, landings };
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
        // Dead items must go sooner or later, and on top they go cheaply. A failure leaves them.
        if self.slots.is_none() && self.analysis.optimizes && !self.analysis.only_fails[id.0] {
            self.code.origin = self.analysis.first_origins[id.0];
            self.stack.drop_near_top(&mut self.code, |value| {
                last_uses.contains_key(&value) || live_out.contains(&value)
            });
        }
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
                        let label = *landing.insert(self.landing_pad(block));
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
        let is_only_number = inst.result.is_some_and(|it| self.analysis.is_only_number[it.0]);
        match (&inst.op, self.slots) {
            (Op::Load(variable), Some(slots)) => {
                self.code.slot(slots.load(slots.of_variable(*variable)))
            }
            (Op::Store(variable), Some(slots)) => {
                self.code.slot(slots.store(slots.of_variable(*variable)))
            }
            _ => match select::write(&mut self.code, self.function, inst, &args, is_only_number)? {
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
            (Exit::Guard(_, [normal, _]), Some(_)) => Leave::EndTry(self.edge(normal)),
            (Exit::Return(result), _) => {
                let top = self.stack.0.len().checked_sub(1).filter(|_| result.is_some());
                if self.slots.is_none() {
                    self.stack.retain(&mut self.code, |position, _| Some(position) == top);
                }
                self.stop(n3::RET)
            }
            // The code that catches the exception removes what this function left on the stack.
            (Exit::Throw(_), _) => self.stop(n3::THROW),
            (Exit::Abort(None), _)
                if block.insts.last().is_some_and(|it| self.function.always_fails(it)) =>
            {
                Leave::Stop
            }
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

    /// The landing pad for an exception from `block`'s last instruction. It is emitted unless an
    /// earlier one will do.
    fn landing_pad(&mut self, block: &Block) -> Label {
        let (Exit::Guard(_, [_, handler]), Some(slots)) = (&block.exit, self.slots) else {
            unreachable!("a guarded instruction comes before a guard, in a function with slots")
        };
        let exception = exception_of(block, &self.analysis.schedule.use_counts);
        let key = Landing {
            handler: handler.block,
            args: handler.args.iter().map(|&arg| slots.of_value(arg).ok_or(arg)).collect(),
            exception_slot: exception.and_then(|it| slots.of_value(it)),
            clears_stack: matches!(
                block.insts.last(),
                Some(Inst { op: Op::Call(_) | Op::External(_), .. })
            ),
        };
        if let Some(&landing) = self.landings.get(&key).filter(|_| self.analysis.optimizes) {
            return landing;
        }
        let landing = self.code.new_chunk(0);
        let from = std::mem::replace(&mut self.code.at, landing);
        let origin = std::mem::replace(&mut self.code.origin, block.exit_origin);
        if let Some(mark) = slots.depth_mark.filter(|_| key.clears_stack).map(|it| slots.load(it)) {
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
        match exception {
            Some(exception) => self.keep(exception),
            None => {
                self.code.op(n3::DROP);
                self.stack.pop(1);
            }
        }
        let next = self.edge(handler);
        self.code.leave(Leave::EndTry(next));
        (self.code.at, self.code.origin) = (from, origin);
        self.landings.insert(key, landing);
        landing
    }

    /// A new chunk that puts the values where `target` expects them, and goes there.
    fn edge(&mut self, target: &Target) -> Label {
        let weight = self.code.weight().min(self.code.chunks[label_of(target.block)].weight);
        let from = self.code.at;
        let edge = self.code.new_chunk(weight);
        let params = &self.function.blocks[target.block.0].params;
        let stack = self.stack.clone();
        let origin = self.code.origin;
        self.code.at = edge;
        // Edges from different lines can then share their code.
        if self.analysis.optimizes {
            self.code.origin = self.analysis.first_origins[target.block.0].or(origin);
        }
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
        } else if params.is_empty()
            && self.analysis.optimizes
            && self.analysis.only_fails[target.block.0]
            && self.analysis.schedule.live_in[target.block.0].is_empty()
        {
            // The block reads nothing from the stack and never returns, so any stack will do.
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
        (self.code.at, self.code.origin, self.stack) = (from, origin, stack);
        edge
    }
}

/// The source location of each step. Pushing an operand is attributed to the instruction that uses
/// it.
fn origins(block: &Block, steps: &[Step]) -> Vec<Origin> {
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
