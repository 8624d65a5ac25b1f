//! A damaged file is refused, or compiled as what it has become, and never causes a panic.
//!
//! `PILA_DAMAGES` says how many each test tries, and `PILA_SEED` which is the first.

use std::{
    io::{Cursor, Read},
    panic::catch_unwind,
};

use pila_compiler::{Input, compile};
use pila_neo_format::Dialect;

use crate::{both_ways, fixtures::built, setting};

fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    // An assembly is largely padding, where damage would show nothing.
    let is_used = |&at: &usize| bytes[at.saturating_sub(3)..=at].iter().any(|&it| it != 0);
    let used: Vec<_> = (0..bytes.len()).filter(is_used).collect();
    for _ in 0..random.usize(1..4) {
        let [at, other] = [(); 2].map(|()| used[random.usize(..used.len())]);
        match random.u8(..32) {
            0 => return bytes.truncate(at),
            1..4 => bytes[at..].iter_mut().take(4).for_each(|it| *it = 0xff),
            4..8 => bytes[at] = bytes[other],
            8..12 => bytes[at] = random.u8(..),
            12..16 => bytes[at] = 0,
            16..22 => bytes[at] ^= 1 << random.u8(..8),
            _ => bytes[at] = bytes[at].wrapping_add_signed(random.i8(-2..3)),
        }
    }
}

/// `part` picks the bytes to damage.
fn fuzz(whole: &[Input], target: Dialect, part: fn(&mut Input) -> &mut Vec<u8>) {
    let first = setting("PILA_SEED", 0);
    let count = setting("PILA_DAMAGES", 200);
    let mut noticed = 0;
    let mut panicked = Vec::new();
    for seed in first..first + count {
        let mut inputs = whole.to_vec();
        let mut random = fastrand::Rng::with_seed(seed);
        damage(part(&mut inputs[0]), &mut random);
        let options = both_ways(target)[random.usize(..2)];
        let files_and_warnings = || {
            let output = compile(&inputs, options).map_err(|error| error.to_string())?;
            output.contracts.iter().for_each(|it| drop(it.files()));
            Ok::<_, String>(output.warnings)
        };
        match catch_unwind(files_and_warnings) {
            Ok(outcome) => noticed += u64::from(outcome != Ok(Vec::new())),
            Err(_) => panicked.push(seed),
        }
    }
    println!("{}: {noticed} of {count} are noticed", whole[0].name);
    assert!(panicked.is_empty(), "these seeds panic: {panicked:?}");
    assert!(count < 100 || noticed > count / 10, "the damage seldom reaches a reader");
}

#[test]
fn assemblies() {
    fuzz(&[built("Sampler.dll")], Dialect::N3, |it| &mut it.bytes);
    fuzz(&[built("Counter.dll")], Dialect::Legacy, |it| &mut it.bytes);
}

#[test]
fn pdbs() {
    fuzz(&[built("Counter.dll")], Dialect::Legacy, |it| it.symbols.as_mut().unwrap());
}

#[test]
fn jars() {
    fuzz(&[built("Sampler.jar")], Dialect::N3, |it| &mut it.bytes);
}

/// Outside a jar no checksum guards them.
#[test]
fn classes() {
    let mut jar = zip::ZipArchive::new(Cursor::new(built("Sampler.jar").bytes)).unwrap();
    let indices = 0..jar.len();
    let unpack = |index: usize| {
        let mut entry = jar.by_index(index).unwrap();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        Input { name: entry.name().into(), bytes, symbols: None }
    };
    let mut classes: Vec<_> = indices.map(unpack).collect();
    classes.sort_by_key(|it| it.name != "Sampler.class");
    fuzz(&classes, Dialect::N3, |it| &mut it.bytes);
}
