//! An optimising compiler from .NET assemblies and JVM class files to NeoVM, for N3 and for Legacy.
//!
//! It runs no other program and reads no file: [`compile`] takes bytes and returns bytes.
//!
//! A front end (`dotnet` or `jvm`, with their shared parts in `front`) translates bytecode to the
//! IR in `ir`. The passes in `opt` optimise it, `back` emits a script, and `output` packages that
//! with its manifest and debug information.

mod back;
mod dotnet;
mod error;
mod front;
mod ir;
mod jvm;
pub mod library;
mod opt;
mod output;
mod version;

use std::collections::BTreeMap;

pub use error::{Call, Error};
pub use output::{Contract, Interface, Line, ListedFunction};
use pila_neo_format::Dialect;
pub use version::Version;

/// A file to compile: an assembly, a class file or a jar, as its first bytes tell.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The file's name, for messages.
    pub name: String,
    /// The file's contents.
    pub bytes: Vec<u8>,
    /// An assembly's portable PDB.
    pub symbols: Option<Vec<u8>>,
}

/// How to compile.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The machine that is to run the contracts.
    pub target: Dialect,
    /// Whether to optimise. If not, each method keeps its lines in order and, on N3, its variables
    /// in slots, for debuggers.
    pub optimize: bool,
    /// The release of Neo's framework that C# is written for. By default it is the one that the
    /// assemblies refer to.
    pub framework: Option<Version>,
    /// The release of neow3j's devpack that Java is written for. By default it is the newest.
    pub devpack: Option<Version>,
}

impl Default for Options {
    fn default() -> Self {
        Self { target: Dialect::N3, optimize: true, framework: None, devpack: None }
    }
}

/// The value for each name that Java code has as a string literal `"${name}"`, as with neow3j.
pub type Placeholders = BTreeMap<String, String>;

/// The result of compiling.
#[derive(Clone, Debug)]
pub struct Output {
    /// The compiled contracts. There is at least one.
    pub contracts: Vec<Contract>,
    /// Warnings about input that was ignored, such as an unusable PDB.
    pub warnings: Vec<String>,
}

/// Compiles every contract in `inputs`, which may use each other. The same input always gives the
/// same bytes.
pub fn compile(inputs: &[Input], options: Options) -> Result<Output, Error> {
    compile_with_placeholders(inputs, options, &Placeholders::new())
}

/// As [`compile`]. A placeholder without a value is an error, and so is a value without a placeholder.
pub fn compile_with_placeholders(
    inputs: &[Input],
    options: Options,
    placeholders: &Placeholders,
) -> Result<Output, Error> {
    let (java, dotnet): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| jvm::is_java(input));
    let mut contracts = Vec::new();
    let mut warnings = Vec::new();
    if let (Some(name), true) = (placeholders.keys().next(), java.is_empty()) {
        return Err(Error::new(format!(
            "the placeholder {name} is given a value, but only Java has placeholders"
        )));
    }
    if !dotnet.is_empty() || java.is_empty() {
        contracts.extend(dotnet::translate(&dotnet, options.target, &mut warnings)?);
    }
    if !java.is_empty() {
        contracts.extend(jvm::translate(&java, options, placeholders)?);
    }
    let finish = |mut contract: front::contract::Contract| {
        let program = &mut contract.program;
        program.verify().map_err(Error::damaged)?;
        if options.optimize {
            opt::optimize(program)
        } else {
            opt::keep_source(program)
        }
        program.verify().map_err(|fault| {
            Error::new(format!("pila has a bug, which we would like to hear of: {fault}"))
        })?;
        let script = back::assemble(program, options.optimize);
        script
            .and_then(|script| output::package(&contract, &script))
            .map_err(|error| error.about(&contract.description.name))
    };
    Ok(Output { contracts: contracts.into_iter().map(finish).collect::<Result<_, _>>()?, warnings })
}
