//! Running other compilers: solc, Vyper, the C# compiler and javac.

pub(crate) mod csharp;
mod encoding;
pub(crate) mod java;
mod msbuild;
mod process;
pub(crate) mod project;
pub(crate) mod solidity_and_vyper;

/// Another compiler has refused a source. Find it in an error with `downcast_ref`.
#[derive(Debug, thiserror::Error)]
#[error("{summary}")]
pub struct CompilerError {
    summary: String,
    /// What the compiler printed.
    pub output: String,
}

impl CompilerError {
    fn of_program(name: &str, output: String) -> Self {
        Self { summary: format!("`{name}` could not compile it"), output }
    }
}
