//! How patient a client is, and what it sends beside its requests.

use std::time::Duration;

use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::ClientError;

/// Pauses stop doubling here.
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);

/// The settings of a [`Client`](super::Client).
#[derive(Clone)]
pub struct ClientSettings {
    /// How long one try may take. No pause for another try starts after twice this time.
    pub timeout: Duration,
    /// How often a request is tried again. `None` is [`Self::RETRIES`] times if the node fails, and as often as
    /// time allows if it throttles or lags.
    pub retries: Option<u32>,
    /// The pause before the first retry. It doubles with each further one.
    pub backoff: Duration,
    /// Header lines, as `Name: value`.
    pub headers: Vec<String>,
    /// How fast requests go out once the node has throttled one.
    pub pacing: Pacing,
}

/// How fast a client sends to a node that has throttled it. A pause that the node asks for holds in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pacing {
    /// At the rate that the node accepted just before.
    #[default]
    Measured,
    /// The same, but at no more than this many calls a second.
    AtMost(f64),
    /// As fast as requests come.
    Off,
}

impl Default for ClientSettings {
    fn default() -> Self {
        Self {
            timeout: Self::TIMEOUT,
            retries: None,
            backoff: Self::BACKOFF,
            headers: Vec::new(),
            pacing: Pacing::default(),
        }
    }
}

impl ClientSettings {
    /// The default of [`Self::timeout`].
    pub const TIMEOUT: Duration = Duration::from_secs(15);
    /// See [`Self::retries`].
    pub const RETRIES: u32 = 4;
    /// The default of [`Self::backoff`].
    pub const BACKOFF: Duration = Duration::from_millis(100);

    pub(super) fn parse_headers(&self) -> Result<HeaderMap, ClientError> {
        let parse = |line: &str| {
            let (name, value) = line.split_once(':')?;
            let value = Some(value.trim()).filter(|value| value.is_ascii())?;
            Some((name.trim().parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
        };
        let mut headers = HeaderMap::new();
        for line in &self.headers {
            let (name, value) = parse(line).ok_or(ClientError::BadHeader)?;
            headers.try_append(name, value).map_err(|_| ClientError::BadHeader)?;
        }
        Ok(headers)
    }

    /// How long a request goes on being tried.
    pub(super) fn patience(&self) -> Duration {
        self.timeout.saturating_mul(2)
    }

    /// The longest pause that a node may ask for. By default it is a minute, the longest usual window of a rate limit.
    pub(super) fn longest_pause(&self) -> Duration {
        self.timeout.saturating_mul(4)
    }

    /// The pause that follows this many earlier ones.
    pub(super) fn backoff_after(&self, pauses: u32) -> Duration {
        let first =
            self.backoff.clamp(Duration::from_millis(1), Duration::from_secs(u32::MAX.into()));
        first.saturating_mul(1 << pauses.min(16)).min(LONGEST_BACKOFF.max(first))
    }
}
