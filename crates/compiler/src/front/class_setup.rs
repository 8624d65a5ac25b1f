//! Setting a class up at its first use.

use pila_neo_format::Dialect;

use crate::ir::{Builder, Exit, FunctionId, Op, StaticId};

/// Writes a function that calls `steps` unless it has started before. What they throw aborts, since
/// no handler may go on with a class that is half set up.
pub(crate) fn write(
    code: &mut Builder,
    has_started: StaticId,
    class: &str,
    steps: impl IntoIterator<Item = FunctionId>,
) {
    let (flag, yes) = (code.value(Op::LoadStatic(has_started), &[]), code.constant(true));
    code.when(flag, false, |code| {
        code.effect(Op::StoreStatic(has_started), &[yes]);
        code.handler = (code.dialect == Dialect::N3).then(|| code.new_block());
        steps.into_iter().for_each(|step| code.effect(Op::Call(step), &[]));
    });
    code.exit(Exit::Return(None));
    if let Some(handler) = code.handler.take() {
        code.add_param(handler);
        code.block = handler;
        let message = code.constant(format!("{class} failed to initialise").as_str());
        code.exit(Exit::Abort(Some(message)));
    }
}
