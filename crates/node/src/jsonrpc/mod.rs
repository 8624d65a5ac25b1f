//! JSON-RPC, apart from any chain's methods: framing, parameters, errors and a client.

pub(crate) mod client;
mod error;
mod error_codes;
mod framing;
mod hosts;
mod methods;
mod output;
mod proxy;
mod request;

pub use client::{Client, ClientError, ClientSettings, Pacing};
pub use error::RpcError;
pub(crate) use error::{FAILED, INTERNAL, INVALID_PARAMS, METHOD_NOT_FOUND, REJECTED, REVERTED};
pub(crate) use framing::{Service, anonymous_failure, answer};
pub(crate) use hosts::{ip_address, is_local_host};
pub(crate) use methods::{Handler, Reply, RpcAccess, development_name, missing_method, reply};
pub(crate) use output::{Answer, Output};
pub use proxy::BadProxy;
pub(crate) use request::{Backlog, Request, Subscriber};

pub(crate) type Result<T, E = RpcError> = std::result::Result<T, E>;
