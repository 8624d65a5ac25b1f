//! Keeping the debug information of deployed code for clients, on either chain's port. The node does not read it.

use alloy_primitives::B256;
use serde_json::value::RawValue;

use crate::{
    jsonrpc::{Reply, Request, reply},
    shared::Shared,
};

/// The prefix of stored debug information. It is followed by the Keccak hash of the code.
const DEBUG_INFO: &[u8] = b"ni";

fn key(code_hash: B256) -> Vec<u8> {
    [DEBUG_INFO, code_hash.as_slice()].concat()
}

impl Shared {
    /// `pila_setDebugInfo`: the hash of some code, and any JSON.
    pub(crate) fn set_debug_info<N>(&self, request: &Request<'_, N>) -> Reply {
        let mut view = self.store.latest();
        view.set(key(request.required(0)?), request.required::<Box<RawValue>>(1)?.get().to_owned());
        self.store.commit(view)?;
        self.store.sync()?;
        reply(true)
    }

    /// `pila_getDebugInfo`: that JSON, or null.
    pub(crate) fn debug_info<N>(&self, request: &Request<'_, N>) -> Reply {
        let stored = self.store.latest().get(&key(request.required(0)?))?;
        reply(stored.and_then(|json| serde_json::from_slice::<Box<RawValue>>(&json).ok()))
    }
}
