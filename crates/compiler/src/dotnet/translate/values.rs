//! Making and copying values.
//!
//! A struct that is a value is never changed, so it can be shared without a copy. A struct that can
//! be changed in place is a *cell*: reading a cell copies it, and writing one sets each field.

use pila_neo_format::{Dialect, ItemType};

use super::{Discovery, Task, Translator, Writer};
use crate::{
    dotnet::{
        model::{Method, Shape, Ty},
        read::flags,
    },
    error::{Result, fail},
    front::{dispatch::Tag, worklist::Worklist},
    ir::{Const, Exit, Op, Prim, Value},
};

/// Only damaged metadata has a struct within itself.
const MAX_DEPTH: usize = 16;

impl Translator<'_> {
    pub(super) fn tag(&self, ty: &Ty) -> Result<Tag> {
        Ok(Tag::new(&self.world.show(ty), self.world.layout(ty)?.len()))
    }

    /// Whether it is a struct that is a cell wherever objects, arrays and statics hold it.
    pub(super) fn is_mutable(&mut self, ty: &Ty) -> Result<bool> {
        let mut pending = vec![ty.clone()];
        for _ in 0..10_000 {
            let Some(ty) = pending.pop() else { return Ok(false) };
            if self.world.shape(&ty)? == Shape::Struct {
                pending.extend(self.world.layout(&ty)?.iter().map(|field| field.ty.clone()));
                if self.discoveries.has(Discovery::Mutable(ty)) {
                    return Ok(true);
                }
            }
        }
        fail!("{} has more fields than NeoVM can hold", self.world.show(ty))
    }

    /// Whether what is thrown is the exception's object. Else it is the message, as with nccs.
    pub(super) fn throws_objects(&mut self) -> bool {
        let discoveries = &mut self.discoveries;
        discoveries.has(Discovery::TestsExceptions)
            || (discoveries.has(Discovery::RichExceptions) && discoveries.has(Discovery::Catches))
    }
}

impl Writer<'_, '_> {
    pub fn default(&mut self, ty: &Ty) -> Result<Value> {
        self.build(ty, None, 0)
    }

    /// A new struct with the fields of `value`. Other types need no copy.
    pub fn copy(&mut self, ty: &Ty, value: Value) -> Result<Value> {
        self.build(ty, Some(value), 0)
    }

    fn build(&mut self, ty: &Ty, original: Option<Value>, depth: usize) -> Result<Value> {
        Ok(match self.world.shape(ty)? {
            Shape::Struct => {
                let fields = self.fields(ty, original, depth)?;
                self.code.value(Op::Pack(ItemType::Struct), &fields)
            }
            Shape::Nullable if self.code.dialect == Dialect::Legacy => {
                fail!(
                    "on Legacy, null cannot be told from zero, so there is no {}; use a flag",
                    self.world.show(ty)
                )
            }
            shape => {
                original.unwrap_or_else(|| self.code.constant(Const::default_of(item_type(shape))))
            }
        })
    }

    fn fields(&mut self, ty: &Ty, original: Option<Value>, depth: usize) -> Result<Vec<Value>> {
        Worklist::<Task>::check(&self.code)?;
        if depth > MAX_DEPTH {
            fail!("structs nest more than {MAX_DEPTH} deep");
        }
        let layout = self.world.layout(ty)?;
        let field = |(index, field): (usize, &crate::dotnet::model::Field)| {
            let original = original.map(|it| self.code.peek(it, index));
            self.build(&field.ty, original, depth + 1)
        };
        layout.iter().enumerate().map(field).collect()
    }

    /// Sets each field of `cell` to that of `value`.
    pub fn overwrite(&mut self, ty: &Ty, cell: Value, value: Value) -> Result<()> {
        let (handler, mut pending) = (self.code.handler.take(), vec![(ty.clone(), cell, value)]);
        while let Some((ty, cell, value)) = pending.pop() {
            Worklist::<Task>::check(&self.code)?;
            for (index, field) in self.world.layout(&ty)?.iter().enumerate() {
                let part = self.code.peek(value, index);
                match self.world.shape(&field.ty)? {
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

    /// A new object of a class with its fields at their defaults, or a struct's value as an object.
    pub fn allocate(&mut self, ty: &Ty, original: Option<Value>) -> Result<Value> {
        let (world, program) = (self.world, &mut *self.program);
        program.hierarchy.instantiate(ty);
        if ty.id().is_some_and(|id| id.is_users()) && world.derives_from(ty, "System.Exception") {
            program.discoveries.add(Discovery::RichExceptions);
        }
        let tag = program
            .discoveries
            .has(Discovery::Tagged(ty.clone()))
            .then(|| program.tag(ty))
            .transpose()?;
        if let Some(value) = original.filter(|_| tag.is_none())
            && !program.is_mutable(ty)?
        {
            return Ok(value);
        }
        let mut fields = self.fields(ty, original, 0)?;
        fields.extend(tag.map(|tag| self.code.constant(tag.number)));
        // nccs makes a record a Struct. The machine copies those, so here it must be unchangeable.
        let is_record = !world.methods_named(ty, "<Clone>$").is_empty()
            && world.layout(ty)?.iter().all(|field| field.flags & flags::FIELD_READ_ONLY != 0);
        // So must a boxed struct, which only an interface's method could change.
        let can_change = original.is_some()
            && self.program.is_mutable(ty)?
            && world.interfaces(ty)?.iter().any(|it| it.id().is_some_and(|id| id.is_users()));
        let is_struct = tag.is_none() && (is_record || original.is_some()) && !can_change;
        Ok(self
            .code
            .value(Op::Pack(if is_struct { ItemType::Struct } else { ItemType::Array }), &fields))
    }

    pub fn new_array(&mut self, element: &Ty, length: Value) -> Result<Value> {
        if self.world.is_buffer(&element.array()) {
            return Ok(self.code.new_buffer(length));
        }
        match (self.world.shape(element)?, self.code.function.small_constant(length)) {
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
            let (zero, size) = (self.code.constant(0), self.code.value(Prim::Size, &[array]));
            let is_within = self.code.value(Prim::Within, &[index, zero, size]);
            self.throw_unless(is_within, "OutOfRange")?;
        }
        Ok(())
    }

    /// `thrower` is a method of the runtime that never returns.
    pub fn throw_unless(&mut self, condition: Value, thrower: &str) -> Result<()> {
        let function = self.program.require(Task::Method(self.world.runtime(thrower, &[])?))?;
        self.code.when(condition, false, |code| {
            code.effect(Op::Call(function), &[]);
            code.exit(Exit::Abort(None));
        });
        Ok(())
    }

    pub fn runtime_value(&mut self, name: &str, type_args: &[Ty], args: &[Value]) -> Result<Value> {
        self.call_for_value(&self.world.runtime(name, type_args)?, args)
    }

    pub fn call_for_value(&mut self, method: &Method, args: &[Value]) -> Result<Value> {
        self.call(method, args)?
            .ok_or_else(|| crate::Error::damaged("a method gives no result where one is needed"))
    }
}

/// The type of item that a default is.
pub(super) fn item_type(shape: Shape) -> ItemType {
    match shape {
        Shape::Bool => ItemType::Boolean,
        Shape::Int(_) | Shape::BigInteger => ItemType::Integer,
        _ => ItemType::Any,
    }
}
