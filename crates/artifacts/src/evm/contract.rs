//! Loading a contract for the EVM, from any form that a user may give.

use std::path::Path;

use alloy_json_abi::JsonAbi;
use alloy_primitives::Address;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_ethereum::parse;
use pila_evm::asm;
use pila_neo_format::Dialect;

use super::{abi, symbols, symbols::Symbols};
use crate::{
    Code,
    evm::{formats, formats::Artifact, link},
    files::{Source, SourceKind, extension, looks_like_assembly},
    toolchains::solidity_and_vyper,
};

/// A contract for the EVM, with all that its file says about it.
pub struct Contract {
    source: Source,
    artifact: Artifact,
    /// The source is plain hex or assembly, with no names, ABI or source map.
    is_bare: bool,
    links: Vec<(String, Address)>,
}

/// The wanted contract, and whether the source is bare hex or assembly.
fn read_artifact(source: &Source, wanted: Option<&str>) -> Result<(Artifact, bool)> {
    let text = source.text.trim_start();
    let extension = match &source.kind {
        SourceKind::File(path) => extension(path),
        _ => String::new(),
    };
    ensure!(
        !source.name.ends_with(".manifest.json"),
        "it is a Neo manifest; give the .nef file beside it"
    );
    let found = if text.starts_with(">>>") {
        formats::from_json(&formats::without_notes(&source.text))?
    } else if text.starts_with(['{', '[']) || (extension == "json" && text.contains('{')) {
        formats::from_json(&source.text)?
    } else if text.lines().any(|line| formats::solc_header(line).is_some()) {
        formats::from_solc_text(&source.text)?
    } else {
        ensure!(
            wanted.is_none(),
            "--contract picks from a compiler's output, and this is one contract's code"
        );
        let libraries: Vec<_> =
            text.lines().filter_map(formats::library_note).map(String::from).collect();
        let code = if extension == "asm" || (libraries.is_empty() && looks_like_assembly(text)) {
            alloy_primitives::hex::encode(assemble(&source.text)?)
        } else {
            source
                .text
                .split_inclusive('\n')
                .filter(|line| formats::library_note(line).is_none())
                .collect()
        };
        let (creation, runtime) =
            if extension == "bin" { (Some(code), None) } else { (None, Some(code)) };
        return Ok((Artifact { creation, runtime, libraries, ..Artifact::default() }, true));
    };
    Ok((choose(found, wanted)?, false))
}

/// Assembles EVM text. If the text is NeoVM's, the error says so.
pub fn assemble(text: &str) -> Result<Vec<u8>> {
    asm::assemble(text).map_err(|error| {
        let is_neos = [Dialect::N3, Dialect::Legacy]
            .into_iter()
            .any(|dialect| pila_neo_format::asm::assemble(dialect, text).is_ok());
        anyhow!("{error}{}", if is_neos { "; for NeoVM, pass --vm n3 or --vm legacy" } else { "" })
    })
}

fn choose(mut found: Vec<Artifact>, wanted: Option<&str>) -> Result<Artifact> {
    let names: Vec<String> = found.iter().map(|artifact| artifact.name.clone()).collect();
    if let Some(wanted) = wanted {
        // Vyper names a contract by its file alone.
        let is_it = |name: &str| {
            name.is_empty()
                || link::is_named(name, wanted)
                || link::is_named(name.trim_end_matches(".vy"), wanted)
        };
        found.retain(|artifact| is_it(&artifact.name));
        if let Some(exact) = found.iter().position(|artifact| artifact.name == wanted) {
            found = vec![found.swap_remove(exact)];
        }
        ensure!(!found.is_empty(), "it has no contract named {wanted}, only {}", names.join(", "));
    }
    if found.len() > 1 {
        let candidates: Vec<_> = found.iter().map(|artifact| artifact.name.as_str()).collect();
        bail!("it holds several contracts; pick one with --contract: {}", candidates.join(", "));
    }
    let mut artifact = found.pop().context("it holds no contract")?;
    artifact.libraries.extend(names);
    Ok(artifact)
}

impl Contract {
    /// Reads the code, and compiles it first if it is Solidity or Vyper.
    pub fn load(code: &Code) -> Result<Self> {
        ensure!(!code.base64, "--base64 is for NeoVM; pass --vm n3 or --vm legacy");
        code.refuse_compiler_options()?;
        let mut source = Source::read(&code.source)?;
        let mut wanted = code.contract.clone();
        if let SourceKind::File(path) = &source.kind
            && let Some(compiled) =
                solidity_and_vyper::compile(path, &source.text).context(source.name.clone())?
        {
            source.text = compiled.json;
            wanted = wanted.or(compiled.main);
        }
        let (artifact, is_bare) =
            read_artifact(&source, wanted.as_deref()).context(source.name.clone())?;
        Ok(Self { source, artifact, is_bare, links: code.link.clone() })
    }

    /// The names, ABIs, source maps and sources that a debugger can use, from this file and the
    /// build around it.
    pub fn symbols(&self) -> Symbols {
        let path = if let SourceKind::File(path) = &self.source.kind {
            Some(path.as_path())
        } else {
            None
        };
        match serde_json::from_str(&formats::without_notes(&self.source.text)) {
            Ok(root) if !self.is_bare => symbols::of_evm(&root, path),
            _ => symbols::of_bare(&self.artifact, path),
        }
    }

    /// The deployed code, with zeros for its libraries' addresses. It is empty for an interface.
    pub(crate) fn unlinked_runtime(&self) -> Vec<u8> {
        let text = self.artifact.runtime.as_deref().unwrap_or_default();
        parse::hex(&link::blank(text)).unwrap_or_default()
    }

    /// The code, and whether it is known to be creation code. Where there are both kinds,
    /// `prefers_creation` decides.
    pub fn bytecode(&self, prefers_creation: bool) -> Result<(Vec<u8>, bool)> {
        let Artifact { name, creation, runtime, libraries, .. } = &self.artifact;
        let read = || {
            let (text, is_creation) = match (creation, runtime) {
                (Some(creation), Some(_)) if prefers_creation => (creation, true),
                (_, Some(runtime)) => (runtime, false),
                (Some(creation), None) => (creation, true),
                (None, None) => bail!(
                    "it has an ABI but no code: it is an interface, or the compiler was not asked for bytecode"
                ),
            };
            let subject = if name.is_empty() { "the contract" } else { name };
            let code = parse::hex(&link::link(text, libraries, &self.links)?)
                .map_err(anyhow::Error::from)
                .map_err(|error| match (self.is_bare, is_creation) {
                    (true, _) => error,
                    (_, true) => error.context(format!("in the creation code of {subject}")),
                    (_, false) => error.context(format!("in the deployed code of {subject}")),
                })?;
            ensure!(
                self.is_bare || !code.is_empty(),
                "{subject} has no code: it is an interface or an abstract contract"
            );
            Ok((code, is_creation))
        };
        read().context(self.source.name.clone())
    }

    /// [`Self::bytecode`] for running. Only code typed as `0x` may be empty: an empty file is what
    /// a compiler writes for an interface.
    pub fn runnable(&self) -> Result<(Vec<u8>, bool)> {
        let (code, is_creation) = self.bytecode(true)?;
        let is_meant =
            self.source.kind == SourceKind::Literal && !self.source.text.trim().is_empty();
        ensure!(
            is_meant || !code.is_empty(),
            "{}: it is empty, as the code of an interface or an abstract contract is",
            self.source.name
        );
        Ok((code, is_creation))
    }

    /// The ABI: from `file` if that is given, or else from the artifact, or from the `.abi` file that
    /// solc writes beside a `.bin`.
    pub fn abi(&self, file: Option<&Path>) -> Result<Option<JsonAbi>> {
        let beside = match &self.source.kind {
            SourceKind::File(path) if self.is_bare => {
                Some(path.with_extension("abi")).filter(|abi| abi.is_file())
            }
            _ => None,
        };
        if let Some(path) = file.or(beside.as_deref()) {
            return abi::read(path).map(Some);
        }
        self.artifact.abi.as_ref().map(abi::from_json).transpose().context(self.source.name.clone())
    }
}
