//! Locals, fields, elements and statics, and references to them.

use pila_neo_format::Dialect;

use super::{
    Discovery,
    entry::{Entry, mismatch},
    flows::{Mark, Watch},
    integers::Int,
    method::MethodTranslator,
    structs::LONG_TUPLE,
};
use crate::{
    dotnet::model::{Field, Shape, Ty},
    error::{Error, Result, fail},
    ir::{Const, Op, Prim, StaticId, Value, Var},
};

/// The location that a reference refers to. Most references are used at once, and so never exist at
/// run time.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Place {
    Var(Var),
    /// A variable that holds a cell of this method's own, and gets a new cell when it is assigned.
    CellInVar(Var),
    Static(StaticId, Field),
    /// An item of an object or an array.
    Item {
        container: Value,
        key: Value,
        is_byte: bool,
    },
    /// A reference at run time: an array of a container and a key.
    Pair(Value),
    /// A struct that is changed in place, which is its own reference. It is this method's own if it
    /// is a local, or a constructor's `this`.
    Cell {
        cell: Value,
        is_own: bool,
    },
}

/// The C# compiler caches each lambda's delegate in such a field. Statics last only one call, so
/// the cache gains nothing.
pub(super) fn is_delegate_cache(name: &str, owner: &str) -> bool {
    name.starts_with("<>9") || name.contains("$cache") || owner.ends_with("+<>O")
}

impl MethodTranslator<'_, '_> {
    fn split(&mut self, pair: Value) -> Place {
        let code = &mut self.out.code;
        Place::Item { container: code.peek(pair, 0), key: code.peek(pair, 1), is_byte: false }
    }

    /// Reads a place without copying the value.
    fn read(&mut self, place: &Place) -> Value {
        match *place {
            Place::Var(variable) | Place::CellInVar(variable) => self.out.code.load(variable),
            Place::Static(id, _) => self.out.code.value(Op::LoadStatic(id), &[]),
            Place::Item { container, key, is_byte } => self.out.item(container, key, is_byte),
            Place::Pair(pair) => {
                let place = self.split(pair);
                self.read(&place)
            }
            Place::Cell { cell, .. } => cell,
        }
    }

    /// `place`, or the cell stored there if `ty` is a struct that is mutated in place.
    fn cell_at(&mut self, place: Place, ty: &Ty) -> Result<Place> {
        let is_shared = matches!(place, Place::Static(..) | Place::Item { .. });
        Ok(if let Place::CellInVar(_) = place {
            Place::Cell { cell: self.read(&place), is_own: true }
        } else if is_shared && self.out.program.is_mutable(ty)? {
            Place::Cell { cell: self.read(&place), is_own: false }
        } else {
            place
        })
    }

    pub fn load(&mut self, place: Place, ty: &Ty) -> Result<Value> {
        let place = self.cell_at(place, ty)?;
        let value = self.read(&place);
        if matches!(place, Place::Cell { .. }) { self.out.copy(ty, value) } else { Ok(value) }
    }

    pub fn push_loaded(&mut self, place: Place, ty: &Ty) -> Result<()> {
        let value = self.load(place, ty)?;
        self.push(value, ty)
    }

    pub fn store(&mut self, place: Place, ty: &Ty, value: Value) -> Result<()> {
        let is_referred_to = self.stack.iter().any(|it| matches!(it, Entry::Place(..)));
        if let (&Place::CellInVar(variable), false) = (&place, is_referred_to) {
            let cell = self.out.copy(ty, value)?;
            self.out.code.store(variable, cell);
            return Ok(());
        }
        let place =
            if let Place::Pair(pair) = place { self.split(pair) } else { self.cell_at(place, ty)? };
        let code = &mut self.out.code;
        match place {
            Place::Var(variable) => code.store(variable, value),
            Place::Static(id, _) => code.effect(Op::StoreStatic(id), &[value]),
            Place::Item { container, key, is_byte: true } if code.dialect == Dialect::Legacy => {
                self.write_legacy_byte(container, key, value);
            }
            Place::Item { container, key, .. } => {
                code.effect(Prim::SetItem, &[container, key, value])
            }
            Place::Cell { cell, is_own } => {
                self.note_change(ty, is_own);
                self.out.watch(cell, Watch::Changed);
                self.out.overwrite(ty, cell, value)?;
            }
            Place::Pair(_) | Place::CellInVar(_) => unreachable!("it was resolved above"),
        }
        Ok(())
    }

    fn note_change(&mut self, ty: &Ty, is_own: bool) {
        if !is_own {
            self.out.program.discoveries.add(Discovery::Mutable(ty.clone()));
        }
    }

    /// Pushes a reference to `place`.
    pub fn push_address(&mut self, place: Place, ty: &Ty) -> Result<()> {
        let place = match place {
            Place::Cell { .. } => place,
            Place::CellInVar(_) => self.cell_at(place, ty)?,
            _ if self.type_system.shape(ty)? == Shape::Struct => {
                Place::Cell { cell: self.read(&place), is_own: false }
            }
            _ => place,
        };
        self.stack.push(Entry::Place(place, ty.clone()));
        Ok(())
    }

    pub fn pop_place(&mut self) -> Result<(Place, Ty)> {
        if let Entry::Place(place, ty) = self.pop()? { Ok((place, ty)) } else { Err(mismatch()) }
    }

    /// Materialises a reference as a run-time value.
    pub fn reference(&mut self, place: &Place, ty: &Ty) -> Result<Value> {
        let discovery = match place {
            Place::Cell { cell: value, .. } | Place::Pair(value) => return Ok(*value),
            Place::CellInVar(_) => return Ok(self.read(place)),
            Place::Item { is_byte: true, .. } if self.out.code.dialect == Dialect::Legacy => {
                fail!(
                    "Legacy cannot refer to a {} in an array; copy it to a local",
                    self.type_system.show(ty)
                )
            }
            Place::Item { container, key, .. } => {
                return Ok(self.out.code.array(&[*container, *key]));
            }
            Place::Var(variable) => Discovery::BoxedLocal(self.method.clone(), variable.0),
            Place::Static(_, field) => Discovery::BoxedStatic(field.clone()),
        };
        // On the next translation, this local will be boxed in an array.
        self.out.program.discoveries.add(discovery);
        Ok(self.out.code.constant(Const::Null))
    }

    /// `ldfld`, `ldflda` and `stfld`.
    pub fn access_field(&mut self, name: &str, field: &Field) -> Result<()> {
        let ty = &field.ty;
        let value = (name == "stfld").then(|| self.pop_as(&field.ty)).transpose()?;
        let holder = self.pop()?;
        let index = self.type_system.index_of(field)?;
        if is_delegate_cache(self.type_system.field_name(field), "") {
            return if value.is_some() { Ok(()) } else { self.push_null() };
        }
        let key = self.out.code.constant(index);
        let is_struct = self.type_system.shape(ty)? == Shape::Struct;
        // A reference to a field may be written through, unless the field is read-only.
        let is_read_only = field.flags & crate::dotnet::read::flags::FIELD_READ_ONLY != 0;
        let may_be_written =
            name == "ldflda" && !is_read_only && !self.is_next_call_by_value(ty)?;
        if let (
            Entry::Place(Place::Cell { cell: tuple, .. }, _) | Entry::Item(tuple, _),
            LONG_TUPLE,
            "Rest",
        ) = (&holder, self.type_system.name(&field.owner), self.type_system.field_name(field))
        {
            self.out.watch(*tuple, Watch::LongTuple);
        }
        let place = match (&holder, self.type_system.shape(&field.owner)?) {
            (&Entry::Place(Place::Cell { cell, is_own }, _), _) => {
                let is_lent = may_be_written && !is_struct;
                if value.is_some() || is_lent {
                    self.note_change(&field.owner, is_own);
                }
                if (value.is_some() || may_be_written) && !is_own {
                    self.out.watch(cell, Watch::Changed);
                }
                match is_struct {
                    true => Place::Cell { cell: self.out.code.peek(cell, index), is_own },
                    false => Place::Item { container: cell, key, is_byte: false },
                }
            }
            (Entry::Item(whole, _), Shape::Struct) if name == "ldfld" => {
                let part = self.out.code.field(*whole, index);
                return self.push_field(part, field);
            }
            (_, Shape::Reference) => {
                let container = self.item(&holder)?;
                self.check_not_null(container)?;
                if (value.is_some() || may_be_written) && !is_read_only {
                    self.note_change_of_object(container, &field.owner);
                }
                Place::Item { container, key, is_byte: false }
            }
            _ => return Err(mismatch()),
        };
        if name == "ldfld" {
            let part = self.load(place, ty)?;
            return self.push_field(part, field);
        }
        self.access(place, ty, value, name == "ldflda")
    }

    /// nccs stores null for an enum field that was never set, which is to read as zero.
    fn push_field(&mut self, value: Value, field: &Field) -> Result<()> {
        let may_be_unset = self.out.code.dialect == Dialect::N3
            && self.type_system.is_enum(&field.ty)
            && field.owner.id().is_some_and(|id| id.is_users());
        let value = if may_be_unset { self.out.code.or_else(value, 0) } else { value };
        self.push(value, &field.ty)
    }

    /// Records that a field or a property of `object` is set here, unless that only initialises it.
    /// A setter is counted at its call site.
    pub fn note_change_of_object(&mut self, object: Value, class: &Ty) {
        let name = self.type_system.method_name(self.method);
        let is_own_setup =
            (name == ".ctor" || name.starts_with("set_")) && self.method.owner == *class;
        if self.type_system.is_record(class) && !is_own_setup && !self.new_objects.contains(&object)
        {
            self.out.watch(object, Watch::Changed);
        }
    }

    fn access(
        &mut self,
        place: Place,
        ty: &Ty,
        stored: Option<Value>,
        is_address: bool,
    ) -> Result<()> {
        match stored {
            Some(value) => self.store(place, ty, value),
            None if is_address => self.push_address(place, ty),
            None => self.push_loaded(place, ty),
        }
    }

    /// `ldelem`, `ldelema` and `stelem`.
    pub fn access_element(&mut self, family: &str, named: Option<Ty>) -> Result<()> {
        let stored = (family == "stelem").then(|| self.pop()).transpose()?;
        let (key, array) = (self.pop_index()?, self.pop()?);
        let ty = match (&array, named) {
            (_, Some(ty)) => ty,
            (Entry::Item(_, Ty::Array(element)), _) => (**element).clone(),
            _ => self.type_system.core("System.Object"),
        };
        self.access_index(self.item(&array)?, key, &ty, stored, family == "ldelema")
    }

    pub fn access_index(
        &mut self,
        container: Value,
        key: Value,
        ty: &Ty,
        stored: Option<Entry>,
        is_address: bool,
    ) -> Result<()> {
        let value = stored.map(|entry| self.value_as(&entry, ty)).transpose()?;
        self.check_not_null(container)?;
        self.out.check_index(container, key)?;
        let place =
            Place::Item { container, key, is_byte: self.type_system.is_buffer(&ty.array()) };
        if is_address && self.type_system.shape(ty)? != Shape::Struct && !self.is_next_a_read() {
            // Taking the address of an element that is not there throws.
            self.read(&place);
        }
        self.access(place, ty, value, is_address)
    }

    /// The methods of an array of several dimensions, which is an array of arrays.
    pub fn access_grid(&mut self, grid: &Ty, method: &str) -> Result<()> {
        let &Ty::Grid(ref element, rank @ (2 | 3)) = grid else {
            fail!("an array can have at most three dimensions; use an array of arrays")
        };
        let stored = (method == "Set").then(|| self.pop()).transpose()?;
        let mut indices = (0..rank).map(|_| self.pop_index()).collect::<Result<Vec<_>>>()?;
        indices.reverse();
        if method == ".ctor" {
            let value = self.out.runtime_value(&format!("Grid{rank}"), grid.args(), &indices)?;
            let is_positive =
                |&length: &Value| self.out.code.function.small_constant(length) > Some(0);
            let has_rows = indices[..rank - 1].iter().all(is_positive);
            let value = if has_rows { value } else { self.out.mark(value, Mark::MaybeWithoutRows) };
            self.note_lengths(value, &indices);
            return self.push(value, grid);
        }
        let mut container = self.pop().and_then(|entry| self.item(&entry))?;
        self.check_not_null(container)?;
        for &index in &indices[..rank - 1] {
            self.out.check_index(container, index)?;
            container = self.out.item(container, index, false);
        }
        self.access_index(container, indices[rank - 1], element, stored, method == "Address")
    }

    pub fn note_lengths(&mut self, array: Value, lengths: &[Value]) {
        let known = lengths
            .iter()
            .map(|&it| usize::try_from(self.out.code.function.small_constant(it)?).ok());
        self.lengths.extend(known.collect::<Option<Vec<_>>>().map(|lengths| (array, lengths)));
    }

    /// Fills a new array from the assembly's constant data.
    pub fn initialize_array(&mut self) -> Result<()> {
        let (Entry::FieldHandle(field), Entry::Item(array, ty)) = (self.pop()?, self.pop()?) else {
            return Err(mismatch());
        };
        let (Some(lengths), [element]) = (self.lengths.get(&array).cloned(), ty.args()) else {
            return Err(mismatch());
        };
        let mut data = self.type_system.assemblies[field.assembly].data(field.token())?;
        let shape = self.type_system.shape(element)?;
        let count = lengths.iter().fold(1_usize, |count, &length| count.saturating_mul(length));
        let is_buffer = self.type_system.is_buffer(&ty);
        let code = &mut self.out.code;
        let (op, items) = if is_buffer {
            (Op::Convert(pila_neo_format::ItemType::Buffer), vec![code.constant(data.take(count)?)])
        } else if count > 2_048 {
            fail!("the array has more items than the 2,048 that NeoVM can hold; use a byte array");
        } else {
            let read = |_| {
                Ok(code.constant(match shape {
                    Shape::Int(width) => {
                        Const::from(width.wrap(data.unsigned(width.bits as usize / 8)?.into()))
                    }
                    _ => (data.byte()? != 0).into(),
                }))
            };
            (
                Op::Pack(pila_neo_format::ItemType::Array),
                (0..count).map(read).collect::<Result<_>>()?,
            )
        };
        if let [.., row_length] = lengths[..]
            && lengths.len() > 1
        {
            for (position, &item) in items.iter().enumerate() {
                let row = position / row_length;
                let plane = if let [_, rows, _] = lengths[..] {
                    code.peek(array, row / rows)
                } else {
                    array
                };
                let row = code.peek(plane, row % lengths[lengths.len() - 2]);
                code.set_field(row, position % row_length, item);
            }
            return Ok(());
        }
        let is_patched = code.patch_last(|_, last| {
            (last.op, last.args) = (op, items);
            last.result == Some(array)
        });
        is_patched
            .then_some(())
            .ok_or_else(|| Error::damaged("an array is initialised long after it is made"))
    }

    pub fn push_length(&mut self) -> Result<()> {
        let array = self.pop().and_then(|entry| self.item(&entry))?;
        self.check_not_null(array)?;
        self.stack.push(Entry::Int(Int::small(self.out.code.value(Prim::Size, &[array]))));
        Ok(())
    }

    /// `ldsfld`, `ldsflda` and `stsfld`.
    pub fn access_static(&mut self, name: &str, field: &Field) -> Result<()> {
        let type_system = self.type_system;
        let field_name = self.type_system.field_name(field);
        let event = crate::dotnet::contract::event_named(type_system, &field.owner, field_name)?;
        let is_preset = type_system.method_name(self.method) == ".cctor"
            && self.out.program.initial_value(field)?.is_some();
        let is_cache = is_delegate_cache(field_name, type_system.name(&field.owner));
        match (name, event) {
            ("stsfld", event) if event.is_some() || is_cache || is_preset => {
                return self.pop().map(drop);
            }
            // `= default` on a field whose value comes from an attribute. The default is discarded.
            ("ldsflda", None) if is_preset && self.is_next("initobj") => {
                let scratch = self.out.code.function.new_variable();
                return self.push_address(Place::Var(scratch), &field.ty);
            }
            (_, Some(event)) => return self.push_event(event, &field.ty),
            _ if is_cache => return self.push_null(),
            ("ldsflda", _) if type_system.name(&field.owner) == super::spans::DETAILS => {
                self.stack.push(Entry::FieldHandle(field.clone()));
                return Ok(());
            }
            _ => {}
        }
        let value = (name == "stsfld").then(|| self.pop_as(&field.ty)).transpose()?;
        if field.owner != self.method.owner || type_system.method_name(self.method) != ".cctor" {
            self.out.construct_type(&field.owner)?;
        }
        let id = self.out.program.static_of(field)?;
        let mut place = Place::Static(id, field.clone());
        if self.out.program.discoveries.has(Discovery::BoxedStatic(field.clone())) {
            place = Place::Item {
                container: self.read(&place),
                key: self.out.code.constant(0),
                is_byte: false,
            };
        }
        if let ("ldsfld", "System.String", Some(Const::Bytes(text))) =
            (name, type_system.name(&field.ty), self.out.program.initial_value(field)?)
        {
            let loaded = self.read(&place);
            let marked = self.out.mark_literal(loaded, &String::from_utf8_lossy(&text));
            return self.push(marked, &field.ty);
        }
        self.access(place, &field.ty, value, name == "ldsflda")
    }
}
