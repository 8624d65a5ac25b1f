//! The arguments of `pila compile`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use pila_compiler::Version;
use pila_neo_format::Dialect;
use pila_sdk::Code;

#[derive(Args)]
pub(crate) struct CompileArgs {
    /// Sources, projects or their folders, which need the .NET SDK or a JDK; or .dll, .class or .jar, which do not
    #[arg(required = true, value_name = "INPUT", value_hint = clap::ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,

    /// The folder for the files, which are named after each contract
    #[arg(long, short, value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    pub out: PathBuf,

    /// The machine [default: legacy for a project that names Legacy's framework, else n3]
    #[arg(long, value_enum, ignore_case = true)]
    pub target: Option<Target>,

    /// Compile only this contract, where the inputs hold several
    #[arg(long, value_name = "NAME")]
    pub contract: Option<String>,

    #[command(flatten)]
    pub compiler: CompilerArgs,

    /// Keep every line in its order and every variable in a slot, for debuggers
    #[arg(long)]
    pub no_optimize: bool,

    /// Show each source line beside its bytecode, its opcodes, their hex and their price
    #[arg(long)]
    pub explain: bool,

    /// Show the SSA form that the script is written from
    #[arg(long)]
    pub ssa: bool,
}

#[derive(Args, Clone, Default)]
pub(crate) struct CompilerArgs {
    /// C# and Java: the release of Neo's framework or of neow3j's devpack [default: the project's, or the newest that fits]
    #[arg(long, value_name = "VERSION")]
    pub framework: Option<Version>,

    /// C# and Java: the text for the string literal "${NAME}"; repeat for each placeholder
    #[arg(long, value_name = "NAME=VALUE", value_parser = Code::parse_placeholder)]
    pub placeholder: Vec<(String, String)>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Target {
    N3,
    Legacy,
}

impl Target {
    pub(crate) fn dialect(self) -> Dialect {
        match self {
            Self::N3 => Dialect::N3,
            Self::Legacy => Dialect::Legacy,
        }
    }
}
