//! Walks one method's bytecode.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use cafebabe::{ClassAccessFlags, MethodAccessFlags, attributes::CodeData, bytecode::Opcode};
use itertools::Itertools;
use pila_neo_format::{Dialect, manifest::ParameterType};

use super::{
    classes::{Method, class_in, split_descriptor},
    contract::{abi_type, local_scopes, local_variables, named_parameters},
    flows::{CHARACTER, Mark, Watch},
    placeholders,
    program::{Discovery, Task, Translator},
};
use crate::{
    error::{Error, Result, fail},
    front::{
        NO_FLOATS,
        flow::{Flow, Follower},
        worklist::Worklist,
    },
    ir::{BlockId, Builder, LocalScope, Prim, Source, Value, Var, Variable},
};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    /// A value with its type descriptor, which is empty if unknown.
    Item(Value, Rc<str>),
    /// What `lcmp` pushes, which the branch after it takes.
    Comparison(Value, Value),
    /// An object that is a single item, between the `new` at this offset and the constructor that
    /// creates the item.
    Unmade(usize),
    Event(String),
}

impl Entry {
    pub fn is_wide(&self) -> bool {
        matches!(self, Self::Item(_, descriptor) if &**descriptor == "J")
    }

    pub fn descriptor(&self) -> &str {
        if let Self::Item(_, descriptor) = self { descriptor } else { "" }
    }
}

pub(super) struct MethodTranslator<'t, 'a, 'd> {
    pub program: &'t mut Translator<'a, 'd>,
    pub code: Builder,
    pub method: Method<'a>,
    pub data: &'a CodeData<'a>,
    flow: Flow<Entry>,
    pub stack: Vec<Entry>,
    /// For each slot, its variable and the descriptor of what was last stored in it.
    pub locals: HashMap<u16, (Var, Rc<str>)>,
    /// For each list of entries of the exception table, the block that tries them in turn.
    pub landings: HashMap<Vec<usize>, BlockId>,
    /// The exception that a handler is to start with.
    pub caught: Var,
    /// Whether the method is a constructor that computes an item, which it keeps in slot 0 and
    /// returns.
    pub makes_item: bool,
}

pub(super) fn translate<'a>(
    program: &mut Translator<'a, '_>,
    method: Method<'a>,
) -> Result<Builder> {
    let data = method.code().ok_or_else(|| Error::damaged("a method has no code"))?;
    let classes = program.classes;
    let opcodes = data.bytecode.as_ref().map_or(&[][..], |it| &it.opcodes);
    let makes_item = method.is_constructor() && classes.is_item(&method.class.name);
    let (params, result) = split_descriptor(method.descriptor);
    let has_this = !method.is(MethodAccessFlags::STATIC) && !makes_item;
    let mut code =
        program.work.builder(params.len() + usize::from(has_this), result != "V" || makes_item);
    let caught = code.function.new_variable();
    let mut this = MethodTranslator {
        program,
        code,
        method,
        data,
        flow: Default::default(),
        stack: Default::default(),
        locals: Default::default(),
        landings: Default::default(),
        caught,
        makes_item,
    };
    let spans = method.spans();
    let locate =
        |this: &mut MethodTranslator<'_, '_, '_>, offset: usize, text: &dyn Fn() -> String| {
            if method.class.is_users {
                let span = spans.get(spans.partition_point(|it| it.0 <= offset).saturating_sub(1));
                this.code.origin =
                    this.program.work.move_to(text(), span.map(|it| it.1.clone()), Some(offset));
            }
        };
    if let Some((offset, reason)) = this.catch_of_fault() {
        locate(&mut this, offset, &String::new);
        fail!("{reason}");
    }
    let name = this.code.function.name.clone();
    let is_called_under_catch = this.program.discoveries.has(Discovery::UnderCatch(name));
    locate(&mut this, 0, &String::new);
    this.enter(has_this)?;
    this.goto(0)?;
    let handlers: HashSet<_> =
        data.exception_table.iter().map(|it| usize::from(it.handler_pc)).collect();
    let starts: HashSet<_> = opcodes
        .iter()
        .flat_map(|(offset, opcode)| {
            jumps(opcode).into_iter().map(|it| offset.wrapping_add_signed(it as isize))
        })
        .collect();
    while let Some(start) = this.next_start()? {
        let first = opcodes
            .binary_search_by_key(&start, |it| it.0)
            .map_err(|_| Error::damaged("a method jumps to where no instruction starts"))?;
        if handlers.contains(&start) {
            let exception = this.code.load(caught);
            this.push(exception, "")?;
        }
        for (index, (offset, opcode)) in opcodes.iter().enumerate().skip(first) {
            let next = opcodes.get(index + 1).map_or(data.code.len(), |it| it.0);
            locate(&mut this, *offset, &|| show(opcode, next - offset));
            this.code.is_under_catch = is_called_under_catch || this.has_catch_at(*offset);
            this.code.handler = this.handler_at(*offset)?;
            let goes_on = this.execute(opcode, *offset, next)?;
            Worklist::<Task<'_>>::check(&this.code)?;
            if goes_on && (starts.contains(&next) || next == data.code.len()) {
                this.goto(next)?;
            }
            if !goes_on || starts.contains(&next) {
                break;
            }
        }
    }
    Ok(this.code)
}

fn jumps(opcode: &Opcode<'_>) -> Vec<i32> {
    use Opcode::*;
    match opcode {
        Goto(to) | Ifnull(to) | Ifnonnull(to) | IfAcmpeq(to) | IfAcmpne(to) => vec![*to],
        Ifeq(to) | Ifne(to) | Iflt(to) | Ifle(to) | Ifgt(to) | Ifge(to) => vec![*to],
        IfIcmpeq(to) | IfIcmpne(to) | IfIcmplt(to) | IfIcmple(to) | IfIcmpgt(to) | IfIcmpge(to) => {
            vec![*to]
        }
        Tableswitch(table) => table.jumps.iter().copied().chain([table.default]).collect(),
        Lookupswitch(table) => {
            table.match_offsets.iter().map(|it| it.1).chain([table.default]).collect()
        }
        _ => Vec::new(),
    }
}

/// As `javap` spells it. `size` is the instruction's, in bytes.
fn show(opcode: &Opcode<'_>, size: usize) -> String {
    use Opcode::*;
    let full = format!("{opcode:?}");
    let (name, rest) = full.split_once('(').unwrap_or((&full, ""));
    let operand = match opcode {
        Getfield(it)
        | Putfield(it)
        | Getstatic(it)
        | Putstatic(it)
        | Invokestatic(it)
        | Invokevirtual(it)
        | Invokespecial(it)
        | Invokeinterface(it, _) => &it.name_and_type.name,
        Invokedynamic(it) => &it.name_and_type.name,
        _ if rest.contains('{') => "",
        _ => rest.rsplit('(').next().unwrap_or_default().trim_end_matches(')'),
    };
    let mut mnemonic = String::new();
    for character in name.chars() {
        let is_number = character.is_ascii_digit() && mnemonic.ends_with("const");
        mnemonic.extend((is_number || character.is_ascii_uppercase()).then_some('_'));
        mnemonic.push(character.to_ascii_lowercase());
    }
    // The first four slots have opcodes of their own.
    let gap = if size == 1 && !operand.is_empty() { '_' } else { ' ' };
    format!("{}{gap}{operand}", mnemonic.trim_start_matches('_')).trim_end().into()
}

impl MethodTranslator<'_, '_, '_> {
    fn enter(&mut self, has_this: bool) -> Result<()> {
        let classes = self.program.classes;
        let method = self.method;
        let (params, result) = split_descriptor(method.descriptor);
        let this = has_this.then(|| ("this".to_owned(), ParameterType::Any));
        let parameters: Vec<_> =
            this.into_iter().chain(named_parameters(classes, method)?).collect();
        let mut slot = u16::from(self.makes_item);
        for (index, descriptor) in has_this.then_some("").into_iter().chain(params).enumerate() {
            let variable = self.code.function.new_variable();
            self.code.function.variables[variable.0] = Variable {
                label: Some(parameters[index].clone()),
                parameter: Some(index),
                scopes: Vec::new(),
            };
            self.locals.insert(slot, (variable, descriptor.into()));
            if self.needs_type_note(descriptor) {
                let argument = self.code.load(variable);
                let noted = self.note_type(argument, descriptor);
                self.code.store(variable, noted);
            }
            slot = slot.saturating_add(1 + u16::from(descriptor == "J"));
        }
        let owner = method.class.show();
        let name = method.info.name.to_string();
        let result = abi_type(classes, result)?;
        self.code.function.source =
            method.class.is_users.then_some(Source { owner, method: name, result });
        Ok(())
    }

    pub fn local(&mut self, slot: u16) -> &mut (Var, Rc<str>) {
        self.locals.entry(slot).or_insert_with(|| {
            let variable = self.code.function.new_variable();
            let mut scopes = local_scopes(self.program.classes, self.method, slot.into());
            let kind = scopes.iter().map(|it| it.label.1).all_equal_value().ok();
            let name = scopes.iter().map(|it| &it.label.0).unique().join("/");
            let label = (!name.is_empty()).then(|| (name, kind.unwrap_or(ParameterType::Any)));
            // Without `javac -g`, locals cannot be told from temporaries, so each is shown by its number.
            if local_variables(self.method).next().is_none() {
                let label = (slot.to_string(), ParameterType::Any);
                scopes.push(LocalScope { label, offsets: 0..usize::MAX });
            }
            self.code.function.variables[variable.0] = Variable { label, parameter: None, scopes };
            (variable, "".into())
        })
    }

    pub fn push(&mut self, value: Value, descriptor: &str) -> Result<()> {
        if matches!(descriptor, "F" | "D") {
            fail!("{NO_FLOATS}");
        }
        self.stack.push(Entry::Item(value, descriptor.into()));
        Ok(())
    }

    /// Whether `note_type` has anything to say about a value with this descriptor.
    fn needs_type_note(&self, descriptor: &str) -> bool {
        self.method.class.is_users
            && (descriptor == CHARACTER || descriptor.starts_with('[') || self.is_enum(descriptor))
    }

    fn is_enum(&self, descriptor: &str) -> bool {
        let class = class_in(descriptor).and_then(|it| self.program.classes.get(it).ok());
        class.is_some_and(|it| it.is(ClassAccessFlags::ENUM))
    }

    /// Records the declared type of a value that may have come from anywhere, where that type matters
    /// later and the item does not show it.
    pub fn note_type(&mut self, value: Value, descriptor: &str) -> Value {
        if !self.needs_type_note(descriptor) {
            return value;
        }
        if self.is_enum(descriptor) {
            self.program.notes.watch(&mut self.code, value, Watch::EnumConstant(descriptor.into()));
            return value;
        }
        self.program.mark(&mut self.code, value, Mark::Type(descriptor.into()))
    }

    /// A string literal, with a placeholder filled in.
    pub fn string_literal(&mut self, literal: &str) -> Result<Value> {
        let text = placeholders::fill(literal, self.program.classes.placeholders)?;
        if placeholders::name_of(literal).is_some()
            && self.has_case(placeholders::hash_code(literal))
        {
            fail!("the placeholder {literal} cannot be a label of a switch; compare with equals");
        }
        let value = self.code.constant(text);
        Ok(if text.is_ascii() {
            value
        } else {
            self.program.mark(&mut self.code, value, Mark::NotAscii(text.into()))
        })
    }

    fn has_case(&self, label: i32) -> bool {
        let mut opcodes = self.data.bytecode.iter().flat_map(|it| &it.opcodes);
        opcodes.any(|it| matches!(&it.1, Opcode::Lookupswitch(table) if table.match_offsets.iter().any(|case| case.0 == label)))
    }

    pub fn pop_entry(&mut self) -> Result<Entry> {
        self.stack
            .pop()
            .ok_or_else(|| Error::damaged("an instruction takes more than is on the stack"))
    }

    pub fn pop(&mut self) -> Result<Value> {
        self.pop_as("")
    }

    pub fn pop_as(&mut self, descriptor: &str) -> Result<Value> {
        let entry = self.pop_entry()?;
        self.value_as(&entry, descriptor)
    }

    /// Legacy compares items by their bytes, so there each `boolean` is made a Boolean item. For N3, see
    /// the module `booleans`.
    pub fn value_as(&mut self, entry: &Entry, descriptor: &str) -> Result<Value> {
        Ok(match entry {
            Entry::Item(value, known)
                if descriptor == "Z" && &**known != "Z" && self.code.dialect == Dialect::Legacy =>
            {
                self.code.with(Prim::NumNe, *value, 0)
            }
            Entry::Item(value, _) => *value,
            Entry::Comparison(left, right) => {
                let difference = self.code.value(Prim::Sub, &[*left, *right]);
                self.code.value(Prim::Sign, &[difference])
            }
            Entry::Event(name) => fail!("the event {name} can only be fired, not passed around"),
            Entry::Unmade(_) => return Err(Error::damaged("an object is used before it is made")),
        })
    }
}

impl Follower for MethodTranslator<'_, '_, '_> {
    type Entry = Entry;

    fn parts(&mut self) -> (&mut Builder, &mut Flow<Entry>, &mut Vec<Entry>) {
        (&mut self.code, &mut self.flow, &mut self.stack)
    }

    fn merge(&mut self, entries: &[Entry], param: Value) -> Result<Entry> {
        let known = entries.iter().map(Entry::descriptor).all_equal_value().unwrap_or_default();
        Ok(Entry::Item(param, known.into()))
    }

    fn pass(&mut self, entry: &Entry, _: &Entry) -> Result<Value> {
        self.value_as(entry, "")
    }
}
