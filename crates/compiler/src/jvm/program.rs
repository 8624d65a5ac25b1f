//! Translates what a contract's public methods can reach.

use std::collections::HashMap;

use cafebabe::{FieldAccessFlags, FieldInfo, MethodAccessFlags, constant_pool::LiteralConstant};
use pila_neo_format::{Dialect, ItemType};

use super::{
    booleans::{box_to_boolean, to_boolean},
    classes::{Class, Classes, Method, OBJECT, split_descriptor},
    contract::describe,
    dynamic::Lambda,
    flows::{BOOLEAN, Mark, Watch, no_text},
    handlers::{Indexed, THROWABLE},
    method,
};
use crate::{
    error::{Result, fail},
    front::{
        NO_FLOATS,
        contract::{Contract, Description},
        discoveries::Discoveries,
        dispatch::{self, Dispatch, Tag},
        value_flow::Notes,
        worklist::Worklist,
    },
    ir::{Builder, Const, Exit, FunctionId, StaticId, Value},
};

const COMPARABLE: &str = "java/lang/Comparable";

/// A call as bytecode has it: the receiver's declared class, and the method's name and descriptor.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Selector {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Task<'a> {
    Entry(Method<'a>),
    Method(Method<'a>),
    Virtual(Selector),
    /// Whether an item is an object of this class.
    Test(String),
    /// The one method of a lambda's class.
    Lambda(String),
    /// Runs a class's initialiser, unless it has started.
    Initialize(Method<'a>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Discovery {
    /// Objects of this class end with a tag.
    Tagged(String),
    /// An object of this class can be the receiver of this call, whose receiver may be any item.
    Receives(Selector, String),
    /// The `boolean` that the instruction with this name boxes can leave the contract.
    BoxLeaves(String),
    /// The function of this name can run inside the `try` block of a `catch`.
    UnderCatch(String),
    /// Exceptions are told apart by their class.
    TestsExceptions,
    Catches,
    /// An exception may hold more than its message.
    RichExceptions,
    /// Something is thrown that `catch (Exception e)` must let pass.
    ThrowsErrors,
    /// An index that is out of range must throw Java's exception, not the machine's.
    CatchesBadIndex(Indexed),
}

pub(super) struct Translator<'a, 'd> {
    pub classes: &'a Classes<'a>,
    pub contract: &'a Class<'a>,
    pub description: Description,
    pub work: Worklist<Task<'a>>,
    pub discoveries: &'d mut Discoveries<Discovery>,
    /// The lambdas, by the names of their generated classes.
    pub lambdas: HashMap<String, Lambda>,
    pub statics: HashMap<(&'a str, &'a str), StaticId>,
    pub groups: HashMap<&'a str, usize>,
    pub notes: Notes<Mark, Watch>,
    /// The classes that have objects, each with its supertypes.
    instantiated: Vec<(String, Vec<String>)>,
    /// The functions that depend on all instantiated classes, and so are generated last.
    deferred: Vec<(FunctionId, Task<'a>)>,
}

pub(super) fn contract<'a>(
    classes: &'a Classes<'a>,
    class: &'a Class<'a>,
    dialect: Dialect,
) -> Result<Contract> {
    let (description, exports) = describe(classes, class)?;
    description.check_methods().map_err(|error| error.about(&description.name))?;
    let (mut contract, refusal) = Discoveries::fixed_point(|discoveries| {
        let description = description.clone();
        let work = Worklist::new(dialect);
        let mut this = Translator {
            classes,
            contract: class,
            description,
            work,
            discoveries,
            lambdas: Default::default(),
            statics: Default::default(),
            groups: Default::default(),
            notes: Notes::default(),
            instantiated: Default::default(),
            deferred: Default::default(),
        };
        this.run(&exports).unwrap_or_else(|error| this.work.report(error));
        this.work.stop_at_errors()?;
        for name in this.work.functions_under_catch() {
            this.discoveries.add(Discovery::UnderCatch(name));
        }
        let refusal = this.follow_values()?;
        Ok((Contract { program: this.work.program, description: this.description }, refusal))
    })?;
    refusal.map_or(Ok(()), Err)?;
    if dialect == Dialect::Legacy {
        contract.add_main();
    }
    Ok(contract)
}

pub(super) fn constant(literal: &LiteralConstant<'_>) -> Result<Const> {
    Ok(match literal {
        LiteralConstant::Integer(number) => (*number).into(),
        LiteralConstant::Long(number) => i128::from(*number).into(),
        LiteralConstant::String(text) => (**text).into(),
        LiteralConstant::StringBytes(_) => fail!(
            "a string has half of a surrogate pair, which UTF-8 cannot hold; use a byte array"
        ),
        LiteralConstant::Float(_) | LiteralConstant::Double(_) => fail!("{NO_FLOATS}"),
    })
}

/// The type of item that the default of a field or an element is.
pub(super) fn item_type(descriptor: &str) -> ItemType {
    match descriptor {
        "Z" => ItemType::Boolean,
        "B" | "C" | "S" | "I" | "J" => ItemType::Integer,
        _ => ItemType::Any,
    }
}

impl<'a> Translator<'a, '_> {
    fn run(&mut self, exports: &[Method<'a>]) -> Result<()> {
        self.group(self.contract)?;
        for &method in exports {
            let entry = self.require(Task::Entry(method))?;
            self.work.program.entries.push(entry);
        }
        let mut last_count = None;
        while last_count.replace(self.work.program.functions.len())
            != Some(self.work.program.functions.len())
        {
            while let Some((id, task)) = self.work.take() {
                if let Err(error) = self.write(id, task.clone()) {
                    self.work.report(error);
                    if let Task::Method(method) = task {
                        self.survey(method);
                    }
                }
            }
            // Writing these may require more methods, and those may make more classes.
            for (id, task) in self.deferred.clone() {
                self.work.position = Some((id, Default::default()));
                let code = self.write_dispatcher(&task)?;
                self.work.define(id, code)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, id: FunctionId, task: Task<'a>) -> Result<()> {
        let code = match task {
            Task::Method(method)
                if method.code().is_some() && !self.is_defined_by_annotations(method) =>
            {
                method::translate(self, method)?
            }
            Task::Entry(method) => self.write_forwarder(method, true)?,
            Task::Method(method) => self.write_forwarder(method, false)?,
            Task::Lambda(class) => self.write_lambda(&class)?,
            Task::Initialize(method) => self.write_initialization(method)?,
            Task::Virtual(_) | Task::Test(_) => {
                self.deferred.push((id, task));
                return Ok(());
            }
        };
        self.work.define(id, code)
    }

    pub fn require(&mut self, task: Task<'a>) -> Result<FunctionId> {
        self.work.require(task.clone(), || match task {
            Task::Entry(method) | Task::Method(method) | Task::Initialize(method) => method.show(),
            Task::Virtual(Selector { class, name, .. }) => {
                format!("{}.{name}", class.replace('/', "."))
            }
            Task::Test(class) => format!("instanceof {}", class.replace('/', ".")),
            Task::Lambda(_) => "a lambda".into(),
        })
    }

    fn write_forwarder(&mut self, method: Method<'a>, is_entry: bool) -> Result<Builder> {
        let (params, result) = split_descriptor(method.descriptor);
        let mut code = self.work.builder(
            params.len() + usize::from(!method.is(MethodAccessFlags::STATIC)),
            result != "V",
        );
        let args = code.params();
        let value = self.call(&mut code, method, &args)?.map(|value| match result {
            "Z" if is_entry => to_boolean(&mut code, value),
            BOOLEAN if is_entry => box_to_boolean(&mut code, value),
            _ => value,
        });
        code.exit(Exit::Return(value));
        Ok(code)
    }

    fn write_dispatcher(&mut self, task: &Task<'a>) -> Result<Builder> {
        let (Task::Test(of) | Task::Virtual(Selector { class: of, .. })) = task else {
            unreachable!("nothing else is put off")
        };
        let subtypes = self.instantiated.iter().filter(|it| it.1.contains(of) || of == OBJECT);
        let subtypes: Vec<_> = subtypes.map(|it| it.0.clone()).collect();
        let Task::Virtual(selector) = task else {
            let mut code = self.work.builder(1, true);
            let item = code.params()[0];
            self.notes.watch(&mut code, item, Watch::Tag);
            dispatch::write_test(
                &mut code,
                &subtypes.iter().map(|it| self.give_tag(it)).collect::<Result<Vec<_>>>()?,
            );
            return Ok(code);
        };
        let is_open = [OBJECT, COMPARABLE, THROWABLE, "java/lang/Exception"].contains(&&of[..]);
        let mut targets = Vec::new();
        for class in subtypes {
            // Every class is an `Object`, so for that receiver type a class counts only if its
            // objects can reach this call.
            if !is_open
                || self.discoveries.has(Discovery::Receives(selector.clone(), class.clone()))
            {
                targets.extend(self.target(&class, selector)?.map(|function| (function, class)));
            }
        }
        let is_concrete =
            self.classes.get(of).is_ok_and(|it| !it.is(cafebabe::ClassAccessFlags::ABSTRACT));
        let default = if of == COMPARABLE && selector.name == "compareTo" {
            Some(self.runtime("compare")?)
        } else if is_concrete {
            self.target(of, selector)?
        } else {
            None
        };
        let dispatch = Dispatch::new(default, is_open, targets);
        let tags = dispatch
            .tagged()
            .map(|class| Ok((class, self.give_tag(class)?)))
            .collect::<Result<HashMap<_, _>>>()?;
        let (params, result) = split_descriptor(&selector.descriptor);
        let mut code = self.work.builder(params.len() + 1, result != "V");
        let this = code.params()[0];
        if is_open {
            self.notes.watch(&mut code, this, Watch::OpenReceiver(selector.clone()));
        } else if !tags.is_empty() {
            self.notes.watch(&mut code, this, Watch::Tag);
        }
        dispatch.write(&mut code, |class| tags[class]);
        Ok(code)
    }

    fn target(
        &mut self,
        class: &str,
        Selector { name, descriptor, .. }: &Selector,
    ) -> Result<Option<FunctionId>> {
        let lambda = self.lambdas.get(class);
        let method =
            self.classes.find_method(lambda.map_or(class, |it| &it.interface), name, descriptor);
        match method.filter(|it| !it.is(MethodAccessFlags::ABSTRACT)) {
            Some(method) => {
                self.check_target(method, class)?;
                self.require(Task::Method(method)).map(Some)
            }
            None if lambda.is_some_and(|it| it.name == *name) => {
                self.require(Task::Lambda(class.into())).map(Some)
            }
            None if lambda.is_some() => Err(super::classes::unavailable(&format!(
                "{}.{name}",
                lambda.map_or(class, |it| &it.interface)
            ))),
            None => Ok(None),
        }
    }

    /// Refuses the `toString` that a class inherits from `Object`, which works only for numbers and
    /// strings.
    pub fn check_target(&self, method: Method<'_>, class: &str) -> Result<()> {
        let is_inherited =
            method.info.name == "toString" && [OBJECT, THROWABLE].contains(&&method.class.name[..]);
        if is_inherited && class != OBJECT && !self.classes.is_item(class) {
            fail!("{}", no_text(&class.replace(['/', '$'], "."), method.class.name == THROWABLE));
        }
        Ok(())
    }

    fn tag(&self, class: &str) -> Result<Tag> {
        let count = self
            .lambdas
            .get(class)
            .map_or_else(|| self.classes.layout(class).map(|it| it.len()), |it| Ok(it.captures))?;
        Ok(Tag::new(class, count))
    }

    fn give_tag(&mut self, class: &str) -> Result<Tag> {
        self.discoveries.add(Discovery::Tagged(class.into()));
        self.tag(class)
    }

    /// A new object with these fields.
    pub fn pack(
        &mut self,
        code: &mut Builder,
        class: &str,
        mut fields: Vec<Value>,
    ) -> Result<Value> {
        if self.instantiated.iter().all(|it| it.0 != class) {
            let supertypes =
                self.classes.supertypes(self.lambdas.get(class).map_or(class, |it| &it.interface));
            self.instantiated.push((class.into(), supertypes));
        }
        let is_tagged = self.discoveries.has(Discovery::Tagged(class.into()));
        if is_tagged {
            fields.push(code.constant(self.tag(class)?.number));
        }
        let object = code.array(&fields);
        let descriptor = format!("L{class};");
        let object = self.mark(code, object, Mark::Type(descriptor.clone()));
        Ok(if is_tagged { self.mark(code, object, Mark::Tagged(descriptor)) } else { object })
    }

    /// A new object with its fields at their defaults.
    pub fn allocate(&mut self, code: &mut Builder, class: &str) -> Result<Value> {
        self.note_exception(class)?;
        let default = |field: &FieldInfo<'_>| {
            let is_static = field.access_flags.contains(FieldAccessFlags::STATIC);
            let kind =
                if is_static { ItemType::Any } else { item_type(&field.descriptor.to_string()) };
            code.constant(Const::default_of(kind))
        };
        let fields = self.classes.layout(class)?.into_iter().map(default).collect();
        self.pack(code, class, fields)
    }

    /// Whether handlers need the exception's object. What is thrown is always the message, as with
    /// neow3j, so the runtime then keeps the object for them.
    pub fn keeps_exceptions(&mut self) -> bool {
        let discoveries = &mut self.discoveries;
        discoveries.has(Discovery::TestsExceptions)
            || (discoveries.has(Discovery::RichExceptions) && discoveries.has(Discovery::Catches))
    }
}
