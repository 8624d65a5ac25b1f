//! A whole-program analysis of where values can flow.
//!
//! NeoVM's items carry no class, and its strings are bytes. So some C# and Java constructs compile
//! correctly only for values that stay inside the contract, or that never reach a certain
//! operation. A front end *marks* such values and *watches* such operations. [`Notes::trace`] then
//! reports which marked values can reach a watched operation or leave the contract.
//!
//! The analysis runs before any optimisation, so the same programs are accepted with and without
//! it. It ignores conditions, so it may report a flow that no run takes. Marks follow a value
//! through variables, calls and containers, but not through arithmetic.

mod constraints;
mod solver;

use super::worklist::Position;
use crate::{
    error::{Error, Result},
    ir::{Aliases, Builder, Note, Op, Program, Value},
};

/// A place that values can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sink<Watch> {
    /// The value, or an item that holds it, is stored, hashed, emitted, passed to another contract
    /// or returned to the caller. Logs and exceptions' messages do not count.
    Outside,
    /// The value's bytes are a storage key or a part of one. Such a value also reaches `Outside`.
    StorageKey,
    /// The value is put into an existing array, object or map, which copies it if it is a Struct.
    Container,
    Watched(Watch),
}

/// A value that can reach a sink.
pub(crate) struct Arrival<Mark, Watch> {
    /// The value's mark and where it was marked. `None` for an item that came from outside the
    /// contract: from a caller, another contract or `deserialize`.
    pub mark: Option<(Mark, Position)>,
    pub sink: Sink<Watch>,
    /// The user's instruction that is the sink, or that calls the library code that contains the
    /// sink.
    pub at: Position,
}

/// What the marks and watches in a program's code stand for.
pub(crate) struct Notes<Mark, Watch> {
    marks: Vec<(Mark, Position)>,
    watches: Vec<Watch>,
}

impl<Mark, Watch> Default for Notes<Mark, Watch> {
    fn default() -> Self {
        Self { marks: Vec::new(), watches: Vec::new() }
    }
}

impl<Mark: Clone, Watch: Clone> Notes<Mark, Watch> {
    /// `value` with a mark that says something about the item itself, such as its class.
    pub fn mark_item(
        &mut self,
        code: &mut Builder,
        value: Value,
        mark: Mark,
        at: Position,
    ) -> Value {
        self.marks.push((mark, at));
        code.value(Op::Note(Note::ItemMark(self.marks.len() - 1)), &[value])
    }

    /// Returns `value` with a mark that also passes to concatenations and slices of its bytes.
    pub fn mark_bytes(
        &mut self,
        code: &mut Builder,
        value: Value,
        mark: Mark,
        at: Position,
    ) -> Value {
        self.marks.push((mark, at));
        code.value(Op::Note(Note::BytesMark(self.marks.len() - 1)), &[value])
    }

    pub fn watch(&mut self, code: &mut Builder, value: Value, watch: Watch) {
        self.watches.push(watch);
        code.effect(Op::Note(Note::Watch(self.watches.len() - 1)), &[value]);
    }

    /// Every arrival in `program`, in a fixed order. It removes the notes from the code.
    pub fn trace(&self, program: &mut Program) -> Result<Vec<Arrival<Mark, Watch>>> {
        // Damaged bytecode can give code that the analysis could not follow.
        program.verify().map_err(Error::damaged)?;
        let is_needed = !self.marks.is_empty() || !self.watches.is_empty();
        let found = if is_needed { constraints::solve(program)? } else { Vec::new() };
        remove_notes(program);
        let arrival = |(at, sink, mark): constraints::Finding| Arrival {
            mark: mark.map(|index| self.marks[index].clone()),
            sink: match sink {
                Sink::Outside => Sink::Outside,
                Sink::StorageKey => Sink::StorageKey,
                Sink::Container => Sink::Container,
                Sink::Watched(index) => Sink::Watched(self.watches[index].clone()),
            },
            at,
        };
        Ok(found.into_iter().map(arrival).collect())
    }
}

fn remove_notes(program: &mut Program) {
    for function in &mut program.functions {
        let mut aliases = Aliases::default();
        for block in &mut function.blocks {
            block.insts.retain(|inst| {
                let is_note = matches!(inst.op, Op::Note(_));
                if let (true, Some(result)) = (is_note, inst.result) {
                    aliases.add(result, inst.args[0]);
                }
                !is_note
            });
        }
        function.substitute(&aliases);
    }
}
