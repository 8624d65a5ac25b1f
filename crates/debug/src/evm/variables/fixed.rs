//! A contract's immutables and constants.

use std::collections::HashMap;

use alloy_primitives::{I256, U256};
use num_bigint::BigInt;
use pila_evm::opcode::PUSH32;

use super::{SolidityBuild, values::show_word};
use crate::{
    Row,
    evm::Contract,
    program::Program,
    solidity::{Constant, Mutability, Sources, StateVariable, Type},
    text::shortened,
};

/// The words in the running code that stand for immutables, by their containers and names. The build has zeros
/// there, and its source map leads from such an instruction to the variable's name or to its getter.
fn immutables<'a>(
    sources: &'a Sources,
    built: &Contract,
    running: &Program,
) -> HashMap<(usize, &'a str), U256> {
    let word = |pc: usize| {
        let is_blank = built.code.get(pc + 1..pc + 33)? == [0; 32];
        let span =
            running.map.origin_span_at(pc).filter(|_| is_blank && running.opcode(pc) == PUSH32)?;
        let is_meant = |it: &&StateVariable| {
            it.mutability == Mutability::Immutable
                && (it.bytes == span.bytes
                    || span.file.text()[span.bytes.clone()] == it.variable.name)
        };
        let order = sources.linearization(sources.container_at(&span.file, &span.bytes)?)?;
        let (id, found) = order
            .iter()
            .find_map(|&id| Some((id, sources.container(id).variables.iter().find(is_meant)?)))?;
        Some(((id, &*found.variable.name), U256::from_be_slice(running.code.get(pc + 1..pc + 33)?)))
    };
    running.pcs().iter().filter_map(|&pc| word(pc)).collect()
}

fn show_number(sources: &Sources, kind: &Type, number: &BigInt) -> Option<String> {
    let Type::Word(name) = kind else { return None };
    let text = number.to_string();
    let word = text.parse().ok().or_else(|| text.parse().ok().map(I256::into_raw))?;
    let shift = if name.starts_with("bytes") { 256 - 8 * Type::size_of_word(name) } else { 0 };
    let is_integer = name.contains("int");
    Some(show_word(sources, kind, word << shift)).filter(|shown| !is_integer || *shown == text)
}

/// One row for each immutable and each constant of a contract and its bases. A constant that cannot be
/// evaluated is shown as it is written.
pub(in crate::evm) fn rows(build: &SolidityBuild, built: &Contract, running: &Program) -> Vec<Row> {
    let (sources, contract) = build.parsed();
    let order = contract.and_then(|contract| sources.linearization(contract)).unwrap_or_default();
    let words = immutables(sources, built, running);
    let mut rows = Vec::new();
    for &id in order.iter().rev() {
        for StateVariable { variable, mutability, value, .. } in &sources.container(id).variables {
            let kind = sources.resolve(id, &variable.kind);
            let (shown, keyword) = match mutability {
                Mutability::Immutable => {
                    let word = words.get(&(id, &*variable.name));
                    (
                        word.map_or("(not in this code)".to_owned(), |&it| {
                            show_word(sources, &kind, it)
                        }),
                        "immutable",
                    )
                }
                Mutability::Constant => {
                    let evaluated = match sources.evaluate(id, value) {
                        Some(Constant::Number(number)) => show_number(sources, &kind, &number),
                        Some(Constant::Text(text)) => Some(format!("{text:?}")),
                        None => None,
                    };
                    let written = || value.split_whitespace().collect::<Vec<_>>().join(" ");
                    (shortened(&evaluated.unwrap_or_else(written), 256), "constant")
                }
                Mutability::Stored | Mutability::Transient => continue,
            };
            rows.push(
                Row::new(&variable.name, shown).with_detail(format!("{} {keyword}", variable.kind)),
            );
        }
    }
    rows
}
