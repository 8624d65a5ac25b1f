//! `is` and casts. They test the item's type if that is enough, and otherwise the object's tag.

use pila_neo_format::{ItemType, manifest::ParameterType as Abi};

use super::{Discovery, Task, Writer, flows::Watch};
use crate::{
    dotnet::{
        model::{Shape, Ty},
        read::flags,
    },
    error::Result,
    ir::{Builder, Op, Prim, Value},
};

fn fixed_size(kind: Abi) -> Option<usize> {
    match kind {
        Abi::Hash160 => Some(20),
        Abi::Hash256 => Some(32),
        Abi::PublicKey => Some(33),
        _ => None,
    }
}

impl Writer<'_, '_> {
    /// Throws if a ByteString is cast to a hash or a key of another size. Contracts validate their
    /// input this way, since nccs checks it too; like nccs, this lets any `object` pass.
    pub fn check_cast(&mut self, value: Value, from: &Ty, to: &Ty) -> Result<()> {
        let type_system = self.type_system;
        if from != to
            && type_system.derives_from(from, "Neo.SmartContract.Framework.ByteString")
            && let Some(size) = fixed_size(type_system.abi_type(to)?)
        {
            let size = self.code.constant(size);
            self.call_runtime("RequireSize", &[value, size])?;
        }
        Ok(())
    }

    /// The libraries use `is` to ask for an item's type. In the user's code it must be exact.
    pub fn is_instance(&mut self, value: Value, ty: &Ty, must_be_exact: bool) -> Result<Value> {
        let type_system = self.type_system;
        if type_system.derives_from(ty, "System.Exception") {
            self.program.discoveries.add(Discovery::TestsExceptions);
            if matches!(
                type_system.name(ty),
                "System.IndexOutOfRangeException" | "System.SystemException"
            ) {
                self.program.discoveries.add(Discovery::CatchesBadIndex);
            }
        }
        let is_framework_record = type_system.framework_name(ty).is_some()
            && !type_system.is_interface(ty)
            && type_system.flags(ty) & flags::TYPE_ABSTRACT == 0;
        let (kind, size) = match type_system.abi_type(ty)? {
            _ if type_system.is_buffer(ty) => (ItemType::Buffer, None),
            Abi::Boolean => (ItemType::Boolean, None),
            Abi::Integer => (ItemType::Integer, None),
            Abi::String | Abi::ByteArray => (ItemType::ByteString, None),
            kind @ (Abi::Hash160 | Abi::Hash256 | Abi::PublicKey) => {
                (ItemType::ByteString, fixed_size(kind))
            }
            Abi::Map => (ItemType::Map, None),
            Abi::InteropInterface => (ItemType::InteropInterface, None),
            Abi::Array if type_system.shape(ty)? == Shape::Reference => (ItemType::Array, None),
            _ if is_framework_record || type_system.name(ty) == "System.Array" => {
                (ItemType::Array, None)
            }
            _ => {
                let test = self.program.require(Task::Test(ty.clone()))?;
                let handler = self.code.handler.take();
                let answer = self.code.value(Op::Call(test), &[value]);
                self.code.handler = handler;
                return Ok(answer);
            }
        };
        if must_be_exact {
            self.watch(value, Watch::TypeTest(ty.clone()));
        }
        let has_type = self.code.value(Op::IsType(kind), &[value]);
        let no = self.code.constant(false);
        let has_size = |size: usize| {
            let test = |code: &mut Builder| {
                let actual = code.value(Prim::Size, &[value]);
                code.with(Prim::NumEq, actual, size)
            };
            self.code.choose(has_type, test, no)
        };
        Ok(size.map_or(has_type, has_size))
    }
}
