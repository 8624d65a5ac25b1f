//! The value that validators agree on: a height's Ethereum block and N3 block, with their timestamp
//! and randomness.

use std::time::{Duration, SystemTime};

use alloy_primitives::{B256, keccak256};
use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use pila_node::{BlockError, Blocks, ExecutedBlocks, PayloadAttributes, Replica};

use crate::{
    Error, Result,
    engine::encode,
    keys::{Keys, Reveal, Signable},
};

/// How far a value's timestamp may be from a validator's clock, in milliseconds.
const CLOCK_TOLERANCE: u64 = 10_000;

/// The last committed height, with its timestamp and randomness.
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

    fn next_randomness(&self) -> Signable<'static> {
        Signable::Randomness { height: self.height + 1, last: self.randomness.0 }
    }
}

/// The part of a value that is not in its blocks. Its Borsh encoding is stored.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct ValueMetadata {
    /// The round in which the value was built. Another validator may propose it again in a later
    /// round. This must stay the first field: `ValueId::of` reads it from the encoding.
    pub round: u32,
    /// Milliseconds since 1970.
    pub time: u64,
    pub reveal: Reveal,
    /// The hash of the N3 block's results and state changes, since N3's header has no state root.
    pub neo_effects: [u8; 32],
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Value {
    pub metadata: ValueMetadata,
    pub ethereum: Bytes,
    pub neo: Bytes,
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

impl ValueMetadata {
    fn attributes(&self, keys: &Keys, head: &Head) -> PayloadAttributes {
        let randomness = keccak256([&head.randomness[..], &self.reveal].concat());
        PayloadAttributes {
            time: self.time,
            randomness,
            primary: keys.proposer(head.height + 1, self.round),
        }
    }
}

impl Value {
    /// Builds a value from the mempools, for the height after `head` and a round that this node
    /// proposes.
    pub(crate) fn build(
        replica: &Replica,
        keys: &Keys,
        head: &Head,
        round: u32,
        time: u64,
    ) -> Result<(Self, ExecutedBlocks)> {
        let reveal = keys.reveal(&head.next_randomness());
        let reveal = reveal.ok_or_else(|| Error::new("a follower was asked to propose"))?;
        let metadata =
            ValueMetadata { round, time: time.max(head.time + 1), reveal, neo_effects: [0; 32] };
        let (Blocks { ethereum, neo, neo_effects }, executed) =
            replica.build(&metadata.attributes(keys, head))?;
        Ok((
            Self {
                metadata: ValueMetadata { neo_effects: neo_effects.0, ..metadata },
                ethereum,
                neo,
            },
            executed,
        ))
    }

    pub(crate) fn to_bytes(&self) -> Bytes {
        encode(self).into()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, BlockError> {
        borsh::from_slice(bytes)
            .map_err(|error| BlockError::Invalid(format!("it is malformed: {error}")))
    }

    /// Checks the timestamp against the local clock. The check is meaningful only in the round that
    /// built the value. `timeout` is that round's propose timeout, by which the value may be late.
    pub(crate) fn check_is_timely(&self, head: &Head, timeout: Duration) -> Result<(), BlockError> {
        let time = self.metadata.time;
        let now = now();
        let side = if time > (now + CLOCK_TOLERANCE).max(head.time + 1) {
            "ahead of"
        } else if time + CLOCK_TOLERANCE + (timeout.as_millis() as u64) < now {
            "behind"
        } else {
            return Ok(());
        };
        let off_by = time.abs_diff(now) / 1_000;
        Err(BlockError::Invalid(format!("its time is {off_by} s {side} this machine's clock")))
    }

    /// Validates everything except timeliness, by executing the blocks on top of `head`.
    pub(crate) fn execute(
        &self,
        replica: &Replica,
        keys: &Keys,
        head: &Head,
    ) -> Result<ExecutedBlocks, BlockError> {
        let Self { metadata, ethereum, neo } = self.clone();
        let attributes = metadata.attributes(keys, head);
        if metadata.time <= head.time {
            return Err(BlockError::Invalid("its time is not after the last block's".to_owned()));
        } else if !keys.verify_reveal(attributes.primary, &head.next_randomness(), &metadata.reveal)
        {
            return Err(BlockError::Invalid("its randomness is not its builder's".to_owned()));
        }
        let blocks = Blocks { ethereum, neo, neo_effects: metadata.neo_effects.into() };
        replica.execute(&attributes, &blocks)
    }
}
