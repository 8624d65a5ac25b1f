//! Where a run faulted, and what its user might try.

use pila_artifacts::files;
use pila_neo::bare;
use pila_neo_format::{Dialect, debug_info::DebugInfo};
use pila_neovm::{Fault, Inspect, Script, State};

use super::neo::NeoInputs;
use crate::neo::DEFAULT_GAS;

impl NeoInputs<'_> {
    pub(super) fn hint(&self, vm: &dyn Inspect) -> Option<String> {
        self.arguments_hint(vm).or_else(|| self.machine_hint(vm))
    }

    /// A compiled contract that was run bare has found no arguments.
    fn arguments_hint(&self, vm: &dyn Inspect) -> Option<String> {
        vm.fault().filter(|fault| matches!(fault, Fault::StackUnderflow))?;
        let is_bare = self.request.call.is_none() && self.request.args.is_empty();
        let advice = match files::dialect_of_file(self.program.path.as_ref().filter(|_| is_bare)?)?
        {
            Dialect::N3 => "put NAME.manifest.json beside NAME.nef, and name a method with --call",
            Dialect::Legacy => {
                "give its entry point's arguments, or a function's after --call NAME"
            }
        };
        Some(format!("the contract may want arguments: {advice}"))
    }

    /// Suggests the other dialect, if the script decodes only in that one, or runs well there.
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
                    && starts_well(other, script.clone())
            }
        };
        is_others.then(|| format!("this may be a script for Neo {other}; try --vm {flag}"))
    }

    /// The contexts at a fault, innermost first. A caller is at the position that it would return to.
    pub(super) fn call_stack(&self, vm: &dyn Inspect) -> Vec<String> {
        let info = (vm.depth() > 0).then(|| self.program.debug_info()).transpose().unwrap_or_else(
            |error| {
                self.notices.warn(format!("{error:#}"));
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

/// Whether a script gets through its first steps. They are counted, because on Legacy long stretches of
/// code cost no GAS.
fn starts_well(dialect: Dialect, script: Script) -> bool {
    const STEPS: usize = 10_000;
    bare::run(dialect, script, DEFAULT_GAS, Some(STEPS)).state() != State::Faulted
}

/// The method at a position, with its file and line.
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
