//! The control-flow graph: block order, dominators and loops.

use super::{BlockId, Function};

/// Depth first, without recursion. Successors are entered in the order given.
pub(crate) fn postorder(
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> Vec<usize>,
) -> Vec<usize> {
    let mut seen = Vec::new();
    let mut order = Vec::new();
    let mut is_new = |node: usize| {
        seen.resize(seen.len().max(node + 1), false);
        !std::mem::replace(&mut seen[node], true)
    };
    let mut path = vec![(usize::MAX, roots.into_iter().collect::<Vec<_>>().into_iter())];
    while let Some((node, rest)) = path.last_mut() {
        match rest.next() {
            Some(next) if is_new(next) => path.push((next, successors(next).into_iter())),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.pop();
    order
}

impl Function {
    /// Drops unreachable blocks and puts the rest in reverse postorder. The passes rely on that
    /// order: an edge leads to the same or an earlier block only if it is a loop's back edge.
    pub fn tidy(&mut self) {
        let successors = |id: usize| {
            self.blocks[id].exit.targets().iter().rev().map(|target| target.block.0).collect()
        };
        let order = postorder([0], successors);
        if order.iter().rev().copied().eq(0..self.blocks.len()) {
            return;
        }
        let mut numbers = vec![0; self.blocks.len()];
        order.iter().rev().enumerate().for_each(|(new, &old)| numbers[old] = new);
        let mut old: Vec<_> = std::mem::take(&mut self.blocks).into_iter().map(Some).collect();
        self.blocks = order.iter().rev().filter_map(|&id| old[id].take()).collect();
        for target in self.blocks.iter_mut().flat_map(|block| block.exit.targets_mut()) {
            target.block = BlockId(numbers[target.block.0]);
        }
    }

    /// For each block, its incoming edges, each as a predecessor and an index into that block's
    /// targets.
    pub fn predecessors(&self) -> Vec<Vec<(BlockId, usize)>> {
        let mut edges = vec![Vec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for (index, target) in block.exit.targets().iter().enumerate() {
                edges[target.block.0].push((BlockId(id), index));
            }
        }
        edges
    }

    /// How many loops each block is in.
    pub fn loop_depths(&self) -> Vec<u32> {
        let predecessors = self.predecessors();
        let mut depths = vec![0; self.blocks.len()];
        let mut counted_for = vec![usize::MAX; self.blocks.len()];
        for header in 0..self.blocks.len() {
            let later = |id: usize| {
                predecessors[id].iter().map(|edge| edge.0.0).filter(move |&from| from >= header)
            };
            let mut pending: Vec<_> = later(header).collect();
            while let Some(id) = pending.pop() {
                if std::mem::replace(&mut counted_for[id], header) != header {
                    depths[id] += 1;
                    pending.extend(later(id));
                }
            }
        }
        depths
    }
}

/// The dominator tree of a function whose blocks are in reverse postorder.
pub(crate) struct Dominators {
    parents: Vec<usize>,
    /// Each block's position in `preorder`, and how many blocks it dominates.
    extents: Vec<(usize, usize)>,
    /// The tree in preorder, so each block is directly followed by those that it dominates.
    pub preorder: Vec<BlockId>,
    pub predecessors: Vec<Vec<(BlockId, usize)>>,
}

fn meet(parents: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b { a = parents[a] } else { b = parents[b] }
    }
    a
}

impl Dominators {
    /// Uses the iterative algorithm of Cooper, Harvey and Kennedy.
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let predecessors = function.predecessors();
        let mut parents = vec![usize::MAX; count];
        parents[0] = 0;
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for id in 1..count {
                let known = predecessors[id].iter().rev().map(|edge| edge.0.0);
                let known = known.filter(|&from| parents[from] != usize::MAX);
                let parent = known.reduce(|a, b| meet(&parents, a, b)).unwrap_or(0);
                is_changing |= std::mem::replace(&mut parents[id], parent) != parent;
            }
        }
        let mut extents = vec![(0, 1); count];
        (1..count).rev().for_each(|id| extents[parents[id]].1 += extents[id].1);
        let mut next_free = vec![1; count];
        let mut preorder = vec![BlockId(0); count];
        for id in 1..count {
            let position = next_free[parents[id]];
            next_free[parents[id]] += extents[id].1;
            (extents[id].0, next_free[id], preorder[position]) =
                (position, position + 1, BlockId(id));
        }
        Self { parents, extents, preorder, predecessors }
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (first, count) = self.extents[a.0];
        (first..first + count).contains(&self.extents[b.0].0)
    }

    pub fn parent(&self, block: BlockId) -> BlockId {
        BlockId(self.parents[block.0])
    }

    pub fn common(&self, a: BlockId, b: BlockId) -> BlockId {
        BlockId(meet(&self.parents, a.0, b.0))
    }

    /// Each block's dominance frontier.
    pub fn frontiers(&self) -> Vec<Vec<BlockId>> {
        let mut frontiers = vec![Vec::new(); self.parents.len()];
        for (join, edges) in self.predecessors.iter().enumerate() {
            for &(BlockId(mut runner), _) in edges {
                while runner != self.parents[join]
                    && frontiers[runner].last() != Some(&BlockId(join))
                {
                    frontiers[runner].push(BlockId(join));
                    runner = self.parents[runner];
                }
            }
        }
        frontiers
    }
}
