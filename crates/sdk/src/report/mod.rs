//! The results of runs, calls and transactions.

mod evm;
mod neo;
pub(crate) mod neo_effects;
mod rehearsal;

pub use evm::{CallOutcome, DecodedLog, EvmDetails, EvmReport, Receipt, SandboxDetails};
pub use neo::{Mined, NeoReport, Notification};
pub use pila_artifacts::evm::abi::Reason;
pub use rehearsal::{Difference, Rehearsal, RehearsalFailed};

/// Where a call on a chain has failed.
pub struct Failure {
    /// The functions and source lines, innermost first; empty if no sources are known.
    pub stack_trace: Vec<String>,
    /// The last events before the failure, which has undone them.
    pub last_events: Vec<String>,
    /// The arguments with which `pila debug` opens the call at its failure, but for those that name the chain. It is
    /// empty for a deployment.
    pub debug_arguments: Vec<String>,
}

/// The result of a run, a call or a transaction, on any machine.
pub enum Report {
    /// On the EVM.
    Evm(Box<EvmReport>),
    /// On N3 or Legacy.
    Neo(Box<NeoReport>),
}

impl std::fmt::Debug for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Report({})", self.to_json().map_err(|_| std::fmt::Error)?)
    }
}

impl Report {
    /// Whether the contract succeeded.
    pub fn is_success(&self) -> bool {
        match self {
            Self::Evm(report) => matches!(report.outcome, CallOutcome::Returned(_)),
            Self::Neo(report) => report.fault.is_none() && report.refusal.is_none(),
        }
    }

    /// Where a call on a chain has failed, if it could be run again here.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Evm(report) => report.failure.as_ref(),
            Self::Neo(report) => report.failure.as_ref(),
        }
    }

    /// What the called function returned, as text for display by its declared types. A string is in quotes.
    pub fn returned(&self) -> Option<String> {
        match self {
            Self::Evm(report) => report.returned.clone(),
            Self::Neo(report) => report.result_texts().next(),
        }
    }

    /// The address or the script hash of the contract that was deployed, as a
    /// [`CallRequest`](crate::CallRequest) takes it.
    pub fn deployed(&self) -> Option<String> {
        match self {
            Self::Evm(report) => report.deployed().map(|address| address.to_string()),
            Self::Neo(report) => report.deployed.map(|hash| hash.to_string()),
        }
    }

    /// The hash of the transaction, if one was mined.
    pub fn transaction_hash(&self) -> Option<String> {
        match self {
            Self::Evm(report) => report.receipt().map(|it| it.transaction_hash.to_string()),
            Self::Neo(report) => report.mined.as_ref().map(|it| it.hash.to_string()),
        }
    }

    /// The JSON object that the command prints with `--json`.
    pub fn to_json(&self) -> serde_json::Result<String> {
        match self {
            Self::Evm(report) => Ok(report.to_json().to_string()),
            Self::Neo(report) => report.to_json(),
        }
    }
}

impl From<EvmReport> for Report {
    fn from(report: EvmReport) -> Self {
        Self::Evm(Box::new(report))
    }
}

impl From<NeoReport> for Report {
    fn from(report: NeoReport) -> Self {
        Self::Neo(Box::new(report))
    }
}
