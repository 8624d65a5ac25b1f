//! Initialising a class at its first use.

use pila_neo_format::Dialect;

use crate::ir::{Builder, Exit, FunctionId, Op, Prim, StaticId};

/// Emits a function that calls `steps`, unless it has been called before. `state` is null until the
/// first call, true from then on, and false if a step threw.
///
/// No code may use a class that is half initialised. So if a step throws, this use of the class and
/// every later one call `fail`, which always throws. `fail` takes the class's name, and whether
/// this is the first failure.
pub(crate) fn write(
    code: &mut Builder,
    state: StaticId,
    class: &str,
    steps: impl IntoIterator<Item = FunctionId>,
    fail: FunctionId,
) {
    let call_fail = |code: &mut Builder, is_first: bool| {
        let args = [code.constant(class), code.constant(is_first)];
        code.effect(Op::Call(fail), &args);
        code.exit(Exit::Abort(None));
    };
    let set_state = |code: &mut Builder, is_sound: bool| {
        let value = code.constant(is_sound);
        code.effect(Op::StoreStatic(state), &[value]);
    };
    let current = code.value(Op::LoadStatic(state), &[]);
    code.when(current, false, |code| {
        // On Legacy a throw ends the run, so no class is ever left half set up.
        if code.dialect == Dialect::N3 {
            let is_new = code.value(Prim::IsNull, &[current]);
            code.when(is_new, false, |code| call_fail(code, false));
            code.handler = Some(code.new_block());
        }
        set_state(code, true);
        steps.into_iter().for_each(|step| code.effect(Op::Call(step), &[]));
    });
    code.exit(Exit::Return(None));
    if let Some(handler) = code.handler.take() {
        code.add_param(handler);
        code.block = handler;
        set_state(code, false);
        call_fail(code, true);
    }
}
