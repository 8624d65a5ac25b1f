//! Local rewrites: constant folding, algebraic identities, tests that the range analysis decides,
//! and common subexpressions.

use std::collections::HashMap;

use pila_neo_format::{Dialect, Hash, ItemType, MethodToken};

use super::{
    facts::{Fact, Facts, Kinds},
    range::Range,
};
use crate::ir::{
    Aliases, BlockId, Const, Exit, External, Function, Inst, Op, Prim, Value, fold, patch_buffer,
};

enum Outcome {
    Same,
    Rewritten,
    /// The instruction is removed, and its result replaced by this value.
    Is(Value),
}

/// Two equal reads give the same result only within one epoch: a stretch of code with no write and
/// no join.
#[derive(Clone, Copy, Default)]
struct Epochs {
    items: usize,
    statics: usize,
}

struct Simplifier<'a> {
    function: &'a mut Function,
    dialect: Dialect,
    facts: Facts,
    use_counts: Vec<usize>,
    aliases: Aliases,
    definitions: HashMap<Value, (Op, Vec<Value>)>,
    known: HashMap<(Op, Vec<Value>, usize), (BlockId, Value)>,
    /// For each copy of a struct, the original and the epoch in which it was copied.
    copies: HashMap<Value, (Value, usize)>,
    last_epoch: usize,
    block: BlockId,
    /// The block's instructions so far.
    kept: Vec<Inst>,
    has_changed: bool,
}

/// Whether it changed anything.
pub(super) fn run(function: &mut Function, dialect: Dialect) -> bool {
    let facts = Facts::new(function, dialect);
    let order = facts.dominators.preorder.clone();
    let mut exits = vec![Epochs::default(); function.blocks.len()];
    let mut this = Simplifier {
        use_counts: function.use_counts(),
        function,
        dialect,
        facts,
        aliases: Aliases::default(),
        definitions: HashMap::new(),
        known: HashMap::new(),
        copies: HashMap::new(),
        last_epoch: 0,
        block: BlockId(0),
        kept: Vec::new(),
        has_changed: false,
    };
    for id in order {
        let mut epochs = match this.facts.dominators.predecessors[id.0][..] {
            [(from, index)]
                if index == 0 || !matches!(this.function.blocks[from.0].exit, Exit::Guard(..)) =>
            {
                exits[from.0]
            }
            _ => Epochs { items: this.new_epoch(), statics: this.new_epoch() },
        };
        this.block = id;
        for inst in std::mem::take(&mut this.function.blocks[id.0].insts) {
            this.visit(inst, &mut epochs);
        }
        this.visit_exit();
        (this.function.blocks[id.0].insts, exits[id.0]) = (std::mem::take(&mut this.kept), epochs);
    }
    this.function.substitute(&this.aliases);
    this.has_changed
}

impl Simplifier<'_> {
    fn new_epoch(&mut self) -> usize {
        self.last_epoch += 1;
        self.last_epoch
    }

    fn fact(&self, value: Value) -> Fact {
        self.facts.at(value, self.block)
    }

    /// The simplest equivalent of `value` in this block.
    fn best(&mut self, value: Value) -> Value {
        let value = self.aliases.resolve(value);
        let fact = self.fact(value);
        let constant = match fact.range.single() {
            _ if self.function.constant(value).is_some() => return value,
            Some(number) if fact.kinds == Kinds::INTEGER => Const::from(number),
            Some(number) if fact.kinds == Kinds::BOOLEAN => Const::from(number != 0),
            _ => return value,
        };
        self.has_changed = true;
        self.function.intern(constant)
    }

    fn visit(&mut self, mut inst: Inst, epochs: &mut Epochs) {
        inst.args.iter_mut().for_each(|arg| *arg = self.best(*arg));
        if inst.op == Op::Prim(Prim::SetItem)
            && self
                .kept
                .last_mut()
                .is_some_and(|last| patch_buffer(self.function, last, &inst.args))
        {
            self.has_changed = true;
            return;
        }
        let outcome = match self.rewrite(&mut inst, *epochs) {
            Outcome::Is(value) => Outcome::Is(value),
            other => self.repeated(&inst, epochs).map_or(other, Outcome::Is),
        };
        self.has_changed |= !matches!(outcome, Outcome::Same);
        match (outcome, inst.result) {
            (Outcome::Is(value), Some(result)) => self.aliases.add(result, value),
            (_, result) => {
                if inst.op == Op::CopyStruct {
                    self.copies.extend(result.map(|it| (it, (inst.args[0], epochs.items))));
                }
                self.definitions
                    .extend(result.map(|it| (it, (inst.op.clone(), inst.args.clone()))));
                self.kept.push(inst);
            }
        }
    }

    /// The result of an earlier, equivalent instruction.
    fn repeated(&mut self, inst: &Inst, epochs: &mut Epochs) -> Option<Value> {
        let effects = inst.op.effects();
        let epoch = match inst.op {
            // Legacy keeps its statics in an array, and storing a Struct there copies it.
            Op::StoreStatic(_)
                if self.dialect == Dialect::Legacy
                    && self.fact(inst.args[0]).may_be(Kinds::of(ItemType::Struct)) =>
            {
                epochs.statics = self.new_epoch();
                return None;
            }
            Op::StoreStatic(id) => {
                self.known.insert(
                    (Op::LoadStatic(id), Vec::new(), epochs.statics),
                    (self.block, inst.args[0]),
                );
                return None;
            }
            _ if effects.writes => {
                epochs.items = self.new_epoch();
                if matches!(inst.op, Op::Call(_)) {
                    epochs.statics = self.new_epoch();
                }
                return None;
            }
            // A syscall's result may be a new compound, and the tests are cheaper to repeat than to
            // keep.
            Op::External(_) | Op::Prim(Prim::IsNull) | Op::IsType(_) => return None,
            _ if inst.op.allocates() => return None,
            Op::LoadStatic(_) => epochs.statics,
            _ if effects.reads => epochs.items,
            _ => 0,
        };
        let key = (inst.op.clone(), inst.args.clone(), epoch);
        let earlier =
            self.known.get(&key).filter(|it| self.facts.dominators.dominates(it.0, self.block));
        if earlier.is_none() && !inst.is_optional {
            self.known.insert(key, (self.block, inst.result?));
            return None;
        }
        earlier.map(|it| it.1)
    }

    fn is(&mut self, constant: impl Into<Const>) -> Outcome {
        Outcome::Is(self.function.intern(constant))
    }

    /// Makes the last instruction removable if it defines `value`. The next instruction will have
    /// the same faults.
    fn absorb(&mut self, value: Value) -> bool {
        let last = self.kept.last_mut().filter(|last| last.result == Some(value));
        last.map(|last| last.is_optional = true).is_some()
    }

    fn rewrite(&mut self, inst: &mut Inst, epochs: Epochs) -> Outcome {
        let constants: Option<Vec<_>> =
            inst.args.iter().map(|&arg| self.function.constant(arg)).collect();
        if let Some(constant) = constants.and_then(|args| fold(&inst.op, &args, self.dialect)) {
            return self.is(constant);
        }
        if let Op::Prim(prim) = inst.op
            && let Some(mirrored) = prim.mirrored()
            && self.function.constant(inst.args[0]).is_some()
            && self.function.constant(inst.args[1]).is_none()
        {
            inst.args.swap(0, 1);
            inst.op = mirrored.into();
        }
        let Some(&first) = inst.args.first() else { return Outcome::Same };
        let facts: Vec<_> = inst.args.iter().map(|&arg| self.fact(arg)).collect();
        if let Some(answer) = Fact::decide(&inst.op, &facts, self.dialect) {
            return self.is(answer);
        }
        let fact = facts[0];
        let is_n3 = self.dialect == Dialect::N3;
        match inst.op {
            Op::Wrap(width) if fact.is(Kinds::INTEGER) && fact.range.is_within(width) => {
                Outcome::Is(first)
            }
            Op::Fits(width) if fact.is_number() && fact.range.is_within(width) => self.is(true),
            Op::Convert(kind) if is_n3 && fact.is(Kinds::of(kind).or(Kinds::NULL)) => {
                Outcome::Is(first)
            }
            Op::IntegerOrZero if fact.is(Kinds::NULL) => self.is(0),
            Op::IntegerOrZero if !fact.may_be(Kinds::NULL) => {
                replace(inst, Op::Convert(ItemType::Integer), vec![first])
            }
            Op::Prim(Prim::PickItem | Prim::Size) | Op::CopyStruct => {
                self.read_original(inst, Kinds::LIST, epochs)
            }
            Op::External(ref external) if external.computation() == Some("serialize") => {
                self.read_original(inst, Kinds::of(ItemType::Struct), epochs)
            }
            Op::NewArray(kind) => match self.function.small_constant(first) {
                Some(length @ 0..=16) => {
                    let item = self.function.intern(Const::default_of(kind));
                    replace(inst, Op::Pack(ItemType::Array), vec![item; length as usize])
                }
                _ => Outcome::Same,
            },
            Op::External(ref external) => match (&**external, self.function.constant(first)) {
                (&External::Method { ref name, call_flags }, Some(Const::Bytes(hash))) => {
                    let Ok(hash) = hash[..].try_into().map(Hash) else { return Outcome::Same };
                    let args = inst.args[1..].to_vec();
                    let has_result = inst.result.is_some();
                    let token = MethodToken {
                        hash,
                        method: name.clone(),
                        parameter_count: args.len() as u16,
                        has_result,
                        call_flags,
                    };
                    replace(inst, External::Token(token), args)
                }
                _ => Outcome::Same,
            },
            Op::Prim(Prim::Within)
                if self
                    .function
                    .small_constant(inst.args[1])
                    .is_some_and(|low| low <= fact.range.low && fact.range.low > i128::MIN) =>
            {
                replace(inst, Prim::Lt, vec![first, inst.args[2]])
            }
            Op::Prim(Prim::Not) => self.rewrite_not(inst),
            Op::Prim(prim) if inst.args.len() == 2 => self.rewrite_binary(prim, inst),
            _ => Outcome::Same,
        }
    }

    /// If `inst` reads a copy of a struct, and nothing has been written since it was made, makes it
    /// read the original instead. That must be one of `kinds`.
    fn read_original(&self, inst: &mut Inst, kinds: Kinds, epochs: Epochs) -> Outcome {
        match self.copies.get(&inst.args[0]) {
            Some(&(original, epoch)) if epoch == epochs.items && self.fact(original).is(kinds) => {
                inst.args[0] = original;
                Outcome::Rewritten
            }
            _ => Outcome::Same,
        }
    }

    fn rewrite_not(&mut self, inst: &mut Inst) -> Outcome {
        let operand = inst.args[0];
        match self.definitions.get(&operand).cloned() {
            Some((Op::Prim(Prim::Not), args)) if self.fact(args[0]).is(Kinds::BOOLEAN) => {
                Outcome::Is(args[0])
            }
            Some((Op::Prim(prim), args)) if prim.is_comparison() && self.absorb(operand) => {
                replace(inst, prim.negated().unwrap_or(prim), args)
            }
            _ => Outcome::Same,
        }
    }

    fn rewrite_binary(&mut self, prim: Prim, inst: &mut Inst) -> Outcome {
        use Prim::*;
        let (a, b) = (inst.args[0], inst.args[1]);
        let (left, right) = (self.fact(a), self.fact(b));
        if let Some(strict) = prim.faulting_on_null()
            && !left.may_be(Kinds::NULL)
            && !right.may_be(Kinds::NULL)
        {
            return replace(inst, strict, vec![a, b]);
        }
        let (is_integer, is_truth) = (left.is(Kinds::INTEGER), left.is(Kinds::BOOLEAN));
        let constant = self.function.constant(b).cloned();
        let number =
            constant.as_ref().and_then(Const::as_integer).and_then(|it| i128::try_from(it).ok());
        match (prim, number) {
            (Add | Sub | Or | Xor | Shl | Shr, Some(0)) | (Mul | Div, Some(1)) if is_integer => {
                Outcome::Is(a)
            }
            (And, Some(mask @ 0..0x1_0000_0000_0000_0000))
                if is_integer
                    && mask & (mask + 1) == 0
                    && left.range.is_within(Range::new(0, mask)) =>
            {
                Outcome::Is(a)
            }
            (NumNe | BoolOr, Some(0)) | (NumEq | BoolAnd, Some(1)) if is_truth => Outcome::Is(a),
            (NumEq, Some(0)) | (NumNe, Some(1)) if is_truth => replace(inst, Not, vec![a]),
            // The bytes of a number are true unless it is zero, and null is false.
            (NumEq, Some(0))
                if let Some((Op::IntegerOrZero, item)) = self.definitions.get(&a).cloned()
                    && self.fact(item[0]).is(Kinds::PRIMITIVE.or(Kinds::NULL))
                    && self.use_counts[a.0] == 1
                    && self.absorb(a) =>
            {
                replace(inst, Not, item)
            }
            (Equal, _) if constant == Some(Const::Null) => replace(inst, IsNull, vec![a]),
            (Equal, _) if is_integer && right.is(Kinds::INTEGER) => {
                replace(inst, NumEq, vec![a, b])
            }
            _ => Outcome::Same,
        }
    }

    fn visit_exit(&mut self) {
        let mut exit =
            std::mem::replace(&mut self.function.blocks[self.block.0].exit, Exit::Abort(None));
        exit.map_uses(|value| self.best(value));
        if let Exit::Branch(condition, targets) = &mut exit {
            while let Some((Op::Prim(Prim::Not), args)) = self.definitions.get(condition).cloned() {
                self.absorb(*condition);
                targets.swap(0, 1);
                *condition = args[0];
                self.has_changed = true;
            }
            if self.function.constant(*condition).is_none()
                && let Some(truth) = self.fact(*condition).truth()
            {
                *condition = self.function.intern(truth);
                self.has_changed = true;
            }
        }
        self.function.blocks[self.block.0].exit = exit;
    }
}

fn replace(inst: &mut Inst, op: impl Into<Op>, args: Vec<Value>) -> Outcome {
    inst.op = op.into();
    inst.args = args;
    Outcome::Rewritten
}
