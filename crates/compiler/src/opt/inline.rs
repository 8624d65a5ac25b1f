//! Inlining. It trades a call, which costs 576 units each time and hides its objects from the other
//! passes, against script size, which costs about 3,300 units a byte at deployment.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use itertools::Itertools;

use crate::ir::{
    Aliases, Block, BlockId, Const, Exit, Function, FunctionId, Inlining, Inst, Op, Origin, Target,
    Value,
};

/// Nothing more is inlined into a function of this size, which keeps compiling linear.
const MAX_CALLER_BYTES: usize = 6_000;

const JUMP_BYTES: usize = 2;

/// An estimate of the function's size in the script, in bytes.
fn size(function: &Function) -> usize {
    let blocks = function.blocks.iter().map(|block| size_of_block(function, block));
    blocks.sum::<usize>() - JUMP_BYTES
}

pub(super) fn size_of_block(function: &Function, block: &Block) -> usize {
    let operand = |value: Value| match function.constant(value) {
        Some(Const::Bytes(bytes)) => 2 + bytes.len(),
        Some(Const::Int(value)) if value.bits() > 4 => 2 + value.bits() as usize / 8,
        _ => 1,
    };
    let operation = |inst: &Inst| match inst.op {
        Op::Wrap(_) => 12,
        Op::IntegerOrZero => 7,
        Op::External(_) | Op::Fits(_) => 5,
        Op::Call(_) => 3,
        _ => 1,
    };
    let operands: usize = block.uses().map(operand).sum();
    operands + block.insts.iter().map(operation).sum::<usize>() + JUMP_BYTES
}

/// What callers need to know about a function that has been optimised.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub size: usize,
    pub may_throw: bool,
    returns: bool,
    returns_new_object: bool,
    pub can_be_inlined: bool,
}

impl Summary {
    pub fn new(id: FunctionId, function: &Function, others: &[Option<Summary>]) -> Self {
        let throws = |inst: &Inst| match inst.op {
            _ if inst.is_guarded => false,
            Op::Call(callee) => callee != id && others[callee.0].is_none_or(|it| it.may_throw),
            _ => inst.op.effects().throws,
        };
        let exits = || function.blocks.iter().map(|block| &block.exit);
        let objects = new_objects(function);
        Self {
            size: size(function),
            may_throw: function.insts().any(throws)
                || exits().any(|it| matches!(it, Exit::Throw(_))),
            returns: exits().any(|it| matches!(it, Exit::Return(_))),
            returns_new_object: exits()
                .any(|it| matches!(it, Exit::Return(Some(it)) if objects.contains(it))),
            can_be_inlined: function.inlining != Inlining::Never
                && function.variables.is_empty()
                && function.callees().all(|callee| callee != id),
        }
    }
}

fn new_objects(function: &Function) -> HashSet<Value> {
    let is_new = |inst: &&Inst| matches!(inst.op, Op::Pack(_) | Op::Convert(_));
    function.insts().filter(is_new).filter_map(|inst| inst.result).collect()
}

/// A smaller function that has one caller is inlined into it at once.
const MIN_WAITING_BYTES: usize = 300;

/// Inlining each link of a long chain of calls into the next would optimise the same code again at
/// every link. So a large function waits while its one caller is small and has one caller too.
#[derive(Default)]
pub(super) struct Waiting {
    is_allowed: bool,
    callees: HashSet<FunctionId>,
    /// For each caller, the bytes that wait to be inlined into it, directly or not.
    bytes: HashMap<FunctionId, usize>,
}

impl Waiting {
    /// A later sweep without waiting must follow, for the callers that were not inlined after all.
    pub fn allowed() -> Self {
        Self { is_allowed: true, ..Self::default() }
    }
}

pub(super) struct Inliner<'a> {
    pub functions: &'a [Function],
    pub summaries: &'a [Option<Summary>],
    /// How many calls of each function the program has.
    pub call_counts: &'a mut [usize],
    pub waiting: &'a mut Waiting,
}

impl Inliner<'_> {
    /// Inlines the calls that are worth it, but not the calls that this exposes. Returns whether it
    /// changed anything.
    pub fn run(&mut self, caller: &mut Function, caller_id: FunctionId) -> bool {
        let depths = caller.loop_depths();
        let objects = new_objects(caller);
        let mut total = size(caller);
        let mut waiting_bytes = 0;
        let can_wait = self.waiting.is_allowed
            && self.call_counts[caller_id.0] == 1
            && caller.inlining != Inlining::Never
            && total < MIN_WAITING_BYTES;
        let mut has_changed = false;
        let mut aliases = Aliases::default();
        for (id, &depth) in depths.iter().enumerate() {
            // From the end, so that splitting the block leaves the earlier indices as they are.
            for index in (0..caller.blocks[id].insts.len()).rev() {
                let call = &caller.blocks[id].insts[index];
                let Op::Call(callee) = call.op else { continue };
                let Some(summary) = self.summaries[callee.0] else { continue };
                let is_only_call = self.call_counts[callee.0] == 1;
                let is_worth_it = is_only_call
                    || summary.size <= self.allowance(caller, call, summary, depth, &objects);
                let bytes = summary.size + self.waiting.bytes.get(&callee).unwrap_or(&0);
                // Such a function ends its chain, or each further link would optimise it again.
                let is_full = total < MIN_WAITING_BYTES
                    && self.call_counts[caller_id.0] == 1
                    && summary.size + 3 * MIN_WAITING_BYTES > MAX_CALLER_BYTES;
                let is_wanted = summary.can_be_inlined && is_worth_it;
                if is_wanted
                    && is_only_call
                    && can_wait
                    && bytes >= MIN_WAITING_BYTES
                    && total + waiting_bytes + bytes + MIN_WAITING_BYTES < MAX_CALLER_BYTES
                {
                    self.waiting.callees.insert(callee);
                    waiting_bytes += bytes;
                } else if is_wanted && (bytes < 12 || total + bytes < MAX_CALLER_BYTES) && !is_full
                {
                    self.inline(caller, (BlockId(id), index), &mut aliases);
                    total += bytes;
                    has_changed = true;
                } else if call.is_guarded && !summary.may_throw {
                    caller.blocks[id].insts[index].is_guarded = false;
                    has_changed = true;
                }
            }
        }
        self.waiting.bytes.insert(caller_id, waiting_bytes);
        caller.substitute(&aliases);
        caller.tidy();
        has_changed
    }

    /// Inlines the call at `at`, and with it the calls that have waited for that.
    fn inline(&mut self, caller: &mut Function, at: (BlockId, usize), aliases: &mut Aliases) {
        let mut pending = vec![at];
        while let Some((block, index)) = pending.pop() {
            let Op::Call(callee) = caller.blocks[block.0].insts[index].op else { continue };
            let body = &self.functions[callee.0];
            if self.call_counts[callee.0] != 1 {
                body.callees().for_each(|next| self.call_counts[next.0] += 1);
            }
            self.call_counts[callee.0] = self.call_counts[callee.0].saturating_sub(1);
            let copies = splice(caller, (block, index), body, aliases);
            for id in copies {
                let has_waited = |inst: &Inst| matches!(inst.op, Op::Call(it) if self.waiting.callees.remove(&it));
                let calls = caller.blocks[id].insts.iter().positions(has_waited);
                pending.extend(calls.map(|index| (BlockId(id), index)));
            }
        }
    }

    /// The largest callee, in bytes, that is worth inlining at this call.
    fn allowance(
        &self,
        caller: &Function,
        call: &Inst,
        callee: Summary,
        depth: u32,
        objects: &HashSet<Value>,
    ) -> usize {
        let constants = call.args.iter().filter(|&&arg| caller.constant(arg).is_some()).count();
        let is_wanted =
            matches!(call.op, Op::Call(id) if self.functions[id.0].inlining == Inlining::Wanted);
        let reasons = [
            (is_wanted, 400),
            (call.is_guarded && callee.may_throw, 120),
            (callee.returns && call.args.iter().any(|arg| objects.contains(arg)), 130),
            (callee.returns && depth > 0, 90),
            (callee.returns_new_object, 50),
            (callee.returns, 20),
        ];
        let base = reasons.into_iter().filter(|it| it.0).map(|it| it.1).max().unwrap_or(4);
        base + 2 * call.args.len() + 8 * constants.min(3)
    }
}

/// Puts a copy of `callee` in place of the call at `at`. Returns the blocks of the copy.
fn splice(
    caller: &mut Function,
    at: (BlockId, usize),
    callee: &Function,
    aliases: &mut Aliases,
) -> Range<usize> {
    let after = caller.split_block(at.0, at.1 + 1);
    let block = &mut caller.blocks[at.0.0];
    let call = block.insts.remove(at.1);
    let first = BlockId(after.0 + 1);
    block.exit = Exit::Jump(Target { block: first, args: call.args.clone() });
    let exit = &mut caller.blocks[after.0].exit;
    // Exceptions from the inlined code go to a new block, which then continues as the call's guard
    // did.
    let mut handler = None;
    if let (true, Exit::Guard(exception, [normal, old])) = (call.is_guarded, &*exit) {
        handler = Some((*exception, old.clone()));
        *exit = Exit::Jump(normal.clone());
    }
    if let Some(result) = call.result {
        let param = caller.new_value();
        caller.blocks[after.0].params.push(param);
        aliases.add(result, param);
    }
    callee.blocks.iter().for_each(|_| _ = caller.new_block());
    let landing = handler.map(|(exception, target)| {
        let landing = caller.new_block();
        (caller.blocks[landing.0].params, caller.blocks[landing.0].exit) =
            (vec![exception], Exit::Jump(target));
        landing
    });

    let mut values = HashMap::new();
    let mut copy = |caller: &mut Function, value: Value| caller.adopt(callee, value, &mut values);
    // Library code has no source, so it is attributed to the line that called it.
    let origin = |origin: Origin| origin.or(call.origin);
    for (offset, original) in callee.blocks.iter().enumerate() {
        let mut id = first.0 + offset;
        caller.blocks[id].params = original.params.iter().map(|&it| copy(caller, it)).collect();
        for inst in &original.insts {
            let mut inst = Inst { origin: origin(inst.origin), ..inst.clone() };
            inst.args.iter_mut().chain(&mut inst.result).for_each(|it| *it = copy(caller, *it));
            let landing = landing
                .filter(|_| !inst.is_guarded && !inst.is_optional && inst.op.effects().throws);
            inst.is_guarded |= landing.is_some();
            caller.blocks[id].insts.push(inst);
            if let Some(block) = landing {
                let (exception, next) = (caller.new_value(), caller.new_block());
                caller.blocks[id].exit =
                    Exit::Guard(exception, [next.into(), Target { block, args: vec![exception] }]);
                id = next.0;
            }
        }
        let mut exit = original.exit.clone();
        exit.map_uses(|value| copy(caller, value));
        exit.targets_mut().iter_mut().for_each(|target| target.block.0 += first.0);
        caller.blocks[id].exit_origin = origin(original.exit_origin);
        caller.blocks[id].exit = match (exit, landing) {
            (Exit::Guard(exception, targets), _) => Exit::Guard(copy(caller, exception), targets),
            (Exit::Return(result), _) => {
                // An entry function has no source, so its return is attributed to the method's.
                let end = &mut caller.blocks[after.0].exit_origin;
                *end = end.or(original.exit_origin);
                Exit::Jump(Target { block: after, args: Vec::from_iter(result) })
            }
            (Exit::Throw(item), Some(block)) => Exit::Jump(Target { block, args: vec![item] }),
            (exit, _) => exit,
        };
    }
    first.0..caller.blocks.len()
}
