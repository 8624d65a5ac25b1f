//! Looks through a method that could not be translated, so that one run reports every member that it
//! lacks, and goes on to the methods that it calls.

use super::{Task, Translator, calls::is_translated_by_name, method::span_at};
use crate::{
    dotnet::{
        model::Method,
        read::{
            il::{Body, Instruction},
            table,
        },
    },
    error::{Result, fail},
    front::NO_FLOATS,
};

impl Translator<'_> {
    pub(super) fn survey(&mut self, method: &Method) {
        let assembly = &self.type_system.assemblies[method.assembly];
        let code = assembly.body(method.row).ok().flatten().filter(|_| method.is_users());
        let Some(Ok(body)) = code.map(Body::parse) else { return };
        let spans = assembly.pdb.as_ref().and_then(|pdb| pdb.spans(method.row).ok());
        for instruction in &body.instructions {
            let span = spans.as_deref().and_then(|spans| span_at(spans, instruction.offset));
            self.work.move_to(String::new(), span.cloned(), None);
            if let Err(error) = self.check_operand(method, instruction) {
                self.work.report(error);
            }
        }
    }

    fn check_operand(&mut self, method: &Method, instruction: &Instruction) -> Result<()> {
        let type_system = self.type_system;
        let context = method.context();
        if instruction.uses_floats() {
            fail!("{NO_FLOATS}");
        }
        let Some(token) = instruction.token() else { return Ok(()) };
        match instruction.family() {
            "call" | "callvirt" | "newobj" | "ldftn" | "ldvirtftn" => {
                if token.0 == table::MEMBER_REF {
                    let (owner, name) = type_system.member_reference(context, token)?;
                    if is_translated_by_name(type_system, &owner, name) {
                        return Ok(());
                    }
                }
                let callee = type_system.resolve_method(context, token)?;
                // The C# compiler's own helpers are replaced, and not translated.
                if callee.is_users()
                    && type_system.name(&callee.owner) != super::spans::DETAILS
                    && type_system.assemblies[callee.assembly].body(callee.row)?.is_some()
                {
                    self.require(Task::Method(callee))?;
                }
            }
            "ldfld" | "ldflda" | "stfld" | "ldsfld" | "ldsflda" | "stsfld" => {
                type_system.resolve_field(context, token)?;
            }
            _ => {}
        }
        Ok(())
    }
}
