//! Keeps web pages of other sites from driving the node.

use axum::http::{
    HeaderMap, Uri,
    header::{HOST, ORIGIN},
    uri::Authority,
};

use crate::{
    jsonrpc::{ip_address, is_local_host},
    limits,
};

/// Whom a server answers.
///
/// A browser names the page behind each request in `Origin`. A page that has pointed its own name
/// at this machine needs no `Origin`, but then that name is in `Host`.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    /// Origins beyond the local ones, such as `https://remix.ethereum.org`; `*` for all.
    pub origins: Vec<String>,
    /// Names for this machine beyond the local ones; `*` for all.
    pub hosts: Vec<String>,
    /// The server listens beyond loopback, so any IP address may be this machine's.
    pub is_exposed: bool,
    /// The names that containers have for each other and for their host are allowed. No web site can own one.
    pub allows_container_names: bool,
    /// Replies have no CORS headers, so no page of another origin can read them.
    pub omits_cors: bool,
    /// A request may be larger than [`limits::REQUEST_SIZE`].
    pub has_no_size_limit: bool,
}

fn is_listed(list: &[String], text: &str) -> bool {
    list.iter()
        .any(|listed| listed == "*" || listed.trim_end_matches('/').eq_ignore_ascii_case(text))
}

/// A name of one label, or one under `.internal`, which is reserved for private networks.
fn is_container_name(name: &str) -> bool {
    let is_label = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_label || name.to_ascii_lowercase().ends_with(".internal")
}

impl Guard {
    /// The most bytes in a request.
    pub(super) fn request_size(&self) -> usize {
        if self.has_no_size_limit { usize::MAX } else { limits::REQUEST_SIZE }
    }

    /// Returns the reason for refusing a request, if there is one.
    pub fn refusal(&self, headers: &HeaderMap) -> Option<String> {
        let values = |name| {
            headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        if let Some(host) = values(HOST).find(|host| !self.allows_host(host)) {
            return Some(format!(
                "refused a request for the host {host}; --allow-host allows a name"
            ));
        }
        let origin = values(ORIGIN).find(|origin| !self.allows_origin(origin))?;
        Some(format!("refused a request from the origin {origin}; --allow-origin allows one"))
    }

    fn allows_host(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host();
            is_local_host(name)
                || (self.is_exposed && ip_address(name).is_some())
                || (self.allows_container_names && is_container_name(name))
                || is_listed(&self.hosts, name)
                || is_listed(&self.hosts, host)
        }) && !host.contains('@')
    }

    fn allows_origin(&self, origin: &str) -> bool {
        let is_local = origin.parse::<Uri>().is_ok_and(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(is_local_host)
        });
        (is_local && !origin.contains('@')) || is_listed(&self.origins, origin)
    }
}
