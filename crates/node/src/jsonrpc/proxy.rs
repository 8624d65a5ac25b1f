//! The proxy that the environment names for a URL.

use std::env;

use ureq::{Proxy, http::Uri};

use super::is_local_host;

/// A variable that names a proxy which cannot be used. Its value is left out, as it may hold a password.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the variable {0} does not name an HTTP or SOCKS proxy; correct it or unset it")]
pub struct BadProxy(&'static str);

const FOR_HTTPS: [&str; 2] = ["https_proxy", "HTTPS_PROXY"];
const FOR_HTTP: [&str; 2] = ["http_proxy", "HTTP_PROXY"];
const FOR_ALL: [&str; 2] = ["all_proxy", "ALL_PROXY"];

/// `None` for this machine, for a host that `no_proxy` lists, and if no proxy is set. As in curl, the
/// variable of the URL's scheme comes before `all_proxy`.
///
/// ureq's own choice prefers `all_proxy`, and passes over a value that it cannot read, so that a
/// request would go out directly although the user has set a proxy.
pub(crate) fn for_url(url: &Uri) -> Result<Option<Proxy>, BadProxy> {
    let is_exempt = url.host().is_some_and(is_local_host)
        || Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(url));
    if is_exempt {
        return Ok(None);
    }
    let variables = match url.scheme_str() {
        Some("https") => [FOR_HTTPS, FOR_ALL, FOR_HTTP],
        _ => [FOR_HTTP, FOR_ALL, FOR_HTTPS],
    };
    let first_set = variables.as_flattened().iter().find_map(|&name| {
        env::var_os(name).filter(|value| !value.is_empty()).map(|value| (name, value))
    });
    let parse = |(name, value): (_, std::ffi::OsString)| {
        value.to_str().and_then(|value| Proxy::new(value.trim()).ok()).ok_or(BadProxy(name))
    };
    first_set.map(parse).transpose()
}

/// [`for_url`] for a WebSocket, which an HTTP proxy must tunnel even if it has no TLS.
pub(crate) fn tunnel_for_url(url: &Uri) -> Result<Option<Proxy>, BadProxy> {
    let tunnel = |proxy: Proxy| {
        let mut builder = Proxy::builder(proxy.protocol())
            .host(proxy.host())
            .port(proxy.port())
            .resolve_target(proxy.resolve_target())
            .force_tunnel(true);
        if let Some(username) = proxy.username() {
            builder = builder.username(username);
        }
        if let Some(password) = proxy.password() {
            builder = builder.password(password);
        }
        builder.build().unwrap_or(proxy)
    };
    Ok(for_url(url)?.map(tunnel))
}
