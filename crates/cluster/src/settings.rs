//! One node's settings: its name, its ports, and the addresses of its peers.

use std::{
    collections::BTreeMap,
    fmt,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    num::NonZeroU32,
    str::FromStr,
    time::Duration,
};

use malachite_app::net::Multiaddr;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A node's `cluster.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// The node's name. A validator's must match its name in the genesis.
    pub name: String,
    /// The address on which the node listens for peers.
    pub listen: SocketAddr,
    /// The peers to dial, by name. An entry with the node's own name is skipped.
    pub peers: BTreeMap<String, Endpoint>,
    /// The port of Ethereum's RPC server.
    pub port: u16,
    /// The port of Neo's RPC server.
    pub neo_port: u16,
    /// The longest that an N3 transaction may run, in milliseconds, for this node to admit it to
    /// the mempool or propose it. The default is 5,000.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neo_time_limit_ms: Option<NonZeroU32>,
}

impl Settings {
    pub(crate) fn neo_time_limit(&self) -> Duration {
        Duration::from_millis(self.neo_time_limit_ms.map_or(5_000, NonZeroU32::get).into())
    }
}

/// A machine's name or IP address, and a TCP port.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    host: String,
    /// The TCP port.
    pub port: u16,
}

impl Endpoint {
    /// The port that is used when an address has none.
    pub const DEFAULT_PORT: u16 = 26_656;

    /// The IP address, or `None` if the host is given by name.
    pub fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// Whether two endpoints are on one machine, judging by their text alone. Names are not
    /// resolved.
    pub fn shares_host(&self, other: &Self) -> bool {
        self.host == other.host
            || [self, other].iter().all(|it| it.ip().is_some_and(|ip| ip.is_loopback()))
    }

    /// The address that a node must listen on to be reachable at this endpoint.
    pub fn listen_address(&self) -> SocketAddr {
        SocketAddr::new(self.ip().unwrap_or(Ipv4Addr::UNSPECIFIED.into()), self.port)
    }

    pub(crate) fn multiaddr(&self) -> Multiaddr {
        let kind = match self.ip() {
            Some(IpAddr::V4(_)) => "ip4",
            Some(IpAddr::V6(_)) => "ip6",
            None => "dns",
        };
        format!("/{kind}/{}/tcp/{}", self.host, self.port).parse().expect("a host has no slash")
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
    }
}

impl FromStr for Endpoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let is_bare_ip = lower.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let (host, port) = match lower.rsplit_once(':').filter(|_| !is_bare_ip) {
            Some((host, port)) => (host, port.parse().ok().filter(|&port| port > 0)),
            None => (&lower[..], Some(Self::DEFAULT_PORT)),
        };
        let is_label = |label: &str| {
            !label.is_empty()
                && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let host = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => (!ip.is_unspecified()).then(|| ip.to_string()),
            Err(_) if host == "localhost" => Some(Ipv4Addr::LOCALHOST.to_string()),
            // A host with no letters is a mistyped IP address.
            Err(_) => (host.trim_end_matches('.').split('.').all(is_label)
                && host.contains(|c: char| c.is_ascii_alphabetic()))
            .then(|| host.to_owned()),
        };
        host.zip(port).map(|(host, port)| Self { host, port }).ok_or_else(|| {
            Error(format!("{text:?} is not a machine's address, such as 10.0.0.1 or one.lan:26656"))
        })
    }
}

impl TryFrom<String> for Endpoint {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ip() {
            Some(ip) => SocketAddr::new(ip, self.port).fmt(f),
            None => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}
