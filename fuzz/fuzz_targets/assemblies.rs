//! The compiler takes any bytes as a .NET assembly and its PDB, and compiles or refuses them.
//!
//! An input is a byte of options, and then the two files.
#![no_main]

use pila_compiler::{Input, Options, compile};
use pila_fuzz::{join, repository_file, repository_paths, seed_corpus, split};
use pila_neo_format::Dialect;

libfuzzer_sys::fuzz_target!(init: seed_corpus("assemblies", seeds), |input: &[u8]| read(input));

fn read(input: &[u8]) {
    let Some((&options, files)) = input.split_first() else { return };
    let [assembly, symbols] = split(files);
    let input = Input {
        name: "Fuzzed.dll".to_owned(),
        bytes: assembly.to_vec(),
        symbols: (!symbols.is_empty()).then(|| symbols.to_vec()),
    };
    let target = if options & 1 == 0 { Dialect::N3 } else { Dialect::Legacy };
    let options = Options { target, optimize: options & 2 == 0, ..Options::default() };
    match compile(&[input], options) {
        Ok(output) => output.contracts.iter().for_each(|contract| drop(contract.files())),
        // The verifier gives this error when a pass has broken a valid program.
        Err(error) => assert!(!error.to_string().contains("pila has a bug"), "{error}"),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let paths = repository_paths("crates/compiler/tests/compiler/fixtures/built", ".pdb");
    let seed = |path: &std::path::PathBuf| {
        let assembly = repository_file(path.with_extension("dll"));
        [vec![0], join(&[&assembly, &repository_file(path)])].concat()
    };
    paths.iter().map(seed).collect()
}
