//! How a user names a contract's code.

use std::path::Path;

use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use pila_compiler::{Placeholders, Version};
use pila_debug::Vm;
use pila_ethereum::parse;
use pila_neo_format::Dialect;

use crate::{files, neo};

/// A contract's code as a user names it, with the options for reading it.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The code itself, a file's path, or `-` for standard input.
    pub source: String,
    /// The machine. By default it follows from the file's extension, and is otherwise the EVM.
    pub vm: Option<Vm>,
    /// NeoVM: the text is base64, even if it could be hex.
    pub base64: bool,
    /// The contract to take, if the source holds several.
    pub contract: Option<String>,
    /// C# and Java: the text for each string literal `"${NAME}"`, by name.
    pub placeholders: Vec<(String, String)>,
    /// C# and Java: the release of Neo's framework or of neow3j's devpack that the code is written for.
    /// By default it is the one that the project names, or the newest with which the code compiles.
    pub framework: Option<Version>,
    /// EVM: the address of each library, by name.
    pub link: Vec<(String, Address)>,
}

impl Code {
    /// Hex, assembly text, or the path of a compiler's output or a source file.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), ..Self::default() }
    }

    /// Reads an entry of [`Self::link`] from `NAME=ADDRESS`.
    pub fn parse_link(text: &str) -> Result<(String, Address)> {
        let (name, address) = text.rsplit_once('=').context("expected NAME=ADDRESS")?;
        Ok((name.trim().to_owned(), parse::address(address)?))
    }

    /// Reads an entry of [`Self::placeholders`] from `NAME=VALUE`.
    pub fn parse_placeholder(text: &str) -> Result<(String, String)> {
        let (name, value) = text.split_once('=').context("write it as NAME=VALUE")?;
        Ok((name.into(), value.into()))
    }

    /// The NeoVM dialect that the code is for; `None` for the EVM.
    pub fn dialect(&self) -> Option<Dialect> {
        match self.vm {
            Some(vm) => vm.dialect(),
            None if self.is_compiled_by_pila() => {
                Some(neo::default_target(&[self.source.as_str().into()], self.framework))
            }
            None => files::dialect_of_file(Path::new(&self.source)),
        }
    }

    /// Whether it names C# or Java, as source or as bytecode.
    pub fn is_compiled_by_pila(&self) -> bool {
        neo::is_compilable(Path::new(&self.source))
    }

    /// For code that pila does not compile, to which these options would mean nothing.
    pub(crate) fn refuse_compiler_options(&self) -> Result<()> {
        ensure!(self.placeholders.is_empty(), "--placeholder is for C# and Java");
        ensure!(self.framework.is_none(), "--framework is for C# and Java");
        Ok(())
    }
}

/// Refuses a name that is given twice.
pub(crate) fn placeholder_values(pairs: &[(String, String)]) -> Result<Placeholders> {
    if let Some(name) = pairs.iter().map(|it| &it.0).duplicates().next() {
        bail!("--placeholder: {name} is given twice");
    }
    Ok(pairs.iter().cloned().collect())
}
