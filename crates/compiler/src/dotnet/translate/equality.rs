//! `Equals` on values whose type is known. The machine's `EQUAL` is wrong for a struct: it ignores
//! the fields' own `Equals`, and a boxed struct may be an Array, which it compares by identity.

use pila_neo_format::{Dialect, ItemType};

use super::{Discovery, Task, Writer, entry::mismatch, flows::Watch};
use crate::{
    dotnet::model::{Method, Shape, Ty, TypeSystem},
    error::Result,
    ir::{Builder, Op, Prim, Value},
};

/// The method to call for `method` on a `ty`. The `Equals` that structs inherit is replaced by a
/// comparison of that struct's fields.
pub(super) fn for_receiver(
    type_system: &TypeSystem<'_>,
    method: Method,
    ty: &Ty,
) -> Result<Method> {
    match (type_system.name(&method.owner), type_system.method_name(&method)) {
        ("System.ValueType", "Equals") if type_system.shape(ty)? == Shape::Struct => {
            type_system.runtime("StructEquals", std::slice::from_ref(ty))
        }
        _ => Ok(method),
    }
}

impl Writer<'_, '_> {
    /// Compares by `ty`'s own `Equals(T)`, or else by its `Equals(object)`. Neither value may be
    /// null.
    pub fn are_equal(&mut self, ty: &Ty, left: Value, mut right: Value) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let object = self.type_system.core("System.Object");
        let taking = |ty: &Ty| type_system.method_with(ty, "Equals", std::slice::from_ref(ty));
        let own = taking(ty).filter(|it| type_system.signature(it).is_ok_and(|it| it.has_this));
        if own.is_none() && type_system.shape(ty)? == Shape::Struct {
            right = self.allocate(ty, Some(right))?;
        }
        let equals = own.or_else(|| taking(&object)).ok_or_else(mismatch)?;
        self.call_virtual(&equals, ty, &[left, right])
    }

    /// Whether `other`, which may be anything, is a boxed `ty` with fields equal to those of `this`.
    pub fn have_equal_fields(&mut self, ty: &Ty, this: Value, other: Value) -> Result<Value> {
        let layout = self.type_system.layout(ty)?;
        let join = self.code.new_block();
        let no = self.code.constant(false);
        let mut is_equal = self.may_be_boxed(ty, other)?;
        for (index, field) in layout.iter().enumerate() {
            self.code.when(is_equal, false, |code| code.jump(join, &[no]));
            let pair = [this, other].map(|it| self.code.peek(it, index));
            is_equal = self.runtime_value("AreEqual", std::slice::from_ref(&field.ty), &pair)?;
        }
        self.code.jump(join, &[is_equal]);
        self.code.block = join;
        Ok(self.code.add_param(join))
    }

    /// A struct without a tag is recognised by its size, because adding a tag would change how it
    /// is stored.
    fn may_be_boxed(&mut self, ty: &Ty, item: Value) -> Result<Value> {
        if self.program.discoveries.has(Discovery::Tagged(ty.clone())) {
            let test = self.program.require(Task::Test(ty.clone()))?;
            return Ok(self.code.value(Op::Call(test), &[item]));
        }
        self.watch(item, Watch::ComparedWithStruct(ty.clone()));
        let code = &mut self.code;
        let count = self.type_system.layout(ty)?.len();
        let has_size = if code.dialect == Dialect::N3 {
            let tests =
                [ItemType::Struct, ItemType::Array].map(|it| code.value(Op::IsType(it), &[item]));
            code.value(Prim::BoolOr, &tests)
        } else {
            code.constant(true)
        };
        let no = code.constant(false);
        let fits = |code: &mut Builder| {
            let size = code.value(Prim::Size, &[item]);
            code.with(Prim::NumEq, size, count)
        };
        Ok(code.choose(has_size, fits, no))
    }
}
