//! `pila dap`: the arguments of a launch are the flags of `pila debug`, as JSON.

use std::{env, io};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{CommandFactory, Parser};
use pila_debug::Session;
use serde_json::Value;

use crate::{Status, cli::debug::SubjectArgs};

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, allow_negative_numbers = true)]
struct Launch {
    #[command(flatten)]
    subject: SubjectArgs,

    #[arg(long)]
    optimize: bool,
}

pub(crate) fn serve() -> Result<Status> {
    pila_debug::dap::serve(io::stdin(), io::stdout(), &|arguments| {
        launch(arguments).map_err(|error| format!("{error:#}"))
    })?;
    Ok(Status::Success)
}

/// Editors add keys of their own, so those that are no flag are passed over.
fn launch(arguments: &Value) -> Result<Session> {
    if let Some(folder) = arguments["cwd"].as_str() {
        env::set_current_dir(folder).with_context(|| format!("cwd {folder}"))?;
    }
    ensure!(
        arguments["program"] != "-",
        "standard input carries the protocol; give a file, or the code itself"
    );
    let mut words = Vec::new();
    for argument in Launch::command().get_arguments().filter(|it| it.get_id() != "trace") {
        let Some(flag) = argument.get_long() else { continue };
        let names = [vec![flag], argument.get_all_aliases().unwrap_or_default()].concat();
        let is_it = |key: &str| {
            let key = key.replace(['-', '_'], "");
            names.iter().any(|name| key.eq_ignore_ascii_case(&name.replace('-', "")))
        };
        match arguments
            .as_object()
            .and_then(|all| all.iter().find(|(key, _)| is_it(key)))
            .map(|it| it.1)
        {
            Some(Value::Bool(true)) => words.push(format!("--{flag}")),
            None | Some(Value::Bool(false)) => {}
            Some(Value::String(text)) if text.is_empty() => {}
            Some(value) => {
                words.extend(texts(value)?.iter().map(|text| format!("--{flag}={text}")))
            }
        }
    }
    let program = texts(&arguments["program"])?;
    ensure!(
        !program.is_empty() || arguments["tx"].is_string(),
        "give `program`, or `tx` and a transaction's hash"
    );
    words.extend(["--".to_owned()].into_iter().chain(program).chain(texts(&arguments["args"])?));
    let launch = Launch::try_parse_from(words).map_err(|error| {
        anyhow!(
            "{}",
            error
                .to_string()
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ")
        )
    })?;
    super::load_for_debugger(&launch.subject, launch.optimize)
}

/// A list's items, or one value, as they would be typed.
fn texts(value: &Value) -> Result<Vec<String>> {
    let text = |value: &Value| {
        ensure!(!value.is_f64(), "{value} may have lost digits; write it as a string");
        Ok(value.as_str().map_or_else(|| value.to_string(), String::from))
    };
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => items.iter().map(text).collect(),
        value => Ok(vec![text(value)?]),
    }
}
