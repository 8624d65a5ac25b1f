//! Loading a script for NeoVM, from any form that a user may give.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_compiler::{Contract, Interface, Options};
use pila_ethereum::parse;
use pila_neo_format::{
    Dialect, Nef, asm,
    debug_info::DebugInfo,
    manifest::{LegacyAbi, Manifest},
};
use pila_neovm::Script;

use super::{Choice, compile};
use crate::{
    Code, Notices,
    files::{
        Source, SourceKind, dialect_of_file, extension, looks_like_assembly, read_bytes, read_text,
    },
};

/// Neo's own limits are 128 KiB for a NEF file and 1 MiB for a Legacy contract.
const MAX_SCRIPT_SIZE: usize = 4 << 20;

/// A NeoVM script, with what is known of where it came from.
pub struct Program {
    /// The code.
    pub script: Script,
    /// Its NEF file, if it came from one or was compiled for N3.
    pub nef: Option<Nef>,
    /// Its file. A compiler may have left a manifest or debug information beside it.
    pub path: Option<PathBuf>,
    /// The compiler's result, if it was compiled just now. It takes the place of those other files.
    pub(super) compiled: Option<Contract>,
}

fn read(code: &str, dialect: Dialect, is_base64: bool) -> Result<Program> {
    let path = Path::new(code);
    let (script, nef, path) = match dialect_of_file(path) {
        Some(Dialect::N3) => {
            let nef = Nef::from_bytes(&read_bytes(path)?).context(code.to_owned())?;
            (nef.script.clone(), Some(nef), Some(path.into()))
        }
        Some(Dialect::Legacy) => (read_bytes(path)?, None, Some(path.into())),
        None => {
            // Base64 can look like a name or a path, but such a one is seldom a sound script.
            let is_script = |script: Vec<u8>| code.contains(['=', '+']) || is_sound(&script);
            let is_literal =
                code != "-" && !path.is_file() && (is_base64 || base64(code).is_ok_and(is_script));
            let source = if is_literal { Source::literal(code) } else { Source::read(code)? };
            let script = decode(&source, dialect, is_base64).context(source.name)?;
            (script, None, if let SourceKind::File(path) = source.kind { Some(path) } else { None })
        }
    };
    ensure!(
        script.len() <= MAX_SCRIPT_SIZE,
        "the script is longer than {} MiB",
        MAX_SCRIPT_SIZE >> 20
    );
    ensure!(path.is_none() || !script.is_empty(), "{code}: it is empty");
    Ok(Program { script: script.into(), nef, path, compiled: None })
}

fn base64(text: &str) -> Result<Vec<u8>> {
    let text = parse::unquoted(text.trim_start_matches('\u{feff}').trim());
    BASE64_STANDARD
        .decode(text.split(['\r', '\n']).map(str::trim).collect::<String>())
        .context("it is not base64")
}

fn decode(source: &Source, dialect: Dialect, is_base64: bool) -> Result<Vec<u8>> {
    let text = &source.text;
    if is_base64 {
        return base64(text);
    }
    if matches!(&source.kind, SourceKind::File(path) if extension(path) == "asm")
        || looks_like_assembly(text.trim_start())
    {
        return Ok(asm::assemble(dialect, text)?);
    }
    ensure!(
        !text.starts_with("NEF3"),
        "it is a NEF file; give it as a file whose name ends in .nef"
    );
    let is_marked_as_hex = parse::unquoted(text.trim()).to_lowercase().starts_with("0x");
    parse::hex(text).or_else(|error| match base64(text) {
        Ok(script) if !is_marked_as_hex && !may_be_mistyped_hex(text, &script) => Ok(script),
        Ok(_) if !is_marked_as_hex => bail!("{error:#}; if it is base64, give --base64"),
        _ => Err(error.into()),
    })
}

fn is_sound(script: &[u8]) -> bool {
    [Dialect::N3, Dialect::Legacy].iter().any(|dialect| dialect.is_well_formed(script))
}

/// Hex with a stray letter is often valid base64, of `script`.
fn may_be_mistyped_hex(text: &str, script: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let all = count(u8::is_ascii_alphanumeric);
    let digits = count(u8::is_ascii_hexdigit);
    let mixes_cases =
        count(|c| matches!(c, b'a'..=b'f')) > 0 && count(|c| matches!(c, b'A'..=b'F')) > 0;
    let is_nearly_hex = 4 * digits >= 3 * all && !mixes_cases;
    !text.contains('=') && (is_nearly_hex || (2 * digits >= all && !is_sound(script)))
}

impl Program {
    /// Reads the code, and compiles it first if it is C# or Java.
    pub fn load(code: &Code, target: Dialect, optimize: bool, notices: &Notices) -> Result<Self> {
        ensure!(code.link.is_empty(), "--link is for the EVM, and means nothing to NeoVM");
        if !code.is_compiled_by_pila() {
            ensure!(
                code.contract.is_none(),
                "--contract chooses among those of a C# or Java source, and CODE is none"
            );
            code.refuse_compiler_options()?;
            return read(&code.source, target, code.base64);
        }
        let path = Path::new(&code.source);
        let options =
            Options { target, optimize, framework: code.framework, devpack: code.framework };
        let choice = code.contract.as_deref().map_or(Choice::Single, Choice::Named);
        let contract =
            compile(&[path.into()], choice, options, &code.placeholders, notices)?.into_one()?;
        let nef =
            if let Interface::N3(nef, _) = &contract.interface { Some(nef.clone()) } else { None };
        let script = contract.script.clone().into();
        Ok(Self { script, nef, path: Some(path.into()), compiled: Some(contract) })
    }

    fn interface(&self) -> Option<&Interface> {
        self.compiled.as_ref().map(|contract| &contract.interface)
    }

    /// `given`, or else the file beside this one that has such an ending.
    fn companion(&self, given: Option<&Path>, ending: &str) -> Option<PathBuf> {
        given.map(Into::into).or_else(|| {
            Some(self.path.as_ref()?.with_extension(ending)).filter(|path| path.is_file())
        })
    }

    /// The N3 manifest: from the `given` file, or else the compiler's, or the one beside the script.
    pub fn manifest(&self, given: Option<&Path>) -> Result<Option<Manifest>> {
        if let (None, Some(Interface::N3(_, manifest))) = (given, self.interface()) {
            return Ok(Some((**manifest).clone()));
        }
        let Some(path) = self.companion(given, "manifest.json") else { return Ok(None) };
        let manifest = Manifest::from_json(&read_text(&path)?)
            .and_then(|it| it.check_offsets(&self.script).map(|()| it));
        manifest.map(Some).with_context(|| path.display().to_string())
    }

    /// The Legacy ABI: from the `given` file, or else the compiler's, or the one beside the script.
    pub fn legacy_abi(&self, given: Option<&Path>) -> Result<Option<LegacyAbi>> {
        if let (None, Some(Interface::Legacy(abi))) = (given, self.interface()) {
            return Ok(Some(abi.clone()));
        }
        let Some(path) = self.companion(given, "abi.json") else { return Ok(None) };
        LegacyAbi::from_json(&read_text(&path)?)
            .map(Some)
            .with_context(|| path.display().to_string())
    }

    /// The compiler's debug information, or that of a file beside the script.
    pub fn debug_info(&self) -> Result<Option<DebugInfo>> {
        if let Some(contract) = &self.compiled {
            return Ok(Some(contract.debug_info.clone()));
        }
        let Some(path) = ["nefdbgnfo", "avmdbgnfo", "debug.json"]
            .iter()
            .find_map(|ending| self.companion(None, ending))
        else {
            return Ok(None);
        };
        let info = if extension(&path) == "json" {
            DebugInfo::from_json(&read_text(&path)?)
        } else {
            DebugInfo::from_zip(&read_bytes(&path)?)
        };
        let info = info.with_context(|| path.display().to_string())?;
        ensure!(info.is_for(&self.script), "{} is for another script", path.display());
        Ok(Some(info))
    }
}
