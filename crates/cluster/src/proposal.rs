//! The value that validators agree on: both blocks of a height, with their time and randomness.

use std::time::SystemTime;

use alloy_primitives::{B256, keccak256};
use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use pila_node::{Blocks, Executed, Occasion, Refusal, Replica};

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
    /// Milliseconds since 1970.
    pub time: u64,
    /// The validator who built it. Another may propose it again in a later round.
    pub builder: u8,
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
    fn occasion(&self, head: &Head) -> Occasion {
        let randomness = keccak256([&head.randomness[..], &self.reveal].concat());
        Occasion { time: self.time, randomness, primary: self.builder }
    }
}

impl Proposal {
    /// This node's, for the height after `head`.
    pub(crate) fn build(replica: &Replica, keys: &Keys, head: &Head) -> Result<(Self, Executed)> {
        let own = keys.seat().zip(keys.reveal(&head.next_randomness()));
        let (builder, reveal) = own.ok_or_else(|| Error::new("a follower was asked to propose"))?;
        let seal = Seal { time: now().max(head.time + 1), builder, reveal, neo_effects: [0; 32] };
        let (Blocks { ethereum, neo, neo_effects }, executed) =
            replica.build(&seal.occasion(head))?;
        Ok((Self { seal: Seal { neo_effects: neo_effects.0, ..seal }, ethereum, neo }, executed))
    }

    pub(crate) fn to_bytes(&self) -> Bytes {
        encode(self).into()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, Refusal> {
        borsh::from_slice(bytes)
            .map_err(|error| Refusal::Invalid(format!("it is malformed: {error}")))
    }

    /// What holds only while a height is being decided, and so is not asked of a certified one.
    pub(crate) fn check_is_timely(
        &self,
        head: &Head,
        round: u32,
        proposer: u8,
    ) -> Result<(), Refusal> {
        let (Seal { time, builder, .. }, now) = (self.seal.clone(), now());
        let off_by = time.abs_diff(now) / 1_000;
        // After the first round it may be an old one that validators are locked on.
        let cause = if time > (now + CLOCK_TOLERANCE).max(head.time + 1) {
            format!("its time is {off_by} s ahead of this machine's clock")
        } else if round == 0 && time + CLOCK_TOLERANCE < now {
            format!("its time is {off_by} s behind this machine's clock")
        } else if round == 0 && builder != proposer {
            "its randomness is another validator's".to_owned()
        } else {
            return Ok(());
        };
        Err(Refusal::Invalid(cause))
    }

    /// Makes every other check, for the height after `head`.
    pub(crate) fn execute(
        &self,
        replica: &Replica,
        keys: &Keys,
        head: &Head,
    ) -> Result<Executed, Refusal> {
        let Self { seal, ethereum, neo } = self.clone();
        if seal.time <= head.time {
            return Err(Refusal::Invalid("its time is not after the last block's".to_owned()));
        } else if !keys.has_revealed(seal.builder, &head.next_randomness(), &seal.reveal) {
            return Err(Refusal::Invalid("its randomness is not its builder's".to_owned()));
        }
        let blocks = Blocks { ethereum, neo, neo_effects: seal.neo_effects.into() };
        replica.execute(&seal.occasion(head), &blocks)
    }
}
