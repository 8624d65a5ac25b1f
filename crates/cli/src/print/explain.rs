//! `pila compile --explain`: each source line beside its IL, its opcodes, their hex and their price.

use std::{collections::HashMap, io::Write, path::PathBuf};

use anyhow::Result;
use itertools::Itertools;
use pila_artifacts::files::read_text;
use pila_compiler::{Contract, Interface, Line, library::framework_source};
use pila_neo_format::{Dialect, Instruction, asm, n3, syscall};

use crate::print::{Stream, grouped, printable};

/// Cut to `width` characters, and padded to them.
fn cell(text: &str, width: usize) -> String {
    let text = printable(text);
    let cut = if text.chars().count() > width {
        text.chars().take(width - 1).chain(['…']).collect()
    } else {
        text
    };
    format!("{cut:width$}")
}

pub(crate) fn print(
    contract: &Contract,
    dialect: Dialect,
    locate: &dyn Fn(&str) -> PathBuf,
    out: &mut Stream,
) -> Result<()> {
    let mut files: HashMap<&str, Vec<String>> = HashMap::new();
    writeln!(
        out,
        "    {}  {:>5}  {}  {} {:>7}",
        cell("Bytecode", 28),
        "At",
        cell("Opcode", 32),
        cell("Hex", 20),
        "Price"
    )?;
    for function in &contract.listing {
        writeln!(out, "\n{}", printable(&function.name))?;
        for line in &function.lines {
            if let Some((file, number)) = &line.source {
                // Debug information can name any file, and only the sources are to be shown.
                let path = Some(locate(file))
                    .filter(|path| pila_artifacts::neo::is_compilable(path) && path.is_file());
                let read = || {
                    framework_source(file)
                        .map(String::from)
                        .or_else(|| read_text(&path?).ok())
                        .unwrap_or_default()
                        .lines()
                        .map(Into::into)
                        .collect()
                };
                let text = files
                    .entry(file)
                    .or_insert_with(read)
                    .get(number.wrapping_sub(1))
                    .map_or("", |it| it.trim());
                writeln!(
                    out,
                    "  {}",
                    printable(
                        format!("{}:{number}  {text}", file.trim_start_matches("./")).trim_end()
                    )
                )?;
            }
            print_code(contract, dialect, line, out)?;
        }
    }
    Ok(writeln!(out)?)
}

fn print_code(contract: &Contract, dialect: Dialect, line: &Line, out: &mut Stream) -> Result<()> {
    let decode = |position: usize| {
        dialect.decode(&contract.script, position).ok().filter(|_| position < line.range.end)
    };
    let instructions = std::iter::successors(decode(line.range.start), |it| decode(it.end));
    for row in line.bytecode.iter().zip_longest(instructions) {
        let (bytecode, instruction) = row.left_and_right();
        let opcode = instruction.map(|it| {
            let hex = const_hex::encode(&contract.script[it.position..it.end]);
            format!(
                "{:>5}  {}  {} {:>7}",
                it.position,
                cell(&show(contract, dialect, &it), 32),
                cell(&hex, 20),
                grouped(price(dialect, &it))
            )
        });
        writeln!(
            out,
            "{}",
            format!(
                "    {}  {}",
                cell(bytecode.map_or("", |it| it), 28),
                opcode.unwrap_or_default()
            )
            .trim_end()
        )?;
    }
    Ok(())
}

fn show(contract: &Contract, dialect: Dialect, instruction: &Instruction<'_>) -> String {
    let token = match (&contract.interface, instruction.opcode, instruction.operand) {
        (Interface::N3(nef, _), n3::CALLT, &[low, high]) => {
            nef.tokens.get(usize::from(u16::from_le_bytes([low, high])))
        }
        _ => None,
    };
    token.map_or_else(|| asm::show(dialect, instruction), |token| format!("CALLT {}", token.method))
}

/// In units, with the fixed part of a service's price.
fn price(dialect: Dialect, instruction: &Instruction<'_>) -> u64 {
    let service = (instruction.row.name == "SYSCALL")
        .then(|| syscall::find(dialect, syscall::id_of_operand(instruction.operand)));
    service.flatten().map_or(instruction.row.price, |it| it.price).into()
}
