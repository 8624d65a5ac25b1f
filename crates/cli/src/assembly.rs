//! `pila asm` and `pila disasm`.

use std::io::Write;

use alloy_primitives::hex;
use anyhow::{Context, Result};
use pila_evm::asm;

use crate::{
    Status,
    cli::{AsmArgs, DisasmArgs},
    input::{Source, code, script},
    output::Stream,
};

pub(crate) fn assemble(args: &AsmArgs, out: &mut Stream) -> Result<Status> {
    let source = Source::read(&args.file)?;
    let code = match args.vm.neo_dialect(&args.file) {
        Some(dialect) => {
            pila_neo_format::asm::assemble(dialect, &source.text).context(source.name)?
        }
        None => code::assemble(&source.text).context(source.name)?,
    };
    writeln!(out, "{}", hex::encode_prefixed(code))?;
    Ok(Status::Success)
}

pub(crate) fn disassemble(args: &DisasmArgs, out: &mut Stream) -> Result<Status> {
    let text = match args.code.vm.neo_dialect(&args.code.code) {
        Some(dialect) => pila_neo_format::asm::disassemble(
            dialect,
            &script::prepare(&args.code, dialect, true)?.script,
        ),
        None => asm::disassemble(&code::load(&args.code)?.bytecode(args.creation)?.0),
    };
    out.write_all(text.as_bytes())?;
    Ok(Status::Success)
}
