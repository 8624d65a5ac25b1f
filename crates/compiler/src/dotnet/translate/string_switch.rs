//! Corrects `switch` on strings. The C# compiler picks one candidate label by UTF-16 length,
//! characters or hash, and then compares the string with it. Strings here are UTF-8, so a label
//! that is not ASCII would never be picked, and nor would a placeholder's value.

use pila_neo_format::Dialect;

use super::{entry::Entry, method::MethodTranslator};
use crate::{
    dotnet::read::il::Instruction,
    error::Result,
    front::flow::Follower,
    ir::{Prim, Value},
};

impl MethodTranslator<'_, '_> {
    fn callee_name(&self, instruction: &Instruction) -> &str {
        let token = instruction.token().filter(|_| instruction.name == "call");
        token
            .and_then(|token| self.type_system.member_name(self.method.assembly, token).ok())
            .unwrap_or_default()
    }

    /// Whether the current branch is the null check before a test of the string's length. On Legacy
    /// the empty string is null, and would never reach `case ""`.
    pub fn would_miss_empty_label(&self, if_null: usize) -> bool {
        let instructions = &self.body.instructions[self.index.saturating_sub(1)..];
        let [load, _, again, call, rest @ ..] = instructions else { return false };
        // If null has a case of its own, the default for lengths is a different target.
        let is_one_test = rest.first().is_some_and(|it| it.name != "stloc");
        let default = || rest.iter().find(|it| it.name == "br").map(Instruction::targets);
        self.out.code.dialect == Dialect::Legacy
            && matches!(self.stack.last(), Some(Entry::Item(_, ty)) if self.type_system.name(ty) == "System.String")
            && (load.name, &load.operand) == (again.name, &again.operand)
            && self.callee_name(call) == "get_Length"
            && (is_one_test || default() == Some(&[if_null]))
    }

    /// If the current call starts such a switch, first compares the string with each label that is
    /// not ASCII or is a placeholder.
    pub fn test_wide_labels(&mut self) -> Result<()> {
        let instructions = &self.body.instructions;
        // For `s.Length` in the user's own code the compiler writes `callvirt`.
        let starts_switch = matches!(
            self.callee_name(&instructions[self.index]),
            "get_Length" | "ComputeStringHash"
        );
        let (true, Some(load), [Entry::Item(subject, _)]) =
            (starts_switch, self.index.checked_sub(1), &self.stack.clone()[..])
        else {
            return Ok(());
        };
        let load = &instructions[load];
        let mut end = usize::MAX;
        for window in instructions[self.index..].windows(5) {
            let [before, first, label, call, branch] = window else { break };
            let is_dispatch = matches!(
                first.family(),
                "ldloc" | "ldarg" | "stloc" | "ldc" | "ldstr" | "sub" | "switch"
            ) || !first.targets().is_empty()
                || matches!(self.callee_name(first), "get_Chars" | "get_Length" | "op_Equality");
            if first.offset >= end || !is_dispatch {
                break;
            }
            let starts_test = !before.targets().is_empty()
                && (first.name, &first.operand) == (load.name, &load.operand);
            // On Legacy the empty string would be given null's hash.
            if self.out.code.dialect == Dialect::Legacy
                && starts_test
                && self.callee_name(branch) == "get_Length"
            {
                self.goto_if_label(*subject, "", first.offset)?;
            }
            let is_comparison = starts_test && self.callee_name(call) == "op_Equality";
            let Some(token) = label.token().filter(|_| is_comparison && label.name == "ldstr")
            else {
                continue;
            };
            // The cases' own code comes after all the comparisons.
            let case = if branch.name == "brtrue" {
                branch.targets().first().copied()
            } else {
                Some(branch.end)
            };
            end = end.min(case.filter(|&it| it > first.offset).unwrap_or(end));
            let text =
                self.type_system.assemblies[self.method.assembly].metadata.literal(token.1)?;
            let filled = self.type_system.fill(&text)?;
            if !text.is_ascii() || filled != text {
                self.goto_if_label(*subject, &filled, first.offset)?;
            }
        }
        Ok(())
    }

    fn goto_if_label(&mut self, subject: Value, label: &str, offset: usize) -> Result<()> {
        let stack = std::mem::take(&mut self.stack);
        let is_equal = self.out.code.with(Prim::Equal, subject, label);
        self.goto_if(is_equal, offset)?;
        self.stack = stack;
        Ok(())
    }
}
