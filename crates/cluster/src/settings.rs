//! What is one node's own: its name, and where it and the validators are.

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
    /// A validator's is that in the genesis.
    pub name: String,
    /// Where it waits for other nodes.
    pub listen: SocketAddr,
    /// The nodes that it dials, by name. It passes over its own.
    pub peers: BTreeMap<String, Endpoint>,
    /// That of Ethereum's RPC.
    pub port: u16,
    /// That of Neo's.
    pub neo_port: u16,
    /// How many milliseconds an N3 transaction may run, for this node to pool and propose it. `None`
    /// is 5,000.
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
    /// The port.
    pub port: u16,
}

impl Endpoint {
    /// The port of a host that names none.
    pub const DEFAULT_PORT: u16 = 26_656;

    /// `None` for a name.
    pub fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// Whether both are on one machine, as far as their spelling tells.
    pub fn shares_host(&self, other: &Self) -> bool {
        self.host == other.host
            || [self, other].iter().all(|it| it.ip().is_some_and(|ip| ip.is_loopback()))
    }

    /// Where its machine must listen to be reached so.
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
            // With only digits it is a mistyped address.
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
