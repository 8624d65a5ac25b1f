//! Loading a contract for the EVM, from any form that a user may give.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use alloy_json_abi::JsonAbi;
use alloy_primitives::Address;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pila_ethereum::parse;
use pila_evm::asm;
use pila_neo_format::Dialect;

use super::{abi, symbols, symbols::Symbols};
use crate::{
    Code,
    evm::{formats, formats::Artifact, link, project::Project},
    files::{Source, SourceKind, extension, looks_like_assembly, looks_like_path},
    toolchains::solidity_and_vyper,
};

/// A contract for the EVM, with all that its file says about it.
#[derive(Clone)]
pub struct Contract {
    source: Arc<Source>,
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

/// The artifact that CODE means if it is a project's folder, or the name of a contract in the current project.
fn in_project(code: &Code) -> Result<Option<(Project, PathBuf)>> {
    let Code { source, contract, .. } = code;
    let folder = Path::new(source);
    let name = source.rsplit_once(".sol:").map_or(&source[..], |it| it.1);
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
    // An opcode in capitals stays assembly, as one in any case does outside a project.
    let is_code = *source == source.to_uppercase() && looks_like_assembly(source);
    if is_name
        && !is_code
        && !folder.is_file()
        && contract.is_none()
        && let Some(project) = Project::around(Path::new("."))
    {
        if let Some(path) = project.artifact(Some(source))? {
            return Ok(Some((project, path)));
        }
        ensure!(
            folder.is_dir() || !looks_like_path(source),
            "{source} is no file, and no contract that the project has built; `{}` builds it",
            project.builder
        );
    }
    if folder.is_dir() {
        let project = Project::of_folder(folder)
            .with_context(|| format!("{source} is a folder, and no Foundry or Hardhat project"))?;
        let path = project.artifact(contract.as_deref())?.with_context(|| {
            let name = contract.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            format!("{source} has no built contract{name}; run `{}`", project.builder)
        })?;
        return Ok(Some((project, path)));
    }
    Ok(None)
}

impl Contract {
    /// Reads the code, and compiles it first if it is Solidity or Vyper.
    pub fn load(code: &Code) -> Result<Self> {
        ensure!(!code.base64, "--base64 is for NeoVM; pass --vm n3 or --vm legacy");
        code.refuse_compiler_options()?;
        if let Some((project, path)) = in_project(code)? {
            return Self::of_project(&project, &path, code.link.clone());
        }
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
        Ok(Self { source: source.into(), artifact, is_bare, links: code.link.clone() })
    }

    /// A contract that was named in place of its file. The user means its source, so an older build is refused.
    fn of_project(project: &Project, path: &Path, links: Vec<(String, Address)>) -> Result<Self> {
        let source = Source::read(&path.to_string_lossy())?;
        let root = serde_json::from_str(&source.text).context(source.name.clone())?;
        let (artifact, _) = read_artifact(&source, None).context(source.name.clone())?;
        if let Some(changed) = symbols::changed_source(&root, path, &artifact.name) {
            bail!("{changed} has changed since it was built; run `{}`", project.builder);
        }
        Ok(Self { source: source.into(), artifact, is_bare: false, links })
    }

    /// Whether CODE is a file, a folder, or the name of a contract in the current project.
    pub fn is_built(code: &Code) -> bool {
        Path::new(&code.source).exists() || !matches!(in_project(code), Ok(None))
    }

    /// Its file, or else the current folder. Other code's sources are looked for in the project around that.
    pub fn place(&self) -> &Path {
        self.path().unwrap_or(Path::new("."))
    }

    fn path(&self) -> Option<&Path> {
        if let SourceKind::File(path) = &self.source.kind { Some(path) } else { None }
    }

    /// A library from the same output of the compiler, or else from the same project.
    fn library(&self, name: &str) -> Result<Option<Self>> {
        let links = self.links.clone();
        match read_artifact(&self.source, Some(name)) {
            Ok((artifact, _)) if artifact.name == name && artifact.creation.is_some() => {
                return Ok(Some(Self { artifact, links, ..self.clone() }));
            }
            _ => {}
        }
        let Some(project) = self.path().and_then(Project::around) else { return Ok(None) };
        project
            .artifact(Some(name))?
            .map(|path| Self::of_project(&project, &path, links))
            .transpose()
    }

    /// Has `deploy` deploy each library that the code needs and has no address for, and links it in. `deploy` gets
    /// the library's name and the library, whose own libraries are linked by then.
    pub fn link_libraries(
        &mut self,
        deploy: &mut dyn FnMut(&str, &Self) -> Result<Address>,
    ) -> Result<()> {
        self.link_below(&[], deploy)
    }

    /// `users` are the libraries that are waiting for this contract's address.
    fn link_below(
        &mut self,
        users: &[&str],
        deploy: &mut dyn FnMut(&str, &Self) -> Result<Address>,
    ) -> Result<()> {
        /// How deep libraries may use each other.
        const MAX_DEPTH: usize = 64;
        let Artifact { creation, runtime, libraries, .. } = self.artifact.clone();
        let text = creation.or(runtime).unwrap_or_default();
        while let Some(name) = link::missing(&text, &libraries, &self.links).into_iter().next() {
            // Linking will name a library that is not at hand.
            let Some(mut library) = self.library(&name)? else { return Ok(()) };
            ensure!(
                !users.contains(&&name[..]) && users.len() < MAX_DEPTH,
                "the library {name} needs its own address to be deployed; pass --link"
            );
            library.link_below(&[users, &[&name]].concat(), deploy)?;
            let address = deploy(link::short_name(&name), &library)?;
            self.links = library.links;
            self.links.push((name, address));
        }
        Ok(())
    }

    /// The names, ABIs, source maps and sources that a debugger can use, from this file and the
    /// build around it.
    pub fn symbols(&self) -> Symbols {
        let mut symbols = Symbols::default();
        self.add_symbols_to(&mut symbols);
        symbols
    }

    /// Adds [`Self::symbols`] to those of other contracts.
    pub fn add_symbols_to(&self, symbols: &mut Symbols) {
        match serde_json::from_str(&formats::without_notes(&self.source.text)) {
            Ok(root) if !self.is_bare => symbols.add_output(&root, self.path()),
            _ => symbols.add_bare(&self.artifact, self.path()),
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
