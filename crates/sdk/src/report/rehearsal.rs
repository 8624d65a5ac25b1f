//! What a rehearsal of an update found.

use serde::Serialize;

/// A contract's safe methods and last transactions, run with its deployed build and with an update.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Rehearsal {
    /// Why the update itself fails. Nothing else was run then.
    pub fault: Option<String>,
    /// How many calls of safe methods were run.
    pub calls: usize,
    /// How many transactions were run.
    pub transactions: usize,
    /// How many blocks were searched for those.
    pub searched_blocks: u32,
    /// Where the two builds disagree. The GAS that they take is not compared.
    pub differences: Vec<Difference>,
}

/// One thing in which two builds disagree, as text for display.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The call with its arguments, or the transaction.
    pub subject: String,
    /// `result`, `events`, or `storage` and a key.
    pub part: String,
    /// With the deployed build.
    pub old: String,
    /// With the update.
    pub new: String,
}

/// The context of an error that says nothing about the update, such as that of a node with no state service.
#[derive(Debug)]
pub struct RehearsalFailed;

impl std::fmt::Display for RehearsalFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the update could not be rehearsed")
    }
}
