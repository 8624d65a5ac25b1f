//! The manual's examples that need revm, which `cargo test --doc -- --ignored` runs.

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
