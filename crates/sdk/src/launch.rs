//! The arguments of the Debug Adapter Protocol's `launch`, which are the debugger's flags as JSON.

use std::fmt::Display;

use anyhow::{Result, anyhow, bail, ensure};
use pila_artifacts::Code;
use pila_debug::Vm;
use pila_ethereum::parse;
use serde_json::Value;

use crate::{ClientOptions, DebugRequest, RunRequest};

impl DebugRequest {
    /// Reads an editor's launch configuration. A key is a flag's name in any letter case, with or without
    /// its hyphens. Editors add keys of their own, so unknown ones are ignored.
    pub fn from_launch(arguments: &Value) -> Result<Self> {
        let launch = Launch(arguments);
        let source = launch.text(&["program"])?.unwrap_or_default();
        ensure!(
            source != "-",
            "standard input carries the protocol; give a file, or the code itself"
        );
        let tx = launch.text(&["tx"])?;
        ensure!(
            !source.is_empty() || tx.is_some(),
            "give `program`, or `tx` and a transaction's hash"
        );
        let code = Code {
            source,
            vm: launch.one(&["vm"], vm)?,
            base64: launch.switch("base64")?,
            contract: launch.text(&["contract"])?,
            placeholders: launch.all(&["placeholder"], Code::parse_placeholder)?,
            framework: launch.one(&["framework"], str::parse)?,
            link: launch.all(&["link"], Code::parse_link)?,
        };
        let scopes = launch.texts(&["scope"])?;
        let run = RunRequest {
            code,
            call: launch.text(&["call"])?,
            args: texts(&arguments["args"])?,
            input: launch.text(&["input"])?,
            value: launch.one(&["value"], parse::number)?,
            gas: launch.text(&["gas"])?,
            message: launch.text(&["message"])?,
            signer: launch.texts(&["signer"])?,
            scope: scopes.iter().flat_map(|list| list.split(',')).map(Into::into).collect(),
            gas_price: launch.one(&["gas-price"], parse::number)?,
            sender: launch.one(&["sender"], crate::development_account)?,
            address: launch.one(&["address"], parse::address)?,
            create: launch.switch("create")?,
            constructor_args: launch.texts(&["constructor-args"])?,
            constructor_value: launch.one(&["constructor-value"], parse::number)?,
            abi: launch.text(&["abi", "manifest"])?.map(Into::into),
            fork: launch.text(&["fork", "hardfork"])?,
            prestate: launch.text(&["prestate"])?.map(Into::into),
            block_number: launch.one(&["block-number", "number"], parse::number)?,
            timestamp: launch.one(&["timestamp", "time", "block-timestamp"], parse::number)?,
            coinbase: launch.one(&["coinbase"], parse::address)?,
            base_fee: launch.one(&["base-fee"], parse::number)?,
            chain_id: launch.one(&["chain-id"], parse::number)?,
        };
        let folder = launch.text(&["data"])?.map(Into::into);
        let request = Self {
            run,
            deployment: launch.switch("deployment")?,
            tx,
            chain: ClientOptions::if_named(folder, launch.text(&["rpc", "rpc-url"])?),
            optimize: launch.switch("optimize")?,
        };
        request.check_optimize()?;
        Ok(request)
    }
}

struct Launch<'a>(&'a Value);

impl Launch<'_> {
    /// The value of a flag, by its name or one of its aliases. False and empty text count as absent.
    fn get(&self, names: &[&str]) -> Option<&Value> {
        let bare = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        let mut entries = self.0.as_object()?.iter();
        let (_, value) =
            entries.find(|(key, _)| names.iter().any(|name| bare(name) == bare(key)))?;
        Some(value).filter(|value| !value.is_null() && *value != false && *value != "")
    }

    fn switch(&self, name: &str) -> Result<bool> {
        match self.get(&[name]) {
            None => Ok(false),
            Some(Value::Bool(_)) => Ok(true),
            Some(value) => bail!("--{name} is true or false, not {value}"),
        }
    }

    fn texts(&self, names: &[&str]) -> Result<Vec<String>> {
        match self.get(names) {
            Some(Value::Bool(_)) => bail!("--{} needs a value", names[0]),
            value => value.map_or(Ok(Vec::new()), texts),
        }
    }

    fn text(&self, names: &[&str]) -> Result<Option<String>> {
        let mut texts = self.texts(names)?;
        ensure!(texts.len() <= 1, "`{}` takes one value", names[0]);
        Ok(texts.pop())
    }

    fn one<T, E: Display>(
        &self,
        names: &[&str],
        parse: fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        self.text(names)?.map(|text| parse_value(names[0], &text, parse)).transpose()
    }

    fn all<T, E: Display>(
        &self,
        names: &[&str],
        parse: fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>> {
        self.texts(names)?.iter().map(|text| parse_value(names[0], text, parse)).collect()
    }
}

fn parse_value<T, E: Display>(
    flag: &str,
    text: &str,
    parse: fn(&str) -> Result<T, E>,
) -> Result<T> {
    parse(text).map_err(|error| anyhow!("invalid value '{text}' for '--{flag}': {error}"))
}

fn vm(name: &str) -> Result<Vm, &'static str> {
    serde_json::from_value(name.to_lowercase().into()).map_err(|_| "it is evm, n3 or legacy")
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
