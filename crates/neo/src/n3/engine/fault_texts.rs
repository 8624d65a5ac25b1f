//! The C# node's text for each fault. Clients' tests match these, so RPC replies have them in place of
//! pila's own words.
//!
//! Where that node's text ends in a size or an index, only the part before it is given. A fault
//! that is not listed keeps pila's words.

use pila_neovm::Fault;

use super::{Engine, host_fault};

/// The C# node's texts, by the start of pila's. What follows that start is kept.
const WITH_MESSAGE: [(&str, &str); 6] = [
    ("unhandled exception: ", "An unhandled exception was thrown. "),
    ("unhandled exception", "An unhandled exception was thrown."),
    ("an assertion failed: ", "ASSERTMSG is executed with false result. Reason: "),
    ("an assertion failed", "ASSERT is executed with false result."),
    ("the script aborted: ", "ABORTMSG is executed. Reason: "),
    ("the script aborted", "ABORT is executed."),
];

/// The C# node's texts, by the text in a [`Fault::Invalid`].
const BROKEN_RULES: [(&str, &str); 33] = [
    ("the item cannot be converted to that type", "Specified cast is not valid."),
    ("there is no open TRY", "The corresponding TRY block cannot be found."),
    ("more than 16 nested TRY blocks", "MaxTryNestingDepth exceed."),
    ("a negative number has no square root", "value can not be negative"),
    ("the method's result is not the one expected", "The return value type does not match."),
    (
        "the script left more than one item",
        "Multiple return values are not allowed in cross-contract calls.",
    ),
    ("the storage context is read-only", "StorageContext is read-only (Parameter 'context')"),
    (
        "only a deployed contract has storage",
        "This method can only be called by a deployed contract.",
    ),
    (
        "only a deployed contract may send a notification",
        "Notifications are not allowed in dynamic scripts.",
    ),
    (
        "a transaction may send 512 notifications",
        "Maximum number of notifications `512` is reached.",
    ),
    ("the GAS to burn must be more than none", "GAS must be positive."),
    (
        "there is no block while a witness is checked",
        "GetTime can only be called with Application trigger.",
    ),
    (
        "only a native contract may ask for this",
        "It is not allowed to use \"System.Contract.CallNative\" directly.",
    ),
    (
        "only the committee may do this",
        "Invalid committee signature. It should be a multisig(len(committee) - (len(committee) - 1) / 2)).",
    ),
    (
        "all of the committee but two must sign this",
        "Invalid committee signature. It should be a multisig(max(1,len(committee) - 2))).",
    ),
    ("the amount is negative", "cannot be negative (Parameter 'amount')"),
    ("only GAS is accepted", "Only GAS contract can call this method"),
    ("the candidate has not signed", "Failed to register candidate"),
    ("a native contract cannot be blocked", "Cannot block a native contract."),
    ("the account has not been blocked for a year", "Request must be signed at least 1 year ago."),
    ("the method has no fixed fee", "Whitelist not found"),
    ("the role has been given in this block already", "Role already designated"),
    ("there is neither a NEF nor a manifest", "NEF file and manifest cannot both be null."),
    ("only a deployed contract can update itself", "Updating Contract Does Not Exist"),
    ("the contract has had all its updates", "The contract reached the maximum number of updates."),
    ("an update cannot change the contract's name", "The name of the contract can't be changed."),
    ("a group of the manifest has not signed the contract's hash", "Invalid Manifest"),
    ("only a deployed contract may ask the oracle", "Only contracts can make Oracle requests"),
    ("too many requests wait for this URL", "There are too many pending responses for this url"),
    ("the transaction is no oracle's response", "Oracle response not found"),
    ("there is no such request", "Oracle request not found"),
    ("the points are not of the same kind", "BLS12-381 type mismatch"),
    ("the curve is unknown", "Unsupported curve or hash algorithm"),
];

fn of_fault(fault: &Fault) -> Option<String> {
    let fixed = match fault {
        Fault::Aborted(text) => {
            let reword =
                |(own, theirs): &(&str, &str)| Some(format!("{theirs}{}", text.strip_prefix(own)?));
            return WITH_MESSAGE.iter().find_map(reword);
        }
        Fault::Invalid(rule) => BROKEN_RULES.iter().find(|(own, _)| own == rule)?.1,
        Fault::OutOfGas => "Insufficient GAS.",
        Fault::DivisionByZero => "Attempted to divide by zero.",
        Fault::StackUnderflow => "Out of stack bounds",
        Fault::TooManyItems => "MaxStackSize exceed",
        Fault::TooDeep => "MaxInvocationStackSize exceed: 1024",
        Fault::TooLarge("the item" | "the buffer") => "MaxItemSize exceed",
        Fault::OutOfRange("the shift" | "the exponent") => "Invalid shift value",
        Fault::Expected("an integer" | "bytes") => "Specified cast is not valid.",
        Fault::Expected("an array or a struct") => {
            "The item can't be casted to type Neo.VM.Types.Array"
        }
        Fault::Expected("a map") => "The item can't be casted to type Neo.VM.Types.Map",
        Fault::Expected("a buffer") => "The item can't be casted to type Neo.VM.Types.Buffer",
        _ => return None,
    };
    Some(fixed.to_owned())
}

impl Engine {
    /// A fault in pila's words, for which the C# node has a text that needs more than the fault to
    /// make. A fault ends the run, so the text can wait in the engine.
    pub(crate) fn fault(&mut self, own: impl Into<String>, theirs: String) -> Fault {
        self.exception = Some(theirs);
        host_fault(own)
    }

    /// The C# node's text for the fault that ended the run.
    pub(super) fn exception(&mut self, fault: &Fault) -> String {
        self.exception.take().or_else(|| of_fault(fault)).unwrap_or_else(|| fault.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::BROKEN_RULES;

    /// The table is keyed by text, so a reworded rule would silently lose its entry.
    #[test]
    fn every_listed_rule_is_in_the_source() {
        let crates = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
        let files =
            ["neo", "neovm"].map(|name| walkdir::WalkDir::new(format!("{crates}/{name}/src")));
        let files =
            files.into_iter().flatten().flatten().filter(|it| it.file_name() != "fault_texts.rs");
        let source: String =
            files.filter_map(|it| std::fs::read_to_string(it.path()).ok()).collect();
        for (rule, _) in BROKEN_RULES {
            assert!(source.contains(&format!("{rule:?}")), "{rule}");
        }
    }
}
