//! The value that validators agree on: both blocks of a height, with their time and randomness.

use std::time::{Duration, SystemTime};

use alloy_primitives::{B256, keccak256};
use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use pila_node::{BlockError, Blocks, ExecutedBlocks, PayloadAttributes, Replica};

use crate::{
    Error, Result,
    engine::encode,
    keys::{Keys, Reveal, Statement},
};

/// How far a proposal's time may be from a validator's clock, in milliseconds.
const CLOCK_TOLERANCE: u64 = 10_000;

/// The last height that is final.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub height: u64,
    time: u64,
    randomness: B256,
}

impl Head {
    pub(crate) fn of(replica: &Replica) -> Result<Self> {
        let (height, time, randomness) = replica.head()?;
        Ok(Self { height, time, randomness })
    }

    fn next_randomness(&self) -> Statement<'static> {
        Statement::Randomness { height: self.height + 1, last: self.randomness.0 }
    }
}

/// What a proposal has beyond its blocks. It is stored in this encoding.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Seal {
    /// The one whose proposer built it. Another may propose it again in a later round.
    pub round: u32,
    /// Milliseconds since 1970.
    pub time: u64,
    pub reveal: Reveal,
    pub neo_effects: [u8; 32],
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Proposal {
    pub seal: Seal,
    pub ethereum: Bytes,
    pub neo: Bytes,
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

impl Seal {
    fn attributes(&self, keys: &Keys, head: &Head) -> PayloadAttributes {
        let randomness = keccak256([&head.randomness[..], &self.reveal].concat());
        PayloadAttributes {
            time: self.time,
            randomness,
            primary: keys.proposer(head.height + 1, self.round),
        }
    }
}

impl Proposal {
    /// This node's, for a round of its own at the height after `head`.
    pub(crate) fn build(
        replica: &Replica,
        keys: &Keys,
        head: &Head,
        round: u32,
        time: u64,
    ) -> Result<(Self, ExecutedBlocks)> {
        let reveal = keys.reveal(&head.next_randomness());
        let reveal = reveal.ok_or_else(|| Error::new("a follower was asked to propose"))?;
        let seal = Seal { round, time: time.max(head.time + 1), reveal, neo_effects: [0; 32] };
        let (Blocks { ethereum, neo, neo_effects }, executed) =
            replica.build(&seal.attributes(keys, head))?;
        Ok((Self { seal: Seal { neo_effects: neo_effects.0, ..seal }, ethereum, neo }, executed))
    }

    pub(crate) fn to_bytes(&self) -> Bytes {
        encode(self).into()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, BlockError> {
        borsh::from_slice(bytes)
            .map_err(|error| BlockError::Invalid(format!("it is malformed: {error}")))
    }

    /// This holds only in the round in which it was built, and for as long as that round `waits`.
    pub(crate) fn check_is_timely(&self, head: &Head, waits: Duration) -> Result<(), BlockError> {
        let (time, now) = (self.seal.time, now());
        let side = if time > (now + CLOCK_TOLERANCE).max(head.time + 1) {
            "ahead of"
        } else if time + CLOCK_TOLERANCE + (waits.as_millis() as u64) < now {
            "behind"
        } else {
            return Ok(());
        };
        let off_by = time.abs_diff(now) / 1_000;
        Err(BlockError::Invalid(format!("its time is {off_by} s {side} this machine's clock")))
    }

    /// Makes every other check, for the height after `head`.
    pub(crate) fn execute(
        &self,
        replica: &Replica,
        keys: &Keys,
        head: &Head,
    ) -> Result<ExecutedBlocks, BlockError> {
        let Self { seal, ethereum, neo } = self.clone();
        let attributes = seal.attributes(keys, head);
        if seal.time <= head.time {
            return Err(BlockError::Invalid("its time is not after the last block's".to_owned()));
        } else if !keys.has_revealed(attributes.primary, &head.next_randomness(), &seal.reveal) {
            return Err(BlockError::Invalid("its randomness is not its builder's".to_owned()));
        }
        let blocks = Blocks { ethereum, neo, neo_effects: seal.neo_effects.into() };
        replica.execute(&attributes, &blocks)
    }
}
