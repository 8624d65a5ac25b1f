//! Methods, and who may call them.

use std::io::Write;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{METHOD_NOT_FOUND, Output, Request, Result, RpcError};

/// A method's result, as JSON.
pub(crate) type Reply = Result<Box<RawValue>>;

pub(crate) fn reply(result: impl Serialize) -> Reply {
    Ok(serde_json::value::to_raw_value(&result)?)
}

/// A method of the node `N`.
pub(crate) enum Handler<N> {
    Buffered(fn(&Request<'_, N>) -> Reply),
    /// For results that may be too large for memory, or that are written as text anyway.
    Streamed(fn(&Request<'_, N>, &mut Output) -> Result<()>),
}

impl<N> Handler<N> {
    pub(crate) fn run(&self, request: &Request<'_, N>, out: &mut Output) -> Result<()> {
        match self {
            Self::Buffered(handler) => Ok(out.write_all(handler(request)?.get().as_bytes())?),
            Self::Streamed(handler) => handler(request, out),
        }
    }
}

/// Whom a node serves. Only a developer may sign with its keys and edit its chains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RpcAccess {
    Developer,
    Public,
    Cluster,
}

/// The error for a method that does not exist, or that exists and is hidden from this kind of access.
pub(crate) fn missing_method(method: &str, hidden_from: Option<RpcAccess>) -> RpcError {
    let why = match hidden_from {
        Some(RpcAccess::Cluster) => {
            " in a cluster, whose nodes hold no accounts and allow no edits"
        }
        Some(_) => " on a node that listens beyond loopback, without --allow-dev-methods",
        None => "/is not available",
    };
    RpcError::new(METHOD_NOT_FOUND, format_args!("the method {method} does not exist{why}"))
}

/// A development method has its name under all three prefixes.
pub(crate) fn development_name(method: &str) -> Option<&str> {
    let (prefix, name) = method.split_once('_')?;
    matches!(prefix, "evm" | "anvil" | "hardhat").then_some(name)
}
