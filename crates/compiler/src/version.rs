//! The number of a release of Neo's framework, or of neow3j's devpack.

use std::{fmt, str::FromStr};

use itertools::Itertools;

use crate::Error;

/// A release's number. A fourth part, as in `3.7.4.1`, is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    /// The 3 of 3.6.2.
    pub major: u16,
    /// The 6 of 3.6.2.
    pub minor: u16,
    /// The 2 of 3.6.2.
    pub patch: u16,
}

impl Version {
    /// The version `major.minor.patch`.
    pub const fn new(major: u16, minor: u16, patch: u16) -> Self {
        Self { major, minor, patch }
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Reads `3.6`, `3.6.2` or `v3.6.2`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.trim().trim_start_matches('v').split('.').map(str::parse).try_collect();
        match parts.as_ref().map(Vec::as_slice) {
            Ok(&[major, minor]) => Ok(Self::new(major, minor, 0)),
            Ok(&[major, minor, patch] | &[major, minor, patch, _]) => {
                Ok(Self::new(major, minor, patch))
            }
            _ => Err(Error::new(format!("{text} is not the number of a release, such as 3.6.2"))),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
