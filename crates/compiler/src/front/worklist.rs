//! The functions that a program is found to need, and how each was first reached.

use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
};

use pila_neo_format::Dialect;

use crate::{
    error::{Error, Result, fail, is_users},
    ir::{Builder, Function, FunctionId, Op, Origin, Prim, Program, Site, Span},
};

/// Generics can instantiate functions endlessly. No script has room for this many.
const MAX_FUNCTIONS: usize = 30_000;

/// The same kind of limit on one function's size before optimisation.
const MAX_VALUES: usize = 300_000;

/// Translation stops after this many errors.
pub(crate) const MAX_ERRORS: usize = 100;

/// A function, and an instruction of the user's in it.
pub(crate) type Position = (FunctionId, Origin);

pub(crate) struct Worklist<Task> {
    pub program: Program,
    ids: HashMap<Task, FunctionId>,
    pending: VecDeque<(FunctionId, Task)>,
    callers: Vec<Option<Position>>,
    calls_under_catch: Vec<FunctionId>,
    errors: Vec<Error>,
    /// The function being translated, and the current instruction in it.
    pub position: Option<Position>,
}

impl<Task: Clone + Eq + Hash> Worklist<Task> {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            program: Program::new(dialect),
            ids: HashMap::new(),
            pending: VecDeque::new(),
            callers: Vec::new(),
            calls_under_catch: Vec::new(),
            errors: Vec::new(),
            position: None,
        }
    }

    /// The id of the function for `task`, which is queued if it is new.
    pub fn require(&mut self, task: Task, name: impl FnOnce() -> String) -> Result<FunctionId> {
        if let Some(&id) = self.ids.get(&task) {
            return Ok(id);
        }
        if self.callers.len() >= MAX_FUNCTIONS {
            fail!(
                "it needs more than {MAX_FUNCTIONS} methods; does a generic method call itself with ever larger types?"
            );
        }
        let id = self.add(Function::named(name()));
        self.ids.insert(task.clone(), id);
        self.pending.push_back((id, task));
        Ok(id)
    }

    fn add(&mut self, function: Function) -> FunctionId {
        self.callers.push(self.position);
        self.program.add(function)
    }

    pub fn take(&mut self) -> Option<(FunctionId, Task)> {
        if self.errors.len() >= MAX_ERRORS {
            return None;
        }
        self.pending.pop_front().inspect(|(id, _)| self.position = Some((*id, Origin::default())))
    }

    /// A builder for the function being translated.
    pub fn builder(&self, parameter_count: usize, has_result: bool) -> Builder {
        let name = self.position.map(|(id, _)| self.program.functions[id.0].name.clone());
        Builder::new(self.program.dialect, name.unwrap_or_default(), parameter_count, has_result)
    }

    pub fn define(&mut self, id: FunctionId, code: Builder) -> Result<()> {
        Self::check(&code)?;
        self.calls_under_catch.extend(&code.calls_under_catch);
        self.program.functions[id.0] = code.finish();
        Ok(())
    }

    /// The names of the functions that can run inside the `try` block of a `catch`.
    pub fn functions_under_catch(&self) -> impl Iterator<Item = String> {
        let functions = self.program.reachable_from(self.calls_under_catch.iter().copied());
        functions.into_iter().map(|id| self.program.functions[id.0].name.clone())
    }

    /// Moves on to a new instruction of the user's code, in the function being translated.
    pub fn move_to(&mut self, text: String, span: Option<Span>, offset: Option<usize>) -> Origin {
        let function = self.position.unwrap_or_default().0;
        let origin = Origin(self.program.sites.len());
        self.program.sites.push(Site { text, span, offset, function });
        self.position = Some((function, origin));
        origin
    }

    /// Fails if the code that `builder` has so far cannot be compiled.
    pub fn check(builder: &Builder) -> Result<()> {
        if builder.function.value_count().max(builder.function.blocks.len()) > MAX_VALUES {
            fail!("the method is too large");
        }
        match &builder.unsupported {
            Some(Op::IsType(_)) => fail!(
                "Legacy cannot ask an item for its type, as `is` and what takes any object do; compare or join the fields yourself, or compile it for N3"
            ),
            Some(Op::Prim(Prim::NewBuffer)) => fail!(
                "on Legacy a new byte array needs a constant length; build it with Concat, or compile it for N3"
            ),
            Some(op) => fail!(
                "this needs an operation that Legacy's machine lacks ({op}); compile it for N3"
            ),
            None => Ok(()),
        }
    }

    /// The first of `positions` that has a line of the user's, or else the first.
    pub fn with_line(&self, positions: [Position; 2]) -> Position {
        let has_line = |position: &Position| {
            self.program.sites[position.1.0].span.as_ref().is_some_and(is_users)
        };
        positions.into_iter().find(has_line).unwrap_or(positions[0])
    }

    /// Notes an error at the present position, so that translation can go on and find others.
    pub fn report(&mut self, error: Error) {
        let error = self.locate_at(self.position, error);
        if self.errors.len() < MAX_ERRORS && !self.errors.iter().any(|it| it.has_cause_of(&error)) {
            self.errors.push(error);
        }
    }

    /// Fails with all the errors that were reported, if there are any.
    pub fn stop_at_errors(&mut self) -> Result<()> {
        Error::join(std::mem::take(&mut self.errors)).map_or(Ok(()), Err)
    }

    /// Adds the chain of calls that led to `position`.
    pub fn locate_at(&self, position: Option<Position>, mut error: Error) -> Error {
        for (id, origin) in std::iter::successors(position, |(id, _)| self.callers[id.0]).take(64) {
            let name = &self.program.functions[id.0].name;
            if error.calls.last().is_none_or(|last| last.method != *name) {
                error = error.within(name, self.program.sites[origin.0].span.as_ref());
            }
        }
        error
    }
}
