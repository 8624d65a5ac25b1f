//! The item type of a `boolean`.
//!
//! Bytecode represents booleans as the integers 0 and 1, and neow3j does not convert them. So what
//! a contract stores and passes on is an Integer, unless an opcode or a syscall produced a Boolean.
//! A value is converted only where the ABI declares a Boolean, in a result or an event.

use cafebabe::bytecode::Opcode;
use pila_neo_format::Dialect;

use super::{
    classes::plain, flows::Mark, method::MethodTranslator, program::Discovery,
    releases::BOOLEAN_CONSTANTS,
};
use crate::ir::{Builder, Const, Prim, Value};

/// The Boolean item with the truth of `value`.
pub(super) fn to_boolean(code: &mut Builder, value: Value) -> Value {
    let opposite = code.value(Prim::Not, &[value]);
    code.value(Prim::Not, &[opposite])
}

/// As [`to_boolean`], for a box, which may be null.
pub(super) fn box_to_boolean(code: &mut Builder, value: Value) -> Value {
    if code.dialect == Dialect::Legacy {
        return value;
    }
    let is_null = code.value(Prim::IsNull, &[value]);
    let exists = code.value(Prim::Not, &[is_null]);
    code.choose(exists, |code| to_boolean(code, value), value)
}

impl MethodTranslator<'_, '_, '_> {
    /// The constant 0 or 1. Since 3.21, neow3j makes it a Boolean if the very next instruction boxes it.
    pub fn zero_or_one(&self, is_one: bool, offset: usize) -> (Const, &'static str) {
        let opcodes = self.data.bytecode.as_ref().map_or(&[][..], |it| &it.opcodes);
        let next = opcodes.get(opcodes.partition_point(|it| it.0 <= offset));
        match next {
            Some((_, Opcode::Invokestatic(method)))
                if plain(&method.class_name) == "java/lang/Boolean"
                    && method.name_and_type.name == "valueOf"
                    && (self.program.classes.release >= BOOLEAN_CONSTANTS
                        || !self.method.class.is_users) =>
            {
                (is_one.into(), "Z")
            }
            _ => (i32::from(is_one).into(), "I"),
        }
    }

    /// `Boolean.valueOf` in the user's code. A box that stays in the contract is made a Boolean, so that
    /// it prints, compares and serves as a map's key as on the JVM.
    pub fn box_boolean(&mut self, value: Value, offset: usize) -> Value {
        let code = &mut self.code;
        if code.dialect == Dialect::Legacy
            || matches!(code.function.constant(value), Some(Const::Bool(_)))
        {
            return value;
        }
        let site = format!("{}{}@{offset}", self.method.show(), self.method.descriptor);
        if self.program.discoveries.has(Discovery::BoxLeaves(site.clone())) {
            return self.program.mark(code, value, Mark::IntegerBoolean);
        }
        let boolean = to_boolean(code, value);
        self.program.mark(code, boolean, Mark::BoxedBoolean(site))
    }
}
