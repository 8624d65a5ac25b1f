//! What each IL instruction does.

use pila_neo_format::{Dialect, ItemType};

use super::{
    Discovery,
    entry::{Entry, mismatch},
    flows::Mark,
    integers::Int,
    memory::Place,
    method::MethodTranslator,
};
use crate::{
    dotnet::{
        model::{Shape, Ty},
        read::{Token, il::Instruction, table},
    },
    error::{Error, Result, fail},
    front::{NO_FLOATS, flow::Follower},
    ir::{Const, Exit, Op, Prim, Value},
};

impl MethodTranslator<'_, '_> {
    /// Translates one instruction, and returns whether control falls through to the next.
    pub fn execute(&mut self, instruction: &Instruction) -> Result<bool> {
        let family = instruction.family();
        let next = instruction.end;
        match (family, instruction.targets()) {
            ("br", &[target]) => self.goto(target)?,
            ("brfalse", &[target]) if self.would_miss_empty_label(target) => {
                self.pop()?;
                return Ok(true);
            }
            ("brtrue" | "brfalse", &[target]) => {
                let condition = match self.pop()? {
                    Entry::Int(int) => {
                        let number = int.exact(&mut self.out.code);
                        let zero = self.out.code.constant(0);
                        self.compare_maybe_null(Prim::NumNe, number, zero)
                    }
                    entry => self.boolean(&entry)?,
                };
                self.branch(condition, family == "brtrue", target, next)?;
            }
            ("beq" | "bne" | "bge" | "bgt" | "ble" | "blt", &[target]) => {
                let condition = self.compare(&family[1..], instruction.has_suffix("un"))?;
                self.branch(condition, true, target, next)?;
            }
            ("switch", targets) => {
                let index = self.pop_case(targets.len())?;
                let cases: Vec<_> =
                    (0..).zip(targets.iter().copied()).filter(|case| case.1 != next).collect();
                self.switch(index, &cases, next)?;
            }
            ("ret", _) => {
                let result = self
                    .signature
                    .has_result()
                    .then(|| self.pop_as(&self.signature.result.clone()))
                    .transpose()?;
                self.out.code.exit(Exit::Return(result));
            }
            ("leave", &[target]) => self.leave(instruction.offset, target)?,
            ("throw", _) => self.throw()?,
            ("rethrow" | "endfinally" | "endfilter", _) => self.end_handler(instruction)?,
            _ => return self.step(instruction).map(|()| true),
        }
        Ok(false)
    }

    fn step(&mut self, instruction: &Instruction) -> Result<()> {
        let type_system = self.type_system;
        let context = self.method.context();
        let family = instruction.family();
        let token = instruction.token().unwrap_or(Token(0, 0));
        let (ty, field) = (
            || type_system.resolve_type(context, token),
            || type_system.resolve_field(context, token),
        );
        if instruction.uses_floats() {
            fail!("{NO_FLOATS}");
        }
        match family {
            "nop" | "break" | "volatile" | "tail" | "readonly" | "unaligned" => {}
            "dup" => {
                let top = self.pop()?;
                self.stack.extend([top.clone(), top]);
            }
            "pop" => _ = self.pop()?,
            "ldnull" => self.push_null()?,
            "ldc" => {
                let int = Int::constant(
                    &mut self.out.code,
                    instruction.number(),
                    instruction.has_suffix("i8"),
                );
                self.stack.push(Entry::Int(int));
            }
            "ldstr" => {
                let text = type_system.assemblies[context.assembly].metadata.literal(token.1)?;
                let text = self.out.string_literal(&type_system.fill(&text)?);
                self.push(text, &type_system.core("System.String"))?;
            }
            "ldarg" | "ldarga" | "starg" | "ldloc" | "ldloca" | "stloc" => {
                self.access_local(instruction)?
            }
            "add" | "sub" | "mul" | "div" | "rem" | "and" | "or" | "xor" | "shl" | "shr" => {
                self.binary(instruction)?
            }
            "neg" | "not" => self.unary(instruction)?,
            "conv" => self.convert(instruction)?,
            "ceq" | "cgt" | "clt" => {
                let answer = self.compare(&family[1..], instruction.has_suffix("un"))?;
                self.stack.push(Entry::Bool(answer));
            }
            "ldind" | "ldobj" => {
                let (place, ty) = self.pop_place()?;
                let value = self.load(place, &ty)?;
                let value = self.note_primitive(value, &ty)?;
                self.push(value, &ty)?;
            }
            "stind" | "stobj" | "initobj" => {
                let stored = (family != "initobj").then(|| self.pop()).transpose()?;
                let (place, ty) = self.pop_place()?;
                let value =
                    stored.map_or_else(|| Ok(None), |it| self.value_as(&it, &ty).map(Some))?;
                let value = value.map_or_else(|| self.out.default(&ty), Ok)?;
                let value = self.note_primitive(value, &ty)?;
                self.store(place, &ty, value)?;
            }
            "ldfld" | "ldflda" | "stfld" => self.access_field(family, &field()?)?,
            "ldsfld" | "ldsflda" | "stsfld" => self.access_static(family, &field()?)?,
            "ldelem" | "ldelema" | "stelem" => {
                self.access_element(family, instruction.token().map(|_| ty()).transpose()?)?
            }
            "ldlen" => self.push_length()?,
            "newarr" => {
                let element = ty()?;
                let length = self.pop_index()?;
                let array = self.out.new_array(&element, length)?;
                self.note_lengths(array, &[length]);
                self.push(array, &element.array())?;
            }
            "box" => self.box_value(&ty()?)?,
            "unbox" | "castclass" => self.cast(&ty()?, instruction.name == "unbox")?,
            "isinst" => self.test_type(&ty()?)?,
            "constrained" => self.constraint = Some(ty()?),
            "call" | "callvirt" | "newobj" => self.call(family, token)?,
            "ldftn" | "ldvirtftn" => {
                if family == "ldvirtftn" {
                    self.pop()?;
                }
                let method = type_system.resolve_method(context, token)?;
                let method = self
                    .constraint
                    .take()
                    .map_or(Ok(None), |it| type_system.implementation(&it, &method))?
                    .unwrap_or(method);
                self.stack.push(Entry::Function(method, family == "ldvirtftn"));
            }
            "ldtoken" if token.0 == table::FIELD => self.stack.push(Entry::FieldHandle(field()?)),
            "ldtoken"
                if matches!(token.0, table::TYPE_DEF | table::TYPE_REF | table::TYPE_SPEC) =>
            {
                self.stack.push(Entry::TypeHandle(ty()?))
            }
            "ldtoken" => fail!("items carry no class, so there is no reflection; use a delegate"),
            _ => fail!(
                "NeoVM has no pointers or raw memory, which `{}` needs; use an array",
                instruction.name
            ),
        }
        Ok(())
    }

    pub fn push_null(&mut self) -> Result<()> {
        let null = self.out.code.constant(Const::Null);
        self.push(null, &Ty::Null)
    }

    fn access_local(&mut self, instruction: &Instruction) -> Result<()> {
        let index = self.local_index(instruction);
        let (place, ty) = self
            .locals
            .get(index)
            .cloned()
            .ok_or_else(|| Error::damaged("a method uses a local that it lacks"))?;
        let is_value_this = index == 0
            && self.signature.has_this
            && self.type_system.shape(&ty)? != Shape::Reference;
        match instruction.name {
            "starg" | "stloc" => {
                let value = self.pop_as(&ty)?;
                self.store(place, &ty, value)
            }
            "ldarga" | "ldloca" => self.push_address(place, &ty),
            _ if is_value_this => self.push_address(place, &ty),
            _ => self.push_loaded(place, &ty),
        }
    }

    fn box_value(&mut self, ty: &Ty) -> Result<()> {
        let value = self.pop_as(ty)?;
        let entry = match self.type_system.shape(ty)? {
            Shape::Struct => Entry::Boxed(self.out.allocate(ty, Some(value))?, ty.clone()),
            Shape::Nullable => {
                let value = self.mark_box(value, ty.args().first().ok_or_else(mismatch)?);
                Entry::Item(value, self.type_system.core("System.Object"))
            }
            Shape::Reference | Shape::ByRef => Entry::Item(value, ty.clone()),
            _ => {
                self.out.program.hierarchy.instantiate(ty);
                Entry::Boxed(self.mark_box(value, ty), ty.clone())
            }
        };
        self.stack.push(entry);
        Ok(())
    }

    /// The libraries box numbers only to use their bytes, so their boxes are not marked.
    fn mark_box(&mut self, value: Value, ty: &Ty) -> Value {
        if self.method.is_users() { self.out.mark(value, Mark::Type(ty.clone())) } else { value }
    }

    /// A struct's value, from its box. Only a box that has a tag or can change needs to be copied.
    fn unbox_struct(&mut self, ty: &Ty, boxed: Value) -> Result<Value> {
        let out = &mut self.out;
        if !out.program.discoveries.has(Discovery::Tagged(ty.clone())) {
            return if out.program.is_mutable(ty)? { out.copy(ty, boxed) } else { Ok(boxed) };
        }
        if !out.may_be_foreign(ty, boxed) || out.code.dialect == Dialect::Legacy {
            return out.build_declared(ty, Some(boxed), 0);
        }
        // A box with a tag is an Array. A Struct has no tag to remove.
        let has_no_tag = out.code.value(Op::IsType(ItemType::Struct), &[boxed]);
        let join = out.code.new_block();
        let [whole, declared] = out.code.branch(has_no_tag);
        for (block, is_whole) in [(whole, true), (declared, false)] {
            let Some(block) = block else { continue };
            out.code.block = block;
            let copy = if is_whole {
                out.copy_whole(ty, boxed, 0)?
            } else {
                out.build_declared(ty, Some(boxed), 0)?
            };
            out.code.jump(join, &[copy]);
        }
        out.code.block = join;
        Ok(out.code.add_param(join))
    }

    /// Items carry no class, so a cast checks nothing but the size of a hash or a key.
    fn cast(&mut self, ty: &Ty, is_address: bool) -> Result<()> {
        let entry = self.pop()?;
        let value = self.item(&entry)?;
        if let Entry::Item(_, from) = &entry {
            self.out.check_cast(value, from, ty)?;
        }
        match (is_address, self.type_system.shape(ty)?) {
            (true, Shape::Struct) => {
                self.push_address(Place::Cell { cell: value, is_own: false }, ty)
            }
            (true, _) => {
                let container = self.out.code.array(&[value]);
                let key = self.out.code.constant(0);
                self.push_address(Place::Item { container, key, is_byte: false }, ty)
            }
            (_, Shape::Struct) => self.unbox_struct(ty, value).and_then(|it| self.push(it, ty)),
            (_, shape)
                if shape.is_scalar() && shape != Shape::Nullable
                    || self.type_system.name(ty) == "System.String" =>
            {
                let primitive = self.out.as_primitive(value);
                self.push(primitive, ty)
            }
            _ => self.push(value, ty),
        }
    }

    /// Tells the value-flow analysis that `value` is not an object, if `ty` is a number or a
    /// string. The analysis cannot see which field a `ref` refers to, and would otherwise mix the
    /// value with all the other fields.
    fn note_primitive(&mut self, value: Value, ty: &Ty) -> Result<Value> {
        let is_primitive =
            self.type_system.shape(ty)?.is_scalar() || self.type_system.name(ty) == "System.String";
        Ok(if is_primitive { self.out.as_primitive(value) } else { value })
    }

    fn test_type(&mut self, wanted: &Ty) -> Result<()> {
        let entry = self.pop()?;
        let type_system = self.type_system;
        let wanted = if type_system.shape(wanted)? == Shape::Nullable {
            wanted.args().first().ok_or_else(mismatch)?
        } else {
            wanted
        };
        let value = self.item(&entry)?;
        let answer = match &entry {
            Entry::Item(_, ty) | Entry::Boxed(_, ty) if type_system.is_subtype(ty, wanted)? => {
                self.stack.push(entry);
                return Ok(());
            }
            Entry::Boxed(..) => return self.push_null(),
            _ if self.is_unchecked_as(value, wanted)? => return self.push(value, wanted),
            _ => self.out.is_instance(value, wanted, self.method.is_users())?,
        };
        let null = self.out.code.constant(Const::Null);
        let result = self.out.code.choose(answer, |_| value, null);
        let is_class = type_system.shape(wanted)? == Shape::Reference;
        self.push(
            result,
            &if is_class { wanted.clone() } else { type_system.core("System.Object") },
        )
    }
}
