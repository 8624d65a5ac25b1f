//! Follows the jumps in a stack machine's bytecode, and turns the stack at each join into block
//! parameters.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::{
    error::{Error, Result},
    ir::{BlockId, Builder, Origin, Prim, Value},
};

pub(crate) struct Flow<Entry> {
    /// For each offset not yet translated: the unfinished blocks that jump there, with their
    /// stacks.
    arrivals: BTreeMap<usize, Vec<(BlockId, Vec<Entry>, Origin)>>,
    /// For each offset already started: its block, and its stack with a flag for the entries that
    /// are parameters.
    starts: HashMap<usize, (BlockId, Vec<(Entry, bool)>)>,
}

impl<Entry> Default for Flow<Entry> {
    fn default() -> Self {
        Self { arrivals: BTreeMap::new(), starts: HashMap::new() }
    }
}

pub(crate) trait Follower {
    type Entry: Clone + PartialEq;

    fn parts(&mut self) -> (&mut Builder, &mut Flow<Self::Entry>, &mut Vec<Self::Entry>);

    /// A stack entry, held in `param`, that can represent any of `entries`.
    fn merge(&mut self, entries: &[Self::Entry], param: Value) -> Result<Self::Entry>;

    /// Converts `entry` to a value that can be passed for the `merged` entry.
    fn pass(&mut self, entry: &Self::Entry, merged: &Self::Entry) -> Result<Value>;

    /// Ends the block with a jump to `offset`.
    fn goto(&mut self, offset: usize) -> Result<()> {
        let (builder, flow, stack) = self.parts();
        let stack = stack.clone();
        let Some((block, merged)) = flow.starts.get(&offset).cloned() else {
            flow.arrivals.entry(offset).or_default().push((builder.block, stack, builder.origin));
            builder.block = builder.new_block();
            return Ok(());
        };
        let fits = |(entry, (merged, is_param)): (_, &(_, bool))| *is_param || entry == merged;
        if stack.len() != merged.len() || !stack.iter().zip(&merged).all(fits) {
            return Err(Error::damaged("its stack differs between two ways to one place"));
        }
        let params = stack.iter().zip(&merged).filter(|it| it.1.1);
        let args: Vec<_> =
            params.map(|(entry, (merged, _))| self.pass(entry, merged)).try_collect()?;
        self.parts().0.jump(block, &args);
        Ok(())
    }

    /// Goes to `offset` if `condition` is as `expected`, and else to `next`.
    fn branch(
        &mut self,
        condition: Value,
        expected: bool,
        offset: usize,
        next: usize,
    ) -> Result<()> {
        let offsets = if expected { [offset, next] } else { [next, offset] };
        for (block, offset) in self.parts().0.branch(condition).into_iter().zip(offsets) {
            if let Some(block) = block {
                self.parts().0.block = block;
                self.goto(offset)?;
            }
        }
        Ok(())
    }

    /// Goes to the offset of the case that equals `value`. The cases are in rising order.
    fn switch(&mut self, value: Value, cases: &[(i128, usize)], default: usize) -> Result<()> {
        if cases.len() > 5 {
            let (low, high) = cases.split_at(cases.len() / 2);
            let is_low = self.parts().0.with(Prim::Lt, value, high[0].0);
            for (block, half) in self.parts().0.branch(is_low).into_iter().zip([low, high]) {
                if let Some(block) = block {
                    self.parts().0.block = block;
                    self.switch(value, half, default)?;
                }
            }
            return Ok(());
        }
        for &(case, offset) in cases {
            let is_equal = self.parts().0.with(Prim::NumEq, value, case);
            self.goto_if(is_equal, offset)?;
        }
        self.goto(default)
    }

    /// Goes to `offset` if `condition` is true, and else goes on in a new block.
    fn goto_if(&mut self, condition: Value, offset: usize) -> Result<()> {
        let [yes, no] = self.parts().0.branch(condition);
        if let Some(block) = yes {
            self.parts().0.block = block;
            self.goto(offset)?;
        }
        no.inspect(|&block| self.parts().0.block = block);
        Ok(())
    }

    /// Starts the block at the lowest offset that has been jumped to, and returns that offset. In
    /// this order, every forward jump to an offset is known before its block is started.
    fn next_start(&mut self) -> Result<Option<usize>> {
        let (builder, flow, _) = self.parts();
        let Some((offset, arrivals)) = flow.arrivals.pop_first() else { return Ok(None) };
        let block = builder.new_block();
        let mut merged = Vec::new();
        for index in 0..arrivals[0].1.len() {
            let entries: Vec<_> =
                arrivals.iter().filter_map(|it| it.1.get(index).cloned()).collect();
            merged.push(if entries.iter().all_equal() {
                (entries[0].clone(), false)
            } else {
                let param = self.parts().0.add_param(block);
                (self.merge(&entries, param)?, true)
            });
        }
        self.parts().1.starts.insert(offset, (block, merged.clone()));
        for (open, stack, origin) in arrivals {
            let (builder, _, current) = self.parts();
            builder.block = open;
            builder.handler = None;
            builder.origin = origin;
            *current = stack;
            self.goto(offset)?;
        }
        let (builder, _, stack) = self.parts();
        builder.block = block;
        *stack = merged.into_iter().map(|it| it.0).collect();
        Ok(Some(offset))
    }
}
