//! In unoptimised builds for Legacy, which has no slots, keeps a method's named variables where
//! debuggers look for them: in an array on the alt stack, with the parameters first.

use pila_neo_format::{Dialect, ScriptBuilder, legacy::*};

use super::ssa;
use crate::ir::{Const, Exit, External, Function, Inst, Op, Origin};

/// A store unpacks the array, and the stack may hold only 2,048 items. Further variables have no name.
const MAX_VARIABLES: usize = 128;

/// The other variables are promoted to values.
pub(super) fn keep_variables(function: &mut Function) {
    let mut named: Vec<_> = (0..function.variables.len())
        .filter(|&it| function.variables[it].label.is_some())
        .collect();
    named.sort_by_key(|&it| function.variables[it].parameter.is_none());
    named.truncate(MAX_VARIABLES);
    if !named.is_empty() {
        use_frame(function, &named);
    }
    ssa::promote(function);
}

fn use_frame(function: &mut Function, named: &[usize]) {
    let count = named.len() as i64;
    let index_of =
        |variable: usize| named.iter().position(|&it| it == variable).map(|it| it as i64);
    for block in &mut function.blocks {
        for inst in &mut block.insts {
            inst.op = match inst.op {
                Op::Load(variable) if let Some(index) = index_of(variable.0) => {
                    code(|it| it.op(DUPFROMALTSTACK).push(index).op(PICKITEM))
                }
                // `SETITEM` would store a copy of a Struct, so the array is built again instead.
                Op::Store(variable) if let Some(index) = index_of(variable.0) => code(|it| {
                    it.op(FROMALTSTACK).op(UNPACK).push(count + 1).op(ROLL);
                    it.push(index + 2).op(XSWAP).op(DROP).op(PACK).op(TOALTSTACK)
                }),
                _ => continue,
            };
        }
        if let Exit::Return(_) = block.exit {
            let leave = code(|it| it.op(FROMALTSTACK).op(DROP));
            block.insts.push(Inst::new(leave, Vec::new(), None, block.exit_origin));
        }
    }
    function.frame = named.iter().map(|&it| function.variables[it].clone()).collect();
    let unset = function.intern(Const::Null);
    let values =
        function.frame.iter().map(|it| it.parameter.map_or(unset, |it| function.params()[it]));
    // With no source location, this comes before the first line, where the parameters can be seen.
    let enter = code(|it| it.push(count).op(PACK).op(TOALTSTACK));
    let enter = Inst::new(enter, values.collect(), None, Origin::default());
    function.blocks[0].insts.insert(0, enter);
}

fn code(write: impl FnOnce(&mut ScriptBuilder) -> &mut ScriptBuilder) -> Op {
    let mut script = ScriptBuilder::new(Dialect::Legacy);
    write(&mut script);
    External::Raw { code: script.finish(), is_first_on_top: true }.into()
}
