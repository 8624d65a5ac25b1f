//! Making objects and arrays, and calling the runtime.

use pila_neo_format::{Dialect, ItemType};

use super::{Discovery, Task, Translator, Writer, flows::Mark};
use crate::{
    dotnet::model::{Method, Shape, Ty},
    error::{Result, fail},
    front::{dispatch::Tag, refusals},
    ir::{Exit, Op, Prim, Value},
};

impl Translator<'_> {
    pub(super) fn tag(&self, ty: &Ty) -> Result<Tag> {
        Ok(Tag::new(&self.type_system.show(ty), self.type_system.layout(ty)?.len()))
    }

    /// Whether `ty` is a struct that is stored as a cell in objects, arrays and statics.
    pub(super) fn is_mutable(&mut self, ty: &Ty) -> Result<bool> {
        let mut pending = vec![ty.clone()];
        for _ in 0..10_000 {
            let Some(ty) = pending.pop() else { return Ok(false) };
            if self.type_system.shape(&ty)? == Shape::Struct {
                pending.extend(self.type_system.layout(&ty)?.iter().map(|field| field.ty.clone()));
                if self.discoveries.has(Discovery::Mutable(ty)) {
                    return Ok(true);
                }
            }
        }
        fail!("{} has more fields than NeoVM can hold", self.type_system.show(ty))
    }

    /// Whether handlers need the exception's object. What is thrown is always the message, as with nccs,
    /// so the runtime then keeps the object for them.
    pub(super) fn keeps_exceptions(&mut self) -> bool {
        let discoveries = &mut self.discoveries;
        discoveries.has(Discovery::TestsExceptions)
            || (discoveries.has(Discovery::RichExceptions) && discoveries.has(Discovery::Catches))
    }
}

impl Writer<'_, '_> {
    /// A new object of a class with its fields at their defaults, or a struct's value as an object.
    pub fn allocate(&mut self, ty: &Ty, original: Option<Value>) -> Result<Value> {
        let type_system = self.type_system;
        self.program.hierarchy.instantiate(ty);
        if ty.id().is_some_and(|id| id.is_users())
            && type_system.derives_from(ty, "System.Exception")
        {
            self.program.discoveries.add(Discovery::RichExceptions);
        }
        let is_tagged = self.program.discoveries.has(Discovery::Tagged(ty.clone()));
        let objection = if is_tagged {
            Some(refusals::tagged(&type_system.show(ty)))
        } else {
            self.array_layout_reason(ty, original.is_some())?
        };
        let object = match (original, &objection) {
            (Some(value), None) if self.program.is_mutable(ty)? => self.copy(ty, value)?,
            (Some(value), None) => value,
            _ => {
                let mut fields = self.fields(ty, original, 0)?;
                if is_tagged {
                    fields.push(self.code.constant(self.program.tag(ty)?.number));
                }
                let is_struct = objection.is_none() && type_system.is_record(ty);
                let kind = if is_struct { ItemType::Struct } else { ItemType::Array };
                self.code.value(Op::Pack(kind), &fields)
            }
        };
        let object = self.mark(object, Mark::Type(ty.clone()));
        Ok(objection.map_or(object, |reason| self.mark(object, Mark::Confined(reason))))
    }

    /// Under nccs a record or a boxed struct is a Struct, which the machine copies into containers.
    /// So one that is shared and mutated must be an Array instead. In that case this returns the
    /// message for why it cannot leave the contract.
    fn array_layout_reason(&mut self, ty: &Ty, is_boxed_struct: bool) -> Result<Option<String>> {
        let type_system = self.type_system;
        let program = &mut *self.program;
        let (problem, advice) = if is_boxed_struct {
            let has_interface = type_system
                .interfaces(ty)?
                .iter()
                .any(|it| it.id().is_some_and(|id| id.is_users()));
            let is_changed = has_interface
                && program.is_mutable(ty)?
                && program.discoveries.has(Discovery::Changed(ty.clone()));
            if !is_changed {
                return Ok(None);
            }
            (
                "it is boxed and can be changed through an interface, so it cannot be a Struct",
                "cast it back to its own type first",
            )
        } else if type_system.is_record(ty)
            && program.discoveries.has(Discovery::Changed(ty.clone()))
            && program.discoveries.has(Discovery::PutInContainer(ty.clone()))
        {
            (
                "it is a record that is both changed and held in an array, a map or an object, so it cannot be the Struct that nccs makes it",
                "make its properties init-only and change it by `with`",
            )
        } else {
            return Ok(None);
        };
        Ok(Some(refusals::confined(&type_system.show(ty), problem, advice)))
    }

    pub fn new_array(&mut self, element: &Ty, length: Value) -> Result<Value> {
        self.check_length(length)?;
        if self.type_system.is_buffer(&element.array()) {
            return Ok(crate::front::legacy_bytes::new_buffer(&mut self.code, length));
        }
        match (self.type_system.shape(element)?, self.code.function.small_constant(length)) {
            (Shape::Struct, Some(length @ 0..=64)) => {
                let items =
                    (0..length).map(|_| self.default(element)).collect::<Result<Vec<_>>>()?;
                Ok(self.code.array(&items))
            }
            (Shape::Struct, _) => {
                self.runtime_value("Filled", std::slice::from_ref(element), &[length])
            }
            (shape, _) => Ok(self.code.new_array(item_type(shape), length)),
        }
    }

    /// The item of `container` at `key`. The machine throws if there is none.
    pub fn item(&mut self, container: Value, key: Value, is_byte: bool) -> Value {
        let needs_slice = is_byte && self.code.dialect == Dialect::Legacy;
        self.code
            .value(if needs_slice { Op::ByteAt } else { Prim::PickItem.into() }, &[container, key])
    }

    pub fn check_index(&mut self, array: Value, index: Value) -> Result<()> {
        if self.program.discoveries.has(Discovery::CatchesBadIndex) {
            let zero = self.code.constant(0);
            let size = self.code.value(Prim::Size, &[array]);
            let is_within = self.code.value(Prim::Within, &[index, zero, size]);
            self.throw_unless(is_within, "OutOfRange")?;
        }
        Ok(())
    }

    /// `thrower` is a method of the runtime that never returns.
    pub fn throw_unless(&mut self, condition: Value, thrower: &str) -> Result<()> {
        if self.code.function.constant(condition) == Some(&true.into()) {
            return Ok(());
        }
        let function =
            self.program.require(Task::Method(self.type_system.runtime(thrower, &[])?))?;
        self.code.when(condition, false, |code| {
            code.effect(Op::Call(function), &[]);
            code.exit(Exit::Abort(None));
        });
        Ok(())
    }

    pub fn call_runtime(&mut self, name: &str, args: &[Value]) -> Result<()> {
        self.call(&self.type_system.runtime(name, &[])?, args).map(drop)
    }

    pub fn runtime_value(&mut self, name: &str, type_args: &[Ty], args: &[Value]) -> Result<Value> {
        self.call_for_value(&self.type_system.runtime(name, type_args)?, args)
    }

    pub fn call_for_value(&mut self, method: &Method, args: &[Value]) -> Result<Value> {
        self.call(method, args)?
            .ok_or_else(|| crate::Error::damaged("a method gives no result where one is needed"))
    }
}

/// The item type of a default value.
pub(super) fn item_type(shape: Shape) -> ItemType {
    match shape {
        Shape::Bool => ItemType::Boolean,
        Shape::Int(_) | Shape::BigInteger => ItemType::Integer,
        _ => ItemType::Any,
    }
}
