//! Prints the IR as text, for `--ssa` and the snapshot tests.

use std::fmt;

use itertools::Itertools;

use super::{BlockId, Const, Exit, External, Function, Op, Program, Target, Value, Width};

impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Bytes(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
        }
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_signed { 'i' } else { 'u' }, self.bits)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prim(prim) => f.write_str(&format!("{prim:?}").to_lowercase()),
            Self::Wrap(width) => write!(f, "wrap.{width}"),
            Self::Fits(width) => write!(f, "fits.{width}"),
            Self::Convert(kind) => write!(f, "convert.{kind}"),
            Self::IntegerOrZero => f.write_str("integerorzero"),
            Self::Keep => f.write_str("keep"),
            Self::IsType(kind) => write!(f, "istype.{kind}"),
            Self::Pack(kind) => write!(f, "pack.{kind}"),
            Self::NewArray(kind) => write!(f, "newarray.{kind}"),
            Self::CopyStruct => f.write_str("copystruct"),
            Self::Note(note) => write!(f, "note {note:?}"),
            Self::ByteAt => f.write_str("byteat"),
            Self::Load(variable) => write!(f, "load {variable}"),
            Self::Store(variable) => write!(f, "store {variable}"),
            Self::LoadStatic(id) => write!(f, "load {id}"),
            Self::StoreStatic(id) => write!(f, "store {id}"),
            Self::ReserveStatics(count) => write!(f, "statics {count}"),
            Self::Call(id) => write!(f, "call {id}"),
            Self::External(external) => match &**external {
                External::Raw { code, .. } => write!(f, "code {}", const_hex::encode(code)),
                other => write!(f, "external {}", other.name().escape_debug()),
            },
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value =
            |value: &Value| self.constant(*value).map_or(value.to_string(), Const::to_string);
        let list = |values: &[Value]| values.iter().map(value).join(", ");
        let target = |target: &Target| format!("{}({})", target.block, list(&target.args));
        writeln!(f, "{}", self.name.escape_debug())?;
        for (id, block) in self.blocks.iter().enumerate() {
            writeln!(f, "  {}({}):", BlockId(id), list(&block.params))?;
            for inst in &block.insts {
                let result = inst.result.map_or(String::new(), |result| format!("{result} = "));
                writeln!(
                    f,
                    "    {}",
                    format!("{result}{} {}", inst.op, list(&inst.args)).trim_end()
                )?;
            }
            let exit = match &block.exit {
                Exit::Jump(to) => format!("jump {}", target(to)),
                Exit::Branch(condition, [yes, no]) => {
                    format!("if {} then {} else {}", value(condition), target(yes), target(no))
                }
                Exit::Guard(exception, [normal, handler]) => {
                    format!("jump {} or catch {exception} in {}", target(normal), target(handler))
                }
                Exit::Return(result) => format!("return {}", list(result.as_slice())),
                Exit::Throw(item) => format!("throw {}", value(item)),
                Exit::Abort(message) => format!("abort {}", list(message.as_slice())),
            };
            writeln!(f, "    {}", exit.trim_end())?;
        }
        Ok(())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reachable().into_iter().try_for_each(|id| write!(f, "{id} {}", self.functions[id.0]))
    }
}
