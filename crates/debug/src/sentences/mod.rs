//! Describes what an instruction did, in one sentence.
//!
//! Each line of `evm.txt` and `neo.txt` has mnemonics, the number of items that they pop, and a
//! template. A count of `*` is worked out by comparing the stacks before and after the step.
//!
//! In a template, `{a}`, `{b}` and `{c}` are the top three items before the step, `{r}` is the top
//! item after it, and `{n}` is the operand or the number in the mnemonic. `{A}` and `{B}` are `{a}`
//! and `{b}` in hex, for memory offsets.

use crate::{
    Action, Row, Vm,
    state::{Effects, StackFrame},
    text::{printable, shortened},
};

const VALUE_WIDTH: usize = 26;

fn table(vm: Vm) -> &'static str {
    if vm == Vm::Evm { include_str!("evm.txt") } else { include_str!("neo.txt") }
}

/// The pop count and the template for a mnemonic. The prefix `Legacy:` in a table marks a mnemonic
/// that means something else on Legacy.
fn entry(vm: Vm, mnemonic: &str) -> Option<(Option<usize>, &'static str)> {
    let family = mnemonic.trim_end_matches("_L").trim_end_matches(|c: char| c.is_ascii_digit());
    let own = (vm == Vm::Legacy).then(|| format!("Legacy:{mnemonic}"));
    own.as_deref().into_iter().chain([mnemonic, family]).find_map(|name| {
        table(vm).lines().find_map(|line| {
            let mut columns = line.split('|').map(str::trim);
            columns.next()?.split(' ').find(|it| *it == name)?;
            Some((columns.next()?.parse().ok(), columns.next()?))
        })
    })
}

/// Describes the step that `ran` took. Stacks are top first. `after` is `None` if the instruction
/// left its call.
pub(crate) fn action(
    vm: Vm,
    ran: &StackFrame,
    effects: &Effects,
    before: &[Row],
    after: Option<&Vec<Row>>,
) -> Action {
    let instruction = ran.program.instruction(ran.pc);
    let mnemonic = vm.mnemonic(ran.opcode());
    let (count, template) = entry(vm, &mnemonic).unwrap_or((None, ""));
    let (popped, pushed) = match (count, after) {
        _ if effects.fault.is_some() => (0, 0),
        (Some(count), Some(after)) => (count, (after.len() + count).saturating_sub(before.len())),
        (count, None) => (count.unwrap_or(0), 0),
        (None, Some(after)) => {
            let kept = before
                .iter()
                .rev()
                .zip(after.iter().rev())
                .take_while(|(a, b)| a.value == b.value)
                .count();
            (before.len() - kept, after.len() - kept)
        }
    };
    let operand = instruction
        .split_once(' ')
        .map_or_else(|| mnemonic.trim_start_matches(char::is_alphabetic), |it| it.1);
    let value = |row: Option<&Row>| {
        row.map_or("its result".to_owned(), |it| shortened(&it.value, VALUE_WIDTH))
    };
    let offset = |row: Option<&Row>| {
        let number = row.and_then(|it| it.value.parse::<u64>().ok());
        number.map_or_else(|| value(row), |number| format!("{number:#x}"))
    };
    let fill = |piece: &str| match piece.split_once('}') {
        Some(("a", rest)) => value(before.first()) + rest,
        Some(("b", rest)) => value(before.get(1)) + rest,
        Some(("c", rest)) => value(before.get(2)) + rest,
        Some(("A", rest)) => offset(before.first()) + rest,
        Some(("B", rest)) => offset(before.get(1)) + rest,
        Some(("r", rest)) => value(after.and_then(|it| it.first())) + rest,
        Some((_, rest)) => format!("{}{rest}", operand.trim_start_matches('@')),
        None => piece.to_owned(),
    };
    Action {
        sentence: match &effects.fault {
            Some(cause) => format!("Failed: {}.", printable(cause)),
            None => template.split('{').map(fill).collect(),
        },
        place: (ran.program.id, ran.pc),
        gas: effects.gas,
        state_gas: effects.state_gas,
        popped: before.iter().take(popped).map(|row| row.value.clone()).collect(),
        pushed,
        instruction,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_has_a_sentence() {
        for vm in [Vm::Evm, Vm::N3, Vm::Legacy] {
            let names =
                (0..=255).map(|byte| vm.mnemonic(byte)).filter(|name| !name.starts_with("DATA "));
            let missing: Vec<_> = names.filter(|name| entry(vm, name).is_none()).collect();
            assert!(missing.is_empty(), "{vm:?}: {missing:?}");
        }
    }

    #[test]
    fn counts_on_the_evm_are_those_of_its_table() {
        for row in (0..=255).filter_map(pila_evm::opcode::info) {
            let only_moves = row.name.starts_with("DUP") || row.name.starts_with("SWAP");
            assert_eq!(
                entry(Vm::Evm, row.name).unwrap().0,
                Some(if only_moves { 0 } else { row.inputs }),
                "{}",
                row.name
            );
        }
    }
}
