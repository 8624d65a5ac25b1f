//! `pila asm` and `pila disasm`.

use std::io::Write;

use alloy_primitives::hex;
use anyhow::{Context, Result};
use pila_artifacts::{
    Code, Notices,
    evm::{self, Contract},
    files::Source,
    neo::Program,
};

use crate::{
    Status,
    args::run::{AsmArgs, DisasmArgs},
    print::Stream,
};

pub(super) fn assemble(args: &AsmArgs, out: &mut Stream) -> Result<Status> {
    let source = Source::read(&args.file)?;
    let code = match args.vm.code(&args.file).dialect() {
        Some(dialect) => {
            pila_neo_format::asm::assemble(dialect, &source.text).context(source.name)?
        }
        None => evm::assemble(&source.text).context(source.name)?,
    };
    writeln!(out, "{}", hex::encode_prefixed(code))?;
    Ok(Status::Success)
}

pub(super) fn disassemble(args: DisasmArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let code = Code::from(args.code);
    let text = match code.dialect() {
        Some(dialect) => {
            let program = Program::load(&code, dialect, true, notices)?;
            pila_neo_format::asm::disassemble(dialect, &program.script)
        }
        None => pila_evm::asm::disassemble(&Contract::load(&code)?.bytecode(args.creation)?.0),
    };
    out.write_all(text.as_bytes())?;
    Ok(Status::Success)
}
