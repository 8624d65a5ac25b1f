//! The compiler, through its public interface, with the contracts run on Neo's ledgers.

mod answers;
mod behaviour;
mod chain;
mod classes;
mod damaged;
mod fixtures;
mod generated;
mod java;
mod large;
mod legacy;
mod passes;
mod refusals;
mod releases;
mod several;
mod sharing;

use pila_compiler::Options;
use pila_neo_format::Dialect;

fn both_ways(target: Dialect) -> [Options; 2] {
    [true, false].map(|optimize| Options { target, optimize, ..Options::default() })
}

/// A number from the environment.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}
