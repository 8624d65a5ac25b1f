//! Range and type analysis: for each value, the item types that it can have and the range of its
//! integer.
//!
//! Nothing is assumed from the declared type of a parameter, a field or a syscall's result. Facts
//! come only from the operation that produced a value, and from the tests that it has passed.

use pila_neo_format::{Dialect, ItemType};

use super::range::Range;
use crate::ir::{
    BlockId, Const, Dominators, Exit, External, Function, Inst, Op, Prim, Value, Width,
};

/// A set of item types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kinds(u16);

impl Kinds {
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const BYTES: Self = Self(8);
    pub const BUFFER: Self = Self(16);
    pub const LIST: Self = Self(32 | 64);
    pub const COMPOUND: Self = Self(32 | 64 | 128);
    pub const ANY: Self = Self(511);
    /// The types that arithmetic always accepts.
    pub const NUMBER: Self = Self(2 | 4);
    /// The immutable types that have bytes.
    pub const PRIMITIVE: Self = Self(2 | 4 | 8);

    pub fn of(kind: ItemType) -> Self {
        match kind {
            ItemType::Any => Self::NULL,
            ItemType::Boolean => Self::BOOLEAN,
            ItemType::Integer => Self::INTEGER,
            ItemType::ByteString => Self::BYTES,
            ItemType::Buffer => Self::BUFFER,
            ItemType::Array => Self(32),
            ItemType::Struct => Self(64),
            ItemType::Map => Self(128),
            ItemType::Pointer | ItemType::InteropInterface => Self(256),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        self.and(other.others())
    }

    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    fn others(self) -> Self {
        Self(Self::ANY.0 & !self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub kinds: Kinds,
    /// The range of the integer that arithmetic would read, whatever the item's type.
    pub range: Range,
    /// Whether a comparison has read the value without faulting, so that arithmetic will not fault
    /// on it either.
    pub was_compared: bool,
}

impl Fact {
    const NEVER: Self = Self { kinds: Kinds(0), range: Range::EMPTY, was_compared: true };
    const TRUTH: Self = Self::new(Kinds::BOOLEAN, Range::new(0, 1));

    const fn new(kinds: Kinds, range: Range) -> Self {
        Self { kinds, range, was_compared: false }
    }

    const fn of(kinds: Kinds) -> Self {
        Self::new(kinds, Range::ALL)
    }

    pub fn of_constant(constant: &Const) -> Self {
        let small = constant.as_integer().and_then(|it| i128::try_from(it).ok());
        let kinds = match constant {
            Const::Null => Kinds::NULL,
            Const::Bool(_) => Kinds::BOOLEAN,
            Const::Int(_) => Kinds::INTEGER,
            Const::Bytes(_) => Kinds::BYTES,
        };
        Self::new(kinds, small.map_or(Range::ALL, Range::exactly))
    }

    pub fn is(self, kinds: Kinds) -> bool {
        self.kinds.or(kinds) == kinds
    }

    pub fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.and(kinds) != Kinds(0)
    }

    pub fn is_number(self) -> bool {
        self.was_compared || self.is(Kinds::NUMBER)
    }

    /// What a branch on the value would find, if that is certain.
    pub fn truth(self) -> Option<bool> {
        if self.is(Kinds::COMPOUND) || (self.is_number() && !self.range.contains(0)) {
            return Some(true);
        }
        (self.is(Kinds::NULL) || (self.is(Kinds::NUMBER) && self.range.single() == Some(0)))
            .then_some(false)
    }

    /// The answer of a test, if it is the same for all arguments with these facts.
    pub fn decide(op: &Op, args: &[Self], dialect: Dialect) -> Option<bool> {
        match (op, args) {
            (&Op::IsType(kind), [item]) if !item.may_be(Kinds::of(kind)) => Some(false),
            (&Op::IsType(kind), [item]) => {
                (kind != ItemType::Pointer && item.is(Kinds::of(kind))).then_some(true)
            }
            (Op::Prim(Prim::IsNull), [item])
                if item.is(Kinds::COMPOUND)
                    || (dialect == Dialect::N3 && !item.may_be(Kinds::NULL)) =>
            {
                Some(false)
            }
            (Op::Prim(Prim::IsNull), [item]) => item.is(Kinds::NULL).then_some(true),
            (&Op::Prim(prim), [a, b]) if prim.is_comparison() && a.is_number() && b.is_number() => {
                a.range.decide(prim, b.range)
            }
            _ => None,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            kinds: self.kinds.or(other.kinds),
            range: self.range.union(other.range),
            was_compared: self.is_number() && other.is_number(),
        }
    }
}

/// What taking a branch proves about a value.
#[derive(Clone, Copy)]
enum Test {
    Is(Kinds),
    Compares(Prim, Value),
    Truth(bool),
}

pub(crate) struct Facts {
    pub dominators: Dominators,
    dialect: Dialect,
    facts: Vec<Fact>,
    /// For each value, tests that hold in a given block and the blocks that it dominates.
    tests: Vec<Vec<(BlockId, Test)>>,
    /// For each block, the tests that hold on the edges to its two targets.
    shown: Vec<[Vec<(Value, Test)>; 2]>,
}

/// Keeps a long `switch` from taking quadratic time.
const MAX_TESTS: usize = 24;

impl Facts {
    pub fn new(function: &Function, dialect: Dialect) -> Self {
        let count = function.value_count();
        let facts = (0..count)
            .map(|it| function.constant(Value(it)).map_or(Fact::NEVER, Fact::of_constant));
        let dominators = Dominators::new(function);
        let tests = vec![Vec::new(); count];
        let mut this =
            Self { dominators, dialect, facts: facts.collect(), tests, shown: Vec::new() };
        let definitions = function.definitions();
        this.shown = (function.blocks.iter())
            .map(|block| {
                [true, false].map(|truth| this.shown_by(function, &definitions, &block.exit, truth))
            })
            .collect();
        for (id, edges) in this.dominators.predecessors.iter().enumerate() {
            let &[(from, index)] = &edges[..] else { continue };
            for &(value, test) in &this.shown[from.0][index] {
                if this.tests[value.0].len() < MAX_TESTS && function.constant(value).is_none() {
                    this.tests[value.0].push((BlockId(id), test));
                }
            }
        }
        function.params().iter().for_each(|param| this.facts[param.0] = Fact::of(Kinds::ANY));
        let mut round = 0;
        while this.propagate(function, round) {
            round += 1;
        }
        this
    }

    fn shown_by(
        &self,
        function: &Function,
        definitions: &[Option<(BlockId, usize)>],
        exit: &Exit,
        truth: bool,
    ) -> Vec<(Value, Test)> {
        let &Exit::Branch(condition, _) = exit else { return Vec::new() };
        let mut tests = vec![(condition, Test::Truth(truth))];
        let Some((block, index)) = definitions[condition.0] else { return tests };
        let Inst { op, args, .. } = &function.blocks[block.0].insts[index];
        let is = |kinds: Kinds| (args[0], Test::Is(if truth { kinds } else { kinds.others() }));
        match *op {
            Op::Prim(Prim::IsNull) if self.dialect == Dialect::N3 => tests.push(is(Kinds::NULL)),
            // Pointers and interop items share a kind, so a failed test for one of them proves
            // nothing.
            Op::IsType(kind) if truth || Kinds::of(kind) != Kinds(256) => {
                tests.push(is(Kinds::of(kind)))
            }
            Op::Prim(Prim::Within) if truth => {
                tests.push((args[0], Test::Compares(Prim::Ge, args[1])));
                tests.push((args[0], Test::Compares(Prim::Lt, args[2])));
            }
            Op::Prim(prim) if prim.is_comparison() => {
                let holding = if truth { Some(prim) } else { prim.negated() };
                tests.extend(holding.map(|it| (args[0], Test::Compares(it, args[1]))));
                tests.extend(
                    holding
                        .and_then(Prim::mirrored)
                        .map(|it| (args[1], Test::Compares(it, args[0]))),
                );
            }
            _ => {}
        }
        tests
    }

    /// One iteration over the function. Returns whether any fact grew.
    fn propagate(&mut self, function: &Function, round: usize) -> bool {
        let mut has_changed = false;
        for (id, block) in function.blocks.iter().enumerate() {
            let edges = &self.dominators.predecessors[id];
            let is_loop = edges.iter().any(|edge| edge.0.0 >= id);
            for (position, param) in block.params.iter().enumerate() {
                let old = self.facts[param.0];
                let mut new = edges.iter().fold(old, |fact, &(from, index)| {
                    let arg = function.blocks[from.0].exit.targets()[index].args[position];
                    fact.union(self.on_edge(arg, (from, index)))
                });
                if is_loop && round > 1 && !old.range.is_empty() {
                    new.range = old.range.widened(new.range);
                }
                has_changed |= new != old;
                self.facts[param.0] = new;
            }
            for inst in &block.insts {
                let Some(result) = inst.result else { continue };
                let old = self.facts[result.0];
                let new = old.union(self.result_of(inst, BlockId(id)));
                has_changed |= new != old;
                self.facts[result.0] = new;
            }
            if let Exit::Guard(exception, _) = block.exit {
                self.facts[exception.0] = Fact::of(Kinds::ANY);
            }
        }
        has_changed
    }

    fn refine(&self, fact: Fact, test: Test) -> Fact {
        let zero = Range::exactly(0);
        match test {
            Test::Is(kinds) => Fact { kinds: fact.kinds.and(kinds), ..fact },
            Test::Truth(truth) if fact.is(Kinds::NUMBER) => Fact {
                range: fact.range.given(if truth { Prim::NumNe } else { Prim::NumEq }, zero),
                ..fact
            },
            Test::Truth(_) => fact,
            Test::Compares(prim, other) => Fact {
                kinds: if self.dialect == Dialect::N3 {
                    fact.kinds.and(Kinds::PRIMITIVE)
                } else {
                    fact.kinds
                },
                range: fact.range.given(prim, self.facts[other.0].range),
                was_compared: true,
            },
        }
    }

    /// What holds for `value` throughout `block`.
    pub fn at(&self, value: Value, block: BlockId) -> Fact {
        let Some(&fact) = self.facts.get(value.0) else { return Fact::of(Kinds::ANY) };
        let tests = self.tests[value.0].iter().filter(|it| self.dominators.dominates(it.0, block));
        tests.fold(fact, |fact, test| self.refine(fact, test.1))
    }

    /// What holds for `value` on the edge from a block to its target with this index.
    pub fn on_edge(&self, value: Value, (from, index): (BlockId, usize)) -> Fact {
        let tests = self.shown[from.0][index].iter().filter(|test| test.0 == value);
        tests.fold(self.at(value, from), |fact, test| self.refine(fact, test.1))
    }

    fn result_of(&self, inst: &Inst, block: BlockId) -> Fact {
        use Prim::*;
        let arg = |index: usize| self.at(inst.args[index], block);
        let integer = |range: Range| Fact::new(Kinds::INTEGER, range);
        // Legacy has one type for all bytes, and its null is one of them.
        let bytes =
            |kinds: Kinds| Fact::of(if self.dialect == Dialect::N3 { kinds } else { Kinds::BYTES });
        match inst.op {
            Op::Prim(Not | BoolAnd | BoolOr | Within | Equal | IsNull | HasKey) => Fact::TRUTH,
            Op::Prim(LtOrFalse | LeOrFalse | GtOrFalse | GeOrFalse) => Fact::TRUTH,
            Op::Prim(NumEq | NumNe | Lt | Le | Gt | Ge) | Op::Fits(_) | Op::IsType(_) => {
                Fact::TRUTH
            }
            Op::Prim(Cat | Substr | Left | Right | NewBuffer) => bytes(Kinds::BUFFER),
            Op::Prim(Keys | Values) | Op::NewArray(_) => Fact::of(Kinds::of(ItemType::Array)),
            Op::Prim(NewMap) => Fact::of(Kinds::of(ItemType::Map)),
            Op::Prim(PickItem) if arg(0).is(Kinds::PRIMITIVE.or(Kinds::BUFFER)) => {
                integer(Range::new(0, 255))
            }
            Op::ByteAt => integer(Range::new(0, 255)),
            Op::Prim(PickItem | PopItem) => Fact::of(Kinds::ANY),
            Op::Prim(Size) => integer(Range::SIZES),
            Op::Prim(prim) => {
                let ranges: Vec<_> = (0..inst.args.len()).map(|index| arg(index).range).collect();
                let is_reached = !ranges.iter().any(|range| range.is_empty());
                let result =
                    integer(if is_reached { Range::of(prim, &ranges) } else { Range::EMPTY });
                // A shift by zero leaves its operand unchanged, whatever its type.
                let may_pass = matches!(prim, Shl | Shr) && ranges[1].contains(0);
                Fact {
                    kinds: if may_pass { result.kinds.or(arg(0).kinds) } else { result.kinds },
                    ..result
                }
            }
            Op::Wrap(width) if arg(0).range.is_within(width) => integer(arg(0).range),
            Op::Wrap(width) => integer(width.into()),
            Op::Convert(ItemType::Integer) if self.dialect == Dialect::Legacy => {
                integer(arg(0).range)
            }
            Op::Convert(_) if self.dialect == Dialect::Legacy => Fact::of(Kinds::ANY),
            Op::Convert(kind) => Fact {
                kinds: Kinds::of(kind).or(arg(0).kinds.and(Kinds::NULL)),
                range: if kind == ItemType::Integer { arg(0).range } else { Range::ALL },
                was_compared: false,
            },
            Op::IntegerOrZero => integer(Range::ALL),
            Op::Keep => arg(0),
            Op::Pack(kind) => Fact::of(Kinds::of(kind)),
            Op::CopyStruct => Fact::of(Kinds::of(ItemType::Struct)),
            Op::External(ref external) if self.dialect == Dialect::N3 => of_external(external),
            _ => Fact::of(Kinds::ANY),
        }
    }

    /// Whether the instruction can be removed if its result is unused.
    pub fn is_droppable(&self, function: &Function, inst: &Inst, block: BlockId) -> bool {
        use Prim::*;
        let effects = inst.op.effects();
        if effects.writes || inst.is_optional || !effects.faults {
            return !effects.writes;
        }
        let arg = |index: usize| self.at(inst.args[index], block);
        let all = |test: &dyn Fn(Fact) -> bool| (0..inst.args.len()).all(|index| test(arg(index)));
        let has_bytes = Kinds::PRIMITIVE.or(Kinds::BUFFER);
        let is_short = |index: usize| {
            function.constant(inst.args[index]).is_some()
                || !arg(index).may_be(Kinds::BYTES.or(Kinds::LIST))
        };
        match inst.op {
            Op::Prim(Div | Mod) if arg(1).range.contains(0) => false,
            Op::Prim(Shl | Shr) if !arg(1).range.is_within(Range::new(0, 64)) => false,
            Op::Prim(Add | Sub | Mul | Div | Shl | Negate | Abs) => {
                all(&|it| it.is_number() && it.range.is_bounded())
            }
            Op::Prim(Mod | Shr | And | Or | Xor | Invert | Sign | Min | Max | Within) => {
                all(&Fact::is_number)
            }
            Op::Prim(NumEq | NumNe | Lt | Le | Gt | Ge) | Op::Wrap(_) | Op::Fits(_) => {
                all(&Fact::is_number)
            }
            Op::Prim(Not | BoolAnd | BoolOr) => {
                all(&|it| it.is_number() || !it.may_be(Kinds::BYTES))
            }
            Op::Prim(Assert | AssertMessage) => {
                arg(0).is(Kinds::COMPOUND) || (arg(0).is_number() && !arg(0).range.contains(0))
            }
            Op::Prim(Equal) => is_short(0) && is_short(1),
            Op::CopyStruct => arg(0).is(Kinds::LIST),
            Op::Prim(Size) => arg(0).is(has_bytes.or(Kinds::COMPOUND)),
            Op::Prim(NewBuffer) | Op::NewArray(_) => {
                arg(0).is_number() && arg(0).range.is_within(Range::new(0, 1024))
            }
            Op::Convert(ItemType::Integer) | Op::IntegerOrZero => arg(0).is_number(),
            Op::Convert(ItemType::ByteString | ItemType::Buffer) => {
                arg(0).is(has_bytes.or(Kinds::NULL))
            }
            _ => false,
        }
    }
}

/// The known result types of N3's own syscalls.
fn of_external(external: &External) -> Fact {
    match (external.service(), external.computation()) {
        (Some("Storage.Get" | "Storage.Local.Get"), _) => Fact::of(Kinds::BYTES.or(Kinds::NULL)),
        (Some("Runtime.CheckWitness" | "Iterator.Next" | "Crypto.CheckSig"), _) => Fact::TRUTH,
        (Some("Runtime.GetExecutingScriptHash"), _) => Fact::of(Kinds::BYTES),
        (Some("Runtime.GetTime"), _) => Fact::new(Kinds::INTEGER, Width::unsigned(64).into()),
        (Some("Storage.GetContext" | "Storage.GetReadOnlyContext" | "Storage.AsReadOnly"), _)
        | (Some("Storage.Find" | "Storage.Local.Find"), _) => {
            Fact::of(Kinds::of(ItemType::InteropInterface))
        }
        (_, Some("itoa" | "serialize" | "sha256" | "ripemd160" | "keccak256")) => {
            Fact::of(Kinds::BYTES)
        }
        _ => Fact::of(Kinds::ANY),
    }
}
