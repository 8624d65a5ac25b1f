//! Returns and exceptions.

use super::{
    Host, Vm,
    tries::{OpenTries, Phase},
    vm::{Context, Instance},
};
use crate::{Fault, Item, View, fault::require};

impl Vm {
    #[inline(always)]
    pub(super) fn ret(&mut self, host: &mut dyn Host) -> Result<(), Fault> {
        let depth = self.contexts.len() - 1;
        let left = self.stack.len();
        let instance = self.instance();
        let is_right =
            instance.depth != depth || instance.result_count.is_none_or(|count| count == left);
        require(is_right, || Fault::Invalid("the method left the wrong number of results"))?;
        self.unload(host, false)
    }

    #[inline(always)]
    fn unload(&mut self, host: &mut dyn Host, threw: bool) -> Result<(), Fault> {
        let context = self.contexts.pop().ok_or(Fault::Invalid("no script is loaded"))?;
        self.slots.all()[context.slots as usize..]
            .iter()
            .for_each(|&item| self.references.release(&mut self.heap, item));
        self.slots.height = context.slots as usize;
        self.tries.truncate(context.tries as usize);
        let depth = self.contexts.len();
        let instance = self.instances.pop_if(|instance| instance.depth == depth);
        instance.map_or(Ok(()), |instance| self.unload_instance(host, instance, threw))
    }

    #[inline(never)]
    fn unload_instance(
        &mut self,
        host: &mut dyn Host,
        instance: Instance,
        threw: bool,
    ) -> Result<(), Fault> {
        self.references.others -= instance.statics.len() as isize;
        instance.statics.into_iter().for_each(|item| self.references.release(&mut self.heap, item));
        if threw {
            // The reference VM discards the stack without subtracting its items from the count.
            self.references.others += self.stack.len() as isize;
            self.stack.height = instance.floor;
        }
        self.stack.floor = self.instances.last().map_or(0, |caller| caller.floor);
        instance.continuation.map_or(Ok(()), |continuation| host.resume(self, continuation, threw))
    }

    #[inline(always)]
    fn go_to(&mut self, position: i32) -> Result<(), Fault> {
        let program = self.current().program;
        self.current().position = self.checked_position(program, position.into())?;
        Ok(())
    }

    #[inline(always)]
    fn open_tries(&mut self) -> OpenTries<'_> {
        let Context { program, tries, .. } = *self.current();
        let script_len = self.programs.script(program).len();
        OpenTries { all: &mut self.tries, start: tries as usize, script_len }
    }

    #[inline(always)]
    pub(super) fn begin_try(&mut self, position: usize, offsets: [i64; 2]) -> Result<(), Fault> {
        self.open_tries().begin(position, offsets)
    }

    #[inline(always)]
    pub(super) fn end_try(&mut self, target: i64) -> Result<(), Fault> {
        self.current().position = self.open_tries().end(target)? as u32;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn end_finally(&mut self, host: &mut dyn Host) -> Result<(), Fault> {
        let Some(exception) = self.exception else {
            self.current().position = self.open_tries().end_finally()? as u32;
            return Ok(());
        };
        self.open_tries().last()?;
        self.tries.pop();
        self.throw(host, exception)
    }

    /// Throws a catchable exception, as `THROW` does. A host passes itself as `host`.
    pub fn throw(&mut self, host: &mut dyn Host, exception: Item) -> Result<(), Fault> {
        self.exception = Some(exception);
        let handler =
            self.tries.iter().enumerate().rev().find_map(|(at, open)| Some((at, open.handler()?)));
        let (at, (phase, position)) = handler.ok_or_else(|| self.unhandled(exception))?;
        while self.current().tries as usize > at {
            let depth = self.contexts.len();
            self.unload(host, true)?;
            require(self.contexts.len() < depth, || {
                Fault::Invalid("the host made a call while an exception passed")
            })?;
        }
        self.tries.truncate(at + 1);
        self.tries[at].phase = phase;
        if phase == Phase::Catch {
            self.exception = None;
            self.push(exception);
        }
        self.go_to(position)
    }

    /// The fault for an uncaught exception. Contracts throw either a message, or an object whose
    /// first field is one.
    #[cold]
    fn unhandled(&mut self, exception: Item) -> Fault {
        self.complete_copies();
        let first_field = exception.list().and_then(|list| self.heap.list(list).first().copied());
        Fault::Aborted(match self.heap.view(first_field.unwrap_or(exception)) {
            View::Bytes(message) | View::Buffer(message) => {
                format!("unhandled exception: {}", String::from_utf8_lossy(message)).into()
            }
            View::Integer(number) => format!("unhandled exception: {number}").into(),
            _ => "unhandled exception".into(),
        })
    }
}
