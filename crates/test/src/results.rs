//! What a run of the tests gives.

use std::{collections::BTreeMap, time::Duration};

use alloy_primitives::{Address, Bytes, I256, Log};
use serde::Serialize;

use crate::debug::Replay;

/// The results of one test contract.
pub struct SuiteResult {
    /// The contract's source and name, as in `test/Token.t.sol:TokenTest`.
    pub id: String,
    /// By their signatures. If the contract could not be set up, the one result is `constructor()`'s or `setUp()`'s.
    pub tests: Vec<TestResult>,
    /// What looks like a mistake in the contract.
    pub warnings: Vec<String>,
    /// The time from its deployment to the end of its last test.
    pub duration: Duration,
}

impl SuiteResult {
    /// The contract's name.
    pub fn name(&self) -> &str {
        self.id.rsplit(':').next().unwrap_or_default()
    }

    /// How many tests have this status.
    pub fn count(&self, status: Status) -> usize {
        self.tests.iter().filter(|it| it.status == status).count()
    }
}

/// A test's verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub enum Status {
    Success,
    #[default]
    Failure,
    Skipped,
}

/// The result of one test. Its texts come from contracts, and may hold control characters.
#[derive(Default)]
pub struct TestResult {
    /// The test function's signature.
    pub signature: String,
    /// Whether the test passed, failed or was skipped.
    pub status: Status,
    /// Why it failed or was skipped, if it says.
    pub reason: Option<String>,
    /// The kind of test, with its gas or its counts of runs.
    pub kind: Kind,
    /// The shrunk input on which it fails.
    pub counterexample: Option<Counterexample>,
    /// With [`Options::verbosity`](crate::Options::verbosity) of 2 or more: the logs of `setUp` and of the test,
    /// with `console.log` as the event `log(string)`. Of many runs, they are the failing one's or else the first's.
    pub logs: Vec<Log>,
    /// The values of `vm.snapshotValue` and its kin, by group and name.
    pub gas_snapshots: BTreeMap<String, BTreeMap<String, String>>,
    /// The time that it took.
    pub duration: Duration,
    pub(crate) replay: Option<Replay>,
}

/// The kind of a test, and its figures. Gas leaves out the intrinsic gas of the test's transaction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub enum Kind {
    Unit {
        gas: u64,
    },
    /// `runs` counts those that passed.
    Fuzz {
        runs: u64,
        mean_gas: u64,
        median_gas: u64,
    },
    Table {
        runs: u64,
        mean_gas: u64,
        median_gas: u64,
    },
    Invariant {
        runs: u64,
        calls: u64,
        reverts: u64,
        /// By the target's id and its function's name.
        metrics: BTreeMap<String, CallMetrics>,
        /// For an invariant that returns `int256`: the highest value that it has had.
        #[serde(serialize_with = "as_text")]
        optimization_best_value: Option<I256>,
    },
}

fn as_text<S: serde::Serializer>(value: &Option<I256>, serializer: S) -> Result<S::Ok, S::Error> {
    value.map(|it| it.to_string()).serialize(serializer)
}

impl Default for Kind {
    fn default() -> Self {
        Self::Unit { gas: 0 }
    }
}

/// How often an invariant's runs have called one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct CallMetrics {
    pub calls: u64,
    pub reverts: u64,
    /// The calls that `vm.assume` rejected.
    pub discards: u64,
}

/// An input on which a test fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Counterexample {
    /// The arguments of a fuzz or table test.
    Single(Box<ShownCall>),
    /// How many calls first broke an invariant, and those of them that are enough to.
    Sequence(usize, Vec<ShownCall>),
}

/// A call of a counterexample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct ShownCall {
    /// The seconds and the blocks that pass before the call.
    pub warp: u64,
    pub roll: u64,
    pub sender: Address,
    pub addr: Address,
    pub calldata: Bytes,
    /// The id of the contract that is called.
    pub contract_name: String,
    pub func_name: String,
    pub signature: String,
    /// The arguments as text, with commas between them.
    pub args: String,
}
