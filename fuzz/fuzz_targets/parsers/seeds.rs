//! A valid input for each parser, from the repository's examples and from what pila makes of them.

use pila_compiler::{Input, Options, compile};
use pila_fuzz::{join, repository_file, repository_files};
use pila_neo::{Encoding, Witness, legacy, n3};
use pila_neo_format::Hash160;

use super::Parser;

const JSON: &[u8] = br#"{"a":[1,-2.5e3,{"b":"\u00e9\n"}],"c":{"b":null,"d":true}}"#;

/// A map from "k" to an array of a boolean, an integer, a buffer and a null.
const ITEM: &[u8] = b"\x48\x01\x28\x01k\x40\x04\x20\x01\x21\x01\x07\x30\x01z\x00";

const VYPER: &[u8] = b"@external\ndef add(a: uint256) -> uint256:\n    return a + 1\n";
const VYPER_MAP: &[u8] = br#"{"pc_pos_map":{"0":[2,0,3,16],"1":[3,11,3,16],"2":[3,4,3,16]},
    "pc_jump_map":{"2":"o"},"pc_ast_map":{"0":[0,1]}}"#;

pub fn all() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let mut add = |parser: Parser, input: &[u8]| seeds.push([&[parser as u8], input].concat());

    for (parser, folder, suffix) in [
        (Parser::EvmAssembly, "examples/evm", ".asm"),
        (Parser::N3Assembly, "examples/n3", ".asm"),
        (Parser::LegacyAssembly, "examples/legacy", ".asm"),
        (Parser::Manifest, "examples/n3", ".manifest.json"),
        (Parser::LegacyAbi, "examples/legacy", ".abi.json"),
    ] {
        repository_files(folder, suffix).iter().for_each(|file| add(parser, file));
    }

    let fixture = |name| repository_file(format!("crates/compiler/tests/compiler/fixtures/{name}"));
    let assembly = Input {
        name: "Passes.dll".to_owned(),
        bytes: fixture("built/Passes.dll"),
        symbols: Some(fixture("built/Passes.pdb")),
    };
    let contract = compile(&[assembly], Options::default()).unwrap().contracts.remove(0);
    let (_, nef) = contract.files().into_iter().find(|(_, it)| it.starts_with(b"NEF3")).unwrap();
    let debug_info = contract.debug_info.to_json().into_bytes();
    add(Parser::Bytecode, &contract.script);
    add(Parser::Nef, &nef);
    add(Parser::DebugInfo, &debug_info);
    add(Parser::ZippedDebugInfo, &contract.debug_info.to_zip("Passes"));
    add(Parser::Nep19Map, &join(&[&contract.script, &debug_info, &fixture("Passes.cs")]));

    let tx = n3::Transaction {
        signers: vec![n3::Signer::new(Hash160::default(), n3::Scopes::CalledByEntry)],
        script: contract.script,
        witnesses: vec![Witness::default()],
        ..n3::Transaction::default()
    };
    add(Parser::N3Transaction, &tx.to_bytes());
    add(Parser::N3Block, &n3::Block::default().to_bytes());
    let mut block = n3::Block { transactions: vec![tx], ..n3::Block::default() };
    block.header.merkle_root = block.transactions[0].hash();
    add(Parser::N3Block, &block.to_bytes());

    let tx = legacy::Transaction::new(legacy::Kind::Miner { nonce: 1 });
    add(Parser::LegacyTransaction, &tx.to_bytes());
    let mut block = legacy::Block { transactions: vec![tx], ..legacy::Block::default() };
    block.header.merkle_root = block.transactions[0].hash();
    add(Parser::LegacyBlock, &block.to_bytes());

    for path in ["$.a[0,-1]", "$..b", "$['c'].*", "$.a[1:2]"] {
        add(Parser::JsonPath, &join(&[JSON, path.as_bytes()]));
    }
    add(Parser::JsonItem, JSON);
    add(Parser::BinaryItem, ITEM);

    let code = pila_evm::asm::assemble("PUSH0 PUSH0 JUMP").unwrap();
    let solidity = repository_file("examples/Token.sol");
    add(Parser::SolcMap, &join(&[&code, b"100:400:0:-:0;700:20;:::i", &solidity]));
    add(Parser::VyperMap, &join(&[&code, VYPER_MAP, VYPER]));
    seeds
}
