//! Running other compilers: solc, Vyper, the C# compiler and javac.

pub(crate) mod csharp;
pub(crate) mod java;
pub(crate) mod process;
pub(crate) mod remappings;
pub(crate) mod solidity_and_vyper;

use std::path::PathBuf;

use pila_compiler::{Input, Version};

/// The bytecode of some inputs in one language.
#[derive(Default)]
pub(crate) struct Built {
    pub inputs: Vec<Input>,
    /// The source files, including those that projects and folders brought in.
    pub sources: Vec<PathBuf>,
    /// The names of the inputs that are there only because a project refers to them.
    pub libraries: Vec<String>,
    /// The release of the framework or the devpack, if the user or the sources chose one.
    pub version: Option<Version>,
}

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
