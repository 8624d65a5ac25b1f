//! Contracts for NeoVM: scripts, the files that Neo's compilers write, and C# and Java to compile.

mod compile;
mod legacy;
mod output;
mod program;
mod sources;
mod symbols;

pub use compile::{Choice, Compiled, compile, default_target, is_compilable};
pub use output::deployment_cost;
pub use program::Program;
pub use sources::Sources;
pub use symbols::{Symbols, session};
