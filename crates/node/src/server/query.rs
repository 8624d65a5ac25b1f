//! An N3 request in the query of a GET, as the C# node takes it.

use std::collections::HashMap;

use axum::http::{HeaderMap, header::ORIGIN};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{json, value::RawValue};

use crate::{RpcError, neo};

fn invalid(cause: &str) -> RpcError {
    RpcError::new(-32600, format_args!("invalid request: {cause}"))
}

/// The request as it would be posted. `params` is JSON, or JSON in base64.
pub(super) fn request(query: &str, headers: &HeaderMap) -> Result<String, RpcError> {
    let fields: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).collect();
    let (Some(id), Some(method)) = (fields.get("id"), fields.get("method")) else {
        return Err(invalid("the query needs an id and a method"));
    };
    // A page that loads an image or a script sends no `Origin` for the guard to check.
    let is_from_page = headers.get("sec-fetch-site").is_some_and(|site| site == "cross-site");
    if is_from_page && !headers.contains_key(ORIGIN) {
        return Err(invalid("a page of another site sent it"));
    }
    if neo::rpc::is_change(method) {
        return Err(invalid("a method that changes the chain must be sent by POST"));
    }
    let given = fields.get("params").map_or("[]", |params| params);
    // In a query, an unescaped plus is read as a space.
    let decoded = BASE64_STANDARD.decode(given.replace(' ', "+"));
    let params: &RawValue = serde_json::from_slice(decoded.as_deref().unwrap_or(given.as_bytes()))
        .map_err(|error| RpcError::new(-32700, format_args!("parse error: {error}")))?;
    Ok(format!(r#"{{"id":{},"method":{},"params":{params}}}"#, json!(id), json!(method)))
}
