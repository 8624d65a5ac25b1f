//! Times neo-go and pila in turn, and prints a Markdown table.

use std::{hint::black_box, path::Path, time::Instant};

use anyhow::{Context, Result, ensure};
use pila_conformance::timing::show_nanoseconds;
use pila_evm::primitives::hex;
use pila_neovm::{Inspect, Machine, Script, View, legacy, n3};
use serde_json::{Value, json};

use crate::neo_go::Node;

const ROUNDS: usize = 7;
const MEAN_TARGET: f64 = 20.0;
const LEAST_TARGET: f64 = 7.0;
/// Legacy's time for an instruction of its loop, as a multiple of N3's.
const LEGACY_TARGET: f64 = 2.0;

/// A new machine each time, which decodes the script anew.
fn run_pila(is_n3: bool, script: &Script) -> Box<dyn Inspect> {
    if is_n3 {
        let mut vm = Box::new(n3::Vm::new(n3::Rules::default(), u64::MAX));
        vm.load(script.clone());
        vm.run(&mut n3::NoServices);
        vm
    } else {
        let mut vm = Box::new(legacy::Vm::new(u64::MAX));
        vm.load(script.clone());
        vm.run(&mut legacy::BasicHost::default());
        vm
    }
}

fn nanoseconds<T>(task: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(task());
    start.elapsed().as_nanos() as f64
}

/// Checks both results. Gives the best times of pila and, on N3, of neo-go.
fn time(entry: &Value, folder: &Path, node: &Node) -> Result<(f64, Option<f64>)> {
    let file = folder.join(entry["file"].as_str().context("it names no file")?);
    let script: Script = hex::decode(std::fs::read_to_string(file)?.trim())?.into();
    let is_n3 = entry["vm"] == "n3";
    let vm = run_pila(is_n3, &script);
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
            let mut answer = Ok(Value::Null);
            neo_go = neo_go.min(nanoseconds(|| answer = node.invoke(&script)));
            let answer = answer?;
            ensure!(
                answer["stack"] == entry["stack"]
                    && answer["gasconsumed"].as_str() == Some(&vm.gas_consumed().to_string()),
                "neo-go answered {answer}"
            );
        }
        pila = pila.min(nanoseconds(|| run_pila(is_n3, &script)));
    }
    Ok((pila, is_n3.then_some(neo_go)))
}

pub fn run(folder: &Path, neo_go: &Path) -> Result<()> {
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("index.json"))?)?;
    let node = Node::start(neo_go)?;
    println!("| script | neo-go | pila | ns an instruction | speed |\n|---|--:|--:|--:|--:|");
    let mut speeds = Vec::new();
    let mut loops = [f64::NAN; 2];
    for entry in &index {
        let name = entry["name"].as_str().unwrap_or_default();
        let (pila, neo_go) = time(entry, folder, &node).with_context(|| name.to_owned())?;
        let per_step = pila / entry["steps"].as_f64().unwrap_or(f64::NAN);
        let (theirs, speed) = neo_go
            .map(|time| (show_nanoseconds(time), format!("{:.1}", time / pila)))
            .unwrap_or_default();
        println!("| {name} | {theirs} | {} | {per_step:.2} | {speed} |", show_nanoseconds(pila));
        speeds.extend(neo_go.map(|time| time / pila));
        if let Some(at) = ["loop", "legacy-loop"].iter().position(|&other| other == name) {
            loops[at] = per_step;
        }
    }
    let mean = (speeds.iter().map(|speed| speed.ln()).sum::<f64>() / speeds.len() as f64).exp();
    println!("| **N3**, geometric mean | | | | **{mean:.1}** |");
    ensure!(mean >= MEAN_TARGET, "target missed: the mean is below {MEAN_TARGET}");
    ensure!(
        speeds.iter().all(|&speed| speed >= LEAST_TARGET),
        "target missed: a script is below {LEAST_TARGET}"
    );
    ensure!(
        loops[1] <= LEGACY_TARGET * loops[0],
        "target missed: Legacy's loop takes over {LEGACY_TARGET} times N3's"
    );
    Ok(())
}
