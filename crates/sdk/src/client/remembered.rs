//! What a chain remembers of the contracts that pila has deployed: their ABIs and their debug information.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::Ordering,
};

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, Bytes, keccak256};
use anyhow::Result;
use pila_artifacts::evm::abi;
use pila_debug::coverage::LineTable;
use pila_node::RpcError;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::connection::Connection;

impl Connection {
    pub(super) fn code(&self, address: Address) -> Result<Bytes> {
        self.request("eth_getCode", json!([address, "latest"]))
    }

    /// The file for a contract's ABI. Like pila's node, it goes by the hash of the contract's code.
    fn abi_file(&self, folder: &Path, address: Address) -> Result<PathBuf> {
        Ok(folder.join("abi").join(format!("{:x}.json", keccak256(self.code(address)?))))
    }

    pub(super) fn remember_abi(&self, address: Address, abi: &JsonAbi) -> Result<()> {
        let result = self.request::<Value>("pila_setAbi", json!([address, abi]));
        match (result, self.store(), &self.abi_folder) {
            (Err(error), None, Some(folder)) if error.is::<RpcError>() => {
                pila_store::prepare_folder(folder)?;
                fs::create_dir_all(folder.join("abi"))?;
                Ok(fs::write(self.abi_file(folder, address)?, json!(abi).to_string())?)
            }
            (result, ..) => result.map(drop),
        }
    }

    pub(super) fn recall_abi(&self, address: Address) -> Result<Option<JsonAbi>> {
        if !self.is_foreign.load(Ordering::Relaxed)
            && let Ok(Some(abi)) = self.request::<Option<Value>>("pila_getAbi", json!([address]))
        {
            return abi::from_json(&abi).map(Some);
        }
        let Some(folder) = self.abi_folder.as_ref().filter(|it| it.join("abi").is_dir()) else {
            return Ok(None);
        };
        let file = self.abi_file(folder, address)?;
        file.is_file().then(|| abi::read(&file)).transpose()
    }

    /// Whether it is one of pila's development chains. Other nodes are sent no sources.
    pub(super) fn keeps_sources(&self) -> bool {
        self.store().is_some()
            || self.neo_request::<bool>("pila_addLineTables", json!([[]])).is_ok()
    }

    /// A deployment goes ahead even if the chain cannot store its sources.
    fn keep_sources(&self, method: &str, params: Value) {
        if let Err(error) = self.neo_request::<bool>(method, params) {
            self.notices.warn(format!("the sources are not remembered: {error:#}"));
        }
    }

    /// Tells the chain which source lines some code has, for coverage.
    pub(super) fn remember_lines(&self, tables: &[LineTable]) {
        self.keep_sources("pila_addLineTables", json!([tables]));
    }

    pub(super) fn remember_debug_info(&self, code: &[u8], info: &impl Serialize) {
        self.keep_sources("pila_setDebugInfo", json!([keccak256(code), info]));
    }

    /// `None` also if the node keeps no such thing.
    pub(super) fn recall_debug_info<T: DeserializeOwned>(&self, code: &[u8]) -> Option<T> {
        if self.is_foreign.load(Ordering::Relaxed) {
            return None;
        }
        self.neo_request("pila_getDebugInfo", json!([keccak256(code)])).ok()?
    }
}
