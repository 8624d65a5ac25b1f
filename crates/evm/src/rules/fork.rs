//! The names of the forks.

use std::{fmt, str::FromStr};

use super::{Rules, mainnet::*};

/// A fork of Ethereum that changed the EVM. The default is the one that mainnet runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Fork {
    Frontier,
    Homestead,
    TangerineWhistle,
    SpuriousDragon,
    Byzantium,
    Petersburg,
    Istanbul,
    Berlin,
    London,
    Paris,
    Shanghai,
    Cancun,
    Prague,
    #[default]
    Osaka,
    Amsterdam,
}

impl Fork {
    /// Oldest first.
    pub const ALL: [Self; 15] = [
        Self::Frontier,
        Self::Homestead,
        Self::TangerineWhistle,
        Self::SpuriousDragon,
        Self::Byzantium,
        Self::Petersburg,
        Self::Istanbul,
        Self::Berlin,
        Self::London,
        Self::Paris,
        Self::Shanghai,
        Self::Cancun,
        Self::Prague,
        Self::Osaka,
        Self::Amsterdam,
    ];

    /// The rules from this fork on, with mainnet's chain id.
    pub const fn rules(self) -> Rules {
        match self {
            Self::Frontier => FRONTIER,
            Self::Homestead => HOMESTEAD,
            Self::TangerineWhistle => TANGERINE_WHISTLE,
            Self::SpuriousDragon => SPURIOUS_DRAGON,
            Self::Byzantium => BYZANTIUM,
            Self::Petersburg => PETERSBURG,
            Self::Istanbul => ISTANBUL,
            Self::Berlin => BERLIN,
            Self::London => LONDON,
            Self::Paris => PARIS,
            Self::Shanghai => SHANGHAI,
            Self::Cancun => CANCUN,
            Self::Prague => PRAGUE,
            Self::Osaka => OSAKA,
            Self::Amsterdam => AMSTERDAM,
        }
    }

    /// Its other names, and those of later forks that left the EVM as it was.
    const fn aliases(self) -> &'static [&'static str] {
        match self {
            Self::Frontier => &["FrontierThawing"],
            Self::Homestead => &["Dao"],
            Self::TangerineWhistle => &["EIP150", "Tangerine"],
            Self::SpuriousDragon => &["EIP158", "Spurious"],
            Self::Petersburg => &["ConstantinopleFix"],
            Self::Istanbul => &["MuirGlacier"],
            Self::London => &["ArrowGlacier", "GrayGlacier"],
            Self::Paris => &["Merge"],
            Self::Shanghai => &["Shapella"],
            Self::Cancun => &["Dencun"],
            Self::Prague => &["Pectra"],
            Self::Osaka => &["Fusaka"],
            Self::Amsterdam => &["Glamsterdam"],
            Self::Byzantium | Self::Berlin => &[],
        }
    }
}

impl fmt::Display for Fork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A name that is no mainnet fork's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownFork {
    /// Constantinople as specified had EIP-1283, which Petersburg removed in the same block.
    #[error("Constantinople never ran on mainnet; Petersburg took its place")]
    Constantinople,
    /// Any other name.
    #[error("no fork is named {0:?}; the forks are {all}", all = Fork::ALL.map(|f| f.to_string()).join(", "))]
    Other(String),
}

impl FromStr for Fork {
    type Err = UnknownFork;

    /// Ignores letter case, spaces, hyphens and underscores.
    fn from_str(text: &str) -> Result<Self, UnknownFork> {
        let bare = text.replace([' ', '-', '_'], "");
        let is = |name: &str| name.eq_ignore_ascii_case(&bare);
        if is("Constantinople") {
            return Err(UnknownFork::Constantinople);
        }
        Self::ALL
            .into_iter()
            .find(|fork| is(&fork.to_string()) || fork.aliases().iter().any(|alias| is(alias)))
            .ok_or_else(|| UnknownFork::Other(text.to_owned()))
    }
}
