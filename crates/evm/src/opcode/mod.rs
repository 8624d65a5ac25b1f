//! The instruction set, as a table with one row for each opcode.
//!
//! A row has the opcode's byte, its name, its effect on the stack, its static gas, and the
//! properties that the tiers act on. Code elsewhere asks the row, and never where a byte lies in
//! the table.
//!
//! To add an opcode, give it a row, a function in `word` if it is pure or else in `machine`, and a
//! flag in [`OpcodeRules`](crate::OpcodeRules). A row that states no properties is assumed to do
//! anything, which is always correct and only slower.

mod deep_stack;
pub(crate) mod properties;

pub use deep_stack::DeepStackOp;
use properties::*;

/// What is true of an opcode on every fork that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    /// Its mnemonic.
    pub name: &'static str,
    /// How many stack items it needs. For a [`DeepStackOp`] that depends on its operand, and this is 0.
    pub inputs: usize,
    /// How many stack items it leaves in their place.
    pub outputs: usize,
    /// Its static gas when it was introduced. [`OpcodeRules`](crate::OpcodeRules) has the changes.
    pub(crate) first_price: u64,
    properties: Properties,
}

/// The most items that a stack holds.
pub const STACK_LIMIT: usize = 1024;

/// The row of `byte`, if any fork defines it.
#[inline]
pub const fn info(byte: u8) -> Option<Opcode> {
    TABLE[byte as usize]
}

/// How many bytes of data follow `byte` in code, if it is a `PUSH`. Jump destination analysis skips
/// these and no others.
#[inline]
pub const fn immediate_size(byte: u8) -> usize {
    // Jump destination analysis asks this of every byte, and can vectorise arithmetic but not a
    // lookup. The assertion below holds it to the table.
    if matches!(byte, PUSH1..=PUSH32) { (byte - PUSH0) as usize } else { 0 }
}

/// How many bytes the instruction at `pc` has, with its operand. The code may end before that.
#[inline]
pub fn instruction_size(code: &[u8], pc: usize) -> usize {
    let byte = code.get(pc).copied().unwrap_or(STOP);
    1 + immediate_size(byte) + usize::from(DeepStackOp::at(code, pc).is_some())
}

const _: () = {
    let mut byte = 0;
    while byte < TABLE.len() {
        assert!(immediate_size(byte as u8) == properties(byte as u8).immediate_size as usize);
        byte += 1;
    }
};

/// The opcode's inputs and outputs. An undefined byte has none.
#[inline(always)]
pub(crate) const fn stack_effect(byte: u8) -> (usize, usize) {
    match &TABLE[byte as usize] {
        Some(row) => (row.inputs, row.outputs),
        None => (0, 0),
    }
}

/// [`stack_effect`] for the instruction `byte` at `pc`, or `None` if it has an invalid operand.
#[inline]
pub(crate) fn stack_effect_at(byte: u8, code: &[u8], pc: usize) -> Option<(usize, usize)> {
    match properties(byte).class {
        Class::DeepStack => DeepStackOp::at(code, pc).map(DeepStackOp::stack_effect),
        _ => Some(stack_effect(byte)),
    }
}

/// The opcode's properties. An undefined byte has those of `INVALID`.
#[inline(always)]
pub(crate) const fn properties(byte: u8) -> &'static Properties {
    match &TABLE[byte as usize] {
        Some(row) => &row.properties,
        None => &CONTROL,
    }
}

macro_rules! opcodes {
    ($($byte:literal $name:ident $inputs:literal -> $outputs:literal, $price:literal $(, $properties:expr)?;)*) => {
        $(
            #[doc = concat!("Opcode ", stringify!($byte), ".")]
            pub const $name: u8 = $byte;
        )*

        static TABLE: [Option<Opcode>; 256] = {
            let mut table = [None; 256];
            $(table[$byte] = Some(Opcode {
                name: stringify!($name),
                inputs: $inputs,
                outputs: $outputs,
                first_price: $price,
                properties: [$($properties,)? UNKNOWN][0],
            });)*
            table
        };
    };
}

opcodes! {
    0x00 STOP            0 -> 0,  0,     EXIT;
    0x01 ADD             2 -> 1,  3,     PURE;
    0x02 MUL             2 -> 1,  5,     PURE;
    0x03 SUB             2 -> 1,  3,     PURE;
    0x04 DIV             2 -> 1,  5,     PURE;
    0x05 SDIV            2 -> 1,  5,     PURE;
    0x06 MOD             2 -> 1,  5,     PURE;
    0x07 SMOD            2 -> 1,  5,     PURE;
    0x08 ADDMOD          3 -> 1,  8,     PURE;
    0x09 MULMOD          3 -> 1,  8,     PURE;
    0x0a EXP             2 -> 1,  10,    EFFECT;
    0x0b SIGNEXTEND      2 -> 1,  5,     PURE;
    0x10 LT              2 -> 1,  3,     PURE.bits(1);
    0x11 GT              2 -> 1,  3,     PURE.bits(1);
    0x12 SLT             2 -> 1,  3,     PURE.bits(1);
    0x13 SGT             2 -> 1,  3,     PURE.bits(1);
    0x14 EQ              2 -> 1,  3,     PURE.bits(1);
    0x15 ISZERO          1 -> 1,  3,     PURE.bits(1);
    0x16 AND             2 -> 1,  3,     PURE;
    0x17 OR              2 -> 1,  3,     PURE;
    0x18 XOR             2 -> 1,  3,     PURE;
    0x19 NOT             1 -> 1,  3,     PURE;
    0x1a BYTE            2 -> 1,  3,     PURE.bits(8);
    0x1b SHL             2 -> 1,  3,     PURE;
    0x1c SHR             2 -> 1,  3,     PURE;
    0x1d SAR             2 -> 1,  3,     PURE;
    0x1e CLZ             1 -> 1,  5,     PURE.bits(9);
    0x20 KECCAK256       2 -> 1,  30,    EFFECT.unbounded().always_checks_gas();
    0x30 ADDRESS         0 -> 1,  2,     READS_FRAME.bits(160);
    0x31 BALANCE         1 -> 1,  20,    EFFECT;
    0x32 ORIGIN          0 -> 1,  2,     READS_ENV.bits(160);
    0x33 CALLER          0 -> 1,  2,     READS_FRAME.bits(160);
    0x34 CALLVALUE       0 -> 1,  2,     READS_FRAME;
    0x35 CALLDATALOAD    1 -> 1,  3,     READS_FRAME;
    0x36 CALLDATASIZE    0 -> 1,  2,     READS_FRAME.bits(64);
    0x37 CALLDATACOPY    3 -> 0,  3,     EFFECT.unbounded().writes_range(0, 2);
    0x38 CODESIZE        0 -> 1,  2,     READS_FRAME;
    0x39 CODECOPY        3 -> 0,  3,     EFFECT.unbounded().writes_range(0, 2);
    0x3a GASPRICE        0 -> 1,  2,     READS_ENV;
    0x3b EXTCODESIZE     1 -> 1,  20,    EFFECT.bits(64);
    0x3c EXTCODECOPY     4 -> 0,  20,    EFFECT.unbounded().writes_range(1, 3);
    0x3d RETURNDATASIZE  0 -> 1,  2,     READS_MUTABLE.bits(64);
    0x3e RETURNDATACOPY  3 -> 0,  3,     EFFECT.unbounded().writes_range(0, 2);
    0x3f EXTCODEHASH     1 -> 1,  400,   EFFECT;
    0x40 BLOCKHASH       1 -> 1,  20,    EFFECT;
    0x41 COINBASE        0 -> 1,  2,     READS_ENV.bits(160);
    0x42 TIMESTAMP       0 -> 1,  2,     READS_ENV;
    0x43 NUMBER          0 -> 1,  2,     READS_ENV;
    0x44 PREVRANDAO      0 -> 1,  2,     READS_ENV;
    0x45 GASLIMIT        0 -> 1,  2,     READS_ENV;
    0x46 CHAINID         0 -> 1,  2,     READS_ENV;
    0x47 SELFBALANCE     0 -> 1,  5,     READS_MUTABLE;
    0x48 BASEFEE         0 -> 1,  2,     READS_ENV;
    0x49 BLOBHASH        1 -> 1,  3,     READS_ENV;
    0x4a BLOBBASEFEE     0 -> 1,  2,     READS_ENV;
    0x4b SLOTNUM         0 -> 1,  2,     READS_ENV.bits(64);
    0x50 POP             1 -> 0,  2,     CONTROL;
    0x51 MLOAD           1 -> 1,  3,     EFFECT.heats();
    0x52 MSTORE          2 -> 0,  3,     EFFECT.heats().writes_bytes(0, 32);
    0x53 MSTORE8         2 -> 0,  3,     EFFECT.heats().writes_bytes(0, 1);
    0x54 SLOAD           1 -> 1,  50,    EFFECT.always_checks_gas();
    0x55 SSTORE          2 -> 0,  0,     EFFECT.always_checks_gas();
    0x56 JUMP            1 -> 0,  8,     CONTROL;
    0x57 JUMPI           2 -> 0,  10,    CONTROL;
    0x58 PC              0 -> 1,  2,     CONTROL;
    0x59 MSIZE           0 -> 1,  2,     READS_MUTABLE.bits(64);
    0x5a GAS             0 -> 1,  2,     EFFECT.heats().bits(64);
    0x5b JUMPDEST        0 -> 0,  1,     CONTROL;
    0x5c TLOAD           1 -> 1,  100,   READS_MUTABLE;
    0x5d TSTORE          2 -> 0,  100,   EFFECT;
    0x5e MCOPY           3 -> 0,  3,     EFFECT.unbounded().writes_range(0, 2);
    0x5f PUSH0           0 -> 1,  2,     push(0);
    0x60 PUSH1           0 -> 1,  3,     push(1);
    0x61 PUSH2           0 -> 1,  3,     push(2);
    0x62 PUSH3           0 -> 1,  3,     push(3);
    0x63 PUSH4           0 -> 1,  3,     push(4);
    0x64 PUSH5           0 -> 1,  3,     push(5);
    0x65 PUSH6           0 -> 1,  3,     push(6);
    0x66 PUSH7           0 -> 1,  3,     push(7);
    0x67 PUSH8           0 -> 1,  3,     push(8);
    0x68 PUSH9           0 -> 1,  3,     push(9);
    0x69 PUSH10          0 -> 1,  3,     push(10);
    0x6a PUSH11          0 -> 1,  3,     push(11);
    0x6b PUSH12          0 -> 1,  3,     push(12);
    0x6c PUSH13          0 -> 1,  3,     push(13);
    0x6d PUSH14          0 -> 1,  3,     push(14);
    0x6e PUSH15          0 -> 1,  3,     push(15);
    0x6f PUSH16          0 -> 1,  3,     push(16);
    0x70 PUSH17          0 -> 1,  3,     push(17);
    0x71 PUSH18          0 -> 1,  3,     push(18);
    0x72 PUSH19          0 -> 1,  3,     push(19);
    0x73 PUSH20          0 -> 1,  3,     push(20);
    0x74 PUSH21          0 -> 1,  3,     push(21);
    0x75 PUSH22          0 -> 1,  3,     push(22);
    0x76 PUSH23          0 -> 1,  3,     push(23);
    0x77 PUSH24          0 -> 1,  3,     push(24);
    0x78 PUSH25          0 -> 1,  3,     push(25);
    0x79 PUSH26          0 -> 1,  3,     push(26);
    0x7a PUSH27          0 -> 1,  3,     push(27);
    0x7b PUSH28          0 -> 1,  3,     push(28);
    0x7c PUSH29          0 -> 1,  3,     push(29);
    0x7d PUSH30          0 -> 1,  3,     push(30);
    0x7e PUSH31          0 -> 1,  3,     push(31);
    0x7f PUSH32          0 -> 1,  3,     push(32);
    0x80 DUP1            1 -> 2,  3,     DUP;
    0x81 DUP2            2 -> 3,  3,     DUP;
    0x82 DUP3            3 -> 4,  3,     DUP;
    0x83 DUP4            4 -> 5,  3,     DUP;
    0x84 DUP5            5 -> 6,  3,     DUP;
    0x85 DUP6            6 -> 7,  3,     DUP;
    0x86 DUP7            7 -> 8,  3,     DUP;
    0x87 DUP8            8 -> 9,  3,     DUP;
    0x88 DUP9            9 -> 10, 3,     DUP;
    0x89 DUP10          10 -> 11, 3,     DUP;
    0x8a DUP11          11 -> 12, 3,     DUP;
    0x8b DUP12          12 -> 13, 3,     DUP;
    0x8c DUP13          13 -> 14, 3,     DUP;
    0x8d DUP14          14 -> 15, 3,     DUP;
    0x8e DUP15          15 -> 16, 3,     DUP;
    0x8f DUP16          16 -> 17, 3,     DUP;
    0x90 SWAP1           2 -> 2,  3,     SWAP;
    0x91 SWAP2           3 -> 3,  3,     SWAP;
    0x92 SWAP3           4 -> 4,  3,     SWAP;
    0x93 SWAP4           5 -> 5,  3,     SWAP;
    0x94 SWAP5           6 -> 6,  3,     SWAP;
    0x95 SWAP6           7 -> 7,  3,     SWAP;
    0x96 SWAP7           8 -> 8,  3,     SWAP;
    0x97 SWAP8           9 -> 9,  3,     SWAP;
    0x98 SWAP9          10 -> 10, 3,     SWAP;
    0x99 SWAP10         11 -> 11, 3,     SWAP;
    0x9a SWAP11         12 -> 12, 3,     SWAP;
    0x9b SWAP12         13 -> 13, 3,     SWAP;
    0x9c SWAP13         14 -> 14, 3,     SWAP;
    0x9d SWAP14         15 -> 15, 3,     SWAP;
    0x9e SWAP15         16 -> 16, 3,     SWAP;
    0x9f SWAP16         17 -> 17, 3,     SWAP;
    0xa0 LOG0            2 -> 0,  375,   LOG;
    0xa1 LOG1            3 -> 0,  750,   LOG;
    0xa2 LOG2            4 -> 0,  1125,  LOG;
    0xa3 LOG3            5 -> 0,  1500,  LOG;
    0xa4 LOG4            6 -> 0,  1875,  LOG;
    0xe6 DUPN            0 -> 1,  3,     DEEP_STACK;
    0xe7 SWAPN           0 -> 0,  3,     DEEP_STACK;
    0xe8 EXCHANGE        0 -> 0,  3,     DEEP_STACK;
    0xf0 CREATE          3 -> 1,  32000, NEW_FRAME.bits(160);
    0xf1 CALL            7 -> 1,  40,    NEW_FRAME.bits(1).writes_range(5, 6);
    0xf2 CALLCODE        7 -> 1,  40,    NEW_FRAME.bits(1).writes_range(5, 6);
    0xf3 RETURN          2 -> 0,  0,     EXIT;
    0xf4 DELEGATECALL    6 -> 1,  40,    NEW_FRAME.bits(1).writes_range(4, 5);
    0xf5 CREATE2         4 -> 1,  32000, NEW_FRAME.bits(160);
    0xfa STATICCALL      6 -> 1,  700,   NEW_FRAME.bits(1).writes_range(4, 5);
    0xfd REVERT          2 -> 0,  0,     EXIT;
    0xfe INVALID         0 -> 0,  0,     CONTROL;
    0xff SELFDESTRUCT    1 -> 0,  0,     EXIT;
}
