//! Fetching a contract's URL, if the node's user has allowed it.

use std::{io::Read, str::FromStr, time::Instant};

use percent_encoding::percent_decode_str;
use pila_neo::n3::{Attribute, OracleCode};
use url::Url;

use crate::{jsonrpc::client, limits};

const MAX_REDIRECTS: usize = 5;

/// A URL under which the oracle may fetch: the same scheme, host and port, and a path that starts
/// with all the segments of its path.
#[derive(Clone, Debug)]
pub struct AllowedUrl(Url);

fn is_plain(url: &Url) -> bool {
    // A server may decode an escaped slash, and then go up from there.
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let climbs = path.split(['/', '\\', ';']).any(|segment| segment == "..");
    matches!(url.scheme(), "http" | "https")
        && url.username().is_empty()
        && url.password().is_none()
        && !climbs
}

impl FromStr for AllowedUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| is_plain(url) && url.query().is_none() && url.fragment().is_none());
        url.map(Self).ok_or(
            "expected a URL that starts with http:// or https://, with no user, query or fragment",
        )
    }
}

impl AllowedUrl {
    fn covers(&self, url: &Url) -> bool {
        let rest = url.path().strip_prefix(self.0.path());
        let is_under = rest.is_some_and(|rest| {
            self.0.path().ends_with('/') || rest.is_empty() || rest.starts_with('/')
        });
        is_plain(url) && url.origin() == self.0.origin() && is_under
    }
}

fn code_of(error: ureq::Error) -> OracleCode {
    if matches!(error, ureq::Error::Timeout(_)) { OracleCode::Timeout } else { OracleCode::Error }
}

/// The body, which like Neo's own oracles it takes only as JSON in UTF-8.
pub(super) fn fetch(url: &str, allowed: &[AllowedUrl]) -> Result<Vec<u8>, OracleCode> {
    let mut url = Url::parse(url);
    let deadline = Instant::now() + limits::ORACLE_TIME;
    for _ in 0..=MAX_REDIRECTS {
        let mut target = url.map_err(|_| OracleCode::Error)?;
        if !allowed.iter().any(|it| it.covers(&target)) {
            // Neo's own oracles fetch nothing over plain HTTP.
            let is_https = target.scheme() == "https";
            return Err(if is_https {
                OracleCode::Forbidden
            } else {
                OracleCode::ProtocolNotSupported
            });
        }
        target.set_fragment(None);
        let time_left =
            deadline.checked_duration_since(Instant::now()).ok_or(OracleCode::Timeout)?;
        let uri = target.as_str().parse().map_err(|_| OracleCode::Error)?;
        let agent = client::agent(&uri, time_left).map_err(|_| OracleCode::Error)?;
        let response = agent
            .get(target.as_str())
            .header("accept", "application/json")
            .call()
            .map_err(code_of)?;
        let location = response.headers().get("location").and_then(|value| value.to_str().ok());
        match (response.status().as_u16(), location) {
            (200..300, _) => return read_body(response.into_body()),
            (300..400, Some(location)) => url = target.join(location),
            (403, _) => return Err(OracleCode::Forbidden),
            (404, _) => return Err(OracleCode::NotFound),
            _ => break,
        }
    }
    Err(OracleCode::Error)
}

fn read_body(body: ureq::Body) -> Result<Vec<u8>, OracleCode> {
    if !body.mime_type().is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Err(OracleCode::ContentTypeNotSupported);
    }
    // Counted after unpacking, which the library's own limit is not.
    let mut bytes = Vec::new();
    let limit = Attribute::MAX_ORACLE_RESULT;
    body.into_reader()
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| code_of(error.into()))?;
    if bytes.len() > limit {
        return Err(OracleCode::ResponseTooLarge);
    }
    String::from_utf8(bytes).map(String::into_bytes).map_err(|_| OracleCode::Error)
}
