//! `try`, `catch` and `finally`, as plain blocks and jumps.
//!
//! NeoVM has only a catch-all, so a clause tests the type itself and passes on what is not for it.
//! A `finally` is a block that is told where to go afterwards.

use pila_neo_format::Dialect;

use super::{Discovery, entry::Entry, method::MethodTranslator};
use crate::{
    dotnet::read::il::{Clause, Handling, Instruction},
    error::{Error, Result, fail},
    front::flow::Follower,
    ir::{BlockId, Const, Exit, Prim, Value, Var},
};

const UNCATCHABLE: &str = "Neo.SmartContract.Framework.UncatchableException";

/// What belongs to the clause of the same index.
pub(super) struct Region {
    /// Takes what is thrown in the protected code. On Legacy nothing can.
    landing: Option<BlockId>,
    /// Takes what is thrown in a filter, which then counts as false.
    filter_landing: Option<BlockId>,
    /// The item that was thrown, and the exception that it is.
    thrown: Var,
    exception: Var,
    /// For a `finally`: which of `continuations` comes after it, from 1, or 0 to throw again.
    selector: Var,
    continuations: Vec<(usize, BlockId)>,
    end: BlockId,
}

impl MethodTranslator<'_, '_> {
    pub fn open_regions(&mut self) -> Result<()> {
        let (clauses, code) = (&self.body.clauses, &mut self.out.code);
        let (entry, can_catch) = (code.block, code.dialect == Dialect::N3);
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
        (0..clauses.len()).try_for_each(|index| self.write_landing(index))?;
        (self.out.code.block, self.out.code.handler) = (entry, None);
        self.stack.clear();
        Ok(())
    }

    /// Where what the clause of this index does not take goes next.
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

    fn pass_on(&mut self, index: usize) {
        self.out.code.handler = self.next_handler(index);
        let thrown = self.out.code.load(self.regions[index].thrown);
        self.out.code.throw(thrown);
    }

    fn write_landing(&mut self, index: usize) -> Result<()> {
        let (clause, region) = (&self.body.clauses[index], &self.regions[index]);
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
            self.out.code.add_param(block);
            self.pass_on(index);
        }
        let code = &mut self.out.code;
        (code.block, code.handler) = (landing, None);
        let (item, zero) = (code.add_param(landing), code.constant(0));
        code.store(thrown, item);
        self.stack.clear();
        if !is_catch {
            self.out.code.store(selector, zero);
            return self.goto(clause.handler.start);
        }
        self.out.program.discoveries.add(Discovery::Catches);
        let (exception, mut ty) = (self.exception_of(item)?, self.world.core("System.Exception"));
        self.out.code.store(self.regions[index].exception, exception);
        if let Handling::Catch(token) = clause.handling {
            let caught = self.world.resolve_type(self.method.context(), token)?;
            if !matches!(self.world.name(&caught), "System.Object" | "System.Exception") {
                let [yes, no] = self
                    .out
                    .is_instance(exception, &caught)
                    .map(|answer| self.out.code.branch(answer))?;
                if let Some(block) = no {
                    self.out.code.block = block;
                    self.pass_on(index);
                }
                (self.out.code.block, ty) = (yes.unwrap_or(self.out.code.block), caught);
            }
        }
        self.stack.push(Entry::Item(exception, ty));
        self.goto(if let Handling::Filter(start) = clause.handling {
            start
        } else {
            clause.handler.start
        })
    }

    fn exception_of(&mut self, item: Value) -> Result<Value> {
        if self.out.program.throws_objects() {
            return self.out.runtime_value("Caught", &[], &[item]);
        }
        let no_cause = self.out.code.constant(Const::Null);
        Ok(self.out.code.array(&[item, no_cause]))
    }

    pub fn throw(&mut self) -> Result<()> {
        let entry = self.pop()?;
        // As with nccs, the type that is written decides, not the object's class.
        if matches!(&entry, Entry::Item(_, ty) if self.world.derives_from(ty, UNCATCHABLE)) {
            self.out.code.exit(Exit::Abort(None));
            return Ok(());
        }
        let exception = self.item(&entry)?;
        let handler = self.out.code.handler.take();
        let item = if self.out.program.throws_objects() {
            exception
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
            let (Region { selector, continuations, .. }, code) =
                (&mut self.regions[index], &mut self.out.code);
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
        let &Region { thrown, exception, end, .. } = &self.regions[index];
        match instruction.name {
            "endfinally" => self.out.code.jump(end, &[]),
            "rethrow" => {
                let item = self.out.code.load(thrown);
                self.out.code.throw(item);
            }
            _ => {
                let accepts = self.pop().and_then(|entry| self.boolean(&entry))?;
                self.stack = vec![Entry::Item(
                    self.out.code.load(exception),
                    self.world.core("System.Exception"),
                )];
                self.goto_if(accepts, self.body.clauses[index].handler.start)?;
                self.pass_on(index);
            }
        }
        Ok(())
    }

    /// Ends each `finally`, now that all the ways out of it are known.
    pub fn close_regions(&mut self) {
        for index in 0..self.regions.len() {
            let (region, code) = (&self.regions[index], &mut self.out.code);
            code.block = region.end;
            for (number, &(_, block)) in region.continuations.iter().enumerate() {
                let selector = code.load(region.selector);
                let is_chosen = code.with(Prim::NumEq, selector, number + 1);
                code.when(is_chosen, true, |code| code.jump(block, &[]));
            }
            self.pass_on(index);
        }
    }
}
