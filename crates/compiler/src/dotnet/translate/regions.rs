//! Lowers `try`, `catch` and `finally` to plain blocks and jumps.
//!
//! NeoVM has only a catch-all, so each clause tests the exception's type itself and passes on what
//! does not match. A `finally` is a block with a selector variable that says where to continue.

use pila_neo_format::Dialect;

use super::{Discovery, entry::Entry, flows::Mark, method::MethodTranslator};
use crate::{
    dotnet::read::il::{Clause, Handling, Instruction},
    error::{Error, Result, fail},
    front::{flow::Follower, refusals},
    ir::{BlockId, Const, Exit, Prim, Value, Var},
};

const UNCATCHABLE: &str = "Neo.SmartContract.Framework.UncatchableException";

/// The exceptions for conditions that NeoVM faults on, or does not check.
const FAULTS: [&str; 3] = [
    "System.DivideByZeroException",
    "System.NullReferenceException",
    "System.InvalidCastException",
];

/// The translation state of the exception clause with the same index.
pub(super) struct Region {
    /// The landing pad for exceptions from the protected code. Legacy has none, since it cannot
    /// catch.
    landing: Option<BlockId>,
    /// The landing pad for exceptions from a filter, which then counts as false.
    filter_landing: Option<BlockId>,
    /// What to throw again: the message, or the exception if the program keeps exceptions.
    thrown: Var,
    exception: Var,
    /// For a `finally`: which of `continuations` comes after it, from 1, or 0 to throw again.
    selector: Var,
    continuations: Vec<(usize, BlockId)>,
    end: BlockId,
}

impl MethodTranslator<'_, '_> {
    pub fn open_regions(&mut self) -> Result<()> {
        let clauses = &self.body.clauses;
        let code = &mut self.out.code;
        let entry = code.block;
        let can_catch = code.dialect == Dialect::N3;
        for clause in clauses {
            let is_filter = matches!(clause.handling, Handling::Filter(_));
            let [thrown, exception, selector] = [(); 3].map(|()| code.function.new_variable());
            let (landing, filter_landing) =
                (can_catch.then(|| code.new_block()), is_filter.then(|| code.new_block()));
            let end = code.new_block();
            self.regions.push(Region {
                landing,
                filter_landing,
                thrown,
                exception,
                selector,
                continuations: Vec::new(),
                end,
            });
        }
        if self.method.is_users()
            && code.is_under_catch
            && clauses.iter().any(|it| it.handling == Handling::Finally)
        {
            self.out.program.discoveries.add(Discovery::FinallyUnderCatch);
        }
        for (index, clause) in clauses.iter().enumerate() {
            if let Err(error) = self.check_clause(clause) {
                // The clause's own line is that of its handler's start, or of its filter's end.
                let is_filter = matches!(clause.handling, Handling::Filter(_));
                let offset_of = |it: &Instruction| if is_filter { it.end } else { it.offset };
                self.locate(
                    self.body.instructions.iter().find(|it| offset_of(it) == clause.handler.start),
                );
                return Err(error);
            }
            self.write_landing(index)?;
        }
        self.out.code.block = entry;
        self.out.code.handler = None;
        self.stack.clear();
        Ok(())
    }

    fn check_clause(&mut self, clause: &Clause) -> Result<()> {
        match clause.handling {
            Handling::Catch(token) => {
                let caught = self.type_system.resolve_type(self.method.context(), token)?;
                if FAULTS.contains(&self.type_system.name(&caught)) {
                    fail!("{}", refusals::catch_of_fault(self.type_system.name(&caught)));
                }
            }
            // .NET runs a filter before the `finally` blocks inside its `try`. NeoVM unwinds first.
            Handling::Filter(start)
                if !self.reads_only_its_exception(start..clause.handler.start) =>
            {
                let is_inner_finally = |it: &Clause| {
                    it.handling == Handling::Finally && clause.protected.contains(&it.handler.start)
                };
                if self.body.clauses.iter().any(is_inner_finally)
                    || self.out.program.discoveries.has(Discovery::FinallyUnderCatch)
                {
                    fail!(
                        "this `when` would run after an inner `finally`, where .NET runs it before; test in the catch block, and rethrow"
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether a filter gives the same answer, with no effect, whenever it runs.
    fn reads_only_its_exception(&self, filter: std::ops::Range<usize>) -> bool {
        let instructions =
            || self.body.instructions.iter().filter(|it| filter.contains(&it.offset));
        let callee =
            |it: &Instruction| self.type_system.member_name(self.method.assembly, it.token()?).ok();
        instructions().all(|it| match it.family() {
            "ldloc" => {
                instructions().any(|store| store.name == "stloc" && store.number() == it.number())
            }
            "call" | "callvirt" => {
                matches!(callee(it), Some("get_Message" | "op_Equality" | "op_Inequality"))
            }
            "ldarg" | "ldarga" | "ldloca" | "ldsfld" | "ldsflda" | "starg" | "stsfld" | "stfld"
            | "newobj" => false,
            _ => true,
        })
    }

    /// Whether a `catch` of this method protects the instruction at `offset`.
    pub fn has_catch_at(&self, offset: usize) -> bool {
        self.body.clauses.iter().any(|clause| {
            matches!(clause.handling, Handling::Catch(_) | Handling::Filter(_))
                && clause.protected.contains(&offset)
        })
    }

    /// The handler for exceptions that the clause with this index does not catch.
    fn next_handler(&self, index: usize) -> Option<BlockId> {
        let protected = &self.body.clauses[index].protected;
        let covers = |it: &Clause| {
            it.protected.start <= protected.start && protected.end <= it.protected.end
        };
        self.body
            .clauses
            .iter()
            .zip(&self.regions)
            .skip(index + 1)
            .find(|it| covers(it.0))?
            .1
            .landing
    }

    pub fn handler_at(&self, offset: usize) -> Option<BlockId> {
        self.body.clauses.iter().zip(&self.regions).find_map(|(clause, region)| {
            match clause.handling {
                Handling::Filter(start) if (start..clause.handler.start).contains(&offset) => {
                    region.filter_landing
                }
                _ => region.landing.filter(|_| clause.protected.contains(&offset)),
            }
        })
    }

    fn pass_on(&mut self, index: usize) -> Result<()> {
        self.out.code.handler = self.next_handler(index);
        self.rethrow(index)
    }

    fn rethrow(&mut self, index: usize) -> Result<()> {
        let thrown = self.out.code.load(self.regions[index].thrown);
        if self.out.program.keeps_exceptions() {
            return self.throw_exception(thrown);
        }
        self.out.code.throw(thrown);
        Ok(())
    }

    /// What a landing pad keeps of the thrown `item`.
    fn receive(&mut self, item: Value) -> Result<Value> {
        self.out.code.handler = None;
        if self.out.program.keeps_exceptions() {
            self.out.runtime_value("Caught", &[], &[item])
        } else {
            Ok(item)
        }
    }

    fn write_landing(&mut self, index: usize) -> Result<()> {
        let clause = &self.body.clauses[index];
        let region = &self.regions[index];
        let (filter_landing, thrown, selector) =
            (region.filter_landing, region.thrown, region.selector);
        let is_catch = matches!(clause.handling, Handling::Catch(_) | Handling::Filter(_));
        let Some(landing) = region.landing else {
            return if is_catch {
                fail!("Legacy cannot catch: a throw always faults. Test first, and return false")
            } else {
                Ok(())
            };
        };
        if let Some(block) = filter_landing {
            self.out.code.block = block;
            let discarded = self.out.code.add_param(block);
            self.receive(discarded)?;
            self.pass_on(index)?;
        }
        self.out.code.block = landing;
        let item = self.out.code.add_param(landing);
        let zero = self.out.code.constant(0);
        let item = self.receive(item)?;
        self.out.code.store(thrown, item);
        self.stack.clear();
        if !is_catch {
            self.out.code.store(selector, zero);
            return self.goto(clause.handler.start);
        }
        self.out.program.discoveries.add(Discovery::Catches);
        let exception = self.exception_of(item);
        let mut ty = self.type_system.core("System.Exception");
        self.out.code.store(self.regions[index].exception, exception);
        if let Handling::Catch(token) = clause.handling {
            let caught = self.type_system.resolve_type(self.method.context(), token)?;
            if !matches!(self.type_system.name(&caught), "System.Object" | "System.Exception") {
                let [yes, no] = self
                    .out
                    .is_instance(exception, &caught, true)
                    .map(|answer| self.out.code.branch(answer))?;
                if let Some(block) = no {
                    self.out.code.block = block;
                    self.pass_on(index)?;
                }
                self.out.code.block = yes.unwrap_or(self.out.code.block);
                ty = caught;
            }
        }
        self.stack.push(Entry::Item(exception, ty));
        self.goto(if let Handling::Filter(start) = clause.handling {
            start
        } else {
            clause.handler.start
        })
    }

    /// The exception for what `receive` gave.
    fn exception_of(&mut self, received: Value) -> Value {
        if self.out.program.keeps_exceptions() {
            return received;
        }
        let no_cause = self.out.code.constant(Const::Null);
        let exception = self.out.code.array(&[received, no_cause]);
        self.out.mark(exception, Mark::Type(self.type_system.core("System.Exception")))
    }

    pub fn throw(&mut self) -> Result<()> {
        let entry = self.pop()?;
        // As under nccs, the static type decides, not the object's class.
        if matches!(&entry, Entry::Item(_, ty) if self.type_system.derives_from(ty, UNCATCHABLE)) {
            self.out.code.exit(Exit::Abort(None));
            return Ok(());
        }
        self.throw_exception(self.item(&entry)?)
    }

    fn throw_exception(&mut self, exception: Value) -> Result<()> {
        let handler = self.out.code.handler.take();
        let item = if self.out.program.keeps_exceptions() {
            self.out.runtime_value("Thrown", &[], &[exception])?
        } else {
            self.out.code.field(exception, 0)
        };
        self.out.code.handler = handler;
        self.out.code.throw(item);
        Ok(())
    }

    /// Goes to `target` through each `finally` on the way out.
    pub fn leave(&mut self, from: usize, target: usize) -> Result<()> {
        self.stack.clear();
        for (index, clause) in self.body.clauses.iter().enumerate() {
            if clause.handling != Handling::Finally
                || !clause.protected.contains(&from)
                || clause.protected.contains(&target)
            {
                continue;
            }
            let Region { selector, continuations, .. } = &mut self.regions[index];
            let code = &mut self.out.code;
            let known = continuations.iter().position(|it| it.0 == target);
            let number = code.constant(known.unwrap_or(continuations.len()) + 1);
            code.store(*selector, number);
            self.goto(clause.handler.start)?;
            if known.is_some() {
                return Ok(());
            }
            self.regions[index].continuations.push((target, self.out.code.block));
        }
        self.goto(target)
    }

    /// `rethrow`, `endfinally` and `endfilter`.
    pub fn end_handler(&mut self, instruction: &Instruction) -> Result<()> {
        let offset = instruction.offset;
        let is_its = |clause: &Clause| match (instruction.name, clause.handling) {
            ("endfilter", Handling::Filter(start)) => {
                (start..clause.handler.start).contains(&offset)
            }
            ("rethrow", Handling::Catch(_) | Handling::Filter(_))
            | ("endfinally", Handling::Finally | Handling::Fault) => {
                clause.handler.contains(&offset)
            }
            _ => false,
        };
        let index = self
            .body
            .clauses
            .iter()
            .position(is_its)
            .ok_or_else(|| Error::damaged("a handler ends outside one"))?;
        let &Region { exception, end, .. } = &self.regions[index];
        match instruction.name {
            "endfinally" => self.out.code.jump(end, &[]),
            "rethrow" => self.rethrow(index)?,
            _ => {
                let accepts = self.pop().and_then(|entry| self.boolean(&entry))?;
                self.stack = vec![Entry::Item(
                    self.out.code.load(exception),
                    self.type_system.core("System.Exception"),
                )];
                self.goto_if(accepts, self.body.clauses[index].handler.start)?;
                self.pass_on(index)?;
            }
        }
        Ok(())
    }

    /// Emits the end of each `finally`, now that all its continuations are known.
    pub fn close_regions(&mut self) -> Result<()> {
        for index in 0..self.regions.len() {
            let region = &self.regions[index];
            let code = &mut self.out.code;
            code.block = region.end;
            for (number, &(_, block)) in region.continuations.iter().enumerate() {
                let selector = code.load(region.selector);
                let is_chosen = code.with(Prim::NumEq, selector, number + 1);
                code.when(is_chosen, true, |code| code.jump(block, &[]));
            }
            self.pass_on(index)?;
        }
        Ok(())
    }
}
