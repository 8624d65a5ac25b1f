//! What the two front ends share.

pub(crate) mod class_setup;
pub(crate) mod contract;
pub(crate) mod discoveries;
pub(crate) mod dispatch;
pub(crate) mod flow;
pub(crate) mod legacy_bytes;
pub(crate) mod literal;
pub(crate) mod machine_code;
pub(crate) mod placeholders;
pub(crate) mod refusals;
pub(crate) mod value_flow;
pub(crate) mod worklist;

pub(crate) const NO_FLOATS: &str = "NeoVM has no floating point; use integers that count a smallest unit, as tokens do with their decimals";

pub(crate) const NO_THREADS: &str =
    "a contract runs alone, with no threads to wait for or to lock out; remove this";
