//! How a fork is to be set up.

use std::time::Duration;

use crate::{Client, ClientError};

/// The chain to fork.
#[derive(Default)]
pub struct ForkOptions {
    /// A node of that chain. A stored fork runs from its cache without one.
    pub upstream: Option<Client>,
    /// The block to start from; by default the latest.
    pub block_number: Option<u64>,
}

impl ForkOptions {
    /// How long a request to the forked chain's node may take, by default.
    pub const TIMEOUT: Duration = Duration::from_secs(15);
    /// How often a request that fails is tried again, by default.
    pub const RETRIES: u32 = 4;

    /// Options for the node at a URL, which may end in `@` and the number of the block to fork.
    pub fn from_url(url: &str, timeout: Duration, retries: u32) -> Result<Self, ClientError> {
        let numbered =
            url.rsplit_once('@').and_then(|(url, number)| Some((url, number.parse().ok()?)));
        let (url, block_number) = numbered.map_or((url, None), |(url, number)| (url, Some(number)));
        Ok(Self { upstream: Some(Client::new(url, timeout, retries)?), block_number })
    }
}
