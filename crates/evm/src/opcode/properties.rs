//! The properties that a row of the opcode table can state.
//!
//! Each one permits a short cut, so [`UNKNOWN`] is the safe value of all of them. A row starts from
//! one of the constants here, and refines it with the methods of [`Properties`].

/// Who implements an opcode, and how freely the translator may drop or reuse it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Pushes its immediate data.
    Push,
    /// Pushes a copy of its deepest input.
    Dup,
    /// Exchanges its deepest input with its topmost.
    Swap,
    /// Copies or exchanges the items that its operand names: see [`DeepStackOp`](super::DeepStackOp).
    DeepStack,
    /// Works on the pc or the stack in some other way, so each tier implements it by name.
    Control,
    /// A function of its inputs alone, in [`word::compute`](crate::word::compute).
    Pure,
    /// Reads something, in [`Machine::effect`](crate::machine::Machine::effect). It cannot fail,
    /// see gas, read the database or change anything, so it is dropped if its result is unused.
    Read(Stability),
    /// Anything else, in [`Machine::effect`](crate::machine::Machine::effect). It runs in program
    /// order, with the frame's exact gas.
    Effect,
}

/// For how long a [`Class::Read`] keeps giving the same result for the same inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stability {
    /// Until the frame ends.
    Frame,
    /// Until the next opcode that [may start a frame](Properties::may_start_frame), as a
    /// [hook](crate::CallHook) runs then.
    UntilCall,
    /// No longer than the instruction.
    None,
}

/// What an opcode may overwrite in its frame's memory. Inputs count from the top of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryWrite {
    Nothing,
    /// `len` bytes, at the offset in this input.
    Bytes {
        offset_input: u8,
        len: u8,
    },
    /// The range whose offset and length are these inputs.
    Range {
        offset_input: u8,
        len_input: u8,
    },
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Properties {
    pub class: Class,
    pub memory_write: MemoryWrite,
    /// The bytes of data that follow it in code.
    pub immediate_size: u8,
    /// Its result is below 2^`result_bits`, whatever its inputs.
    pub result_bits: u16,
    /// It may suspend its frame for a call or a creation.
    pub may_start_frame: bool,
    /// The instruction after it never runs next.
    pub ends_frame: bool,
    /// Its work grows with its operands, so the embedder's interrupt is polled before it.
    pub is_unbounded: bool,
    /// Its gas pays for work that translation speeds up, and so counts towards tier-up.
    pub adds_heat: bool,
    /// Its op is never optimised away, and always checks the deferred gas.
    pub always_checks_gas: bool,
}

/// For a row that states nothing.
pub(super) const UNKNOWN: Properties = Properties {
    class: Class::Effect,
    memory_write: MemoryWrite::Anything,
    immediate_size: 0,
    result_bits: 256,
    may_start_frame: true,
    ends_frame: false,
    is_unbounded: true,
    adds_heat: false,
    always_checks_gas: false,
};

/// An effect that takes bounded time, starts no frame and writes no memory.
pub(super) const EFFECT: Properties = Properties {
    memory_write: MemoryWrite::Nothing,
    may_start_frame: false,
    is_unbounded: false,
    ..UNKNOWN
};
pub(super) const LOG: Properties = EFFECT.unbounded().always_checks_gas();
pub(super) const NEW_FRAME: Properties =
    Properties { may_start_frame: true, ..EFFECT.always_checks_gas() };
pub(super) const EXIT: Properties = Properties { ends_frame: true, ..EFFECT.always_checks_gas() };

pub(super) const PURE: Properties = computation(Class::Pure);
pub(super) const READS_FRAME: Properties = computation(Class::Read(Stability::Frame));
pub(super) const READS_ENV: Properties = computation(Class::Read(Stability::UntilCall));
pub(super) const READS_MUTABLE: Properties = computation(Class::Read(Stability::None));
pub(super) const CONTROL: Properties = computation(Class::Control);
pub(super) const DUP: Properties = computation(Class::Dup);
pub(super) const SWAP: Properties = computation(Class::Swap);
pub(super) const DEEP_STACK: Properties = computation(Class::DeepStack);

pub(super) const fn push(immediate_size: u8) -> Properties {
    Properties { immediate_size, ..computation(Class::Push) }
}

const fn computation(class: Class) -> Properties {
    Properties { class, ..EFFECT.heats() }
}

impl Properties {
    pub(super) const fn bits(self, result_bits: u16) -> Self {
        Self { result_bits, ..self }
    }

    pub(super) const fn writes_bytes(self, offset_input: u8, len: u8) -> Self {
        Self { memory_write: MemoryWrite::Bytes { offset_input, len }, ..self }
    }

    pub(super) const fn writes_range(self, offset_input: u8, len_input: u8) -> Self {
        Self { memory_write: MemoryWrite::Range { offset_input, len_input }, ..self }
    }

    pub(super) const fn unbounded(self) -> Self {
        Self { is_unbounded: true, ..self }
    }

    pub(super) const fn heats(self) -> Self {
        Self { adds_heat: true, ..self }
    }

    pub(super) const fn always_checks_gas(self) -> Self {
        Self { always_checks_gas: true, ..self }
    }

    pub(crate) const fn is_pure(&self) -> bool {
        matches!(self.class, Class::Pure)
    }

    pub(crate) const fn is_read(&self) -> bool {
        matches!(self.class, Class::Read(_))
    }

    /// Whether the translator turns the opcode into an op of the same byte. It resolves the others,
    /// which only move values or the pc.
    pub(crate) const fn becomes_op(&self) -> bool {
        matches!(self.class, Class::Pure | Class::Read(_) | Class::Effect)
    }
}
