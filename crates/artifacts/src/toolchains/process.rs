//! Running another compiler.

use std::{
    io::ErrorKind,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

use super::CompilerError;

/// Runs a compiler, and returns what it printed. If it fails, `rewrite` edits that output for the
/// error. `advice` says how to install it.
pub(super) fn run(
    command: &mut Command,
    advice: &str,
    rewrite: impl Fn(&str) -> String,
) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("there is no `{name}` on PATH: {advice}")
        }
        output => output.with_context(|| format!("`{name}` cannot be run"))?,
    };
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        bail!(CompilerError::of_program(&name, rewrite(&text)));
    }
    Ok(text)
}
