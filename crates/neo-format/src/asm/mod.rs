//! An assembler and a disassembler for both machines.
//!
//! ```text
//!         INITSLOT 1 0        ; an operand's fields follow the mnemonic
//!         PUSH 1000           ; the shortest push of a number, 0x bytes or "text"
//! again:  DEC DUP
//!         JMPIF @again        ; a label, or a distance such as -2
//!         SYSCALL System.Runtime.Platform
//!         DATA 0xc0ffee       ; bytes as they are
//! ```
//!
//! Mnemonics may be in any letter case. A comment starts with `;`, `//` or `#`.

mod assemble;
mod disassemble;
mod tokens;

pub use assemble::assemble;
pub use disassemble::{disassemble, show};
