//! Maps ops back to bytecode, to report the pc of a halt.
//!
//! Deferred gas is checked late, so a frame may find itself out of gas several instructions after
//! the plain tier would have. Between merge points the paths form a tree, so exactly one path leads
//! to each op. The map records that path as a chain of segments, and replays their static prices to
//! find the first instruction that could not be paid for.

use crate::{OpcodeRules, ir::op::OpIndex, opcode::instruction_size};

/// Names a run of consecutive instructions on a path, which cost only their static gas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct SegmentId(u32);

struct Segment {
    start: u32,
    deferred_at_start: u32,
    /// The last instruction of the previous segment. It is never read for a merge point's first
    /// segment, where no gas is deferred.
    from: Site,
}

/// An instruction on a particular path.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    pub segment: SegmentId,
    pub pc: u32,
}

#[derive(Default)]
pub(super) struct PcMap {
    segments: Vec<Segment>,
    /// The site of each op that can fail, sorted by op.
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

    /// The pc of the first instruction, on the path to `site`, at which the deferred gas exceeds
    /// `gas`.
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
        let mut pc = segment.start as usize;
        let mut deferred_gas = u64::from(segment.deferred_at_start);
        while pc < site.pc as usize {
            deferred_gas += rules.price(code[pc]).unwrap_or(0);
            if deferred_gas > gas {
                break;
            }
            pc += instruction_size(code, pc);
        }
        pc
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.segments.capacity() * size_of::<Segment>()
            + self.sites.capacity() * size_of::<(OpIndex, Site)>()
    }
}
