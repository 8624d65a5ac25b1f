//! Running another compiler.

use std::{
    io::ErrorKind,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

use super::CompilerError;

/// A command for a program on PATH, found as a shell finds it. On Windows that includes `solcjs.cmd` and the like.
pub(crate) fn command(name: &str) -> Command {
    Command::new(which::which(name).unwrap_or_else(|_| name.into()))
}

/// The program's name, for a message.
pub(super) fn name_of(command: &Command) -> String {
    Path::new(command.get_program()).file_stem().unwrap_or_default().display().to_string()
}

/// Runs a compiler, and returns what it printed. If it fails, `rewrite` edits that output for the
/// error. `advice` says how to install it.
pub(crate) fn run(
    command: &mut Command,
    advice: &str,
    rewrite: impl Fn(&str) -> String,
) -> Result<String> {
    let name = name_of(command);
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
