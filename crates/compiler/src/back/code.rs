//! Machine code before layout: chunks, which are basic blocks of instructions that jump to labels.

use std::hash::{Hash, Hasher};

use pila_neo_format::{
    Argument, Dialect, Field, Instruction, MethodToken, ScriptBuilder, n3, syscall,
};

use crate::ir::{Const, FunctionId, Origin, Prim, Width};

/// An index into [`Code::chunks`].
pub(super) type Label = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Routine {
    Function(FunctionId),
    /// A shared routine that wraps the integer on top of the stack, for places where that is rarely
    /// needed.
    Wrap(Width),
}

impl Routine {
    pub fn function(self) -> Option<FunctionId> {
        if let Self::Function(id) = self { Some(id) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Instr {
    /// An N3 opcode with no operand. On Legacy, its equivalent.
    Op(u8),
    Push(Const),
    /// Raw bytes of code.
    Bytes(Vec<u8>),
    Call(Routine),
    /// A tail call: a jump to a routine, which then returns to this one's caller.
    TailCall(Routine),
    CallToken(MethodToken),
    Try(Label),
}

impl Hash for Instr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Op(opcode) => opcode.hash(state),
            Self::Push(constant) => constant.hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::Call(routine) | Self::TailCall(routine) => routine.hash(state),
            Self::CallToken(token) => token.method.hash(state),
            Self::Try(label) => label.hash(state),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Leave {
    /// Control does not continue past the last instruction.
    Stop,
    Goto(Label),
    EndTry(Label),
    /// To the first label if the item on top is true, or the two on top compare so.
    If(Option<Prim>, [Label; 2]),
}

impl Leave {
    pub fn labels_mut(&mut self) -> &mut [Label] {
        match self {
            Self::Stop => &mut [],
            Self::Goto(label) | Self::EndTry(label) => std::slice::from_mut(label),
            Self::If(_, labels) => labels,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Chunk {
    pub instrs: Vec<(Instr, Origin)>,
    pub leave: Leave,
    pub leave_origin: Origin,
    /// An estimate of how often the chunk runs in one call.
    pub weight: usize,
}

impl Chunk {
    pub fn labels_mut(&mut self) -> impl Iterator<Item = &mut Label> {
        let handlers = self
            .instrs
            .iter_mut()
            .filter_map(|it| if let Instr::Try(label) = &mut it.0 { Some(label) } else { None });
        handlers.chain(self.leave.labels_mut())
    }

    pub fn labels(&self) -> Vec<Label> {
        let handlers = self
            .instrs
            .iter()
            .filter_map(|it| if let Instr::Try(label) = it.0 { Some(label) } else { None });
        handlers.chain({ self.leave }.labels_mut().iter().copied()).collect()
    }
}

/// One routine. It starts at the first chunk.
pub(super) struct Code {
    pub dialect: Dialect,
    pub chunks: Vec<Chunk>,
    pub at: Label,
    pub origin: Origin,
}

impl Code {
    pub fn new(dialect: Dialect) -> Self {
        let mut code = Self { dialect, chunks: Vec::new(), at: 0, origin: Origin::default() };
        code.new_chunk(1);
        code
    }

    pub fn new_chunk(&mut self, weight: usize) -> Label {
        self.chunks.push(Chunk {
            instrs: Vec::new(),
            leave: Leave::Stop,
            leave_origin: self.origin,
            weight,
        });
        self.chunks.len() - 1
    }

    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.chunks.iter().flat_map(|it| it.instrs.iter().map(|it| it.1).chain([it.leave_origin]))
    }

    pub fn weight(&self) -> usize {
        self.chunks[self.at].weight
    }

    pub fn leave(&mut self, leave: Leave) {
        let chunk = &mut self.chunks[self.at];
        chunk.leave = leave;
        chunk.leave_origin = self.origin;
    }

    /// Emits `body`, to run only if `test` equals `expected`. That case is assumed to be rare.
    pub fn rarely(&mut self, test: Option<Prim>, expected: bool, body: impl FnOnce(&mut Self)) {
        let rare = self.new_chunk(0);
        let join = self.new_chunk(self.weight());
        self.leave(Leave::If(test, if expected { [rare, join] } else { [join, rare] }));
        self.at = rare;
        body(self);
        self.leave(Leave::Goto(join));
        self.at = join;
    }

    pub fn add(&mut self, instr: Instr) {
        self.chunks[self.at].instrs.push((instr, self.origin));
    }

    pub fn op(&mut self, opcode: u8) {
        self.add(Instr::Op(opcode));
    }

    pub fn ops(&mut self, opcodes: &[u8]) {
        opcodes.iter().for_each(|&opcode| self.op(opcode));
    }

    pub fn bytes(&mut self, opcode: u8, operand: &[u8]) {
        self.add(Instr::Bytes([&[opcode], operand].concat()));
    }

    pub fn push(&mut self, constant: impl Into<Const>) {
        self.add(Instr::Push(constant.into()));
    }

    /// Removes the last instruction if it equals `instr`. Returns whether it did.
    pub fn remove_last(&mut self, instr: &Instr) -> bool {
        self.chunks[self.at].instrs.pop_if(|last| last.0 == *instr).is_some()
    }

    /// Loads or stores a slot. `first` is the opcode for slot 0 of its kind.
    pub fn slot(&mut self, (first, index): (u8, usize)) {
        if index < 7 { self.op(first + index as u8) } else { self.bytes(first + 7, &[index as u8]) }
    }

    /// Moves the item at `depth` to the top.
    pub fn roll(&mut self, depth: usize) {
        match depth {
            0 => {}
            1 => self.op(n3::SWAP),
            2 => self.op(n3::ROT),
            _ => {
                self.push(depth);
                self.op(n3::ROLL);
            }
        }
    }

    /// Copies the item at `depth` to the top.
    pub fn pick(&mut self, depth: usize) {
        match depth {
            0 => self.op(n3::DUP),
            1 => self.op(n3::OVER),
            _ => {
                self.push(depth);
                self.op(n3::PICK);
            }
        }
    }

    /// An estimated cost for choosing between two versions of a function: the price of one call,
    /// plus a few units for each byte.
    pub fn cost(&self) -> usize {
        const UNITS_PER_BYTE: usize = 3;
        let of_chunk = |chunk: &Chunk| {
            let encoded = chunk.instrs.iter().filter_map(|it| it.0.encoded(self.dialect));
            let price = |bytes: &[u8]| {
                let first = self.dialect.decode(bytes, 0);
                first.map_or(0, |it| price_of(self.dialect, &it) as usize)
            };
            encoded
                .map(|bytes| chunk.weight * price(&bytes) + UNITS_PER_BYTE * bytes.len())
                .sum::<usize>()
                + 2 * (chunk.weight + UNITS_PER_BYTE)
        };
        self.chunks.iter().map(of_chunk).sum()
    }
}

/// An instruction's price, with the fixed price of an N3 syscall.
pub(super) fn price_of(dialect: Dialect, instruction: &Instruction<'_>) -> u32 {
    match (instruction.row.fields, instruction.operand.try_into()) {
        ([Field::SyscallId], Ok(id)) => {
            syscall::find(dialect, u32::from_le_bytes(id)).map_or(0, |it| it.price)
        }
        _ => instruction.row.price,
    }
}

impl Instr {
    /// The instruction's bytes, unless they depend on the final layout.
    pub fn encoded(&self, dialect: Dialect) -> Option<Vec<u8>> {
        Some(match self {
            Self::Op(opcode) if dialect == Dialect::N3 => vec![*opcode],
            Self::Op(opcode) => {
                let prim = Prim::ALL
                    .iter()
                    .find(|prim| prim.n3() == *opcode)
                    .and_then(|prim| prim.legacy());
                let by_name = || dialect.opcode_named(Dialect::N3.opcode(*opcode)?.name);
                vec![prim.or_else(by_name).expect("only what Legacy has is written for it")]
            }
            Self::Push(constant) => {
                let mut script = ScriptBuilder::new(dialect);
                script.push(match constant {
                    Const::Null => Argument::Null,
                    Const::Bool(value) => (*value).into(),
                    Const::Int(value) => value.clone().into(),
                    Const::Bytes(bytes) => bytes[..].into(),
                });
                script.finish()
            }
            Self::Bytes(bytes) => bytes.clone(),
            Self::Call(_) | Self::TailCall(_) | Self::CallToken(_) | Self::Try(_) => return None,
        })
    }
}
