//! The way back from an op to the bytecode, for naming the pc of a halt.
//!
//! Between the places where they meet, paths form trees, so one path leads to each op.

use crate::{OpcodeRules, ir::op::OpIndex, opcode::immediate_size};

/// A stretch of bytecode that a path runs straight through, paying only static prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct SegmentId(u32);

struct Segment {
    start: u32,
    deferred_at_start: u32,
    /// The last instruction of the stretch before. Never read at a root, where nothing is owed.
    from: Site,
}

/// An instruction, on a path.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    pub segment: SegmentId,
    pub pc: u32,
}

#[derive(Default)]
pub(super) struct PcMap {
    segments: Vec<Segment>,
    /// The ops that can fail, in order.
    sites: Vec<(OpIndex, Site)>,
}

impl PcMap {
    pub(super) fn start_segment(
        &mut self,
        start: usize,
        deferred_at_start: u32,
        from: Site,
    ) -> SegmentId {
        self.segments.push(Segment { start: start as u32, deferred_at_start, from });
        SegmentId(self.segments.len() as u32 - 1)
    }

    pub(super) fn record(&mut self, op: OpIndex, site: Site) {
        self.sites.push((op, site));
    }

    pub(super) fn site(&self, op: OpIndex) -> Option<Site> {
        let at = self.sites.binary_search_by_key(&op, |(op, _)| *op).ok()?;
        Some(self.sites[at].1)
    }

    /// The first instruction on the way to `site` by which more is owed than `gas`.
    pub(super) fn out_of_gas_pc(
        &self,
        mut site: Site,
        gas: u64,
        code: &[u8],
        rules: &OpcodeRules,
    ) -> usize {
        let mut segment = &self.segments[site.segment.0 as usize];
        while u64::from(segment.deferred_at_start) > gas {
            site = segment.from;
            segment = &self.segments[site.segment.0 as usize];
        }
        let (mut pc, mut deferred_gas) =
            (segment.start as usize, u64::from(segment.deferred_at_start));
        while pc < site.pc as usize {
            deferred_gas += rules.price(code[pc]).unwrap_or(0);
            if deferred_gas > gas {
                break;
            }
            pc += 1 + immediate_size(code[pc]);
        }
        pc
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.segments.capacity() * size_of::<Segment>()
            + self.sites.capacity() * size_of::<(OpIndex, Site)>()
    }
}
