//! What tests need from Solidity's source text, and artifacts lack: inline settings, literals and structs.

use alloy_primitives::{Bytes, I256, U256, hex};
use itertools::Itertools;
use pila_debug::{solidity_literal, solidity_tokens};

const INLINE_MARK: &str = "forge-config:";

/// A `forge-config:` line in the comment on a contract, or on one of its functions.
pub(crate) struct InlineSetting {
    pub contract: String,
    pub function: Option<String>,
    pub line: usize,
    /// What follows the mark, such as `default.fuzz.runs = 5`.
    pub toml: String,
}

pub(crate) fn inline_settings(text: &str) -> Vec<InlineSetting> {
    if !text.contains(INLINE_MARK) {
        return Vec::new();
    }
    let tokens: Vec<_> = solidity_tokens(text).collect();
    let word = |index: usize| tokens.get(index).map_or("", |it| it.1);
    let mut settings = Vec::new();
    let mut contract = "";
    // Where the last token ended. The gap from there to the next one has only comments and space.
    let mut end = 0;
    for (index, &(start, token)) in tokens.iter().enumerate() {
        let gap = std::mem::replace(&mut end, start + token.len())..start;
        let function = match token {
            "contract" | "abstract" => {
                contract = word(index + if token == "abstract" { 2 } else { 1 });
                None
            }
            "function" => Some(word(index + 1)),
            _ => continue,
        };
        let mut is_in_block = false;
        for (number, line) in text[gap.clone()].lines().map(str::trim).enumerate() {
            is_in_block |= line.starts_with("/**");
            let content = line.trim_start_matches(['/', '*']).trim_end_matches("*/").trim();
            let content =
                content.trim_start_matches("@dev").trim_start_matches("@notice").trim_start();
            if let Some(toml) = content.strip_prefix(INLINE_MARK)
                && (is_in_block || line.starts_with("///"))
            {
                settings.push(InlineSetting {
                    contract: contract.to_owned(),
                    function: function.map(str::to_owned),
                    line: text[..gap.start].matches('\n').count() + number + 1,
                    toml: toml.trim().to_owned(),
                });
            }
            is_in_block &= !line.ends_with("*/");
        }
    }
    settings
}

/// The values that are written out in a source. An optimiser hides many of them in the code.
#[derive(Default)]
pub(crate) struct Literals {
    pub numbers: Vec<U256>,
    pub strings: Vec<Bytes>,
}

impl Literals {
    pub(crate) fn of(text: &str) -> Self {
        const MAX_STRING: usize = 256;
        let mut literals = Self::default();
        for (before, token, after) in solidity_tokens(text).map(|it| it.1).tuple_windows() {
            if token.starts_with(|c: char| c.is_ascii_digit()) {
                let number = solidity_literal(token, unit(after));
                let word = number.and_then(|it| U256::try_from_be_slice(&it.to_bytes_be().1));
                literals.numbers.extend(word);
                let negative =
                    word.filter(|_| before == "-").and_then(|it| I256::try_from(it).ok());
                literals.numbers.extend(negative.map(|it| it.wrapping_neg().into_raw()));
            } else if token.starts_with(['"', '\''])
                && token.len() <= MAX_STRING
                && !["import", "from"].contains(&before)
            {
                let content = token.trim_matches(['"', '\'']);
                let bytes =
                    if before == "hex" { hex::decode(content).ok() } else { Some(content.into()) };
                literals.strings.extend(bytes.map(Bytes::from));
            }
        }
        literals
    }
}

fn unit(word: &str) -> u64 {
    match word {
        "gwei" => 10_u64.pow(9),
        "ether" => 10_u64.pow(18),
        "minutes" => 60,
        "hours" => 60 * 60,
        "days" => 24 * 60 * 60,
        "weeks" => 7 * 24 * 60 * 60,
        _ => 1,
    }
}

/// The names of the fields of each struct, in their order.
pub(crate) fn struct_fields(text: &str) -> Vec<Vec<String>> {
    let mut tokens = solidity_tokens(text).map(|it| it.1);
    let mut structs = Vec::new();
    while tokens.any(|token| token == "struct") {
        let body = tokens.by_ref().take_while(|token| *token != "}").tuple_windows();
        structs
            .push(body.filter(|(_, next)| *next == ";").map(|(name, _)| name.to_owned()).collect());
    }
    structs
}
