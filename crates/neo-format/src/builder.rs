//! Writing scripts from Rust, byte for byte as Neo's own tools write them.

use num_bigint::{BigInt, Sign};

use crate::{Dialect, Hash, Hash160, legacy, n3, syscall};

/// A value that a script can push.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Argument {
    /// Null. On Legacy it is pushed as empty bytes.
    Null,
    Boolean(bool),
    Integer(BigInt),
    Bytes(Vec<u8>),
    Array(Vec<Argument>),
    Map(Vec<(Argument, Argument)>),
}

macro_rules! argument_from {
    ($($type:ty => |$value:ident| $argument:expr;)*) => {$(
        impl From<$type> for Argument {
            fn from($value: $type) -> Self {
                $argument
            }
        }
    )*};
}

argument_from! {
    bool => |value| Self::Boolean(value);
    i64 => |value| Self::Integer(value.into());
    BigInt => |value| Self::Integer(value);
    &[u8] => |value| Self::Bytes(value.to_vec());
    &str => |value| Self::Bytes(value.into());
}

impl<const N: usize> From<Hash<N>> for Argument {
    fn from(hash: Hash<N>) -> Self {
        Self::Bytes(hash.0.into())
    }
}

/// Builds a script.
#[derive(Clone, Debug)]
pub struct ScriptBuilder {
    dialect: Dialect,
    bytes: Vec<u8>,
}

impl ScriptBuilder {
    /// An empty script.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, bytes: Vec::new() }
    }

    /// The script.
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// An opcode without an operand.
    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.op_with(opcode, &[])
    }

    /// An opcode, and the bytes after it.
    pub fn op_with(&mut self, opcode: u8, operand: &[u8]) -> &mut Self {
        self.bytes.push(opcode);
        self.bytes.extend(operand);
        self
    }

    /// The shortest code that pushes `value`. On N3, an integer too large for the machine is pushed
    /// as its bytes.
    pub fn push(&mut self, value: impl Into<Argument>) -> &mut Self {
        self.push_argument(&value.into())
    }

    fn push_argument(&mut self, value: &Argument) -> &mut Self {
        match (self.dialect, value) {
            (Dialect::N3, Argument::Null) => self.op(n3::PUSHNULL),
            (Dialect::N3, Argument::Boolean(value)) => {
                self.op(if *value { n3::PUSHT } else { n3::PUSHF })
            }
            (Dialect::Legacy, Argument::Null) => self.op(legacy::PUSH0),
            (Dialect::Legacy, Argument::Boolean(value)) => self.push(i64::from(*value)),
            (_, Argument::Integer(value)) => self.push_integer(value),
            (_, Argument::Bytes(bytes)) => self.push_bytes(bytes),
            (_, Argument::Array(items)) => self.push_array(items),
            (Dialect::N3, Argument::Map(entries)) if entries.is_empty() => self.op(n3::NEWMAP),
            (Dialect::N3, Argument::Map(entries)) => {
                entries.iter().rev().fold(&mut *self, |this, (key, value)| {
                    this.push_argument(value).push_argument(key)
                });
                self.push(entries.len() as i64).op(n3::PACKMAP)
            }
            (Dialect::Legacy, Argument::Map(entries)) => {
                entries.iter().fold(self.op(legacy::NEWMAP), |this, (key, value)| {
                    this.op(legacy::DUP).push_argument(key).push_argument(value).op(legacy::SETITEM)
                })
            }
        }
    }

    fn push_integer(&mut self, value: &BigInt) -> &mut Self {
        let mut bytes = value.to_signed_bytes_le();
        match (self.dialect, i8::try_from(value)) {
            (Dialect::N3, Ok(small @ -1..=16)) => self.op(n3::PUSH0.wrapping_add_signed(small)),
            (Dialect::Legacy, Ok(0)) => self.op(legacy::PUSH0),
            (Dialect::Legacy, Ok(small @ -1..=16)) => {
                self.op((legacy::PUSH1 - 1).wrapping_add_signed(small))
            }
            (Dialect::N3, _) if bytes.len() <= 32 => {
                let size = bytes.len().next_power_of_two();
                bytes.resize(size, if value.sign() == Sign::Minus { 0xff } else { 0 });
                self.op_with(n3::PUSHINT8 + size.ilog2() as u8, &bytes)
            }
            _ => self.push_bytes(&bytes),
        }
    }

    fn push_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        if self.dialect == Dialect::Legacy && bytes.len() <= legacy::PUSHBYTES75.into() {
            return self.op_with(bytes.len() as u8, bytes);
        }
        let first = if self.dialect == Dialect::N3 { n3::PUSHDATA1 } else { legacy::PUSHDATA1 };
        let form = u8::from(bytes.len() > 0xff) + u8::from(bytes.len() > 0xffff);
        self.op_with(first + form, &(bytes.len() as u32).to_le_bytes()[..1 << form])
            .bytes
            .extend(bytes);
        self
    }

    /// Pushes each, so that the first ends up on top.
    pub fn push_all(&mut self, items: &[Argument]) -> &mut Self {
        items.iter().rev().fold(self, Self::push_argument)
    }

    fn push_array(&mut self, items: &[Argument]) -> &mut Self {
        match self.dialect {
            Dialect::N3 if items.is_empty() => self.op(n3::NEWARRAY0),
            Dialect::N3 => self.push_all(items).push(items.len() as i64).op(n3::PACK),
            Dialect::Legacy => self.push_all(items).push(items.len() as i64).op(legacy::PACK),
        }
    }

    /// A `SYSCALL`, by the id of this name.
    pub fn syscall(&mut self, name: &str) -> &mut Self {
        let id = syscall::id(name).to_le_bytes();
        match self.dialect {
            Dialect::N3 => self.op_with(n3::SYSCALL, &id),
            Dialect::Legacy => self.op_with(legacy::SYSCALL, &[&[4], &id[..]].concat()),
        }
    }

    /// Calls a method as a wallet would: on N3 with all call flags, and on Legacy by passing its
    /// name and an array to the contract's entry point.
    pub fn call(&mut self, contract: Hash160, method: &str, arguments: &[Argument]) -> &mut Self {
        const ALL_CALL_FLAGS: i64 = 15;
        self.push_array(arguments);
        match self.dialect {
            Dialect::N3 => self
                .push(ALL_CALL_FLAGS)
                .push(method)
                .push(contract)
                .syscall("System.Contract.Call"),
            Dialect::Legacy => self.push(method).op_with(legacy::APPCALL, &contract.0),
        }
    }
}
