//! Results as JSON, in the shape that forge gives them.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use pila_test::{ContractGas, GasStats, SuiteResult, TestResult, describe_log};
use serde_json::{Value, json};

/// As forge writes one, and the crate humantime reads it.
fn duration(time: Duration) -> String {
    let nanos = time.subsec_nanos();
    format!(
        "{}s {}ms {}us {}ns",
        time.as_secs(),
        nanos / 1_000_000,
        nanos / 1_000 % 1_000,
        nanos % 1_000
    )
}

fn test(test: &TestResult) -> Value {
    json!({
        "status": test.status,
        "reason": test.reason,
        "counterexample": test.counterexample,
        "logs": test.logs,
        "decoded_logs": test.logs.iter().filter_map(describe_log).collect::<Vec<_>>(),
        "kind": test.kind,
        "duration": duration(test.duration),
        "gas_snapshots": test.gas_snapshots,
    })
}

pub(crate) fn results(suites: &[SuiteResult]) -> Result<String> {
    let suite = |suite: &SuiteResult| {
        let tests: Value = suite.tests.iter().map(|it| (it.signature.clone(), test(it))).collect();
        json!({ "duration": duration(suite.duration), "test_results": tests, "warnings": suite.warnings })
    };
    Ok(serde_json::to_string(
        &suites.iter().map(|it| (&it.id, suite(it))).collect::<BTreeMap<_, _>>(),
    )?)
}

pub(crate) fn gas_report(report: &BTreeMap<String, ContractGas>) -> Value {
    let function = |gas: &GasStats| {
        let (min, max) = gas.range();
        json!({ "calls": gas.count(), "min": min, "mean": gas.mean(), "median": gas.median(), "max": max })
    };
    let contract = |(id, contract): (&String, &ContractGas)| {
        let (gas, size) = contract.deployment.unwrap_or_default();
        let functions: Value =
            contract.functions.iter().map(|(name, gas)| (name.clone(), function(gas))).collect();
        json!({ "contract": id, "deployment": { "gas": gas, "size": size }, "functions": functions })
    };
    report.iter().map(contract).collect()
}
