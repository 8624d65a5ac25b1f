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
use front::contract::Translated;
use itertools::Itertools;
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

/// The value for each name that the code has as a string literal `"${name}"`.
pub type Placeholders = BTreeMap<String, String>;

/// The result of compiling.
#[derive(Clone, Debug)]
pub struct Output {
    /// The compiled contracts. There is at least one.
    pub contracts: Vec<Contract>,
    /// Warnings, such as of an unusable PDB, or of a standard that a contract declares and does not follow.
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
    let mut warnings = Vec::new();
    Output::of(compile_each(inputs, options, placeholders, &mut warnings)?, warnings)
}

/// What became of one contract.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The contract's name in its manifest or ABI.
    pub name: String,
    /// The name of the contract's class, with its namespace or package.
    pub class: String,
    /// For C#, the name of the input that has the contract's class.
    pub input: Option<String>,
    /// The contract, or all that is wrong with the code that it can reach.
    pub result: Result<Contract, Error>,
}

/// As [`compile_with_placeholders`], but an error in one contract leaves the others. It fails only if the
/// inputs cannot be read, or have no contract.
pub fn compile_each(
    inputs: &[Input],
    options: Options,
    placeholders: &Placeholders,
    warnings: &mut Vec<String>,
) -> Result<Vec<Outcome>, Error> {
    let (java, dotnet): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| jvm::is_java(input));
    let mut unused: Vec<_> = placeholders.keys().collect();
    unused.retain(|name| !dotnet::has_text(&dotnet, &format!("${{{name}}}")));
    let mut all = Vec::new();
    if !dotnet.is_empty() || java.is_empty() {
        all.extend(dotnet::translate(&dotnet, options, placeholders, warnings)?);
    }
    if !java.is_empty() {
        all.extend(jvm::translate(&java, options, placeholders, &mut unused)?);
    }
    if let Some(name) = unused.first() {
        return Err(front::placeholders::unused(name));
    }
    let outcome = |Translated { name, class, input, contract }| Outcome {
        name,
        class,
        input,
        result: contract.and_then(|contract| finish(contract, options)),
    };
    Ok(all.into_iter().map(outcome).collect())
}

fn finish(mut contract: front::contract::Contract, options: Options) -> Result<Contract, Error> {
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
}

impl Output {
    /// The contracts of `outcomes`, with their warnings after those given; or else all their errors.
    pub fn of(outcomes: Vec<Outcome>, mut warnings: Vec<String>) -> Result<Self, Error> {
        let (contracts, errors): (Vec<Contract>, Vec<_>) =
            outcomes.into_iter().map(|it| it.result).partition_result();
        Error::join(errors).map_or(Ok(()), Err)?;
        for contract in &contracts {
            if let Interface::N3(_, manifest) = &contract.interface {
                warnings.extend(output::standards::departures(manifest));
            }
        }
        Ok(Self { contracts, warnings })
    }
}
