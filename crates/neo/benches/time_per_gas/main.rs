//! How long one GAS can take: a loop over every opcode, service and native method of both machines,
//! with its dearest operands.
//!
//! `cargo bench -p pila-neo --bench time_per_gas [-- WORD]` times the cases, or those with WORD in
//! their names, and fails if one is over [`LIMIT`]. `cargo test` runs one round of each loop and times
//! nothing. Both fail if an opcode, a service or a native method has no case.

mod case;
mod legacy_chain;
mod legacy_opcodes;
mod legacy_services;
mod n3_chain;
mod n3_natives;
mod n3_opcodes;
mod n3_services;

use std::{collections::BTreeSet, env, process::ExitCode, time::Duration};

use case::{Case, Chain};
use pila_neo_format::{Dialect, syscall};

/// Of the thread's processor time, for one GAS.
const LIMIT: Duration = Duration::from_millis(150);

/// The least of this many runs counts, as other work on the machine can only add to a time.
const RUNS: usize = 3;

const SLOWEST_SHOWN: usize = 25;

/// The names of all that needs a case.
fn subjects(dialect: Dialect) -> BTreeSet<String> {
    let opcodes = (0..=u8::MAX).filter_map(|byte| Some(dialect.opcode(byte)?.name.to_owned()));
    let services = syscall::all(dialect).map(|service| service.name.to_owned());
    let natives =
        pila_neo::n3::native_contracts().filter(|_| dialect == Dialect::N3).flat_map(|contract| {
            contract
                .manifest
                .abi
                .methods
                .iter()
                .map(|method| case::method_name(&contract.manifest, method))
        });
    opcodes.chain(services).chain(natives).collect()
}

/// Gives whether all is well.
fn run_all(chain: &dyn Chain, cases: &[Case], word: &str, is_timed: bool) -> bool {
    let dialect = chain.dialect();
    let mut failures = Vec::new();
    let mut times = Vec::new();
    let mut uncovered = subjects(dialect);
    for case in cases {
        uncovered.remove(&case.subject);
        if !case.to_string().contains(word) {
            continue;
        }
        match case.check(chain) {
            Err(cause) => failures.push(format!("{case}: {cause}")),
            Ok(_) if !is_timed => {}
            Ok(plan) => {
                match (0..RUNS).map(|_| plan.time_per_gas(chain)).collect::<Result<Vec<_>, _>>() {
                    Ok(runs) => times.extend(runs.into_iter().min().map(|time| (time, case))),
                    Err(cause) => failures.push(format!("{case}: {cause}")),
                }
            }
        }
    }
    failures.extend(uncovered.iter().map(|subject| format!("{subject} has no case")));

    let once = cases.iter().filter(|case| case.faults.is_some()).count();
    println!(
        "{dialect}: {} cases for {} opcodes, services and methods; {once} end their run with a fault, and so run once",
        cases.len(),
        subjects(dialect).len()
    );
    times.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    for (time, case) in times.iter().take(SLOWEST_SHOWN) {
        let note =
            case.own_limit.map(|limit| format!(" (its limit is {limit:?})")).unwrap_or_default();
        println!("{:>8.1} ms for one GAS  {case}{note}", time.as_secs_f64() * 1e3);
    }
    let too_slow = times.iter().filter(|(time, case)| *time > case.own_limit.unwrap_or(LIMIT));
    failures.extend(too_slow.map(|(time, case)| format!("{case} takes {time:.0?} for one GAS")));
    failures.iter().for_each(|failure| println!("FAILED on {dialect}: {failure}"));
    failures.is_empty()
}

fn main() -> ExitCode {
    let is_timed = env::args().any(|argument| argument == "--bench");
    let word = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();

    let n3 = n3_chain::N3::new();
    let cases = [n3_opcodes::cases(), n3_services::cases(&n3), n3_natives::cases(&n3)].concat();
    let n3_passes = run_all(&n3, &cases, &word, is_timed);

    let legacy = legacy_chain::Legacy::new();
    let cases = [legacy_opcodes::cases(&legacy), legacy_services::cases(&legacy)].concat();
    let legacy_passes = run_all(&legacy, &cases, &word, is_timed);

    if n3_passes && legacy_passes { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
