//! Removes needless copies of bytes. A `CONVERT` costs as much as four `CAT`s, and most uses do not
//! care whether they get a Buffer or a ByteString.

use std::collections::{HashMap, HashSet};

use pila_neo_format::{Dialect, ItemType};

use super::facts::{Facts, Kinds};
use crate::ir::{BlockId, Const, Exit, Function, Inst, Op, Origin, Prim, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// The use reads the item's bytes, and faults on a compound just as `CONVERT` does.
    Strict,
    /// The use would also accept a compound.
    Loose,
}

/// How `inst` uses its argument at `position`, if it only reads its bytes and keeps no reference to
/// it.
pub(super) fn reading(inst: &Inst, position: usize) -> Option<Reading> {
    use Prim::*;
    let is_strict = match &inst.op {
        Op::Prim(Size | PickItem) | Op::ByteAt if position == 0 => return Some(Reading::Loose),
        Op::Prim(Cat) | Op::Convert(ItemType::ByteString | ItemType::Integer) => true,
        Op::Prim(Substr | Left | Right) => position == 0,
        Op::Prim(MemCopy) => position == 2,
        Op::External(external) => match (external.service(), external.computation()) {
            (Some("Storage.Get" | "Storage.Put" | "Storage.Delete"), _) => position > 0,
            (Some("Storage.Find"), _) => position == 1,
            (Some("Storage.Local.Find"), _) => position == 0,
            (Some("Storage.Local.Get" | "Storage.Local.Put" | "Storage.Local.Delete"), _) => true,
            (Some("Runtime.CheckWitness" | "Runtime.Log" | "Crypto.CheckSig"), _) => true,
            (_, Some(method)) => {
                position == 0 && (method.starts_with("base") || BYTE_METHODS.contains(&method))
            }
            _ => false,
        },
        _ => false,
    };
    is_strict.then_some(Reading::Strict)
}

const BYTE_METHODS: [&str; 9] = [
    "sha256",
    "ripemd160",
    "keccak256",
    "murmur32",
    "deserialize",
    "jsonDeserialize",
    "atoi",
    "hexEncode",
    "memorySearch",
];

/// An instruction whose result has the bytes of `source`.
struct Copy {
    source: Value,
    at: (BlockId, usize),
    /// The number of writes before the instruction.
    epoch: usize,
    /// `CAT`, unlike `CONVERT`, faults on null.
    refuses_null: bool,
}

/// Whether it changed anything.
pub(super) fn run(function: &mut Function, dialect: Dialect) -> bool {
    let facts = Facts::new(function, dialect);
    let is_stable = unchanging(function);
    let mut copies = HashMap::<Value, Copy>::new();
    let mut epoch = 0;
    let mut has_changed = false;
    for id in (0..function.blocks.len()).map(BlockId) {
        for index in 0..function.blocks[id.0].insts.len() {
            let mut inst = function.blocks[id.0].insts[index].clone();
            for position in 0..inst.args.len() {
                let value = inst.args[position];
                let (Some(copy), Some(reading)) = (copies.get(&value), reading(&inst, position))
                else {
                    continue;
                };
                let source = facts.at(copy.source, id);
                let keeps_bytes = |it: Value| {
                    function.constant(it).is_some()
                        || is_stable[it.0]
                        || !facts.at(it, id).may_be(Kinds::BUFFER)
                };
                let is_near = copy.at.0 == id && copy.epoch == epoch;
                let faults_alike = reading == Reading::Strict
                    && (!copy.refuses_null || inst.op == Op::Prim(Prim::Cat));
                let has_bytes = source.is(Kinds::PRIMITIVE.or(Kinds::BUFFER).or(Kinds::NULL));
                if (is_near || (keeps_bytes(value) && keeps_bytes(copy.source)))
                    && (has_bytes || faults_alike)
                {
                    let is_safe_copy = has_bytes && !source.may_be(Kinds::NULL);
                    function.blocks[copy.at.0.0].insts[copy.at.1].is_optional |=
                        is_safe_copy || (is_near && faults_alike);
                    inst.args[position] = copy.source;
                    has_changed = true;
                }
            }
            has_changed |= join_constants(function, &mut inst, dialect);
            let is_empty = |value: Value| matches!(function.constant(value), Some(Const::Bytes(it)) if it.is_empty());
            let source = match (&inst.op, &inst.args[..]) {
                // Converting a Buffer to a Buffer returns the same object, so changes show through
                // both values.
                (Op::Convert(ItemType::ByteString | ItemType::Buffer), &[source]) => Some(source),
                (Op::Prim(Prim::Cat), &[empty, source] | &[source, empty]) if is_empty(empty) => {
                    Some(source)
                }
                _ => None,
            };
            if let (Some(source), Some(result)) = (source, inst.result) {
                let refuses_null = inst.op == Op::Prim(Prim::Cat);
                copies.insert(result, Copy { source, at: (id, index), epoch, refuses_null });
            }
            let effects = inst.op.effects();
            epoch += usize::from(effects.writes || effects.throws);
            function.blocks[id.0].insts[index] = inst;
        }
    }
    has_changed
}

/// Lets an entry point return the result of one of `calls` as the Buffer that `SUBSTR` produces, as
/// nccs does. Converting it would cost twice as much as the rest of such a method.
pub(super) fn return_slices(entry: &mut Function, calls: &HashSet<Origin>) {
    let definitions = entry.definitions();
    let made_by = |entry: &Function, value: Value| {
        definitions[value.0].map(|(block, index)| entry.blocks[block.0].insts[index].clone())
    };
    for id in 0..entry.blocks.len() {
        if let Exit::Return(Some(result)) = entry.blocks[id].exit
            && let Some(Inst { op: Op::Convert(ItemType::ByteString), args, origin, .. }) =
                made_by(entry, result)
            && calls.contains(&origin)
            && made_by(entry, args[0]).is_some_and(|it| it.op == Op::Prim(Prim::Substr))
            && unchanging(entry)[args[0].0]
        {
            entry.blocks[id].exit = Exit::Return(Some(args[0]));
        }
    }
}

/// For each value, whether it is newly created bytes that are only ever read.
fn unchanging(function: &Function) -> Vec<bool> {
    let mut is_stable = vec![false; function.value_count()];
    for block in &function.blocks {
        for inst in &block.insts {
            for (position, arg) in inst.args.iter().enumerate() {
                is_stable[arg.0] &=
                    reading(inst, position).is_some() || inst.op == Op::Prim(Prim::IsNull);
            }
            let may_be_old =
                matches!(inst.op, Op::Convert(_)) && function.constant(inst.args[0]).is_none();
            inst.result.inspect(|result| is_stable[result.0] = inst.op.allocates() && !may_be_old);
        }
        block.exit.uses().for_each(|value| is_stable[value.0] = false);
    }
    is_stable
}

/// Folds an operation on constant bytes. Returns whether it could.
fn join_constants(function: &mut Function, inst: &mut Inst, dialect: Dialect) -> bool {
    let bytes = |index: usize| function.constant(inst.args[index])?.as_bytes(dialect);
    let count = |index: usize| usize::try_from(function.small_constant(inst.args[index])?).ok();
    let result = || match inst.op {
        Op::Prim(Prim::Cat) => Some([bytes(0)?, bytes(1)?].concat()).filter(|it| it.len() < 256),
        Op::Prim(Prim::Substr) => Some(bytes(0)?.get(count(1)?..)?.get(..count(2)?)?.to_vec()),
        Op::Prim(Prim::Left) => Some(bytes(0)?.get(..count(1)?)?.to_vec()),
        _ => None,
    };
    let Some(result) = result() else { return false };
    inst.op = Op::Convert(ItemType::Buffer);
    inst.args = vec![function.intern(result)];
    true
}
