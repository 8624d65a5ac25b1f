//! What to translate for each link that has not been followed.
//!
//! Most links lead to a revert and are never followed, yet each must keep its path. So the paths lie
//! in a few vectors that only grow, and the two edges of a branch share one copy of the stack.

use std::ops::Range;

use super::{
    merges::MergePoint,
    path::{GenericPath, Path, Slot},
};
use crate::ir::op::LinkId;

/// What to translate when a link is followed.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Path(PathId),
    /// An index into [`Links::merge_points`].
    MergePoint(u32),
    /// A path that has just slid down, and so lacks the stack of its caller.
    Caller(PathId),
}

#[derive(Clone, Copy)]
pub(super) struct PathId(u32);

/// A path whose stack and memory are ranges of [`Links::slots`] and [`Links::words`].
pub(super) type SavedPath = GenericPath<Range<u32>, Range<u32>>;

pub(super) struct Link {
    op: u32,
    side: u8,
    /// How many frames have reached it while it was unlinked, saturating.
    pub visits: u8,
    pub target: Target,
}

#[derive(Default)]
pub(super) struct Links {
    /// In order of op and side, which is the order in which they are made.
    links: Vec<Link>,
    paths: Vec<SavedPath>,
    slots: Vec<Slot>,
    words: Vec<(u32, Slot)>,
    merge_points: Vec<MergePoint>,
    /// The heap memory behind `merge_points`.
    label_bytes: usize,
}

fn append<T: Copy>(all: &mut Vec<T>, items: &[T]) -> Range<u32> {
    all.extend_from_slice(items);
    (all.len() - items.len()) as u32..all.len() as u32
}

fn part<'a, T>(all: &'a [T], range: &Range<u32>) -> &'a [T] {
    &all[range.start as usize..range.end as usize]
}

impl Links {
    pub(super) fn open(&mut self, link: LinkId, target: Target) {
        self.links.push(Link { op: link.op.0, side: link.side as u8, visits: 0, target });
    }

    pub(super) fn get(&mut self, link: LinkId) -> &mut Link {
        let key = (link.op.0, link.side as u8);
        let found = self.links.binary_search_by_key(&key, |link| (link.op, link.side));
        &mut self.links[found.expect("every link is opened")]
    }

    /// Stores a path's stack and memory.
    pub(super) fn store(&mut self, path: &Path<Slot>) -> SavedPath {
        path.with(append(&mut self.slots, &path.stack), append(&mut self.words, &path.memory))
    }

    pub(super) fn add_path(&mut self, path: SavedPath) -> PathId {
        self.paths.push(path);
        PathId(self.paths.len() as u32 - 1)
    }

    /// Overwrites `path`, so that its allocations are reused.
    pub(super) fn load(&self, PathId(index): PathId, path: &mut Path<Slot>) {
        let saved = &self.paths[index as usize];
        let stack = part(&self.slots, &saved.stack).iter().copied();
        path.assign(saved, stack, part(&self.words, &saved.memory).iter().copied());
    }

    pub(super) fn add_merge_point(&mut self, merge_point: MergePoint) -> Target {
        self.label_bytes += size_of_val(&*merge_point.labels);
        self.merge_points.push(merge_point);
        Target::MergePoint(self.merge_points.len() as u32 - 1)
    }

    pub(super) fn merge_point(&self, index: u32) -> &MergePoint {
        &self.merge_points[index as usize]
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        fn size<T>(items: &Vec<T>) -> usize {
            items.capacity() * size_of::<T>()
        }
        size(&self.links)
            + size(&self.paths)
            + size(&self.slots)
            + size(&self.words)
            + size(&self.merge_points)
            + self.label_bytes
    }
}
