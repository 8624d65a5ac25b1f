//! Random programs that mostly keep their stack in balance, so that they run for a while.

mod statements;

use fastrand::Rng;
use pila_evm::{
    Rules,
    opcode::{self, *},
    primitives::{Address, U256},
};

pub struct Program<'a> {
    rng: &'a mut Rng,
    rules: &'a Rules,
    /// Accounts worth calling.
    others: &'a [Address],
    code: Vec<u8>,
    labels: Vec<usize>,
    references: Vec<(usize, usize)>,
    /// Entry labels. Each function takes a return address and a value, and leaves a value.
    functions: Vec<usize>,
    height: usize,
    /// Items below this are counters and return addresses, which statements only read.
    floor: usize,
    /// How many more levels of contracts may be created.
    generations: u32,
}

pub fn program(rng: &mut Rng, rules: &Rules, others: &[Address], generations: u32) -> Vec<u8> {
    let (code, labels, references, functions) = Default::default();
    let mut program = Program {
        rng,
        rules,
        others,
        code,
        labels,
        references,
        functions,
        height: 0,
        floor: 0,
        generations,
    };
    program.whole();
    let Program { mut code, labels, references, .. } = program;
    for (at, label) in references {
        code[at..at + 2].copy_from_slice(&(labels[label] as u16).to_be_bytes());
    }
    if rng.u8(..8) == 0 {
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..code.len());
            code[at] = rng.u8(..);
        }
        code.truncate(code.len() - rng.usize(..code.len().min(4)));
    }
    code
}

pub fn word(rng: &mut Rng) -> U256 {
    let power = U256::ONE << [rng.usize(..256), 8 * rng.usize(..32)][rng.usize(..2)];
    match rng.u8(..12) {
        0..=2 => U256::from(rng.u8(..4)),
        3 => U256::from(rng.u8(..40)),
        4 => U256::from(rng.u16(..300)),
        5 => power,
        6 | 7 => power - U256::ONE,
        8 => U256::from(rng.u8(1..40)).wrapping_neg(),
        9 => power.wrapping_neg(),
        _ => {
            U256::from_limbs([(); 4].map(|()| rng.u64(..))) >> [0, rng.usize(..256)][rng.usize(..2)]
        }
    }
}

impl Program<'_> {
    fn whole(&mut self) {
        self.functions = (0..self.rng.usize(..4)).map(|_| self.label()).collect();
        for _ in 0..self.rng.usize(..5) {
            self.value(1);
        }
        let count = self.rng.usize(1..14);
        self.statements(count, 3);
        self.ending();
        for entry in self.functions.clone() {
            self.place(entry);
            (self.height, self.floor) = (2, 1);
            self.body(2);
            if self.one_in(2) {
                self.recursion();
            }
            self.ops(&[SWAP1, JUMP]);
        }
    }

    /// Calls functions, perhaps this one, with less than the value on top until that is zero.
    fn recursion(&mut self) {
        let done = self.label();
        let bound = self.rng.choice([7, 7, 15, 1_023]).unwrap();
        self.small(bound);
        self.ops(&[AND, DUP1, ISZERO]);
        self.jump(JUMPI, done);
        for _ in 0..if bound == 7 { self.rng.usize(1..3) } else { 1 } {
            self.call_function(|this| {
                this.small(1);
                this.ops(&[DUP3, SUB]);
            });
            // Reaches into the callers' items.
            if self.one_in(4) {
                let distance = self.rng.u8(2..8);
                self.ops(&[DUP1 + distance, ADD]);
            }
            self.small(0);
            self.ops(&[MLOAD, ADD]);
            self.small(0);
            self.ops(&[MSTORE]);
        }
        self.place(done);
        self.height = 2;
    }

    fn call_function(&mut self, push_argument: impl FnOnce(&mut Self)) {
        let (back, function) = (self.label(), self.rng.usize(..self.functions.len()));
        self.refer(back);
        push_argument(self);
        self.jump(JUMP, self.functions[function]);
        self.place(back);
        self.height -= 1;
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    /// One of `opcodes`: nearly always one that the fork has, if it has any.
    fn pick(&mut self, opcodes: &[u8]) -> Option<u8> {
        let opcode = opcodes[self.rng.usize(..opcodes.len())];
        (self.rules.opcodes.price(opcode).is_some() || self.one_in(200)).then_some(opcode)
    }

    fn ops(&mut self, opcodes: &[u8]) {
        for &opcode in opcodes {
            let row = opcode::info(opcode).unwrap();
            self.height = self.height.saturating_sub(row.inputs) + row.outputs;
            self.code.push(opcode);
        }
    }

    fn push(&mut self, value: U256) {
        let size = value.byte_len().max(usize::from(!self.rules.opcodes.push0));
        let size = if self.one_in(10) { self.rng.usize(size..=32) } else { size };
        self.ops(&[PUSH0 + size as u8]);
        self.code.extend(&value.to_be_bytes::<32>()[32 - size..]);
    }

    fn small(&mut self, value: usize) {
        self.push(U256::from(value));
    }

    fn constant(&mut self) {
        let value = word(self.rng);
        self.push(value);
    }

    fn label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn refer(&mut self, label: usize) {
        self.ops(&[PUSH2]);
        self.references.push((self.code.len(), label));
        self.code.extend([0, 0]);
    }

    fn jump(&mut self, opcode: u8, label: usize) {
        self.refer(label);
        self.ops(&[opcode]);
    }

    fn place(&mut self, label: usize) {
        self.labels[label] = self.code.len();
        self.ops(&[JUMPDEST]);
    }

    /// Pushes an offset or a length, usually a small one.
    fn size(&mut self, bound: usize) {
        match self.rng.u8(..200) {
            0 => self.value(0),
            // A base and a displacement, whose sum now and then wraps.
            1..20 => {
                let (base, displacement) = (self.rng.usize(..64), self.rng.usize(..bound));
                self.small(base);
                self.ops(&[CALLDATASIZE, CALLDATASIZE, MOD]);
                let opcode = if base <= displacement && self.one_in(2) { SUB } else { ADD };
                self.ops(&[opcode]);
                self.small(displacement);
                self.ops(&[ADD]);
            }
            20..40 => {
                self.value(0);
                self.small(bound.next_power_of_two() - 1);
                self.ops(&[AND]);
            }
            40..70 => {
                let size = self.rng.usize(..bound);
                self.small(size);
            }
            _ => {
                let size = self.rng.usize(..=bound / 32) * 32;
                self.small(size);
            }
        }
    }

    fn address(&mut self) {
        match self.rng.u8(..20) {
            0 => self.value(0),
            1 => self.ops(&[ADDRESS]),
            2..5 => {
                // Not 0x0a, whose tables take seconds to load, nor 9, whose time its input sets.
                let precompile =
                    self.rng.choice([1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 11, 16, 256]).unwrap();
                self.small(precompile);
            }
            _ => {
                let other = self.others[self.rng.usize(..self.others.len())];
                self.push(other.into_word().into());
            }
        }
    }

    fn slot(&mut self) {
        self.value(0);
        self.small(3);
        self.ops(&[AND]);
    }

    /// Pushes one item.
    fn value(&mut self, depth: u32) {
        match self.rng.u8(..if depth == 0 { 10 } else { 30 }) {
            0..=3 if self.height > 0 => {
                let distance = self.rng.usize(..self.height.min(16));
                self.ops(&[DUP1 + distance as u8]);
            }
            4 | 5 => {
                let offset = self.rng.usize(..5) * 32;
                self.small(offset);
                self.ops(&[CALLDATALOAD]);
            }
            6 => {
                let observers = [
                    ADDRESS,
                    ORIGIN,
                    CALLER,
                    CALLVALUE,
                    CALLDATASIZE,
                    CODESIZE,
                    GASPRICE,
                    RETURNDATASIZE,
                    COINBASE,
                    TIMESTAMP,
                    NUMBER,
                    PREVRANDAO,
                    GASLIMIT,
                    CHAINID,
                    SELFBALANCE,
                    BASEFEE,
                    BLOBBASEFEE,
                    SLOTNUM,
                    PC,
                    MSIZE,
                    GAS,
                ];
                let opcode = self.pick(&observers).unwrap_or(GAS);
                self.ops(&[opcode]);
            }
            0..10 => self.constant(),
            10..=12 => {
                self.size(256);
                self.ops(&[MLOAD]);
            }
            13 => self.read(),
            14 | 15 => self.idiom(depth - 1),
            16 | 17 if !self.functions.is_empty() => {
                self.call_function(|this| this.value(depth - 1))
            }
            _ => {
                let arithmetic: Vec<u8> =
                    (ADD..=SIGNEXTEND).chain(LT..=CLZ).chain([ADD, AND, ISZERO, SUB]).collect();
                let opcode = self.pick(&arithmetic).unwrap_or(ADD);
                (0..opcode::info(opcode).unwrap().inputs).for_each(|_| self.value(depth - 1));
                self.ops(&[opcode]);
            }
        }
    }

    fn read(&mut self) {
        let reads = [
            SLOAD,
            SLOAD,
            TLOAD,
            KECCAK256,
            BALANCE,
            EXTCODESIZE,
            EXTCODEHASH,
            BLOCKHASH,
            BLOBHASH,
            CALLDATALOAD,
        ];
        let opcode = self.pick(&reads).unwrap_or(SLOAD);
        match opcode {
            SLOAD | TLOAD => self.slot(),
            KECCAK256 => (0..2).for_each(|_| self.size(96)),
            BALANCE | EXTCODESIZE | EXTCODEHASH => self.address(),
            _ => self.value(0),
        }
        self.ops(&[opcode]);
    }

    /// The shapes that compilers write, and so that translation rewrites.
    fn idiom(&mut self, depth: u32) {
        self.value(depth);
        match self.rng.u8(..6) {
            0 => {
                self.value(depth);
                self.ops(&[DUP2, MUL, DIV]);
            }
            1 => {
                self.value(depth);
                self.ops(&[DUP2, ADD, LT]);
            }
            2 => {
                self.ops(&[DUP1]);
                self.constant();
                self.ops(&[ADD, SUB]);
            }
            3 => self.ops(&[ISZERO, ISZERO]),
            _ => {
                let opcodes = [
                    ADD, MUL, AND, AND, OR, XOR, SUB, DIV, MOD, SIGNEXTEND, SHL, SHR, SAR, LT, GT,
                    SLT, EQ,
                ];
                let mut opcode = AND;
                for _ in 0..self.rng.u8(2..5) {
                    self.constant();
                    if self.one_in(3) {
                        self.ops(&[SWAP1]);
                    }
                    self.ops(&[opcode]);
                    if !self.one_in(3) {
                        opcode = self.pick(&opcodes).unwrap_or(AND);
                    }
                }
            }
        }
    }
}

/// Any program, or one that deploys a program.
pub fn init_code(rng: &mut Rng, rules: &Rules, others: &[Address], generations: u32) -> Vec<u8> {
    let code = program(rng, rules, others, generations);
    if rng.bool() {
        return code;
    }
    let [high, low] = (code.len() as u16).to_be_bytes();
    [&[PUSH2, high, low, DUP1, PUSH1, 12, PUSH1, 0, CODECOPY, PUSH1, 0, RETURN], &code[..]].concat()
}
