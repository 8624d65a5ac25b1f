//! Where a run faulted, and what its user might try.

use pila_neo_format::{Dialect, asm, debug_info::DebugInfo};
use pila_neovm::{ContextView, Fault, Inspect};

use crate::{
    cli::RunArgs,
    input::{self, script::Program},
    output,
};

pub(super) struct Diagnosis<'a> {
    pub args: &'a RunArgs,
    pub program: &'a Program,
}

/// The instruction at a context's position, in a line's length at most.
pub(super) fn instruction_at(dialect: Dialect, context: &ContextView<'_>) -> String {
    match dialect.decode(context.script, context.position) {
        Ok(instruction) if instruction.operand.len() > 64 => {
            format!("{} ({} bytes)", instruction.row.name, instruction.operand.len())
        }
        Ok(instruction) => asm::show(dialect, &instruction),
        Err(_) => format!("DATA {:#04x}", context.script[context.position]),
    }
}

/// The cause, the instruction and its position.
pub(super) fn exception(vm: &dyn Inspect) -> Option<String> {
    let context = vm.context(vm.depth().wrapping_sub(1));
    let place = context.map(|context| {
        format!(", at {} ({})", context.position, instruction_at(vm.dialect(), &context))
    });
    Some(format!("{}{}", vm.fault()?, place.unwrap_or_default()))
}

impl Diagnosis<'_> {
    pub(super) fn hint(&self, vm: &dyn Inspect) -> Option<String> {
        self.arguments_hint(vm).or_else(|| self.machine_hint(vm))
    }

    /// A compiled contract that was run bare has found no arguments.
    fn arguments_hint(&self, vm: &dyn Inspect) -> Option<String> {
        vm.fault().filter(|fault| matches!(fault, Fault::StackUnderflow))?;
        let is_bare = self.args.call.is_none() && self.args.args.is_empty();
        let advice = match input::dialect_of_file(self.program.path.as_ref().filter(|_| is_bare)?)?
        {
            Dialect::N3 => "put NAME.manifest.json beside NAME.nef, and name a method with --call",
            Dialect::Legacy => {
                "give its entry point's arguments, or a function's after --call NAME"
            }
        };
        Some(format!("the contract may want arguments: {advice}"))
    }

    /// A script that faults here may be the other machine's: if it reads well only there, or runs there.
    fn machine_hint(&self, vm: &dyn Inspect) -> Option<String> {
        vm.fault().filter(|fault| !matches!(fault, Fault::OutOfGas) || vm.steps() < 4)?;
        let (other, flag) = if vm.dialect() == Dialect::N3 {
            (Dialect::Legacy, "legacy")
        } else {
            (Dialect::N3, "n3")
        };
        let script = &self.program.script;

        let is_others = match (vm.dialect().is_well_formed(script), other.is_well_formed(script)) {
            (false, true) => true,
            (true, false) => false,
            _ => {
                !matches!(vm.fault(), Some(Fault::Host(_) | Fault::Aborted(_)))
                    && super::starts_well(other, script.clone())
            }
        };
        is_others.then(|| format!("this may be a script for Neo {other}; try --vm {flag}"))
    }

    /// Innermost first. A caller is at the position that it would return to.
    pub(super) fn call_stack(&self, vm: &dyn Inspect) -> Vec<String> {
        let info = (vm.depth() > 0).then(|| self.program.debug_info()).transpose().unwrap_or_else(
            |error| {
                output::remark("warning", &format!("{error:#}"));
                None
            },
        );
        let describe = |number: usize| {
            let context = vm.context(number)?;
            let is_caller = number + 1 < vm.depth();
            let place =
                format!("{} {}", if is_caller { "returns to" } else { "at" }, context.position);
            if *context.script != self.program.script {
                let whose = if number == 0 { "the calling script" } else { "another contract" };
                return Some(format!("{place} in {whose}"));
            }
            let source = info.as_ref().and_then(|info| {
                source_of(info.as_ref()?, context.position.saturating_sub(is_caller.into()))
            });
            Some(place + &source.unwrap_or_default())
        };
        (0..vm.depth()).rev().filter_map(describe).collect()
    }
}

/// The method, and the file and line.
fn source_of(info: &DebugInfo, position: usize) -> Option<String> {
    let method = info.method_at(position)?;
    let point = method
        .sequence_points
        .iter()
        .filter(|point| point.position <= position)
        .max_by_key(|point| point.position);
    let line = point.and_then(|point| {
        Some(format!(" ({}:{})", info.documents.get(point.document)?, point.start.0))
    });
    Some(format!(
        " in {}{}",
        method.name.trim_start_matches(',').replace(',', "."),
        line.unwrap_or_default()
    ))
}
