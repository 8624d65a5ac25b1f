//! What C# needs on Legacy, whose machine can neither change a byte nor ask an item for its type.

use pila_neo_format::Dialect;

use super::{
    Discovery, Writer, entry::Entry, flows::Watch, memory::Place, method::MethodTranslator,
};
use crate::{
    dotnet::model::{Shape, Ty},
    error::Result,
    front::legacy_bytes,
    ir::Value,
};

impl Writer<'_, '_> {
    /// The `result` of an extern method. On Legacy a conversion to or from bytes emits nothing, but
    /// it must count as a copy, since a later write to the bytes changes only one of the two.
    pub fn as_converted(&mut self, result: Value, ty: &Ty, args: &[Value]) -> Value {
        let type_system = self.type_system;
        let is_scalar =
            matches!(type_system.name(ty), "System.String" | "System.Numerics.BigInteger");
        let is_copy = if type_system.is_buffer(ty) {
            args.contains(&result) || self.code.function.constant(result).is_some()
        } else {
            is_scalar && args.contains(&result) && self.code.function.constant(result).is_none()
        };
        if is_copy && self.code.dialect == Dialect::Legacy {
            self.as_primitive(result)
        } else {
            result
        }
    }
}

impl MethodTranslator<'_, '_> {
    /// Writes an element of a byte array. The stack's references to the array get the changed copy.
    pub fn write_legacy_byte(&mut self, array: Value, index: Value, byte: Value) {
        let changed = legacy_bytes::write(&mut self.out.code, array, index, byte);
        for entry in &mut self.stack {
            if let Entry::Item(held, _) | Entry::Place(Place::Item { container: held, .. }, _) =
                entry
                && *held == array
            {
                *held = changed;
            }
        }
    }

    /// Whether this `isinst` is an `as` that is compiled as a cast, as neon did. That holds until a
    /// value which the contract itself made with another type is found to reach it.
    pub fn is_unchecked_as(&mut self, value: Value, wanted: &Ty) -> Result<bool> {
        let is_cast = self.out.code.dialect == Dialect::Legacy
            && self.method.is_users()
            && self.type_system.shape(wanted)? == Shape::Reference
            && !self.is_tested_at_once()
            && !self.out.program.discoveries.has(Discovery::AsCanFail(wanted.clone()));
        if is_cast {
            self.out.watch(value, Watch::UncheckedAs(wanted.clone()));
        }
        Ok(is_cast)
    }

    /// Whether the statement that has this `isinst` tests its result for null, as `is` does.
    fn is_tested_at_once(&self) -> bool {
        let following = &self.body.instructions[self.index + 1..];
        let mut statement = following.iter().take_while(|it| !self.starts_statement(it.offset));
        let test = statement.find(|it| !matches!(it.name, "dup" | "stloc" | "ldloc"));
        test.is_some_and(|it| match it.family() {
            "brtrue" | "brfalse" => true,
            "ldnull" => statement.next().is_some_and(|it| matches!(it.family(), "cgt" | "ceq")),
            _ => false,
        })
    }
}
