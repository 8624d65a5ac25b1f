//! Guesses at why a run did not do what its user meant.

use pila_evm::{
    Outcome,
    asm::instructions,
    opcode::{CALLDATALOAD, CALLDATASIZE, CODECOPY, INVALID, RETURN},
};

pub(super) fn after_bare_run(code: &[u8], outcome: &Outcome) -> Option<&'static str> {
    let looks_like_creation = match outcome {
        Outcome::Returned(output) => returns_part_of_itself(code, output),
        _ => starts_like_a_constructor(code),
    };
    looks_like_creation
        .then_some("this looks like creation code; add --create to deploy it and call the contract")
}

pub(super) const NOTHING_DEPLOYED: &str =
    "the deployment left no code, so the call ran none; is this creation code?";

pub(super) fn after_failed_deployment(code: &[u8]) -> Option<&'static str> {
    (!starts_like_a_constructor(code)).then_some("this does not look like creation code; to run it as it is, pass it as a .hex file, without --create")
}

pub(super) fn after_revert(
    has_input: bool,
    has_abi: bool,
    is_linked: bool,
) -> Option<&'static str> {
    if has_abi && !has_input {
        return Some("no function was called; name one with --call");
    }
    is_linked.then_some("--link gives a library's address only; put its code there with --prestate")
}

/// A constructor may write immutables into the code that it returns, but not at its start.
fn returns_part_of_itself(code: &[u8], output: &[u8]) -> bool {
    let start = &output[..output.len().min(8)];
    output.iter().any(|&byte| byte != 0)
        && output.len() < code.len() + 1_024
        && code.windows(start.len()).skip(1).any(|window| window == start)
        && starts_like_a_constructor(code)
}

/// Whether code copies part of itself and returns, without reading call data first.
pub(crate) fn starts_like_a_constructor(code: &[u8]) -> bool {
    let first_part: Vec<u8> = instructions(code)
        .map(|instruction| instruction.opcode)
        .take_while(|&opcode| opcode != INVALID)
        .collect();
    let has_copied = first_part.iter().position(|&opcode| opcode == CODECOPY);
    let end = has_copied
        .and_then(|at| Some(at + first_part[at..].iter().position(|&opcode| opcode == RETURN)?));
    end.is_some_and(|end| {
        !first_part[..end].iter().any(|&opcode| matches!(opcode, CALLDATASIZE | CALLDATALOAD))
    })
}
