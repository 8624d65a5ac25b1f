//! The way back from an op to the bytecode, for naming the pc of a halt.
//!
//! Between the places where they meet, paths form trees, so one path leads to each op.

use super::op::OpIndex;
use crate::{OpcodeRules, opcode::immediate_size};

/// A stretch of bytecode that a path runs straight through, paying only static prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct StretchId(u32);

struct Stretch {
    start: u32,
    owed_at_start: u32,
    /// The last instruction of the stretch before. Never read at a root, where nothing is owed.
    from: Site,
}

/// An instruction, on a path.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    pub stretch: StretchId,
    pub pc: u32,
}

#[derive(Default)]
pub(super) struct Trail {
    stretches: Vec<Stretch>,
    /// The ops that can fail, in order.
    sites: Vec<(OpIndex, Site)>,
}

impl Trail {
    pub(super) fn start_stretch(
        &mut self,
        start: usize,
        owed_at_start: u32,
        from: Site,
    ) -> StretchId {
        self.stretches.push(Stretch { start: start as u32, owed_at_start, from });
        StretchId(self.stretches.len() as u32 - 1)
    }

    pub(super) fn record(&mut self, op: OpIndex, site: Site) {
        self.sites.push((op, site));
    }

    pub(super) fn site(&self, op: OpIndex) -> Option<Site> {
        let at = self.sites.binary_search_by_key(&op, |(op, _)| *op).ok()?;
        Some(self.sites[at].1)
    }

    /// The first instruction on the way to `site` by which more is owed than `gas`.
    pub(super) fn first_unpaid(
        &self,
        mut site: Site,
        gas: u64,
        code: &[u8],
        rules: &OpcodeRules,
    ) -> usize {
        let mut stretch = &self.stretches[site.stretch.0 as usize];
        while u64::from(stretch.owed_at_start) > gas {
            site = stretch.from;
            stretch = &self.stretches[site.stretch.0 as usize];
        }
        let (mut pc, mut owed) = (stretch.start as usize, u64::from(stretch.owed_at_start));
        while pc < site.pc as usize {
            owed += rules.price(code[pc]).unwrap_or(0);
            if owed > gas {
                break;
            }
            pc += 1 + immediate_size(code[pc]);
        }
        pc
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.stretches.capacity() * size_of::<Stretch>()
            + self.sites.capacity() * size_of::<(OpIndex, Site)>()
    }
}
