//! What `pila.Node` is built on.

use std::{ffi::OsString, sync::Arc};

use anyhow::Context;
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
    #[pyo3(get)]
    url: Option<String>,
    #[pyo3(get)]
    neo_url: Option<String>,
}

#[pymethods]
impl Node {
    #[new]
    fn new(py: Python<'_>, flags: Vec<OsString>) -> PyResult<Self> {
        let embedded = run(py, || EmbeddedNode::start(flags))?;
        let [url, neo_url] =
            [embedded.address, embedded.neo_address].map(|it| Some(format!("http://{}", it?)));
        Ok(Self { embedded: Some(embedded).into(), url, neo_url })
    }

    fn answer(&self, py: Python<'_>, request: &[u8], is_for_neo: bool) -> PyResult<String> {
        let protocol = if is_for_neo { Protocol::Neo } else { Protocol::Ethereum };
        run(py, || {
            let node = self.embedded.lock().as_ref().map(|it| Arc::clone(&it.node));
            Ok(node.context("the node is closed")?.answer_text(protocol, request)?)
        })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.embedded.lock().take().map_or(Ok(()), |mut it| it.stop()))
    }
}
