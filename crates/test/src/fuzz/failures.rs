//! Counterexamples: keeping them in files, to be tried first the next time, and showing them.

use std::{fs, path::PathBuf};

use alloy_json_abi::Function;
use alloy_primitives::{hex, keccak256};
use pila_artifacts::{evm::abi, files::read_text};
use serde::{Deserialize, Serialize};

use crate::{ShownCall, executor::Call, reasons, settings::Fuzzing, suite::Test};

/// All that is needed to repeat a run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Case {
    /// The seed of the `vm.random*` cheatcodes.
    pub seed: u64,
    pub calls: Vec<Call>,
}

/// The hash tells overloads apart, and contracts of one name.
fn path_of(test: &Test<'_>, settings: &Fuzzing) -> PathBuf {
    let artifact = &test.host.contract().artifact;
    let hash = keccak256(format!("{}.{}", artifact.id(), test.function.signature()));
    let name = format!("{}.{}", artifact.name, test.function.name);
    let name: String =
        name.chars().filter(|&c| c.is_ascii_alphanumeric() || "._".contains(c)).take(200).collect();
    settings.failure_folder.join(format!("{name}.{}.json", hex::encode(&hash[..4])))
}

impl Case {
    /// The test's last counterexample. A damaged file counts as none, and the next failure replaces it.
    pub(super) fn load(test: &Test<'_>, settings: &Fuzzing) -> Option<Self> {
        let path = Some(path_of(test, settings)).filter(|it| it.is_file())?;
        let case: Self = serde_json::from_str(&read_text(&path).ok()?).ok()?;
        Some(case).filter(|it| it.calls.iter().all(|call| call.input.len() >= 4))
    }

    pub(super) fn keep(&self, test: &Test<'_>, settings: &Fuzzing) {
        let path = path_of(test, settings);
        let write = || {
            fs::create_dir_all(&settings.failure_folder)?;
            fs::write(&path, serde_json::to_string_pretty(self)?)
        };
        if let Err(error) = write() {
            test.host
                .project
                .notices
                .warn(format!("A counterexample cannot be kept in {}: {error}.", path.display()));
        }
    }
}

impl ShownCall {
    pub(super) fn new(call: &Call, contract_name: String, function: &Function) -> Self {
        let values = abi::decode_values(&function.inputs, &call.input[4..]);
        Self {
            warp: call.warp,
            roll: call.roll,
            sender: call.sender,
            addr: call.target.unwrap_or_default(),
            calldata: call.input.clone(),
            contract_name,
            func_name: function.name.clone(),
            signature: function.signature(),
            args: values.map_or_else(
                || hex::encode_prefixed(&call.input[4..]),
                |it| reasons::arguments(&it),
            ),
        }
    }
}
