//! Times bare scripts on neo-go and pila in turn, and prints a Markdown table.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pila_conformance::timing::show_nanoseconds;
use pila_evm::primitives::hex;
use pila_neo_format::Dialect;
use pila_neovm::{Inspect, Script, View};
use serde_json::{Value, json};

use super::{geometric_mean, time};
use crate::neo_go::Node;

const ROUNDS: usize = 7;
const MEAN_TARGET: f64 = 30.0;
const LEAST_TARGET: f64 = 7.0;
/// Nanoseconds for an instruction of Legacy.
const LEGACY_TARGET: f64 = 10.0;

/// A new machine each time, which decodes the script anew.
pub(super) fn run_pila(dialect: Dialect, script: &Script) -> Box<dyn Inspect> {
    pila_neo::bare::run(dialect, script.clone(), u64::MAX, None)
}

/// Checks both results. Gives the best times of pila and, on N3, of neo-go.
fn measure(entry: &Value, folder: &Path, node: &Node) -> Result<(f64, Option<f64>)> {
    let file = folder.join(entry["file"].as_str().context("it names no file")?);
    let script: Script = hex::decode(std::fs::read_to_string(file)?.trim())?.into();
    let is_n3 = entry["vm"] == "n3";
    let dialect = if is_n3 { Dialect::N3 } else { Dialect::Legacy };
    let vm = run_pila(dialect, &script);
    let integer = |item| {
        if let View::Integer(value) = vm.heap().view(item) {
            json!({ "type": "Integer", "value": value.to_string() })
        } else {
            Value::Null
        }
    };
    ensure!(
        entry["stack"] == vm.results().iter().copied().map(integer).collect::<Value>(),
        "pila's result is wrong"
    );
    ensure!(
        entry["steps"] == vm.steps()
            && entry["price"] == vm.gas_consumed() / if is_n3 { 30 } else { 100_000 },
        "pila's count is wrong"
    );

    let mut pila = f64::INFINITY;
    let mut neo_go = f64::INFINITY;
    for _ in 0..ROUNDS {
        if is_n3 {
            let (answer, time) = node.invoke(&script, &[])?;
            neo_go = neo_go.min(time);
            ensure!(
                answer["stack"] == entry["stack"]
                    && answer["gasconsumed"].as_str() == Some(&vm.gas_consumed().to_string()),
                "neo-go answered {answer}"
            );
        }
        pila = pila.min(time(|| run_pila(dialect, &script))?);
    }
    Ok((pila, is_n3.then_some(neo_go)))
}

pub fn run(folder: &Path, neo_go: &Path) -> Result<()> {
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("index.json"))?)?;
    let node = Node::start(neo_go)?;
    println!("| script | neo-go | pila | ns an instruction | speed |\n|---|--:|--:|--:|--:|");
    let mut speeds = Vec::new();
    let mut slowest_on_legacy = 0f64;
    for entry in &index {
        let name = entry["name"].as_str().unwrap_or_default();
        let (pila, neo_go) = measure(entry, folder, &node).with_context(|| name.to_owned())?;
        let per_step = pila / entry["steps"].as_f64().unwrap_or(f64::NAN);
        let (theirs, speed) = neo_go
            .map(|time| (show_nanoseconds(time), format!("{:.1}", time / pila)))
            .unwrap_or_default();
        println!("| {name} | {theirs} | {} | {per_step:.2} | {speed} |", show_nanoseconds(pila));
        speeds.extend(neo_go.map(|time| time / pila));
        if neo_go.is_none() {
            slowest_on_legacy = slowest_on_legacy.max(per_step);
        }
    }
    let mean = geometric_mean(&speeds);
    println!("| **N3**, geometric mean | | | | **{mean:.1}** |");
    ensure!(mean >= MEAN_TARGET, "target missed: the mean is below {MEAN_TARGET}");
    ensure!(
        speeds.iter().all(|&speed| speed >= LEAST_TARGET),
        "target missed: a script is below {LEAST_TARGET}"
    );
    ensure!(
        slowest_on_legacy <= LEGACY_TARGET,
        "target missed: a script of Legacy takes over {LEGACY_TARGET} ns an instruction"
    );
    Ok(())
}
