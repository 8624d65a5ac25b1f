//! Real blocks give their headers' receipts on every tier, in order and in parallel.

use pila_conformance::{recorded::RecordedBlock, suite::find_files};
use pila_evm::{Parallelism, Tier, TranslationCache};

#[test]
#[ignore = "needs PILA_RECORDED_BLOCKS, a folder of recorded blocks"]
fn recorded_blocks() {
    let files = find_files(&[std::env::var_os("PILA_RECORDED_BLOCKS").unwrap().into()]).unwrap();
    let cache = TranslationCache::default();
    for path in &files {
        let block = RecordedBlock::read(path).unwrap().unwrap();
        let run = |tier, parallelism| {
            let mut evm =
                block.evm().with_tier(tier).with_parallelism(parallelism).with_cache(cache.clone());
            block.run(&mut evm).unwrap().0
        };
        let expected = run(Tier::Plain, Parallelism::Off);
        for (tier, parallelism) in [
            (Tier::Auto, Parallelism::Off),
            (Tier::Auto, Parallelism::Auto),
            (Tier::Register, Parallelism::Forced),
        ] {
            assert!(
                run(tier, parallelism) == expected,
                "{}, {tier:?}, {parallelism:?}",
                path.display()
            );
        }
    }
    println!("{} blocks passed", files.len());
}
