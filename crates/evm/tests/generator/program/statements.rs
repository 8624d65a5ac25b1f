//! Statements: effects, calls and control flow.

use super::*;

impl Program<'_> {
    pub(super) fn statements(&mut self, count: usize, depth: u32) {
        (0..count).for_each(|_| self.statement(depth));
    }

    /// Statements that leave the stack as high as they found it.
    pub(super) fn body(&mut self, depth: u32) {
        let (height, count) = (self.height, self.rng.usize(..5));
        self.statements(count, depth);
        while self.height > height {
            let fold = if self.height >= self.floor + 2 { XOR } else { POP };
            self.ops(&[fold]);
        }
        while self.height < height {
            self.value(1);
        }
    }

    fn statement(&mut self, depth: u32) {
        let free = self.height.saturating_sub(self.floor);
        match self.rng.u8(..if depth == 0 { 24 } else { 36 }) {
            0..=3 if free >= 2 => {
                let distance = self.rng.usize(..(free - 1).min(16));
                self.ops(&[SWAP1 + distance as u8]);
            }
            8 | 9 if self.pick(&[DUPN]).is_some() => self.deep_stack(),
            4 if free >= 1 => self.ops(&[POP]),
            5..=7 if free >= 1 => {
                self.value(2);
                let distance = self.rng.usize(..free.min(16));
                self.ops(&[SWAP1 + distance as u8, POP]);
            }
            0..=10 => self.value(3),
            11..=14 => {
                self.value(2);
                self.size(256);
                let opcode = if self.one_in(6) { MSTORE8 } else { MSTORE };
                self.ops(&[opcode]);
            }
            15..=17 => {
                let opcode = self.pick(&[SSTORE, SSTORE, TSTORE]).unwrap_or(SSTORE);
                let depth = self.rng.u32(..2);
                self.value(depth);
                self.slot();
                self.ops(&[opcode]);
            }
            18 => self.copy(),
            19 => {
                let topics = self.rng.u8(..5);
                (0..topics).for_each(|_| self.value(0));
                (0..2).for_each(|_| self.size(96));
                self.ops(&[LOG0 + topics]);
            }
            20..=22 => self.call(),
            23 if self.generations > 0 => self.create(),
            23 => self.value(1),
            24..=28 => self.choice(depth - 1),
            29..=32 => self.repeat(depth - 1),
            33 | 34 => self.table(depth - 1),
            _ => self.stack_edge(),
        }
    }

    /// `DUPN`, `SWAPN` or `EXCHANGE`, nearly always with a valid operand and enough items.
    fn deep_stack(&mut self) {
        let opcode = self.rng.choice([DUPN, SWAPN, EXCHANGE]).unwrap();
        let operand = if self.one_in(4) { self.rng.u8(..) } else { self.rng.u8(128..160) };
        if let Some(op) = DeepStackOp::decode(opcode, operand) {
            let (inputs, outputs) = op.stack_effect();
            // A copy may come from below the floor.
            let floor = if opcode == DUPN { 0 } else { self.floor };
            let wanted = floor + inputs - usize::from(self.one_in(50));
            while self.height < wanted {
                self.value(0);
            }
            self.height += outputs - inputs;
        }
        self.code.extend([opcode, operand]);
    }

    fn copy(&mut self) {
        let opcode = self
            .pick(&[CALLDATACOPY, CODECOPY, MCOPY, EXTCODECOPY, RETURNDATACOPY])
            .unwrap_or(CODECOPY);
        if opcode == RETURNDATACOPY && !self.one_in(8) {
            self.ops(&[RETURNDATASIZE]);
            self.small(0);
        } else {
            (0..2).for_each(|_| self.size(96));
        }
        self.size(256);
        if opcode == EXTCODECOPY {
            self.address();
        }
        self.ops(&[opcode]);
    }

    fn amount(&mut self) {
        let amount = self.rng.choice([0, 0, 0, 1, 5, 2_000]).unwrap();
        self.small(amount);
    }

    fn call(&mut self) {
        let opcode = self.pick(&[CALL, CALL, CALLCODE, DELEGATECALL, STATICCALL]).unwrap_or(CALL);
        (0..4).for_each(|_| self.size(160));
        if matches!(opcode, CALL | CALLCODE) {
            self.amount();
        }
        self.address();
        if self.rules.retain_one_64th && self.one_in(2) {
            self.ops(&[GAS]);
        } else {
            let gas = self.rng.usize(..60_000) >> self.rng.u32(..8);
            self.small(gas);
        }
        self.ops(&[opcode]);
    }

    fn create(&mut self) {
        let opcode = self.pick(&[CREATE, CREATE2]).unwrap_or(CREATE);
        let init_code = init_code(self.rng, self.rules, self.others, self.generations - 1);
        for (index, chunk) in init_code.chunks(32).enumerate() {
            self.push(U256::from_be_slice(chunk) << (8 * (32 - chunk.len())));
            self.small(32 * index);
            self.ops(&[MSTORE]);
        }
        if opcode == CREATE2 {
            self.amount();
        }
        self.small(init_code.len());
        self.small(0);
        self.amount();
        self.ops(&[opcode]);
        if self.one_in(2) {
            (0..5).for_each(|_| self.small(0));
            self.ops(&[DUP6]);
            self.small(30_000);
            self.ops(&[CALL]);
        }
    }

    pub(super) fn choice(&mut self, depth: u32) {
        let (other, end) = (self.label(), self.label());
        self.value(2);
        // As `&&` and `||` do, and checks whose operands are used again.
        match self.rng.u8(..4) {
            0 => self.ops(&[DUP1]),
            1 => {
                self.value(0);
                let comparison = self.rng.choice([LT, GT, EQ, SLT, SUB, AND]).unwrap();
                self.ops(&[DUP2, DUP2, comparison]);
            }
            _ => {}
        }
        if self.one_in(2) {
            self.ops(&[ISZERO]);
        }
        self.jump(JUMPI, other);
        let height = self.height;
        self.body(depth);
        if self.one_in(8) {
            self.ending()
        } else {
            self.jump(JUMP, end)
        }
        self.height = height;
        self.place(other);
        self.body(depth);
        self.place(end);
    }

    fn repeat(&mut self, depth: u32) {
        let (top, count) = (self.label(), self.rng.usize(1..7));
        let count = if self.one_in(20) { 400 } else { count };
        // The counter goes under the free items, so that the body can shuffle them.
        let (floor, free) = (self.floor, self.height.saturating_sub(self.floor));
        let distance = self.rng.usize(..=free.min(12)) as u8;
        let swap = [SWAP1 + distance - 1];
        let swap_counter = |this: &mut Self| this.ops(&swap[..usize::from(distance > 0)]);
        self.small(count);
        swap_counter(self);
        self.floor = self.height - usize::from(distance);
        self.place(top);
        self.body(depth);
        swap_counter(self);
        self.small(1);
        self.ops(&[SWAP1, SUB]);
        swap_counter(self);
        self.ops(&[DUP1 + distance]);
        self.jump(JUMPI, top);
        self.floor = floor;
    }

    /// A computed jump into a row of stubs, each five bytes long.
    fn table(&mut self, depth: u32) {
        let (row, end) = (self.label(), self.label());
        let arms: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.label()).collect();
        let stubs = self.rng.usize(1..40);
        self.small(stubs);
        self.value(1);
        self.ops(&[MOD]);
        self.small(5);
        self.ops(&[MUL]);
        self.refer(row);
        self.ops(&[ADD]);
        if self.one_in(3) {
            self.value(0);
            self.ops(&[SWAP1, JUMPI]);
        } else {
            self.ops(&[JUMP]);
        }
        self.labels[row] = self.code.len();
        for stub in 0..stubs {
            self.ops(&[JUMPDEST]);
            self.jump(JUMP, arms[stub % arms.len()]);
        }
        for arm in arms {
            self.place(arm);
            self.body(depth);
            self.jump(JUMP, end);
        }
        self.place(end);
    }

    /// Fills the stack to about its limit, or reaches below its bottom.
    fn stack_edge(&mut self) {
        let count = (self.rng.usize(1_015..1_026)).saturating_sub(self.height);
        match self.rng.u8(..8) {
            0 => (0..count).for_each(|index| self.ops(&[if index % 3 == 0 { GAS } else { DUP1 }])),
            1 => {
                let top = self.label();
                self.small(count);
                self.place(top);
                self.small(1);
                self.ops(&[DUP2, SUB, DUP1]);
                self.jump(JUMPI, top);
                self.height += count;
            }
            2 => self.ops(&[DUP1 + self.height.min(15) as u8]),
            _ => self.value(1),
        }
    }

    /// Ends the frame, mostly with the stack's top items in its output.
    pub(super) fn ending(&mut self) {
        let shown = self.height.min(8);
        for index in 0..shown {
            self.small(128 + 32 * index);
            self.ops(&[MSTORE]);
        }
        match self
            .pick(&[RETURN, RETURN, RETURN, RETURN, RETURN, RETURN, REVERT, STOP, SELFDESTRUCT])
            .unwrap_or(RETURN)
        {
            STOP => self.ops(&[STOP]),
            SELFDESTRUCT => {
                self.address();
                self.ops(&[SELFDESTRUCT]);
            }
            opcode => {
                self.small(128 + 32 * shown);
                self.small(0);
                self.ops(&[opcode]);
            }
        }
    }
}
