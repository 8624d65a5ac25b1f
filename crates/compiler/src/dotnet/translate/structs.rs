//! Copying structs.
//!
//! A struct that is a value is never changed, so it can be shared without a copy. A struct that can
//! be changed in place is a *cell*: reading a cell copies it, and writing one replaces its fields.
//!
//! Copying field by field lets the optimiser keep the fields in slots. But a struct from outside the
//! contract may have more or fewer fields than are declared, so one of its type is copied whole.

use pila_neo_format::{Dialect, ItemType};

use super::{
    Discovery, Task, Writer,
    entry::mismatch,
    flows::{Mark, Watch},
    values::item_type,
};
use crate::{
    dotnet::model::{Field, Method, Shape, Ty, TypeSystem},
    error::{Result, fail},
    front::{refusals, worklist::Worklist},
    ir::{Const, Op, Prim, Value},
};

/// Only damaged metadata has a struct within itself.
const MAX_DEPTH: usize = 16;

/// The tuple type that holds seven items, and then a tuple of the rest.
pub(super) const LONG_TUPLE: &str = "System.ValueTuple`8";

impl Writer<'_, '_> {
    pub fn default(&mut self, ty: &Ty) -> Result<Value> {
        self.build(ty, None, 0)
    }

    /// A new struct with the fields of `value`. Other types need no copy.
    pub fn copy(&mut self, ty: &Ty, value: Value) -> Result<Value> {
        self.build(ty, Some(value), 0)
    }

    /// Whether a `ty` that is copied here, or anywhere else, can have come from outside the contract.
    pub fn may_be_foreign(&mut self, ty: &Ty, value: Value) -> bool {
        self.watch(value, Watch::Copied(ty.clone()));
        self.program.discoveries.has(Discovery::ComesFromOutside(ty.clone()))
    }

    fn build(&mut self, ty: &Ty, original: Option<Value>, depth: usize) -> Result<Value> {
        Ok(match (self.type_system.shape(ty)?, original) {
            (Shape::Struct, Some(value)) if self.may_be_foreign(ty, value) => {
                self.copy_whole(ty, value, depth)?
            }
            (Shape::Struct, _) => self.build_declared(ty, original, depth)?,
            (Shape::Nullable, _) if self.code.dialect == Dialect::Legacy => {
                fail!(
                    "on Legacy, null cannot be told from zero, so there is no {}; use a flag",
                    self.type_system.show(ty)
                )
            }
            (_, Some(value)) => value,
            (shape, None) => self.code.constant(Const::default_of(item_type(shape))),
        })
    }

    /// A new struct with the declared fields alone.
    pub fn build_declared(
        &mut self,
        ty: &Ty,
        original: Option<Value>,
        depth: usize,
    ) -> Result<Value> {
        let fields = self.fields(ty, original, depth)?;
        let value = self.code.value(Op::Pack(ItemType::Struct), &fields);
        if self.type_system.name(ty) != LONG_TUPLE {
            return Ok(value);
        }
        let problem = "nccs lays it out flat, and .NET nests it";
        let reason = refusals::confined("tuple of more than seven items", problem, "use a struct");
        Ok(self.mark(value, Mark::Confined(reason)))
    }

    /// The declared fields: copies of those of `original`, or else their defaults.
    pub fn fields(&mut self, ty: &Ty, original: Option<Value>, depth: usize) -> Result<Vec<Value>> {
        self.check_depth(depth)?;
        let layout = self.type_system.layout(ty)?;
        let is_unset_bool_zero =
            self.type_system.nccs.unset_bool_is_zero && ty.id().is_some_and(|id| id.is_users());
        let field = |(index, field): (usize, &Field)| {
            let original = original.map(|it| self.code.peek(it, index));
            if original.is_none()
                && is_unset_bool_zero
                && self.type_system.shape(&field.ty)? == Shape::Bool
            {
                return Ok(self.code.constant(0));
            }
            self.build(&field.ty, original, depth + 1)
        };
        layout.iter().enumerate().map(field).collect()
    }

    fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            fail!("structs nest more than {MAX_DEPTH} deep");
        }
        Worklist::<Task>::check(&self.code)
    }

    /// A new Struct with all the items of `value`, of which those declared as structs are copied too.
    pub fn copy_whole(&mut self, ty: &Ty, value: Value, depth: usize) -> Result<Value> {
        self.check_depth(depth)?;
        let handler = self.code.handler.take();
        let copy = if self.code.dialect == Dialect::N3 {
            self.code.value(Op::CopyStruct, &[value])
        } else {
            let empty = self.code.value(Op::Pack(ItemType::Struct), &[]);
            self.call_runtime("ReplaceItems", &[empty, value])?;
            empty
        };
        for (index, field) in self.type_system.layout(ty)?.iter().enumerate() {
            if self.type_system.shape(&field.ty)? != Shape::Struct {
                continue;
            }
            // The field may be missing, or be the null that nccs leaves in one that is never set.
            let done = self.code.new_block();
            let size = self.code.value(Prim::Size, &[copy]);
            let is_missing = self.code.with(Prim::Le, size, index);
            self.code.when(is_missing, true, |code| code.jump(done, &[]));
            let inner = self.code.peek(copy, index);
            let is_null = self.code.value(Prim::IsNull, &[inner]);
            self.code.when(is_null, true, |code| code.jump(done, &[]));
            let inner_copy = self.copy_whole(&field.ty, inner, depth + 1)?;
            self.code.set_field(copy, index, inner_copy);
            self.code.jump(done, &[]);
            self.code.block = done;
        }
        self.code.handler = handler;
        Ok(copy)
    }

    /// `value` as nccs lays it out, if it is a tuple of more than seven items.
    pub fn flatten_tuple(&mut self, mut ty: &Ty, mut value: Value) -> Value {
        if self.type_system.name(ty) != LONG_TUPLE {
            return value;
        }
        self.watch(value, Watch::LongTuple);
        let mut items = Vec::new();
        while let (LONG_TUPLE, [first @ .., rest]) = (self.type_system.name(ty), ty.args()) {
            items.extend((0..first.len()).map(|index| self.code.peek(value, index)));
            ty = rest;
            value = self.code.peek(value, first.len());
        }
        items.extend((0..ty.args().len()).map(|index| self.code.peek(value, index)));
        self.code.value(Op::Pack(ItemType::Struct), &items)
    }

    /// The copy that `with` starts from. If the record can have more fields than `ty` declares, because it
    /// is of a derived class or from outside the contract, it is copied whole and needs no tag.
    pub fn clone_record(&mut self, clone: &Method, ty: &Ty, record: Value) -> Result<Value> {
        let type_system = self.type_system;
        let derived: Vec<_> = type_system
            .user_types()
            .filter(|it| it != ty && type_system.is_subtype(it, ty) == Ok(true))
            .collect();
        let mut can_copy_whole = self.code.dialect == Dialect::N3;
        for class in type_system.ancestors(ty)?.iter().chain(&derived) {
            can_copy_whole &= !has_written_copy_constructor(type_system, class)?;
        }
        if !can_copy_whole || (derived.is_empty() && !self.may_be_foreign(ty, record)) {
            return self.call_virtual(clone, ty, &[record])?.ok_or_else(mismatch);
        }
        // `VALUES` copies the structs among the fields too. A record that is an Array stays one.
        let items = self.code.value(Prim::Values, &[record]);
        let is_struct = self.code.value(Op::IsType(ItemType::Struct), &[record]);
        Ok(self.code.choose(is_struct, |code| code.value(Op::CopyStruct, &[items]), items))
    }

    /// Overwrites the fields of `cell` with those of `value`.
    pub fn overwrite(&mut self, ty: &Ty, cell: Value, value: Value) -> Result<()> {
        let handler = self.code.handler.take();
        let mut pending = vec![(ty.clone(), cell, value)];
        while let Some((ty, cell, value)) = pending.pop() {
            Worklist::<Task>::check(&self.code)?;
            if self.may_be_foreign(&ty, value) | self.may_be_foreign(&ty, cell) {
                let copy = self.copy_whole(&ty, value, 0)?;
                self.call_runtime("ReplaceItems", &[cell, copy])?;
                continue;
            }
            for (index, field) in self.type_system.layout(&ty)?.iter().enumerate() {
                let part = self.code.peek(value, index);
                match self.type_system.shape(&field.ty)? {
                    Shape::Struct => {
                        pending.push((field.ty.clone(), self.code.peek(cell, index), part))
                    }
                    _ => self.code.set_field(cell, index, part),
                }
            }
        }
        self.code.handler = handler;
        Ok(())
    }
}

fn has_written_copy_constructor(type_system: &TypeSystem<'_>, class: &Ty) -> Result<bool> {
    let Some(constructor) = type_system.method_with(class, ".ctor", std::slice::from_ref(class))
    else {
        return Ok(false);
    };
    let attributes = type_system.method_attributes(&constructor)?;
    Ok(!attributes.iter().any(|it| type_system.attribute_name(it) == "CompilerGenerated"))
}
