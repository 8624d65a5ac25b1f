//! Real contracts and the published tables, from the folder named by `PILA_NEO_VECTORS`.

use std::{fs, path::PathBuf};

use pila_neo_format::{Dialect, Nef, asm, manifest::Manifest, syscall};
use serde_json::Value;

fn folder(dialect: Dialect) -> PathBuf {
    PathBuf::from(std::env::var("PILA_NEO_VECTORS").unwrap())
        .join(dialect.to_string().to_lowercase())
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn every_contract_is_written_back_as_it_was_read() {
    let mut passed = 0;
    for (dialect, ending) in [(Dialect::N3, "nef"), (Dialect::Legacy, "avm")] {
        let paths = walkdir::WalkDir::new(folder(dialect).join("contracts"))
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == ending)) {
            let mut script = fs::read(&path).unwrap();
            if dialect == Dialect::N3 {
                let nef = Nef::from_bytes(&script).unwrap();
                assert_eq!(nef.to_bytes().unwrap(), script, "{path:?}");
                let text = fs::read_to_string(path.with_extension("manifest.json")).unwrap();
                let manifest =
                    Manifest::from_json(&text).unwrap_or_else(|error| panic!("{path:?}: {error}"));
                manifest.check_offsets(&nef.script).unwrap();
                assert_eq!(
                    serde_json::to_value(&manifest).unwrap(),
                    serde_json::from_str::<Value>(
                        &text.replace("\"parameters\":null", "\"parameters\":[]")
                    )
                    .unwrap(),
                    "{path:?}"
                );
                script = nef.script;
            }
            assert_eq!(
                asm::assemble(dialect, &asm::disassemble(dialect, &script)),
                Ok(script),
                "{path:?}"
            );
            passed += 1;
        }
    }
    assert!(passed > 0);
    println!("contracts: {passed} passed, 0 failed");
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn tables_have_the_published_bytes_and_prices() {
    for dialect in [Dialect::N3, Dialect::Legacy] {
        let facts = |name| {
            serde_json::from_slice::<Vec<Value>>(
                &fs::read(folder(dialect).join("facts").join(name)).unwrap(),
            )
            .unwrap()
        };
        for fact in facts("opcodes.json") {
            let row = dialect.opcode(fact["byte"].as_u64().unwrap() as u8).unwrap();
            let size: usize = row.fields.iter().filter_map(|field| field.size()).sum();
            assert!(
                fact["name"] == row.name
                    && fact["operand_size"] == size
                    && fact["size_prefix"] == row.prefix_size(),
                "{fact}"
            );
            assert!(fact["price"].is_null() || fact["price"] == row.price, "{fact}");
        }
        for fact in facts("syscalls.json") {
            let service = syscall::find(
                dialect,
                syscall::id_of_operand(
                    &const_hex::decode(fact["id_bytes"].as_str().unwrap()).unwrap(),
                ),
            )
            .unwrap();
            assert!(
                fact["name"] == service.name
                    && (fact["price"].is_null() || fact["price"] == service.price),
                "{fact}"
            );
        }
    }
}
