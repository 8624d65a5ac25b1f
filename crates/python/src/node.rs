//! What `pila.Node` is built on.

use std::{ffi::OsString, process, sync::Arc};

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use pila::EmbeddedNode;
use pila_node::Protocol;
use pyo3::prelude::*;

use crate::running::run;

/// A running node.
#[pyclass(frozen, module = "pila._pila")]
pub(crate) struct Node {
    /// `None` once it is closed, which frees its data folder.
    embedded: Mutex<Option<EmbeddedNode>>,
    /// The process that has started it. A forked child has none of its threads, and would damage its files.
    owner: u32,
    #[pyo3(get)]
    url: Option<String>,
    #[pyo3(get)]
    neo_url: Option<String>,
}

impl Drop for Node {
    fn drop(&mut self) {
        if self.owner != process::id() {
            std::mem::forget(self.embedded.get_mut().take());
        }
    }
}

#[pymethods]
impl Node {
    #[new]
    fn new(py: Python<'_>, flags: Vec<OsString>) -> PyResult<Self> {
        let embedded = run(py, || EmbeddedNode::start(flags))?;
        let [url, neo_url] =
            [embedded.address, embedded.neo_address].map(|it| Some(format!("http://{}", it?)));
        Ok(Self { embedded: Some(embedded).into(), owner: process::id(), url, neo_url })
    }

    fn answer(&self, py: Python<'_>, request: &[u8], is_for_neo: bool) -> PyResult<String> {
        let protocol = if is_for_neo { Protocol::Neo } else { Protocol::Ethereum };
        run(py, || {
            ensure!(
                self.owner == process::id(),
                "the node belongs to the process that this one was forked from"
            );
            let node = self.embedded.lock().as_ref().map(|it| Arc::clone(&it.node));
            Ok(node.context("the node is closed")?.answer_text(protocol, request)?)
        })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        if self.owner != process::id() {
            return Ok(());
        }
        run(py, || self.embedded.lock().take().map_or(Ok(()), |mut it| it.stop()))
    }
}
