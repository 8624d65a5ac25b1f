//! The disassembler.

use std::{collections::HashSet, fmt::Write};

use num_bigint::BigInt;

use crate::{DecodeError, Dialect, Field, Hash, Instruction, ItemType, binary, syscall};

/// Turns any bytes into text that [`assemble`](super::assemble()) turns back into them. Targets get
/// labels, and each line ends with its position.
pub fn disassemble(dialect: Dialect, script: &[u8]) -> String {
    let mut lines = Vec::new();
    let mut position = 0;
    while position < script.len() {
        let line = dialect.decode(script, position).map_err(|error| match error {
            DecodeError::Undefined(_) => &script[position..=position],
            DecodeError::CutShort => &script[position..],
        });
        lines.push((position, line));
        position = line.map_or_else(|data| position + data.len(), |instruction| instruction.end);
    }
    let is_line = |target: i64| {
        lines.binary_search_by_key(&target, |line| line.0 as i64).is_ok()
            || target == script.len() as i64
    };
    let instructions = lines.iter().filter_map(|(_, line)| line.ok());
    let targets = instructions
        .flat_map(|it| it.fields().filter_map(move |(field, bytes)| target(&it, field, bytes)));
    let labels: HashSet<i64> = targets.filter(|&target| is_line(target)).collect();
    let label_at = |position: usize| {
        if labels.contains(&(position as i64)) { format!("L{position}:") } else { String::new() }
    };

    let mut text = String::new();
    for (position, line) in &lines {
        let body = match line {
            Ok(instruction) => show_with(dialect, instruction, |target| labels.contains(&target)),
            Err(data) => format!("DATA {}", const_hex::encode_prefixed(data)),
        };
        writeln!(text, "{:<7} {body:<31} ; {position}", label_at(*position))
            .expect("a String takes any text");
    }
    let last_label = label_at(script.len());
    text + &last_label + if last_label.is_empty() { "" } else { "\n" }
}

/// One instruction, with its targets written as labels.
pub fn show(dialect: Dialect, instruction: &Instruction<'_>) -> String {
    show_with(dialect, instruction, |target| target >= 0)
}

/// In a `TRY`, 0 stands for no handler.
fn target(instruction: &Instruction<'_>, field: Field, bytes: &[u8]) -> Option<i64> {
    let is_try = instruction.row.fields.len() == 2;
    instruction
        .target(field, bytes)
        .filter(|&target| !is_try || target != instruction.position as i64)
}

fn show_with(
    dialect: Dialect,
    instruction: &Instruction<'_>,
    has_label: impl Fn(i64) -> bool,
) -> String {
    let mut text = instruction.row.name.to_owned();
    for (field, bytes) in instruction.fields() {
        let service = || syscall::find(dialect, u32::from_le_bytes(bytes.try_into().ok()?));
        text.push(' ');
        text += &match field {
            _ if let Some(target) =
                target(instruction, field, bytes).filter(|&at| has_label(at)) =>
            {
                format!("@L{target}")
            }
            Field::Offset(_) | Field::CallOffset => binary::signed(bytes).to_string(),
            Field::Integer(_) => BigInt::from_signed_bytes_le(bytes).to_string(),
            Field::Type if let Some(kind) = ItemType::from_byte(bytes[0]) => kind.to_string(),
            Field::Count(_) | Field::Type => {
                bytes.iter().rev().fold(0, |count, &byte| count << 8 | u32::from(byte)).to_string()
            }
            Field::Hash => Hash::<20>(std::array::from_fn(|index| bytes[index])).to_string(),
            Field::SyscallId | Field::SyscallName if let Some(service) = service() => {
                service.name.to_owned()
            }
            _ if field != Field::SyscallId && looks_like_text(bytes) => {
                serde_json::json!(String::from_utf8_lossy(bytes)).to_string()
            }
            _ => const_hex::encode_prefixed(bytes),
        };
    }
    text
}

/// One or two bytes are more often a number.
fn looks_like_text(bytes: &[u8]) -> bool {
    bytes.len() > 2 && bytes.iter().all(|byte| (b' '..=b'~').contains(byte))
}
