//! Telling this machine from others, by a host in a URL or a header.

use std::net::IpAddr;

pub(crate) fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

/// Whether a name or an address can only mean this machine.
pub(crate) fn is_local_host(host: &str) -> bool {
    let name = host.to_ascii_lowercase();
    name == "localhost"
        || name.ends_with(".localhost")
        || ip_address(host).is_some_and(|ip| ip.is_loopback() || ip.is_unspecified())
}
