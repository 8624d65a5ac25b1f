//! What hardforks changed in the machine, and what it charges.

use std::{fmt, str::FromStr};

use crate::meter::PER_DATOSHI;

/// The hardforks of MainNet, oldest first. `Genesis` is the time before them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Hardfork {
    Genesis,
    Aspidochelone,
    Basilisk,
    Cockatrice,
    Domovoi,
    Echidna,
    Faun,
    #[default]
    Gorgon,
}

impl Hardfork {
    /// Oldest first.
    pub const ALL: [Self; 8] = [
        Self::Genesis,
        Self::Aspidochelone,
        Self::Basilisk,
        Self::Cockatrice,
        Self::Domovoi,
        Self::Echidna,
        Self::Faun,
        Self::Gorgon,
    ];

    /// The machine's rules from this hardfork on. Echidna revised a check of `SUBSTR`, but what
    /// passed the old one faulted a moment later, so no script can tell.
    pub const fn rules(self) -> Rules {
        if matches!(self, Self::Gorgon) { GORGON } else { GENESIS }
    }
}

impl fmt::Display for Hardfork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for Hardfork {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|fork| fork.to_string());
        let found =
            names.iter().position(|name| name.eq_ignore_ascii_case(text.trim_start_matches("HF_")));
        found
            .map(|at| Self::ALL[at])
            .ok_or_else(|| format!("N3 has no hardfork {text:?}; it has {}", names.join(", ")))
    }
}

/// The rules of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// What one unit of an opcode's price costs, in ten-thousandths of a datoshi.
    pub fee_factor: u32,
    /// A shift by zero pops its operand and converts it to an integer, instead of leaving it
    /// untouched.
    pub zero_shift_converts: bool,
    /// An index may be any integer, so a huge one is a catchable error and not a fault.
    pub wide_indices: bool,
    /// `HASKEY` faults on an index that no item could have.
    pub bounded_haskey: bool,
    /// `SETITEM` accepts a negative byte for a buffer.
    pub negative_bytes: bool,
}

const GENESIS: Rules = Rules {
    fee_factor: 30 * PER_DATOSHI as u32,
    zero_shift_converts: false,
    wide_indices: false,
    bounded_haskey: false,
    negative_bytes: true,
};

const GORGON: Rules = Rules {
    zero_shift_converts: true,
    wide_indices: true,
    bounded_haskey: true,
    negative_bytes: false,
    ..GENESIS
};

impl Default for Rules {
    fn default() -> Self {
        Hardfork::default().rules()
    }
}

impl Rules {
    /// The fee for a price, in the meter's units.
    #[inline(always)]
    pub(super) fn scaled(&self, price: u64) -> u64 {
        price.saturating_mul(self.fee_factor.into())
    }
}
