//! Inlining. It trades a call, which costs 576 units each time and hides its objects from the other
//! passes, against script size, which costs about 3,300 units a byte at deployment.

use std::collections::{HashMap, HashSet};

use crate::ir::{
    Aliases, BlockId, Const, Exit, Function, FunctionId, Inlining, Inst, Op, Origin, Target, Value,
};

/// Nothing more is inlined into a function of this size, which keeps compiling linear.
const MAX_CALLER_BYTES: usize = 6_000;

/// An estimate of the function's size in the script, in bytes.
pub(super) fn size(function: &Function) -> usize {
    let operand = |value: Value| match function.constant(value) {
        Some(Const::Bytes(bytes)) => 2 + bytes.len(),
        Some(Const::Int(value)) if value.bits() > 4 => 2 + value.bits() as usize / 8,
        _ => 1,
    };
    let operation = |inst: &Inst| match inst.op {
        Op::Wrap(_) => 12,
        Op::External(_) | Op::Fits(_) => 5,
        Op::Call(_) => 3,
        _ => 1,
    };
    let operands: usize = function.blocks.iter().flat_map(|block| block.uses()).map(operand).sum();
    operands + function.insts().map(operation).sum::<usize>() + 2 * (function.blocks.len() - 1)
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

pub(super) struct Inliner<'a> {
    pub functions: &'a [Function],
    pub summaries: &'a [Option<Summary>],
    /// How many calls of each function the program has.
    pub call_counts: &'a mut [usize],
}

impl Inliner<'_> {
    /// Inlines the calls that are worth it, but not the calls that this exposes. Returns whether it
    /// changed anything.
    pub fn run(&mut self, caller: &mut Function) -> bool {
        let depths = caller.loop_depths();
        let objects = new_objects(caller);
        let mut total = size(caller);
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
                if summary.can_be_inlined
                    && is_worth_it
                    && (summary.size < 12 || total + summary.size < MAX_CALLER_BYTES)
                {
                    let body = &self.functions[callee.0];
                    self.call_counts[callee.0] = self.call_counts[callee.0].saturating_sub(1);
                    if !is_only_call {
                        body.callees().for_each(|next| self.call_counts[next.0] += 1);
                    }
                    splice(caller, (BlockId(id), index), body, &mut aliases);
                    total += summary.size;
                    has_changed = true;
                } else if call.is_guarded && !summary.may_throw {
                    caller.blocks[id].insts[index].is_guarded = false;
                    has_changed = true;
                }
            }
        }
        caller.substitute(&aliases);
        caller.tidy();
        has_changed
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

/// Puts a copy of `callee` in place of the call at `at`.
fn splice(caller: &mut Function, at: (BlockId, usize), callee: &Function, aliases: &mut Aliases) {
    let after = caller.new_block();
    let block = &mut caller.blocks[at.0.0];
    let rest = block.insts.split_off(at.1 + 1);
    let Some(call) = block.insts.pop() else { return };
    let first = BlockId(after.0 + 1);
    let entry = Exit::Jump(Target { block: first, args: call.args.clone() });
    let mut exit = std::mem::replace(&mut block.exit, entry);
    let exit_origin = block.exit_origin;
    // Exceptions from the inlined code go to a new block, which then continues as the call's guard
    // did.
    let mut handler = None;
    if let (true, Exit::Guard(exception, [normal, old])) = (call.is_guarded, &exit) {
        handler = Some((*exception, old.clone()));
        exit = Exit::Jump(normal.clone());
    }
    let block = &mut caller.blocks[after.0];
    (block.insts, block.exit, block.exit_origin) = (rest, exit, exit_origin);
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
}
