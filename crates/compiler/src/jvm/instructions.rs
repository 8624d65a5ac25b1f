//! What each instruction of the bytecode does.

use cafebabe::{
    ClassAccessFlags, FieldAccessFlags,
    bytecode::{Opcode, PrimitiveArrayType},
    constant_pool::{LiteralConstant, Loadable, MemberRef, ObjectArrayType},
};
use pila_neo_format::{Dialect, ItemType};

use super::{
    annotations::Annotated,
    booleans::to_boolean,
    classes::{class_in, plain, split_descriptor},
    contract::event,
    flows::Mark,
    handlers::Indexed,
    library_calls::BOXES,
    method::{Entry, MethodTranslator},
    program::{constant, item_type},
    releases::ASSERT_ABORTS,
};
use crate::{
    error::{Error, Result, fail},
    front::{NO_FLOATS, NO_THREADS, flow::Follower, legacy_bytes},
    ir::{Builder, Const, Exit, Note, Op, Prim, Value, Width},
};

fn descriptor_of(ty: &ObjectArrayType<'_>) -> String {
    match ty {
        ObjectArrayType::ArrayType(descriptor) => plain(descriptor),
        ObjectArrayType::BinaryName(name) => format!("L{};", plain(name)),
    }
}

impl MethodTranslator<'_, '_, '_> {
    /// Translates one instruction, and returns whether control falls through to `next`.
    pub fn execute(&mut self, opcode: &Opcode<'_>, offset: usize, next: usize) -> Result<bool> {
        use Opcode::*;
        let at = |jump: &i32| offset.wrapping_add_signed(*jump as isize);
        if let Some((condition, expected, jump)) = self.condition(opcode)? {
            return self.branch(condition, expected, at(&jump), next).map(|()| false);
        }
        match opcode {
            Goto(jump) => self.goto(at(jump))?,
            Tableswitch(table) => {
                let cases: Vec<_> = (table.low.into()..)
                    .zip(table.jumps.iter().map(at))
                    .filter(|it| it.1 != at(&table.default))
                    .collect();
                self.pop().and_then(|value| self.switch(value, &cases, at(&table.default)))?;
            }
            Lookupswitch(table) => {
                let cases: Vec<_> = table
                    .match_offsets
                    .iter()
                    .map(|(case, jump)| ((*case).into(), at(jump)))
                    .collect();
                self.pop().and_then(|value| self.switch(value, &cases, at(&table.default)))?;
            }
            Return => {
                let this = self.local(0).0;
                let item = self.makes_item.then(|| self.code.load(this));
                self.code.exit(Exit::Return(item));
            }
            Ireturn | Lreturn | Areturn => {
                let descriptor = split_descriptor(self.method.descriptor).1;
                let mut result = self.pop_as(descriptor)?;
                // The library's tests stand for neow3j's opcodes, which give Booleans.
                if descriptor == "Z" && !self.method.class.is_users {
                    result = to_boolean(&mut self.code, result);
                }
                self.code.exit(Exit::Return(Some(result)));
            }
            Athrow => {
                // `throw` aborts if it knows that it has an `AssertionError`.
                if let Some(Entry::Item(_, descriptor)) = self.stack.last_mut()
                    && self.program.classes.release < ASSERT_ABORTS
                {
                    *descriptor = "".into();
                }
                self.throw()?;
            }
            _ => return self.step(opcode, offset).map(|()| true),
        }
        Ok(false)
    }

    /// For a conditional jump: the value that it tests, the truth value on which it jumps, and the
    /// jump's distance.
    fn condition(&mut self, opcode: &Opcode<'_>) -> Result<Option<(Value, bool, i32)>> {
        use Opcode::*;
        let (prim, jump) = match *opcode {
            Ifeq(jump) | IfIcmpeq(jump) => (Prim::NumEq, jump),
            Ifne(jump) | IfIcmpne(jump) => (Prim::NumNe, jump),
            Iflt(jump) | IfIcmplt(jump) => (Prim::Lt, jump),
            Ifle(jump) | IfIcmple(jump) => (Prim::Le, jump),
            Ifgt(jump) | IfIcmpgt(jump) => (Prim::Gt, jump),
            Ifge(jump) | IfIcmpge(jump) => (Prim::Ge, jump),
            IfAcmpeq(jump) | IfAcmpne(jump) => (Prim::Equal, jump),
            Ifnull(jump) | Ifnonnull(jump) => (Prim::IsNull, jump),
            _ => return Ok(None),
        };
        let args = match (self.pop_entry()?, opcode) {
            (Entry::Comparison(left, right), _) => vec![left, right],
            // As with neow3j, null counts as zero here, which is what a missing stored number is.
            (entry, Ifeq(_) | Ifne(_)) => {
                return Ok(Some((self.value_as(&entry, "")?, prim == Prim::NumNe, jump)));
            }
            (entry, Ifnull(_) | Ifnonnull(_)) => vec![self.value_as(&entry, "")?],
            (entry, Iflt(_) | Ifle(_) | Ifgt(_) | Ifge(_)) => {
                vec![self.value_as(&entry, "")?, self.code.constant(0)]
            }
            (entry, _) => vec![self.pop()?, self.value_as(&entry, "")?],
        };
        Ok(Some((
            self.code.value(prim, &args),
            !matches!(opcode, IfAcmpne(_) | Ifnonnull(_)),
            jump,
        )))
    }

    fn step(&mut self, opcode: &Opcode<'_>, offset: usize) -> Result<()> {
        use Opcode::*;
        match *opcode {
            Nop => Ok(()),
            AconstNull => self.push_constant(Const::Null, ""),
            IconstM1 => self.push_constant(-1, "I"),
            Iconst0 | Iconst1 => {
                let (constant, descriptor) = self.zero_or_one(matches!(opcode, Iconst1), offset);
                self.push_constant(constant, descriptor)
            }
            Iconst2 => self.push_constant(2, "I"),
            Iconst3 => self.push_constant(3, "I"),
            Iconst4 => self.push_constant(4, "I"),
            Iconst5 => self.push_constant(5, "I"),
            Lconst0 => self.push_constant(0, "J"),
            Lconst1 => self.push_constant(1, "J"),
            Bipush(number) => self.push_constant(i32::from(number), "I"),
            Sipush(number) => self.push_constant(i32::from(number), "I"),
            Ldc(ref loadable) | LdcW(ref loadable) | Ldc2W(ref loadable) => match loadable {
                Loadable::LiteralConstant(LiteralConstant::String(text)) => {
                    self.string_literal(text).and_then(|value| self.push(value, ""))
                }
                Loadable::LiteralConstant(it) => self.push_constant(
                    constant(it)?,
                    if matches!(it, LiteralConstant::Long(_)) { "J" } else { "" },
                ),
                // A class literal in an initialiser serves only to ask whether assertions are
                // enabled.
                Loadable::ClassInfo(name) if self.method.info.name == "<clinit>" => {
                    self.push_constant(&**name, "")
                }
                // An enum hands its class to `Enum.valueOf`, which takes its values instead.
                Loadable::ClassInfo(name)
                    if self.method.info.name == "valueOf"
                        && self.method.class.is(ClassAccessFlags::ENUM) =>
                {
                    let values =
                        self.program.classes.method(name, "values", &format!("()[L{name};"))?;
                    let array = self.program.call(&mut self.code, values, &[])?;
                    array.map_or(Ok(()), |array| self.push(array, ""))
                }
                _ => fail!(
                    "items carry no class, so there is no reflection; use an interface or instanceof"
                ),
            },
            Aload(0) if self.makes_item && self.local(0).1.is_empty() => {
                self.stack.push(Entry::Unmade(usize::MAX));
                Ok(())
            }
            Iload(slot) | Lload(slot) | Aload(slot) => {
                let (variable, known) = self.local(slot).clone();
                let is_array = matches!(opcode, Aload(_));
                let value = self.code.load(variable);
                self.push(
                    value,
                    if matches!(opcode, Lload(_)) {
                        "J"
                    } else if is_array && known.starts_with('[') {
                        &known
                    } else {
                        ""
                    },
                )
            }
            Istore(slot) | Lstore(slot) | Astore(slot) => {
                let entry = self.pop_entry()?;
                let value = self.value_as(&entry, "")?;
                let local = self.local(slot);
                local.1 = entry.descriptor().into();
                let variable = local.0;
                self.code.store(variable, value);
                Ok(())
            }
            Iinc(slot, amount) => {
                let variable = self.local(slot).0;
                let old = self.code.load(variable);
                let new = self.code.with(Prim::Add, old, i32::from(amount));
                self.code.store(variable, new);
                Ok(())
            }
            Pop | Pop2 | Dup | DupX1 | DupX2 | Dup2 | Dup2X1 | Dup2X2 | Swap => {
                self.shuffle(opcode)
            }
            I2l => self.pop().and_then(|value| self.push(value, "J")),
            L2i | I2b | I2c | I2s => self.pop().and_then(|value| self.push(value, "I")),
            Lcmp => {
                let (right, left) = (self.pop()?, self.pop()?);
                self.stack.push(Entry::Comparison(left, right));
                Ok(())
            }
            Iaload | Laload | Aaload | Baload | Caload | Saload => self.load_element(opcode),
            Iastore | Lastore | Aastore | Bastore | Castore | Sastore => {
                self.store_element(matches!(opcode, Bastore))
            }
            Arraylength => {
                let array = self.pop()?;
                self.check_not_null(array)?;
                let length = self.code.value(Prim::Size, &[array]);
                self.push(length, "I")
            }
            Newarray(PrimitiveArrayType::Float | PrimitiveArrayType::Double) => {
                fail!("{NO_FLOATS}")
            }
            Newarray(PrimitiveArrayType::Byte) => self.new_array("[B", 1),
            Newarray(PrimitiveArrayType::Boolean) => self.new_array("[Z", 1),
            Newarray(PrimitiveArrayType::Char) => self.new_array("[C", 1),
            Newarray(PrimitiveArrayType::Short) => self.new_array("[S", 1),
            Newarray(PrimitiveArrayType::Long) => self.new_array("[J", 1),
            Newarray(PrimitiveArrayType::Int) => self.new_array("[I", 1),
            Anewarray(ref element) => self.new_array(&format!("[{}", descriptor_of(element)), 1),
            Multianewarray(ref ty, dimensions) => {
                self.new_array(&descriptor_of(ty), dimensions.into())
            }
            New(ref class) if self.program.classes.is_item(&plain(class)) => {
                self.use_class(&plain(class))?;
                self.stack.push(Entry::Unmade(offset));
                Ok(())
            }
            New(ref class) => {
                self.use_class(&plain(class))?;
                let object = self.program.allocate(&mut self.code, &plain(class))?;
                self.push(object, &format!("L{};", plain(class)))
            }
            Checkcast(ref ty) => {
                let value = self.pop()?;
                let descriptor = descriptor_of(ty);
                // The library casts only what it has tested, so no object of the user's gets past this.
                let is_tested_box = !self.method.class.is_users
                    && class_in(&descriptor).is_some_and(|it| BOXES.contains(&it));
                let value = if is_tested_box || descriptor == "Ljava/lang/String;" {
                    self.code.value(Op::Note(Note::Primitive), &[value])
                } else {
                    self.note_type(value, &descriptor)
                };
                self.push(value, &descriptor)
            }
            Instanceof(ref ty) => {
                let answer =
                    self.pop().and_then(|value| self.is_instance(value, &descriptor_of(ty)))?;
                self.push(answer, "Z")
            }
            Getfield(ref member) | Putfield(ref member) => {
                self.access_field(member, matches!(opcode, Putfield(_)))
            }
            Getstatic(ref member) | Putstatic(ref member) => {
                self.access_static(member, matches!(opcode, Putstatic(_)))
            }
            Invokestatic(ref member)
            | Invokespecial(ref member)
            | Invokevirtual(ref member)
            | Invokeinterface(ref member, _) => self.invoke(opcode, member, offset),
            Invokedynamic(ref site) => self.invoke_dynamic(site, offset),
            Monitorenter | Monitorexit => fail!("{NO_THREADS}"),
            Jsr(_) | Ret(_) | Breakpoint | Impdep1 | Impdep2 => {
                fail!("it has an instruction from before Java 7; compile it again")
            }
            _ => self.arithmetic(opcode),
        }
    }

    fn push_constant(&mut self, constant: impl Into<Const>, descriptor: &str) -> Result<()> {
        let value = self.code.constant(constant);
        self.push(value, descriptor)
    }

    fn arithmetic(&mut self, opcode: &Opcode<'_>) -> Result<()> {
        use Opcode::*;
        let is_long = matches!(
            opcode,
            Ladd | Lsub | Lmul | Ldiv | Lrem | Lneg | Land | Lor | Lxor | Lshl | Lshr | Lushr
        );
        let prim = match opcode {
            Iadd | Ladd => Prim::Add,
            Isub | Lsub => Prim::Sub,
            Imul | Lmul => Prim::Mul,
            Idiv | Ldiv => Prim::Div,
            Irem | Lrem => Prim::Mod,
            Ineg | Lneg => Prim::Negate,
            Iand | Land => Prim::And,
            Ior | Lor => Prim::Or,
            Ixor | Lxor => Prim::Xor,
            Ishl | Lshl => Prim::Shl,
            Ishr | Lshr => Prim::Shr,
            Iushr | Lushr => {
                // An unsigned shift differs from a signed one only for a negative number, which is
                // first reduced to its Java width.
                let count = self.pop()?;
                let value = self.pop()?;
                let width = Width::unsigned(if is_long { 64 } else { 32 });
                let tests =
                    [self.code.with(Prim::Lt, value, 0), self.code.with(Prim::NumNe, count, 0)];
                let needs_width = self.code.value(Prim::BoolAnd, &tests);
                let unsigned = self.code.choose(
                    needs_width,
                    |code| code.value(Op::Wrap(width), &[value]),
                    value,
                );
                self.stack.extend([unsigned, count].map(|it| Entry::Item(it, "".into())));
                Prim::Shr
            }
            _ => fail!("{NO_FLOATS}"),
        };
        self.calculate(prim, if is_long { "J" } else { "I" })
    }

    fn calculate(&mut self, prim: Prim, descriptor: &str) -> Result<()> {
        let mut args = (0..prim.arity()).map(|_| self.pop()).collect::<Result<Vec<_>>>()?;
        args.reverse();
        if let (Prim::Div | Prim::Mod, &[_, divisor]) = (prim, &args[..]) {
            self.check_divisor(divisor)?;
        }
        let result = self.code.value(prim, &args);
        self.push(result, descriptor)
    }

    /// Pops the entries that make up this many of the JVM's stack words.
    fn pop_words(&mut self, words: usize) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut taken = 0;
        while taken < words {
            entries.insert(0, self.pop_entry()?);
            taken += 1 + usize::from(entries[0].is_wide());
        }
        Ok(entries)
    }

    fn shuffle(&mut self, opcode: &Opcode<'_>) -> Result<()> {
        use Opcode::*;
        let top =
            self.pop_words(if matches!(opcode, Pop2 | Dup2 | Dup2X1 | Dup2X2) { 2 } else { 1 })?;
        let below = self.pop_words(
            usize::from(matches!(opcode, Swap | DupX1 | Dup2X1))
                + 2 * usize::from(matches!(opcode, DupX2 | Dup2X2)),
        )?;
        self.stack.extend(match opcode {
            Pop | Pop2 => Vec::new(),
            Swap => [top, below].concat(),
            _ => [top.clone(), below, top].concat(),
        });
        Ok(())
    }

    fn pop_element(&mut self) -> Result<(Value, Value, String)> {
        let (index, entry) = (self.pop()?, self.pop_entry()?);
        let array = self.value_as(&entry, "")?;
        self.check_not_null(array)?;
        self.program.check_index(&mut self.code, Indexed::Array, array, index)?;
        Ok((array, index, entry.descriptor().strip_prefix('[').unwrap_or_default().into()))
    }

    fn load_element(&mut self, opcode: &Opcode<'_>) -> Result<()> {
        let (array, index, element) = self.pop_element()?;
        let is_byte = matches!(opcode, Opcode::Baload) && element != "Z";
        let op = if is_byte && self.code.dialect == Dialect::Legacy {
            Op::ByteAt
        } else {
            Prim::PickItem.into()
        };
        let item = self.code.value(op, &[array, index]);
        let mut item = self.note_type(item, &element);
        if is_byte {
            item = self.code.value(Op::Wrap(Width::signed(8)), &[item]);
        }
        if is_byte && self.code.dialect == Dialect::N3 && self.method.class.is_users {
            item = self.program.mark(&mut self.code, item, Mark::SignedByte);
        }
        self.push(item, if matches!(opcode, Opcode::Laload) { "J" } else { &element })
    }

    /// One instruction serves arrays of bytes and of Booleans.
    fn store_element(&mut self, is_narrow: bool) -> Result<()> {
        let entry = self.pop_entry()?;
        let (array, index, element) = self.pop_element()?;
        let mut value = self.value_as(&entry, &element)?;
        if element == "B" && self.code.dialect == Dialect::Legacy {
            let byte = self.code.with(Prim::And, value, 255);
            let changed = legacy_bytes::write(&mut self.code, array, index, byte);
            for entry in &mut self.stack {
                if let Entry::Item(held, _) = entry
                    && *held == array
                {
                    *held = changed;
                }
            }
            return Ok(());
        }
        if is_narrow && element != "Z" {
            // Since Gorgon, a buffer takes no negative byte.
            let given = value;
            let byte = self.code.with(Prim::And, value, 255);
            value = byte;
            if element.is_empty() {
                let holds_booleans = self.code.value(Op::IsType(ItemType::Array), &[array]);
                value = self.code.choose(holds_booleans, |_| given, byte);
            }
        }
        self.code.effect(Prim::SetItem, &[array, index, value]);
        Ok(())
    }

    fn new_array(&mut self, descriptor: &str, dimensions: usize) -> Result<()> {
        fn make(code: &mut Builder, descriptor: &str, lengths: &[Value]) -> Value {
            let element = descriptor.strip_prefix('[').unwrap_or_default();
            let array = if element == "B" {
                legacy_bytes::new_buffer(code, lengths[0])
            } else {
                code.new_array(item_type(element), lengths[0])
            };
            if lengths.len() > 1 {
                let header = code.new_block();
                let zero = code.constant(0);
                code.jump(header, &[zero]);
                code.block = header;
                let index = code.add_param(header);
                let is_within = code.value(Prim::Lt, &[index, lengths[0]]);
                code.when(is_within, true, |code| {
                    let row = make(code, element, &lengths[1..]);
                    let next = code.with(Prim::Add, index, 1);
                    code.effect(Prim::SetItem, &[array, index, row]);
                    code.jump(header, &[next]);
                });
            }
            array
        }
        let mut lengths = (0..dimensions.max(1)).map(|_| self.pop()).collect::<Result<Vec<_>>>()?;
        lengths.reverse();
        lengths.iter().try_for_each(|&length| self.check_length(length))?;
        let array = make(&mut self.code, descriptor, &lengths);
        // A mark would keep the elements of a byte array from being folded into it as constants.
        let array = if descriptor == "[B" { array } else { self.note_type(array, descriptor) };
        self.push(array, descriptor)
    }

    fn access_field(&mut self, member: &MemberRef<'_>, is_store: bool) -> Result<()> {
        let classes = self.program.classes;
        let descriptor = plain(&member.name_and_type.descriptor);
        let (class, field) =
            classes.field(&plain(&member.class_name), &member.name_and_type.name)?;
        if classes.is_item(&class.name) {
            fail!(
                "{} stands for a single value, such as a contract's hash, so it can have no fields",
                class.show()
            );
        }
        let index = classes.layout(&class.name)?.into_iter().position(|it| std::ptr::eq(it, field));
        let index = index.ok_or_else(|| Error::damaged("a static field is used as an object's"))?;
        let stored = is_store.then(|| self.pop_as(&descriptor)).transpose()?;
        let object = self.pop()?;
        self.check_not_null(object)?;
        let Some(value) = stored else {
            let mut value = self.code.field(object, index);
            // neow3j stores null for a field that was never set.
            let default = Const::default_of(item_type(&descriptor));
            let may_be_unset =
                class.is_users && !field.access_flags.contains(FieldAccessFlags::FINAL);
            if may_be_unset && default != Const::Null && self.code.dialect == Dialect::N3 {
                value = self.code.or_else(value, default);
            }
            let value = self.note_type(value, &descriptor);
            return self.push(value, &descriptor);
        };
        self.code.set_field(object, index, value);
        Ok(())
    }

    fn access_static(&mut self, member: &MemberRef<'_>, is_store: bool) -> Result<()> {
        let classes = self.program.classes;
        let descriptor = plain(&member.name_and_type.descriptor);
        let (class, field) =
            classes.field(&plain(&member.class_name), &member.name_and_type.name)?;
        self.use_class(&class.name)?;
        if let Some(event) = event(classes, field)? {
            if is_store {
                return self.pop_entry().map(drop);
            }
            if !self.method.info.attributes.annotations("OnVerification").is_empty() {
                fail!("a verification cannot fire an event, so this could only fault; remove it");
            }
            self.stack.push(Entry::Event(event.name.clone()));
            return self.program.description.add_event(event);
        }
        let id = self.program.static_of(class, field)?;
        if is_store {
            return self
                .pop_as(&descriptor)
                .map(|value| self.code.effect(Op::StoreStatic(id), &[value]));
        }
        let value = self.code.value(Op::LoadStatic(id), &[]);
        self.push(value, &descriptor)
    }
}
