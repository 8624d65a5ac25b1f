//! The values of one block in SSA form, in the order in which they are computed.

use super::pc_map::Site;
use crate::{
    ir::op::input_count,
    word::{self, Word},
};

/// Twice a value's index, plus one for a label. Every jump looks for the labels on the stack, and so
/// need not load the other values' definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ValueId(u32);

impl ValueId {
    pub(super) fn index(self) -> usize {
        self.0 as usize / 2
    }

    pub(super) fn is_label(self) -> bool {
        self.0 % 2 == 1
    }
}

/// Room for the inputs of any opcode that becomes an op. `CALL` has the most.
pub(super) type Inputs = [ValueId; 7];

#[derive(Clone, Copy, Debug)]
pub(super) enum Definition {
    Constant {
        value: Word,
        is_label: bool,
    },
    /// What this register held when the block began.
    Register(u16),
    /// An op without effects, which is dropped if its result is unused.
    Pure {
        kind: u8,
        inputs: [ValueId; 3],
    },
    /// An op that can fail or changes something. It may have no result.
    Effect {
        kind: u8,
        inputs: Inputs,
        displacement: u32,
        deferred_gas: u32,
        site: Site,
    },
}

impl Definition {
    #[inline]
    pub(super) fn inputs(&self) -> &[ValueId] {
        match self {
            Self::Constant { .. } | Self::Register(_) => &[],
            Self::Pure { kind, inputs } => &inputs[..input_count(*kind)],
            Self::Effect { kind, inputs, .. } => &inputs[..input_count(*kind)],
        }
    }
}

#[derive(Default)]
pub(super) struct Values {
    /// Each value, with a number of bits that it is known to fit.
    all: Vec<(Definition, u16)>,
    /// The values that are ops, and not constants or inputs of the block.
    pub ops: Vec<ValueId>,
    /// How many of `ops` come before the latest one during which a hook may have run.
    pub ops_before_call: usize,
}

impl Values {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.ops.clear();
        self.ops_before_call = 0;
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    #[inline(always)]
    pub(super) fn add(&mut self, definition: Definition, bits: usize) -> ValueId {
        let is_label = matches!(definition, Definition::Constant { is_label: true, .. });
        let id = ValueId(2 * self.all.len() as u32 + u32::from(is_label));
        self.all.push((definition, bits.min(256) as u16));
        if matches!(definition, Definition::Pure { .. } | Definition::Effect { .. }) {
            self.ops.push(id);
        }
        id
    }

    #[inline]
    pub(super) fn constant(&mut self, value: Word) -> ValueId {
        self.add(Definition::Constant { value, is_label: false }, value.bit_len())
    }

    /// A constant that fits 32 bits.
    #[inline(always)]
    pub(super) fn small(&mut self, value: u32, is_label: bool) -> ValueId {
        let bits = u32::BITS - value.leading_zeros();
        self.add(
            Definition::Constant { value: word::from_u64(value.into()), is_label },
            bits as usize,
        )
    }

    /// Whether `id` is what this register held when the block began. `id` may be of another block.
    pub(super) fn is_input(&self, id: ValueId, register: u16) -> bool {
        matches!(self.all.get(id.index()), Some((Definition::Register(held), _)) if *held == register)
    }

    pub(super) fn definition(&self, id: ValueId) -> &Definition {
        &self.all[id.index()].0
    }

    pub(super) fn bits(&self, id: ValueId) -> usize {
        self.all[id.index()].1.into()
    }

    /// The value of `id`, if it is a constant.
    pub(super) fn known(&self, id: ValueId) -> Option<Word> {
        match self.definition(id) {
            Definition::Constant { value, .. } => Some(*value),
            _ => None,
        }
    }

    /// The pc that `id` holds, if it is a label.
    pub(super) fn label(&self, id: ValueId) -> Option<u32> {
        if id.is_label() { self.known(id).map(|value| value.as_limbs()[0] as u32) } else { None }
    }

    /// The first two inputs of `id`, if it is a pure op of the `wanted` kind.
    pub(super) fn defined_by(&self, wanted: u8, id: ValueId) -> Option<[ValueId; 2]> {
        match self.definition(id) {
            Definition::Pure { kind, inputs } if *kind == wanted => Some([inputs[0], inputs[1]]),
            _ => None,
        }
    }

    /// Whether the two are sure to be equal.
    pub(super) fn same(&self, left: ValueId, right: ValueId) -> bool {
        left == right || self.known(left).is_some_and(|value| Some(value) == self.known(right))
    }
}
