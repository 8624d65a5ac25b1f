//! The one reader of CODE for the EVM, for every command.

use std::path::Path;

use alloy_json_abi::JsonAbi;
use alloy_primitives::Address;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_evm::asm;
use pila_neo_format::Dialect;
use serde_json::Value;

use super::{
    Source, SourceKind,
    artifact::{self, Artifact},
    compilers, hex, link, looks_like_assembly, read_text,
    symbols::{self, Symbols},
};
use crate::cli::CodeArgs;

pub(crate) struct Contract {
    source: Source,
    artifact: Artifact,
    /// It is hex or assembly, not a compiler's account of a contract.
    is_bare: bool,
    links: Vec<(String, Address)>,
}

pub(crate) fn load(args: &CodeArgs) -> Result<Contract> {
    ensure!(!args.base64, "--base64 is for NeoVM; pass --vm n3 or --vm legacy");
    args.placeholders.ensure_none()?;
    let (mut source, mut wanted) = (Source::read(&args.code)?, args.contract.clone());
    if let SourceKind::File(path) = &source.kind
        && let Some(compiled) =
            compilers::compile(path, &source.text).context(source.name.clone())?
    {
        (source.text, wanted) = (compiled.json, wanted.or(compiled.main));
    }
    let (artifact, is_bare) = parse(&source, wanted.as_deref()).context(source.name.clone())?;
    Ok(Contract { source, artifact, is_bare, links: args.link.clone() })
}

fn parse(source: &Source, wanted: Option<&str>) -> Result<(Artifact, bool)> {
    let text = source.text.trim_start();
    let extension = match &source.kind {
        SourceKind::File(path) => super::extension(path),
        _ => String::new(),
    };
    ensure!(
        !source.name.ends_with(".manifest.json"),
        "it is a Neo manifest; give the .nef file beside it"
    );
    let found = if text.starts_with(">>>") {
        artifact::from_json(&artifact::without_notes(&source.text))?
    } else if text.starts_with(['{', '[']) || (extension == "json" && text.contains('{')) {
        artifact::from_json(&source.text)?
    } else if text.lines().any(|line| artifact::solc_header(line).is_some()) {
        artifact::from_solc_text(&source.text)?
    } else {
        ensure!(
            wanted.is_none(),
            "--contract picks from a compiler's output, and this is one contract's code"
        );
        let libraries: Vec<_> =
            text.lines().filter_map(artifact::library_note).map(String::from).collect();
        let code = if extension == "asm" || (libraries.is_empty() && looks_like_assembly(text)) {
            alloy_primitives::hex::encode(assemble(&source.text)?)
        } else {
            source
                .text
                .split_inclusive('\n')
                .filter(|line| artifact::library_note(line).is_none())
                .collect()
        };
        let (creation, runtime) =
            if extension == "bin" { (Some(code), None) } else { (None, Some(code)) };
        return Ok((Artifact { creation, runtime, libraries, ..Artifact::default() }, true));
    };
    Ok((choose(found, wanted)?, false))
}

pub(crate) fn assemble(text: &str) -> Result<Vec<u8>> {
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
    /// What a debugger can use of the file, and of those around it.
    pub(crate) fn symbols(&self) -> Symbols {
        let path = if let SourceKind::File(path) = &self.source.kind {
            Some(path.as_path())
        } else {
            None
        };
        match serde_json::from_str(&artifact::without_notes(&self.source.text)) {
            Ok(root) if !self.is_bare => symbols::of_evm(&root, path),
            _ => symbols::of_bare(&self.artifact, path),
        }
    }

    /// The code, and whether it is known to be creation code. Where there are both kinds,
    /// `prefers_creation` decides.
    pub(crate) fn bytecode(&self, prefers_creation: bool) -> Result<(Vec<u8>, bool)> {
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
            let code = hex::decode(&link::link(text, libraries, &self.links)?).map_err(
                |error| match (self.is_bare, is_creation) {
                    (true, _) => error,
                    (_, true) => error.context(format!("in the creation code of {subject}")),
                    (_, false) => error.context(format!("in the deployed code of {subject}")),
                },
            )?;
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
    pub(crate) fn runnable(&self) -> Result<(Vec<u8>, bool)> {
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

    /// From `file`, or the artifact, or the `.abi` file that solc writes beside a `.bin`.
    pub(crate) fn abi(&self, file: Option<&Path>) -> Result<Option<JsonAbi>> {
        let beside = match &self.source.kind {
            SourceKind::File(path) if self.is_bare => {
                Some(path.with_extension("abi")).filter(|abi| abi.is_file())
            }
            _ => None,
        };
        if let Some(path) = file.or(beside.as_deref()) {
            return read_abi(path).map(Some);
        }
        self.artifact.abi.as_ref().map(parse_abi).transpose().context(self.source.name.clone())
    }
}

pub(crate) fn read_abi(path: &Path) -> Result<JsonAbi> {
    let text = read_text(path)?;
    let read = || parse_abi(&serde_json::from_str(&text).context("it is not valid JSON")?);
    read().with_context(|| path.display().to_string())
}

/// A list of items, an artifact that has one, or either as a string of JSON, as old solc wrote it.
pub(crate) fn parse_abi(value: &Value) -> Result<JsonAbi> {
    let abi = value.get("abi").unwrap_or(value);
    let text = abi.as_str().map_or_else(|| abi.to_string(), String::from);
    let abi: JsonAbi = serde_json::from_str(&text).context("its ABI is malformed")?;
    pila_node::check_array_dimensions(&serde_json::to_string(&abi)?).context("its ABI")?;
    Ok(abi)
}
