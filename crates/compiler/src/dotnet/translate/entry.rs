//! The entries of IL's evaluation stack, and their conversion to values of declared types.
//!
//! IL does not distinguish `bool` from `int`, nor signed from unsigned, but NeoVM's items do. So an
//! entry keeps the form in which it was produced until something with a declared type consumes it.

use pila_neo_format::ItemType;

use super::{
    flows::{Mark, Watch},
    integers::Int,
    memory::Place,
    method::MethodTranslator,
};
use crate::{
    dotnet::model::{Field, Method, Shape, Ty},
    error::{Error, Result},
    front::{
        flow::{Flow, Follower},
        literal::char_beyond_ascii,
    },
    ir::{Builder, Const, Op, Prim, Value},
};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Int(Int),
    Bool(Value),
    /// Any other single item, with its most specific known type.
    Item(Value, Ty),
    /// A value of this type, seen as an object.
    Boxed(Value, Ty),
    /// A managed reference to a value of this type.
    Place(Place, Ty),
    /// A static event's delegate, and the event's name.
    Event(Value, String),
    /// What `ldftn` or, if true, `ldvirtftn` pushes.
    Function(Method, bool),
    TypeHandle(Ty),
    FieldHandle(Field),
}

pub(super) fn mismatch() -> Error {
    Error::damaged("an instruction gets a value of the wrong type")
}

impl MethodTranslator<'_, '_> {
    pub fn pop(&mut self) -> Result<Entry> {
        self.stack
            .pop()
            .ok_or_else(|| Error::damaged("an instruction takes more than is on the stack"))
    }

    pub fn entry(&self, value: Value, ty: &Ty) -> Result<Entry> {
        Ok(match (self.type_system.shape(ty)?, ty) {
            (Shape::Bool, _) => Entry::Bool(value),
            (Shape::Int(width), _) => Entry::Int(Int::of(value, width)),
            (_, Ty::Ref(target)) if self.type_system.shape(target)? == Shape::Struct => {
                Entry::Place(Place::Cell { cell: value, is_own: false }, (**target).clone())
            }
            (_, Ty::Ref(target)) => Entry::Place(Place::Pair(value), (**target).clone()),
            _ => Entry::Item(value, ty.clone()),
        })
    }

    pub fn push(&mut self, value: Value, ty: &Ty) -> Result<()> {
        let entry = self.entry(value, ty)?;
        self.stack.push(entry);
        Ok(())
    }

    pub fn pop_as(&mut self, ty: &Ty) -> Result<Value> {
        let entry = self.pop()?;
        self.value_as(&entry, ty)
    }

    pub fn value_as(&mut self, entry: &Entry, ty: &Ty) -> Result<Value> {
        match (self.type_system.shape(ty)?, entry) {
            (Shape::Bool, _) => self.boolean(entry),
            (Shape::Int(width), _) => {
                let value = self.int(entry)?.stored_as(&mut self.out.code, width);
                Ok(if self.type_system.name(ty) == "System.Char" {
                    self.mark_char(value)
                } else {
                    value
                })
            }
            (Shape::Reference, Entry::Item(value, from))
                if from != ty && self.method.is_users() =>
            {
                Ok(self.upcast(*value, from, ty))
            }
            (Shape::ByRef, Entry::Place(place, target)) => self.reference(place, target),
            (Shape::ByRef, _) => Err(mismatch()),
            _ => self.item(entry),
        }
    }

    /// Marks a char if it is a constant of the user's that is not ASCII.
    pub fn mark_char(&mut self, value: Value) -> Value {
        match char_beyond_ascii(&self.out.code, value) {
            Some(text) if self.method.is_users() => self.out.mark(value, Mark::NotAscii(text)),
            _ => value,
        }
    }

    /// An implicit conversion to a base type. IL has no instruction for it, but it is where a
    /// value's known type is lost.
    fn upcast(&mut self, value: Value, from: &Ty, to: &Ty) -> Value {
        let type_system = self.type_system;
        if type_system.name(from) == "System.String" && type_system.name(to).contains("IEnumerable")
        {
            self.out.watch(value, Watch::Chars("this enumeration".into()));
        }
        let is_users_class =
            from.id().is_some_and(|id| id.is_users()) && !type_system.is_interface(from);
        if type_system.name(to) == "System.Object"
            && (is_users_class || matches!(from, Ty::Array(_) | Ty::Grid(..)))
        {
            return self.out.mark(value, Mark::Type(from.clone()));
        }
        value
    }

    pub fn item(&self, entry: &Entry) -> Result<Value> {
        match entry {
            Entry::Item(value, _) | Entry::Boxed(value, _) | Entry::Event(value, _) => Ok(*value),
            _ => Err(mismatch()),
        }
    }

    pub fn int(&mut self, entry: &Entry) -> Result<Int> {
        match *entry {
            Entry::Int(int) => Ok(int),
            Entry::Bool(value) => {
                Ok(Int::small(self.out.code.value(Op::Convert(ItemType::Integer), &[value])))
            }
            _ => Err(mismatch()),
        }
    }

    /// An item that is true if the entry is not zero or null.
    pub fn boolean(&mut self, entry: &Entry) -> Result<Value> {
        let code = &mut self.out.code;
        Ok(match entry {
            Entry::Bool(value) => *value,
            Entry::Int(int) => {
                let value = int.exact(code);
                code.with(Prim::NumNe, value, 0)
            }
            Entry::Item(value, _) => {
                let is_null = code.value(Prim::IsNull, &[*value]);
                code.value(Prim::Not, &[is_null])
            }
            _ => code.constant(true),
        })
    }

    /// Whether it is a Boolean, or a constant that IL may mean as one.
    pub fn may_be_boolean(&self, entry: &Entry) -> bool {
        match entry {
            Entry::Int(int) => {
                matches!(self.out.code.function.small_constant(int.value), Some(0 | 1))
            }
            other => matches!(other, Entry::Bool(_)),
        }
    }

    pub fn is_null(&self, entry: &Entry) -> bool {
        matches!(entry, Entry::Item(value, _) if self.out.code.function.constant(*value) == Some(&Const::Null))
    }
}

impl Follower for MethodTranslator<'_, '_> {
    type Entry = Entry;

    fn parts(&mut self) -> (&mut Builder, &mut Flow<Entry>, &mut Vec<Entry>) {
        (&mut self.out.code, &mut self.flow, &mut self.stack)
    }

    fn merge(&mut self, entries: &[Entry], param: Value) -> Result<Entry> {
        let is_boolean = entries.iter().all(|it| self.may_be_boolean(it))
            && entries.iter().any(|it| matches!(it, Entry::Bool(_)));
        let ints = entries
            .iter()
            .filter_map(|it| if let Entry::Int(int) = it { Some(*int) } else { None });
        let object = self.type_system.core("System.Object");
        let types = entries.iter().map(|it| if let Entry::Item(_, ty) = it { ty } else { &object });
        let mut types = types.filter(|ty| **ty != Ty::Null);
        Ok(match (&entries[0], ints.reduce(Int::or)) {
            _ if is_boolean => Entry::Bool(param),
            (_, Some(int)) => Entry::Int(Int { value: param, ..int }),
            (Entry::Place(_, target), _) => self.entry(param, &target.reference())?,
            _ => Entry::Item(
                param,
                match types.next() {
                    Some(first) if types.all(|it| it == first) => first.clone(),
                    Some(Ty::Array(_)) => object.array(),
                    _ => object.clone(),
                },
            ),
        })
    }

    fn pass(&mut self, entry: &Entry, merged: &Entry) -> Result<Value> {
        match merged {
            Entry::Bool(_) => self.boolean(entry),
            Entry::Int(like) => {
                self.int(entry).map(|int| int.as_exact_as(&mut self.out.code, *like))
            }
            Entry::Place(_, target) => self.value_as(entry, &target.reference()),
            Entry::Item(_, ty) => self.value_as(entry, ty),
            _ => self.item(entry),
        }
    }
}
