//! Removes needless copies of bytes. A `CONVERT` costs as much as four `CAT`s, and most uses do not
//! care whether they get a Buffer or a ByteString.

use std::collections::{HashMap, HashSet};

use pila_neo_format::{Dialect, ItemType};

use super::{
    Stage,
    facts::{Fact, Facts, Kinds},
};
use crate::ir::{
    Aliases, BlockId, Const, Exit, Function, FunctionId, Inst, Op, Origin, Prim, Program, Value,
};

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
        Op::IntegerOrZero => true,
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

/// For each function, and each of its parameters, whether it only reads the bytes of that argument.
pub(super) struct ByteParameters(HashMap<FunctionId, Vec<bool>>);

impl ByteParameters {
    pub fn new(program: &Program) -> Self {
        let mut this = Self(HashMap::new());
        for id in program.reachable() {
            let function = &program.functions[id.0];
            let mut other_uses = function.use_counts();
            for inst in function.insts() {
                for (position, arg) in inst.args.iter().enumerate() {
                    let is_read = reading(inst, position) == Some(Reading::Strict)
                        || this.has(inst, position);
                    other_uses[arg.0] -= usize::from(is_read);
                }
            }
            this.0.insert(id, function.params().iter().map(|it| other_uses[it.0] == 0).collect());
        }
        this
    }

    /// Whether `inst` is a call that passes its argument at `position` for such a parameter.
    pub fn has(&self, inst: &Inst, position: usize) -> bool {
        matches!(inst.op, Op::Call(id) if self.0.get(&id).is_some_and(|it| it[position]))
    }
}

/// Passes constant bytes instead of a Buffer made of them, where nothing ever changes that Buffer.
pub(super) fn pass_constants(program: &mut Program) {
    let readers = ByteParameters::new(program);
    for id in program.reachable() {
        let function = &mut program.functions[id.0];
        let mut constants = HashMap::new();
        for block in &function.blocks {
            for inst in &block.insts {
                for (position, arg) in inst.args.iter().enumerate() {
                    if reading(inst, position).is_none() && !readers.has(inst, position) {
                        constants.remove(arg);
                    }
                }
                if inst.op == Op::Convert(ItemType::Buffer)
                    && matches!(function.constant(inst.args[0]), Some(Const::Bytes(_)))
                {
                    constants.extend(inst.result.map(|buffer| (buffer, inst.args[0])));
                }
            }
            block.exit.uses().for_each(|value| _ = constants.remove(&value));
        }
        let mut aliases = Aliases::default();
        constants.into_iter().for_each(|(buffer, bytes)| aliases.add(buffer, bytes));
        function.substitute(&aliases);
    }
}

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
pub(super) fn run(function: &mut Function, dialect: Dialect, stage: Stage) -> bool {
    let facts = Facts::new(function, dialect);
    let is_stable = unchanging(function, (stage == Stage::Late).then_some(&facts));
    let mut copies = HashMap::<Value, Copy>::new();
    let mut epoch = 0;
    let mut has_changed = false;
    for id in (0..function.blocks.len()).map(BlockId) {
        for index in 0..function.blocks[id.0].insts.len() {
            let mut inst = function.blocks[id.0].insts[index].clone();
            // On N3 a conversion gives null for null, and for nothing else.
            if let (Op::Prim(Prim::IsNull), Dialect::N3) = (&inst.op, dialect)
                && let Some(copy) = copies.get(&inst.args[0]).filter(|it| !it.refuses_null)
            {
                inst.args[0] = copy.source;
                has_changed = true;
            }
            for position in 0..inst.args.len() {
                let value = inst.args[position];
                let (Some(copy), Some(reading)) = (copies.get(&value), reading(&inst, position))
                else {
                    continue;
                };
                let source = match function.constant(copy.source) {
                    Some(constant) => Fact::of_constant(constant),
                    None => facts.at(copy.source, id),
                };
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
                (Op::Prim(Prim::NewBuffer), &[size]) => match function.small_constant(size) {
                    Some(size @ 0..=1) => Some(function.intern(vec![0; size as usize])),
                    _ => None,
                },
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
    let is_stable = unchanging(entry, None);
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
            && is_stable[args[0].0]
        {
            entry.blocks[id].exit = Exit::Return(Some(args[0]));
        }
    }
}

/// For each value, whether it is newly created bytes that are only ever read. `facts` can
/// show that a conversion creates new bytes.
fn unchanging(function: &Function, facts: Option<&Facts>) -> Vec<bool> {
    let mut is_stable = vec![false; function.value_count()];
    for (id, block) in function.blocks.iter().enumerate() {
        for inst in &block.insts {
            for (position, arg) in inst.args.iter().enumerate() {
                is_stable[arg.0] &=
                    reading(inst, position).is_some() || inst.op == Op::Prim(Prim::IsNull);
            }
            let may_be_old = matches!(inst.op, Op::Convert(_))
                && function.constant(inst.args[0]).is_none()
                && facts.is_none_or(|it| {
                    it.at(inst.args[0], BlockId(id)).may_be(Kinds::BUFFER.or(Kinds::LIST))
                });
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
