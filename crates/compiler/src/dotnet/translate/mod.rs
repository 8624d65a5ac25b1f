//! Translates the methods that a contract's public methods can reach. A generic method is
//! translated once for each instantiation.

mod calls;
mod entry;
mod equality;
mod externs;
mod faults;
mod flows;
mod formats;
mod instructions;
mod integers;
mod legacy;
mod library_calls;
mod memory;
mod method;
mod regions;
mod spans;
mod statics;
mod string_switch;
mod structs;
mod survey;
mod synthetic;
mod type_tests;
mod values;
mod virtuals;

use std::collections::HashMap;

use pila_neo_format::Dialect;

use super::{
    contract::{describe, main_of},
    model::{Field, Method, Ty, TypeSystem},
};
use crate::{
    error::Result,
    front::{
        contract::{Contract, Description},
        discoveries::Discoveries,
        value_flow::Notes,
        worklist::Worklist,
    },
    ir::{Builder, FunctionId, StaticId},
};

/// A function to generate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Task {
    /// The entry point through which a method is called from outside.
    Entry(Method),
    /// A method, with the code that its attributes add.
    Method(Method),
    /// A method's IL alone.
    Body(Method),
    /// A call of a virtual method on a receiver that is known to be of this type.
    Virtual(Method, Ty),
    /// Whether an item is an object of this type.
    Test(Ty),
    /// A call of any delegate of this kind.
    Invoke(virtuals::DelegateKind),
    Raise(String, usize),
    /// Gives a static its initial value, if that is not a constant.
    Allocate(Field),
    /// Runs a type's static constructor, unless it has run.
    Construct(Ty),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Discovery {
    /// Objects of this class end with a tag.
    Tagged(Ty),
    /// An object of this class can be the receiver of this call, whose receiver may be any item.
    Receives(Task, Ty),
    /// A struct or a record of this type that is copied can have come from outside the contract.
    ComesFromOutside(Ty),
    /// An object of this class is changed after it was made and initialised.
    Changed(Ty),
    /// An object of this class is put into an array, a map or another object.
    PutInContainer(Ty),
    /// The function of this name can run inside the `try` block of a `catch`.
    UnderCatch(String),
    /// A `finally` of the user's is in such a function.
    FinallyUnderCatch,
    /// A struct that may be changed where it lies in an object, an array or a static.
    Mutable(Ty),
    /// A reference to this argument or local outlives an instruction, so it lives in an array of one.
    BoxedLocal(Method, usize),
    BoxedStatic(Field),
    /// Exceptions are told apart by their class.
    TestsExceptions,
    Catches,
    /// An exception may hold more than its message.
    RichExceptions,
    /// An index that is out of range must throw .NET's exception, not the machine's.
    CatchesBadIndex,
    /// A delegate may be a Legacy contract's hash.
    CallsByHash,
    /// On Legacy, a value of another type can reach an `as` of this type.
    AsCanFail(Ty),
}

struct Translator<'w> {
    type_system: &'w TypeSystem<'w>,
    dialect: Dialect,
    contract: &'w Ty,
    description: Description,
    work: Worklist<Task>,
    discoveries: &'w mut Discoveries<Discovery>,
    statics: HashMap<Field, StaticId>,
    groups: HashMap<Ty, usize>,
    hierarchy: virtuals::Hierarchy,
    notes: Notes<flows::Mark, flows::Watch>,
}

/// Writes one function.
struct Writer<'t, 'w> {
    program: &'t mut Translator<'w>,
    type_system: &'w TypeSystem<'w>,
    code: Builder,
}

pub(super) fn contract(
    type_system: &TypeSystem<'_>,
    class: &Ty,
    name: &str,
    dialect: Dialect,
) -> Result<Contract> {
    let (description, mut exports) = describe(type_system, class, name, dialect)?;
    description.check_methods().map_err(|error| error.about(&description.name))?;
    let has_main = dialect == Dialect::Legacy && main_of(type_system, class).is_some();
    exports.truncate(if has_main { 1 } else { exports.len() });
    let (mut contract, refusal) = Discoveries::fixed_point(|discoveries| {
        let description = description.clone();
        let work = Worklist::new(dialect);
        let mut translator = Translator {
            type_system,
            dialect,
            contract: class,
            description,
            work,
            discoveries,
            statics: Default::default(),
            groups: Default::default(),
            hierarchy: Default::default(),
            notes: Notes::default(),
        };
        translator.run(&exports).unwrap_or_else(|error| translator.work.report(error));
        translator.work.stop_at_errors()?;
        for name in translator.work.functions_under_catch() {
            translator.discoveries.add(Discovery::UnderCatch(name));
        }
        let refusal = translator.follow_values()?;
        Ok((
            Contract { program: translator.work.program, description: translator.description },
            refusal,
        ))
    })?;
    refusal.map_or(Ok(()), Err)?;
    if dialect == Dialect::Legacy && !has_main {
        contract.add_main();
    }
    Ok(contract)
}

impl<'w> Translator<'w> {
    fn run(&mut self, exports: &[Method]) -> Result<()> {
        self.group(self.contract)?;
        for method in exports {
            let entry = self.require(Task::Entry(method.clone()))?;
            self.work.program.entries.push(entry);
        }
        loop {
            while let Some((id, task)) = self.work.take() {
                if let Err(error) = self.write(id, &task) {
                    self.work.report(error);
                    if let Task::Method(method) | Task::Body(method) = &task {
                        self.survey(method);
                    }
                }
            }
            if !self.find_overrides()? {
                return self.write_dispatchers();
            }
        }
    }

    fn require(&mut self, task: Task) -> Result<FunctionId> {
        let type_system = self.type_system;
        self.work.require(task.clone(), || match &task {
            Task::Entry(method)
            | Task::Method(method)
            | Task::Body(method)
            | Task::Virtual(method, _) => type_system.show_method(method),
            Task::Test(ty) => format!("is {}", type_system.show(ty)),
            Task::Invoke(_) => "a delegate".into(),
            Task::Raise(name, _) => name.clone(),
            Task::Allocate(Field { owner: ty, .. }) | Task::Construct(ty) => {
                format!("{}..cctor", type_system.show(ty))
            }
        })
    }

    fn writer(&mut self, parameter_count: usize, has_result: bool) -> Writer<'_, 'w> {
        let mut code = self.work.builder(parameter_count, has_result);
        code.is_under_catch =
            self.discoveries.has(Discovery::UnderCatch(code.function.name.clone()));
        Writer { code, type_system: self.type_system, program: self }
    }

    fn write(&mut self, id: FunctionId, task: &Task) -> Result<()> {
        let code = match task {
            Task::Entry(method) => self.write_entry(method)?,
            Task::Method(method) => self.write_method(method)?,
            Task::Body(method) => method::translate(self, method)?,
            Task::Raise(name, count) => self.write_raise(name, *count),
            Task::Allocate(field) => self.write_allocation(field)?,
            Task::Construct(ty) => self.write_construction(ty)?,
            // These depend on all the classes and delegates that the program makes.
            Task::Virtual(..) | Task::Test(_) | Task::Invoke(_) => {
                self.hierarchy.defer(id, task.clone());
                return Ok(());
            }
        };
        self.work.define(id, code)
    }
}
