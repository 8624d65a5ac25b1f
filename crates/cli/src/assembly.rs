//! `pila asm` and `pila disasm`.

use std::io::Write;

use alloy_primitives::hex;
use anyhow::{Context, Result};
use pila_evm::asm;

use crate::{
    Status,
    cli::{AsmArgs, DisasmArgs},
    input::{Source, code},
    output::Stream,
};

pub(crate) fn assemble(args: &AsmArgs, out: &mut Stream) -> Result<Status> {
    let source = Source::read(&args.file)?;
    let code = asm::assemble(&source.text).context(source.name)?;
    writeln!(out, "{}", hex::encode_prefixed(code))?;
    Ok(Status::Success)
}

pub(crate) fn disassemble(args: &DisasmArgs, out: &mut Stream) -> Result<Status> {
    let contract = code::load(&args.code)?;
    let (code, _) = contract.bytecode(args.creation)?;
    out.write_all(asm::disassemble(&code).as_bytes())?;
    Ok(Status::Success)
}
