//! Running another compiler.

use std::{
    io::{ErrorKind, Write},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};

use crate::output::{self, printable};

/// What it printed. If it fails, that is passed on after `rewrite` has had it.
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
        let mut errors = output::stderr();
        rewrite(&text)
            .lines()
            .try_for_each(|line| writeln!(errors, "{}", printable(&line.replace('\t', " "))))?;
        errors.flush()?;
    }
    ensure!(output.status.success(), "`{name}` could not compile it");
    Ok(text)
}
