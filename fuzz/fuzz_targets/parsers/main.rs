//! pila's own parsers take any bytes, and what they accept comes back unchanged from being written.
//!
//! An input's first byte picks the parser.
#![no_main]

mod seeds;

use std::{collections::BTreeMap, fmt::Debug};

use pila_debug::source::{SourceFile, SourceMap};
use pila_fuzz::{seed_corpus, split};
use pila_neo::{Encoding, legacy, n3};
use pila_neo_format::{
    Argument, Dialect, Nef, ScriptBuilder,
    debug_info::DebugInfo,
    hash160,
    manifest::{LegacyAbi, Manifest},
};

libfuzzer_sys::fuzz_target!(init: seed_corpus("parsers", seeds::all), |input: &[u8]| {
    if let Some((&choice, input)) = input.split_first() {
        parse(Parser::ALL[usize::from(choice) % Parser::ALL.len()], input);
    }
});

#[derive(Clone, Copy)]
enum Parser {
    EvmAssembly,
    N3Assembly,
    LegacyAssembly,
    /// Disassembles for all three machines.
    Bytecode,
    Nef,
    Manifest,
    LegacyAbi,
    DebugInfo,
    ZippedDebugInfo,
    N3Transaction,
    N3Block,
    LegacyTransaction,
    LegacyBlock,
    /// A document and a path.
    JsonPath,
    /// `StdLib.jsonDeserialize`.
    JsonItem,
    /// `StdLib.deserialize`.
    BinaryItem,
    /// Each source map is the code, the map and a source file.
    SolcMap,
    VyperMap,
    Nep19Map,
}

impl Parser {
    /// In the order of their numbers.
    const ALL: [Self; 19] = [
        Self::EvmAssembly,
        Self::N3Assembly,
        Self::LegacyAssembly,
        Self::Bytecode,
        Self::Nef,
        Self::Manifest,
        Self::LegacyAbi,
        Self::DebugInfo,
        Self::ZippedDebugInfo,
        Self::N3Transaction,
        Self::N3Block,
        Self::LegacyTransaction,
        Self::LegacyBlock,
        Self::JsonPath,
        Self::JsonItem,
        Self::BinaryItem,
        Self::SolcMap,
        Self::VyperMap,
        Self::Nep19Map,
    ];
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn parse(parser: Parser, input: &[u8]) {
    use pila_neo_format::asm::assemble;
    match parser {
        Parser::EvmAssembly => drop(pila_evm::asm::assemble(&text(input))),
        Parser::N3Assembly => drop(assemble(Dialect::N3, &text(input))),
        Parser::LegacyAssembly => drop(assemble(Dialect::Legacy, &text(input))),
        Parser::Bytecode => disassemble(input),
        Parser::Nef => nef(input),
        Parser::Manifest => {
            rewrite(Manifest::from_json(&text(input)), |it| Manifest::from_json(&it.to_json()))
        }
        Parser::LegacyAbi => {
            rewrite(LegacyAbi::from_json(&text(input)), |it| LegacyAbi::from_json(&it.to_json()))
        }
        Parser::DebugInfo => drop(DebugInfo::from_json(&text(input)).map(|it| it.to_json())),
        Parser::ZippedDebugInfo => drop(DebugInfo::from_zip(input)),
        Parser::N3Transaction => payload::<n3::Transaction>(input),
        Parser::N3Block => payload::<n3::Block>(input),
        Parser::LegacyTransaction => payload::<legacy::Transaction>(input),
        Parser::LegacyBlock => payload::<legacy::Block>(input),
        Parser::JsonPath => {
            let [json, path] = split(input);
            n3::filter_json(json, &text(path));
        }
        Parser::JsonItem => std_lib("jsonDeserialize", input),
        Parser::BinaryItem => std_lib("deserialize", input),
        Parser::SolcMap | Parser::VyperMap | Parser::Nep19Map => source_map(parser, input),
    }
}

/// If parsing succeeded, writing the value and parsing it `again` must give the same value.
fn rewrite<T: Debug + PartialEq, E: Debug>(parsed: Result<T, E>, again: fn(&T) -> Result<T, E>) {
    if let Ok(value) = parsed {
        assert_eq!(again(&value).unwrap(), value);
    }
}

fn payload<T: Encoding + Debug + PartialEq>(input: &[u8]) {
    rewrite(T::from_bytes(input), |it| T::from_bytes(&it.to_bytes()));
}

fn disassemble(code: &[u8]) {
    assert_eq!(pila_evm::asm::assemble(&pila_evm::asm::disassemble(code)).unwrap(), code);
    for dialect in [Dialect::N3, Dialect::Legacy] {
        let text = pila_neo_format::asm::disassemble(dialect, code);
        assert_eq!(pila_neo_format::asm::assemble(dialect, &text).unwrap(), code, "{dialect}");
    }
}

/// Also tries the file with its checksum put right, which a fuzzer would not find.
fn nef(input: &[u8]) {
    let body = &input[..input.len().saturating_sub(4)];
    let checked = [body, &pila_neo_format::hash256(body).0[..4]].concat();
    for file in [input, &checked] {
        rewrite(Nef::from_bytes(file), |it| Nef::from_bytes(&it.to_bytes()?));
    }
}

/// These parsers are reached only through a native contract.
fn std_lib(method: &str, input: &[u8]) {
    thread_local! {
        static LEDGER: n3::Ledger =
            n3::Ledger::genesis(pila_store::View::default(), n3::Settings::default(), &[]).unwrap();
    }
    let mut script = ScriptBuilder::new(Dialect::N3);
    let std_lib = "0xacce6fd80d44e1796aa0c2c625e9e4e0ce39efc0".parse().unwrap();
    script.call(std_lib, method, &[Argument::Bytes(input.to_vec())]);
    LEDGER.with(|ledger| ledger.invoke(&n3::Invocation::new(script.finish()))).unwrap();
}

fn source_map(parser: Parser, input: &[u8]) {
    let [code, map, source] = split(input);
    let file = SourceFile::new("source".to_owned(), text(source));
    let files = BTreeMap::from([(0, file.clone())]);
    match parser {
        Parser::SolcMap => drop(SourceMap::from_solc(code, &text(map), &files)),
        Parser::VyperMap => {
            let Ok(tables) = serde_json::from_slice(map) else { return };
            drop(SourceMap::from_vyper(code, &tables, &files));
        }
        _ => {
            let Ok(mut info) = DebugInfo::from_json(&text(map)) else { return };
            info.hash = hash160(code);
            drop(SourceMap::from_nep19(Dialect::N3, code, &info, &[Some(file)]));
        }
    }
}
