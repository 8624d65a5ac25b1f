//! Looks through a method that could not be translated, so that one run reports every member that it
//! lacks, and goes on to the methods that it calls.

use cafebabe::bytecode::Opcode;

use super::{
    calls::may_be_lambda,
    classes::{Method, plain},
    program::{Task, Translator},
};
use crate::error::Result;

impl<'a> Translator<'a, '_> {
    pub(super) fn survey(&mut self, method: Method<'a>) {
        let code = method.code().and_then(|code| code.bytecode.as_ref());
        let Some(code) = code.filter(|_| method.class.is_users) else { return };
        let spans = method.spans();
        for (offset, opcode) in &code.opcodes {
            let span = spans.get(spans.partition_point(|it| it.0 <= *offset).saturating_sub(1));
            self.work.move_to(String::new(), span.map(|it| it.1.clone()), None);
            if let Err(error) = self.check_operand(opcode) {
                self.work.report(error);
            }
        }
    }

    fn check_operand(&mut self, opcode: &Opcode<'_>) -> Result<()> {
        use Opcode::*;
        match opcode {
            Invokestatic(member)
            | Invokespecial(member)
            | Invokevirtual(member)
            | Invokeinterface(member, _) => {
                let class = plain(&member.class_name);
                if class.starts_with('[') || may_be_lambda(&class) {
                    return Ok(());
                }
                let member = &member.name_and_type;
                let callee =
                    self.classes.method(&class, &member.name, &plain(&member.descriptor))?;
                if callee.class.is_users && callee.code().is_some() {
                    self.require(Task::Method(callee))?;
                }
            }
            Getstatic(member) | Putstatic(member) | Getfield(member) | Putfield(member) => {
                self.classes.field(&plain(&member.class_name), &member.name_and_type.name)?;
            }
            _ => {}
        }
        Ok(())
    }
}
