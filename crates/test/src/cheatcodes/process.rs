//! Environment variables, other programs, and the clock.

use std::{
    collections::BTreeMap,
    process::{Command, Stdio},
    thread,
    time::{Duration, SystemTime},
};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Bytes, U256, hex};
use anyhow::{Context as _, Result, ensure};

use super::{
    table::{Context, FAMILY_TYPES, Table, text_at},
    text::parse,
};

/// Replaces each `${NAME}` with that variable.
pub(super) fn interpolate(text: &str, variables: &BTreeMap<String, String>) -> Result<String> {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?)))
    {
        result += before;
        result += variables
            .get(name)
            .with_context(|| format!("environment variable `{name}` not found"))?;
        rest = after;
    }
    Ok(result + rest)
}

impl Context<'_, '_, '_> {
    /// A variable as one value, or with a `separator` as a list.
    fn variable(
        &self,
        name: &str,
        separator: Option<&str>,
        ty: &DynSolType,
    ) -> Result<DynSolValue> {
        let variables = self.hook.host.project.variables.read();
        let text = variables
            .get(name)
            .with_context(|| format!("environment variable {name:?} not found"))?;
        let value = match separator {
            None => parse(text, ty),
            Some(separator) => {
                let items = text
                    .split(separator)
                    .filter(|_| !text.is_empty())
                    .map(|it| parse(it.trim(), ty));
                items.collect::<Result<_>>().map(DynSolValue::Array)
            }
        };
        value.with_context(|| format!("failed parsing ${name}"))
    }

    /// The exit code and the two outputs. Standard output that is hex is decoded.
    fn run_program(&self, words: &[String]) -> Result<(i32, Bytes, Bytes)> {
        let host = &self.hook.host;
        ensure!(
            host.settings.ffi,
            "FFI is disabled; add the `--ffi` flag to allow tests to call external commands"
        );
        let (program, arguments) = words.split_first().context("can't execute empty command")?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&host.project.config.root).stdin(Stdio::null());
        command.envs(&*host.project.variables.read());
        let output = command.output().with_context(|| format!("failed to execute {program:?}"))?;
        let text = output.stdout.trim_ascii();
        let stdout = hex::decode(text).unwrap_or_else(|_| text.to_vec());
        Ok((output.status.code().unwrap_or(-1), stdout.into(), output.stderr.into()))
    }
}

pub(super) fn register(table: &mut Table) {
    for (name, ty) in FAMILY_TYPES {
        let own = ty.clone();
        table.add_dynamic(format!("env{name}(string)"), move |cx, it| {
            cx.variable(text_at(it, 0), None, &own)
        });
        let own = ty.clone();
        table.add_dynamic(format!("env{name}(string,string)"), move |cx, it| {
            cx.variable(text_at(it, 0), Some(text_at(it, 1)), &own)
        });
        let own = ty.clone();
        table.add_dynamic(format!("envOr(string,{ty})"), move |cx, it| {
            Ok(cx.variable(text_at(it, 0), None, &own).unwrap_or_else(|_| it[1].clone()))
        });
        table.add_dynamic(format!("envOr(string,string,{ty}[])"), move |cx, it| {
            Ok(cx
                .variable(text_at(it, 0), Some(text_at(it, 1)), &ty)
                .unwrap_or_else(|_| it[2].clone()))
        });
    }
    table.add("envExists", |cx, (name,): (String,)| {
        Ok(cx.hook.host.project.variables.read().contains_key(&name))
    });
    table.add("resolveEnv", |cx, (text,): (String,)| {
        interpolate(&text, &cx.hook.host.project.variables.read())
    });
    table.add("setEnv", |cx, (name, value): (String, String)| {
        ensure!(
            !name.is_empty() && !name.contains(['=', '\0']),
            "a variable's name must not be empty, or have `=` or NUL"
        );
        ensure!(!value.contains('\0'), "a variable's value must not have NUL");
        cx.hook.host.project.variables.write().insert(name, value);
        Ok(())
    });

    table.add("tryFfi", |cx, (words,): (Vec<String>,)| cx.run_program(&words));
    table.add("ffi", |cx, (words,): (Vec<String>,)| {
        let (code, stdout, stderr) = cx.run_program(&words)?;
        ensure!(
            code == 0,
            "{words:?} exited with code {code}: {}",
            String::from_utf8_lossy(&stderr).trim()
        );
        Ok(stdout)
    });
    table.add("unixTime", |_, (): ()| Ok(SystemTime::UNIX_EPOCH.elapsed()?.as_millis()));
    table.add("sleep", |_, (milliseconds,): (U256,)| {
        thread::sleep(Duration::from_millis(milliseconds.saturating_to()));
        Ok(())
    });
}
