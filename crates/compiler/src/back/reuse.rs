//! Keeps the storage context, a script's hash or a long constant from one use for the next, since
//! fetching a kept value takes a byte or two. Whether that pays depends on what else the function
//! has to keep, so the back end tries it both ways.

use std::collections::HashMap;

use crate::ir::{Aliases, BlockId, Const, Dominators, Exit, Function, Inst, Op, Value};

/// Shorter constants take fewer bytes to push than to keep.
const MIN_BYTES: usize = 5;

/// A copy of `function` that reuses such values, if it has any.
pub(super) fn apply(function: &Function) -> Option<Function> {
    let mut function = function.clone();
    let dominators = Dominators::new(&function);
    let mut earlier = HashMap::<(Op, Option<Value>), (BlockId, Value)>::new();
    let mut aliases = Aliases::default();
    let mut has_reused = false;
    for &id in &dominators.preorder {
        // A failure needs no values from before it, so that its code can be shared.
        if matches!(function.blocks[id.0].exit, Exit::Throw(_) | Exit::Abort(_)) {
            continue;
        }
        // Returns the value that already holds what `inst` gives, or else records `inst`'s own.
        let mut find = |inst: &Inst, result: Value| {
            let known = earlier
                .entry((inst.op.clone(), inst.args.first().copied()))
                .or_insert((id, result));
            if !dominators.dominates(known.0, id) {
                *known = (id, result);
            }
            has_reused |= known.1 != result;
            known.1
        };
        let mut insts = Vec::new();
        for mut inst in std::mem::take(&mut function.blocks[id.0].insts) {
            for arg in &mut inst.args {
                if function.constant(*arg).is_some_and(is_long) {
                    let result = function.new_value();
                    let keep = Inst::new(Op::Keep, vec![*arg], Some(result), inst.origin);
                    *arg = find(&keep, result);
                    insts.extend((*arg == result).then_some(keep));
                }
            }
            match inst.result.filter(|_| is_invariant(&inst)).map(|it| (it, find(&inst, it))) {
                Some((result, known)) if known != result => aliases.add(result, known),
                _ => insts.push(inst),
            }
        }
        function.blocks[id.0].insts = insts;
    }
    function.substitute(&aliases);
    has_reused.then_some(function)
}

fn is_long(constant: &Const) -> bool {
    match constant {
        Const::Bytes(bytes) => bytes.len() >= MIN_BYTES,
        Const::Int(number) => number.bits() > 32,
        _ => false,
    }
}

/// Whether `inst` gives the same throughout a call.
fn is_invariant(inst: &Inst) -> bool {
    const SERVICES: [&str; 5] = [
        "Storage.GetContext",
        "Storage.GetReadOnlyContext",
        "Runtime.GetExecutingScriptHash",
        "Runtime.GetCallingScriptHash",
        "Runtime.GetTime",
    ];
    let Op::External(external) = &inst.op else { return false };
    inst.args.is_empty() && external.service().is_some_and(|it| SERVICES.contains(&it))
}
