//! An assembler and a disassembler.
//!
//! ```text
//!         PUSH1 3         ; numbers are decimal or 0x hex
//! again:  JUMPDEST        ; a label names the next byte
//!         PUSH 1          ; PUSH alone takes the least size that fits
//!         SWAP1 SUB DUP1
//!         PUSH @again     ; for a label that size is 2
//!         JUMPI
//!         DUPN 17         ; depths, from which the operand's byte follows
//!         EXCHANGE 1 2
//!         DATA 0xc0ffee   ; bytes as they are
//! ```
//!
//! Mnemonics may be in any letter case. A comment starts with `;`, `//` or `#`.

use std::{
    collections::{BTreeSet, HashMap},
    fmt::{self, Write},
};

use alloy_primitives::{U256, hex};

use crate::{
    Code,
    opcode::{self, properties::Class, *},
};

/// Text that is not assembly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct AsmError {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// What is wrong there.
    pub cause: String,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    line: usize,
    /// The text of the line before it.
    before: &'a str,
}

impl Token<'_> {
    fn error(&self, cause: impl Into<String>) -> AsmError {
        AsmError { line: self.line, column: self.before.chars().count() + 1, cause: cause.into() }
    }

    /// Quoted, with control characters escaped and a long one cut short.
    fn quoted(&self) -> String {
        format!("{:?}", self.text.chars().take(70).collect::<String>())
    }
}

fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    text.lines().flat_map(|line| line.split('\r')).zip(1..).flat_map(|(line, number)| {
        let comment = [";", "//", "#"].iter().filter_map(|mark| line.find(mark)).min();
        let words =
            line[..comment.unwrap_or(line.len())].split(|c: char| c.is_whitespace() || c == ',');
        words.flat_map(|word| word.split_inclusive(':')).map(move |text| Token {
            text,
            line: number,
            before: &line[..text.as_ptr().addr() - line.as_ptr().addr()],
        })
    })
}

/// The opcode with this mnemonic, or with one that it once had.
pub fn opcode_named(name: &str) -> Option<u8> {
    let former = [("SHA3", KECCAK256), ("DIFFICULTY", PREVRANDAO), ("SUICIDE", SELFDESTRUCT)];
    let current = (0..=u8::MAX).filter_map(|byte| Some((opcode::info(byte)?.name, byte)));
    current.chain(former).find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, byte)| byte)
}

/// Turns text into bytecode.
pub fn assemble(text: &str) -> Result<Vec<u8>, AsmError> {
    let mut code = Vec::new();
    let mut labels = HashMap::new();
    let mut references = Vec::new();
    let mut tokens = tokens(text);
    while let Some(token) = tokens.next() {
        let mut operand =
            || tokens.next().ok_or_else(|| token.error(format!("{} needs a value", token.text)));
        if let Some(label) = token.text.strip_suffix(':') {
            if labels.insert(label, code.len()).is_some() {
                return Err(token.error(format!("the label {} is defined twice", token.quoted())));
            }
            continue;
        }
        if token.text.eq_ignore_ascii_case("DATA") {
            let data = operand()?;
            code.extend(
                hex::decode(data.text).map_err(|error| data.error(format!("bad hex: {error}")))?,
            );
            continue;
        }
        let size = match opcode_named(token.text) {
            Some(opcode) if immediate_size(opcode) > 0 => Some(immediate_size(opcode)),
            Some(opcode @ (DUPN | SWAPN | EXCHANGE)) => {
                code.extend(deep_stack_op(opcode, token, operand)?);
                continue;
            }
            Some(opcode) => {
                code.push(opcode);
                continue;
            }
            None if token.text.eq_ignore_ascii_case("PUSH") => None,
            None => return Err(token.error(format!("{} is no instruction", token.quoted()))),
        };
        let operand = operand()?;
        let is_label = operand.text.starts_with('@');
        let value = if is_label { U256::ZERO } else { number(operand)? };
        let size = size.unwrap_or(if is_label { 2 } else { value.byte_len().max(1) });
        code.push(PUSH0 + size as u8);
        let place = code.len()..code.len() + size;
        code.resize(place.end, 0);
        write_operand(&mut code[place.clone()], value, operand)?;
        references.extend(is_label.then_some((operand, place)));
    }
    for (reference, place) in references {
        let &target = labels
            .get(&reference.text[1..])
            .ok_or_else(|| reference.error(format!("there is no label {}", reference.quoted())))?;
        if matches!(code.get(place.end), Some(&(JUMP | JUMPI)))
            && code.get(target) != Some(&JUMPDEST)
        {
            return Err(
                reference.error("a jump goes to this label, so JUMPDEST must follow the label")
            );
        }
        write_operand(&mut code[place], U256::from(target), reference)?;
    }
    Ok(code)
}

/// Reads the depths after `mnemonic`, and returns the instruction's two bytes.
fn deep_stack_op<'a>(
    opcode: u8,
    mnemonic: Token<'_>,
    mut operand: impl FnMut() -> Result<Token<'a>, AsmError>,
) -> Result<[u8; 2], AsmError> {
    let mut depth = || Ok::<u8, AsmError>(number(operand()?)?.saturating_to());
    let (op, rule) = match opcode {
        DUPN => (DeepStackOp::Dup(depth()?), "DUPN takes 17 to 235; for less, use DUP1 to DUP16"),
        SWAPN => {
            (DeepStackOp::Swap(depth()?), "SWAPN takes 17 to 235; for less, use SWAP1 to SWAP16")
        }
        _ => (
            DeepStackOp::Exchange(depth()?, depth()?),
            "EXCHANGE takes two depths from 1 up, the smaller first, whose sum is at most 30",
        ),
    };
    op.encode().ok_or_else(|| mnemonic.error(rule))
}

fn number(token: Token<'_>) -> Result<U256, AsmError> {
    let hex = token.text.strip_prefix("0x").or(token.text.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((token.text, 10), |digits| (digits, 16));
    let starts_with_digit = digits.starts_with(|c: char| c.is_ascii_hexdigit());
    U256::from_str_radix(digits, radix).ok().filter(|_| starts_with_digit).ok_or_else(|| {
        token.error(format!("{} is not a number below 2^256 or an @label", token.quoted()))
    })
}

fn write_operand(place: &mut [u8], value: U256, token: Token<'_>) -> Result<(), AsmError> {
    if value.byte_len() > place.len() {
        let needed = value.byte_len();
        let size = place.len();
        return Err(
            token.error(format!("{} does not fit PUSH{size}; use PUSH{needed}", token.quoted()))
        );
    }
    place.copy_from_slice(&value.to_be_bytes::<32>()[32 - place.len()..]);
    Ok(())
}

/// An opcode in code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// Where it starts.
    pub pc: usize,
    /// Its byte, which may be undefined.
    pub opcode: u8,
    /// A `PUSH`'s data or a [`DeepStackOp`]'s operand, cut short where the code ends.
    pub immediate: &'a [u8],
}

/// Text that [`assemble`] turns back into the instruction's bytes.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { opcode, immediate, .. } = *self;
        if let Some(op) = immediate.first().and_then(|&byte| DeepStackOp::decode(opcode, byte)) {
            return op.fmt(f);
        }
        let is_whole = immediate.len() == immediate_size(opcode)
            && properties(opcode).class != Class::DeepStack;
        match opcode::info(opcode).filter(|_| is_whole) {
            None => write!(f, "DATA {opcode:#04x}{}", hex::encode(immediate)),
            Some(row) if immediate.is_empty() => f.write_str(row.name),
            Some(row) => write!(f, "{} 0x{}", row.name, hex::encode(immediate)),
        }
    }
}

/// Walks through code from its start.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Instruction<'_>> + Clone {
    let at = |pc: usize| {
        let (&opcode, rest) = code.get(pc..)?.split_first()?;
        let size = instruction_size(code, pc) - 1;
        Some(Instruction { pc, opcode, immediate: &rest[..size.min(rest.len())] })
    };
    std::iter::successors(at(0), move |last| at(last.pc + 1 + last.immediate.len()))
}

/// Turns any bytes into text that [`assemble`] turns back into them. The targets of constant jumps
/// get labels, and each line ends with its pc.
pub fn disassemble(bytes: &[u8]) -> String {
    let code = Code::new(bytes.to_vec());
    let jump_target = |push: &Instruction<'_>| {
        let next = bytes.get(push.pc + 1 + push.immediate.len());
        let is_jump = immediate_size(push.opcode) > 0 && matches!(next, Some(&(JUMP | JUMPI)));
        code.jump_destinations().check(U256::from_be_slice(push.immediate)).filter(|_| is_jump)
    };
    let labels: BTreeSet<usize> =
        instructions(bytes).filter_map(|push| jump_target(&push)).collect();

    let mut text = String::new();
    for instruction @ Instruction { pc, opcode, .. } in instructions(bytes) {
        let body = match opcode::info(opcode).zip(jump_target(&instruction)) {
            Some((row, target)) => format!("{} @L{target}", row.name),
            None => instruction.to_string(),
        };
        let label = if labels.contains(&pc) { format!("L{pc}:") } else { String::new() };
        writeln!(text, "{label:<7} {body:<23} ; {pc}").expect("a String takes any text");
    }
    text
}
