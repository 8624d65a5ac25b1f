//! IL's fixed-width arithmetic on NeoVM's unbounded integers.
//!
//! The low bits of a sum or a product are right whatever the high bits of its operands are. So a
//! result is wrapped only when something needs its exact value, and one wrap serves a whole
//! expression.

use super::{
    entry::{Entry, mismatch},
    method::MethodTranslator,
};
use crate::{
    dotnet::read::il::Instruction,
    error::{Result, fail},
    front::NO_FLOATS,
    ir::{Builder, Op, Prim, Value, Width},
};

/// An `int32` or `int64` on IL's stack. Its low bits are right, and the flags say whether it is
/// already exact as a signed or an unsigned number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Int {
    pub value: Value,
    pub is_long: bool,
    pub is_signed: bool,
    pub is_unsigned: bool,
    /// An upper bound on the unwrapped value's size in bits.
    pub bits: u32,
}

/// A value is wrapped before it grows beyond this, so that a product still fits the machine's 256
/// bits.
const MAX_BITS: u32 = 120;

impl Int {
    pub fn of(value: Value, width: Width) -> Self {
        let is_long = width.bits == 64;
        let bits = width.bits;
        Self {
            value,
            is_long,
            is_signed: width.is_signed || bits < 32,
            is_unsigned: !width.is_signed,
            bits,
        }
    }

    /// An integer whose signed and unsigned readings are the same.
    pub fn small(value: Value) -> Self {
        Self { value, is_long: false, is_signed: true, is_unsigned: true, bits: 31 }
    }

    pub fn constant(code: &mut Builder, number: i64, is_long: bool) -> Self {
        let value = code.constant(i128::from(number));
        let bits = 65 - number.unsigned_abs().leading_zeros();
        Self { value, is_long, is_signed: true, is_unsigned: number >= 0, bits }
    }

    fn width(self, is_signed: bool) -> Width {
        Width { bits: if self.is_long { 64 } else { 32 }, is_signed }
    }

    /// The range of the value, if it needs no wrap.
    fn bounds(self) -> Option<(i128, i128)> {
        let [signed, unsigned] = [true, false].map(|it| self.width(it));
        let low = if self.is_unsigned { 0 } else { signed.min() };
        let high = if self.is_signed { signed.max() } else { unsigned.max() };
        (self.is_signed || self.is_unsigned).then_some((low, high))
    }

    /// What is known of both integers, for a join.
    pub fn or(self, other: Self) -> Self {
        Self {
            value: self.value,
            is_long: self.is_long || other.is_long,
            is_signed: self.is_signed && other.is_signed,
            is_unsigned: self.is_unsigned && other.is_unsigned,
            bits: self.bits.max(other.bits),
        }
    }

    pub fn wrapped(self, code: &mut Builder, is_signed: bool) -> Self {
        if if is_signed { self.is_signed } else { self.is_unsigned } {
            return self;
        }
        Self::of(code.value(Op::Wrap(self.width(is_signed)), &[self.value]), self.width(is_signed))
    }

    /// The exact value, as signed or unsigned, whichever is cheaper.
    pub fn exact(self, code: &mut Builder) -> Value {
        self.wrapped(code, self.is_signed).value
    }

    /// The value, wrapped if necessary to be as exact as `like` is.
    pub fn as_exact_as(self, code: &mut Builder, like: Self) -> Value {
        if like.is_signed || like.is_unsigned {
            self.wrapped(code, like.is_signed).value
        } else {
            self.value
        }
    }

    /// Compilers narrow a value before they store it in a type of less than 32 bits.
    pub fn stored_as(self, code: &mut Builder, width: Width) -> Value {
        match width.bits {
            32.. => self.wrapped(code, width.is_signed).value,
            _ if (self.is_signed || self.is_unsigned)
                && code.function.constant(self.value).is_none() =>
            {
                self.value
            }
            _ => code.value(Op::Wrap(width), &[self.value]),
        }
    }

    fn with_room(self, code: &mut Builder) -> Self {
        if self.bits > MAX_BITS { self.wrapped(code, false) } else { self }
    }

    fn inexact(self, value: Value, bits: u32) -> Self {
        Self { value, is_signed: false, is_unsigned: false, bits, ..self }
    }
}

impl MethodTranslator<'_, '_> {
    pub fn pop_int(&mut self) -> Result<Int> {
        let entry = self.pop()?;
        self.int(&entry)
    }

    pub fn pop_index(&mut self) -> Result<Value> {
        // An unsigned index that is read as signed is out of range either way.
        let index = self.pop_int()?;
        Ok(index.wrapped(&mut self.out.code, index.is_signed || !index.is_unsigned).value)
    }

    pub fn binary(&mut self, instruction: &Instruction) -> Result<()> {
        let right = self.pop()?;
        let left = self.pop()?;
        let family = instruction.family();
        let is_logic = [&left, &right].iter().all(|it| self.may_be_boolean(it))
            && [&left, &right].iter().any(|it| matches!(it, Entry::Bool(_)));
        let (prim, logic) = match family {
            "add" => (Prim::Add, None),
            "sub" => (Prim::Sub, None),
            "mul" => (Prim::Mul, None),
            "div" => (Prim::Div, None),
            "rem" => (Prim::Mod, None),
            "shl" => (Prim::Shl, None),
            "shr" => (Prim::Shr, None),
            "and" => (Prim::And, Some(Prim::BoolAnd)),
            "or" => (Prim::Or, Some(Prim::BoolOr)),
            _ => (Prim::Xor, Some(Prim::NumNe)),
        };
        let result = if let Some(logic) = logic.filter(|_| is_logic) {
            let args = [self.boolean(&left)?, self.boolean(&right)?];
            Entry::Bool(self.out.code.value(logic, &args))
        } else {
            let a = self.int(&left)?;
            let b = self.int(&right)?;
            let is_signed = !instruction.has_suffix("un");
            Entry::Int(match prim {
                Prim::Add | Prim::Sub | Prim::Mul | Prim::Shl
                    if self.is_unbounded() && !instruction.has_suffix("ovf") =>
                {
                    self.calculate_unbounded(prim, a, b)
                }
                Prim::Shl | Prim::Shr => shift(&mut self.out.code, prim, a, b, is_signed),
                Prim::Div | Prim::Mod => self.divide(prim, a, b, is_signed)?,
                _ if instruction.has_suffix("ovf") => {
                    let args = [a, b].map(|it| it.wrapped(&mut self.out.code, is_signed).value);
                    let result = self.out.code.value(prim, &args);
                    self.checked(result, a.or(b).width(is_signed))?
                }
                Prim::Sub => self.subtract(a, b),
                _ => calculate(&mut self.out.code, prim, a, b),
            })
        };
        self.stack.push(result);
        Ok(())
    }

    /// Whether the method's own compiler let results grow beyond their type. Contracts have stored such
    /// numbers.
    fn is_unbounded(&self) -> bool {
        !self.type_system.nccs.arithmetic_wraps && self.method.is_users()
    }

    /// A result that counts as exact whatever its size, so that only a cast wraps it.
    fn calculate_unbounded(&mut self, prim: Prim, a: Int, b: Int) -> Int {
        let is_shift = prim == Prim::Shl;
        // IL has one instruction for signed and unsigned operands, and writes large unsigned constants as
        // negative ones. So an operand that is exact only as unsigned tells the type.
        let tells = |it: Int| it.is_unsigned && !it.is_signed;
        let is_signed = !(tells(a) || (tells(b) && !is_shift));
        let a = a.wrapped(&mut self.out.code, is_signed);
        let b = b.wrapped(&mut self.out.code, is_signed || is_shift);
        let value = match prim {
            Prim::Sub => self.subtract(a, b).value,
            _ => self.out.code.value(prim, &[a.value, b.value]),
        };
        let stays_unsigned = a.is_unsigned && b.is_unsigned && prim != Prim::Sub;
        let like = if is_shift { a } else { a.or(b) };
        Int { value, is_signed, is_unsigned: !is_signed || stays_unsigned, ..like }
    }

    /// C# tests for a range of case labels by subtracting the first, so the range of such a
    /// difference is remembered.
    fn subtract(&mut self, a: Int, b: Int) -> Int {
        let code = &mut self.out.code;
        let (Some((low, high)), Some(_)) = (a.bounds(), code.function.constant(b.value)) else {
            return calculate(code, Prim::Sub, a, b);
        };
        let b = b.wrapped(code, a.is_signed);
        let difference = calculate(code, Prim::Sub, a, b);
        let bounds = code.function.small_constant(b.value).map(|it| (low - it, high - it));
        self.differences.extend(bounds.map(|it| (difference.value, it)));
        difference
    }

    /// Whether the unsigned test `int < end` is equivalent to `0 <= int < end` on the unwrapped
    /// value. If so, it must be tested unwrapped. Otherwise a caller's 2^32 + 1 would pass the test
    /// as 1, and then be used as it came.
    fn needs_no_wrap_below(&self, int: Int, end: i128) -> bool {
        // `x < 3` on a `uint` looks the same in IL, and must hold for -1 as it does under nccs.
        let own = int.bounds().filter(|_| int.is_signed);
        let modulus = int.width(false).max() + 1;
        own.or(self.differences.get(&int.value).copied())
            .is_some_and(|(low, high)| end - modulus <= low && high < modulus)
    }

    /// Pops the operand of a `switch` with `count` cases.
    pub fn pop_case(&mut self, count: usize) -> Result<Value> {
        let int = self.pop_int()?;
        let is_ready = self.needs_no_wrap_below(int, count as i128);
        Ok(if is_ready { int.value } else { int.exact(&mut self.out.code) })
    }

    fn checked(&mut self, value: Value, width: Width) -> Result<Int> {
        let fits = self.out.code.value(Op::Fits(width), &[value]);
        self.out.throw_unless(fits, "Overflow")?;
        Ok(Int::of(value, width))
    }

    fn divide(&mut self, prim: Prim, a: Int, b: Int, is_signed: bool) -> Result<Int> {
        let code = &mut self.out.code;
        let (a, b) = (a.wrapped(code, is_signed), b.wrapped(code, is_signed));
        self.out.check_divisor(b.value)?;
        let code = &mut self.out.code;
        let is_harmless = code.function.small_constant(b.value).is_some_and(|it| it != -1);
        if is_signed && !is_harmless && !a.is_unsigned && !b.is_unsigned {
            // The minimum integer divided by -1 overflows, and .NET throws for the remainder too.
            let is_minus_one = code.with(Prim::NumEq, b.value, -1);
            let yes = code.constant(true);
            let fits = code.choose(
                is_minus_one,
                |code| code.with(Prim::NumNe, a.value, a.width(true).min()),
                yes,
            );
            self.out.throw_unless(fits, "Overflow")?;
        }
        Ok(Int { value: self.out.code.value(prim, &[a.value, b.value]), ..a.or(b) })
    }

    pub fn unary(&mut self, instruction: &Instruction) -> Result<()> {
        let int = self.pop_int()?;
        let code = &mut self.out.code;
        let result = match instruction.name {
            "neg" => int.inexact(code.value(Prim::Negate, &[int.value]), int.bits + 1),
            _ => Int {
                value: code.value(Prim::Invert, &[int.value]),
                is_unsigned: false,
                bits: int.bits + 1,
                ..int
            },
        };
        self.stack.push(Entry::Int(result.with_room(code)));
        Ok(())
    }

    pub fn convert(&mut self, instruction: &Instruction) -> Result<()> {
        let target = instruction
            .name
            .split('.')
            .find(|it| !["conv", "ovf"].contains(it))
            .unwrap_or_default();
        let bits = match target.as_bytes() {
            [b'r', ..] => fail!("{NO_FLOATS}"),
            [_, digit] => 8 * u32::from(digit & 15),
            _ => 64,
        };
        if matches!(self.stack.last(), Some(Entry::Place(..))) {
            fail!("NeoVM has no pointers or raw memory; use `ref`, or an array");
        }
        let width = Width { bits, is_signed: target.starts_with('i') };
        let int = self.pop_int()?;
        let code = &mut self.out.code;
        let result = match (bits, int.is_long) {
            _ if instruction.has_suffix("ovf") => {
                let value = int.wrapped(code, !instruction.has_suffix("un")).value;
                self.checked(value, width)?
            }
            (..32, _) => Int::of(code.value(Op::Wrap(width), &[int.value]), width),
            (32, true) => Int { is_long: false, ..int.inexact(int.value, int.bits) },
            (64, false) => {
                Int { is_long: true, is_signed: true, ..int.wrapped(code, width.is_signed) }
            }
            _ => int,
        };
        self.stack.push(Entry::Int(result));
        Ok(())
    }

    /// The answer of a comparison or of a comparing branch. `relation` is such as `ge`.
    pub fn compare(&mut self, relation: &str, is_unsigned: bool) -> Result<Value> {
        let (right, left) = (self.pop()?, self.pop()?);
        let prim = match relation {
            "eq" => Prim::NumEq,
            "ne" => Prim::NumNe,
            "lt" => Prim::Lt,
            "le" => Prim::Le,
            "gt" => Prim::Gt,
            _ => Prim::Ge,
        };
        let is_zero = matches!(right, Entry::Int(int) if self.out.code.function.small_constant(int.value) == Some(0));
        // `cgt.un` with zero or null is how IL says "not equal".
        let is_different = prim == Prim::NumNe || (prim == Prim::Gt && is_unsigned);
        let is_same = match (&left, &right) {
            (Entry::Bool(value), _) if is_zero && (is_different || prim == Prim::NumEq) => {
                self.out.code.value(Prim::Not, &[*value])
            }
            (Entry::Int(_) | Entry::Bool(_), _) => {
                return self.compare_numbers(prim, &left, &right, is_unsigned);
            }
            _ if !is_different && prim != Prim::NumEq => return Err(mismatch()),
            (other, null) | (null, other) if self.is_null(null) => {
                let exists = self.boolean(other)?;
                self.out.code.value(Prim::Not, &[exists])
            }
            _ => {
                self.check_identity(&left, Some(&right))?;
                let args = [self.item(&left)?, self.item(&right)?];
                self.out.code.value(Prim::Equal, &args)
            }
        };
        Ok(if is_different { self.out.code.value(Prim::Not, &[is_same]) } else { is_same })
    }

    fn compare_numbers(
        &mut self,
        prim: Prim,
        left: &Entry,
        right: &Entry,
        is_unsigned: bool,
    ) -> Result<Value> {
        let mut number = |entry: &Entry| {
            if let Entry::Bool(value) = entry { Ok(Int::small(*value)) } else { self.int(entry) }
        };
        let (a, b) = (number(left)?, number(right)?);
        let limit =
            self.out.code.function.small_constant(b.value).filter(|&it| is_unsigned && it >= 0);
        // On a `uint` or a `ulong` this may really be `> 0`, which a caller's -1 must not pass.
        let is_not_zero = limit == Some(0) && prim == Prim::Gt && (a.is_signed || !a.is_unsigned);
        let prim = if is_not_zero { Prim::NumNe } else { prim };
        let end = match prim {
            Prim::Lt | Prim::Ge => limit,
            Prim::Le | Prim::Gt => limit.map(|it| it + 1),
            _ => None,
        };
        if let Some(end) = end.filter(|&end| self.needs_no_wrap_below(a, end)) {
            let code = &mut self.out.code;
            let args = [a.value, code.constant(0), code.constant(end)];
            let is_below = code.value(Prim::Within, &args);
            let asks_below = matches!(prim, Prim::Lt | Prim::Le);
            return Ok(if asks_below { is_below } else { code.value(Prim::Not, &[is_below]) });
        }
        let code = &mut self.out.code;
        let is_free = |it: Int, is_signed: bool| {
            code.function.constant(it.value).is_some()
                || if is_signed { it.is_signed } else { it.is_unsigned }
        };
        let cost = |is_signed: bool| [a, b].iter().filter(|&&it| !is_free(it, is_signed)).count();
        let is_signed = if matches!(prim, Prim::NumEq | Prim::NumNe) {
            cost(true) <= cost(false)
        } else {
            !is_unsigned
        };
        let [a, b] = [a, b].map(|it| it.wrapped(code, is_signed).value);
        // IL uses `a >= b` for `!(a < b)` too. The two would differ for null, so null faults here.
        let is_equality = matches!(prim, Prim::NumEq | Prim::NumNe);
        Ok(if is_equality {
            self.compare_maybe_null(prim, a, b)
        } else {
            code.value(prim, &[a, b])
        })
    }
}

fn calculate(code: &mut Builder, prim: Prim, a: Int, b: Int) -> Int {
    let value = code.value(prim, &[a.value, b.value]);
    let both = a.or(b);
    let result = match prim {
        Prim::Add | Prim::Sub => both.inexact(value, both.bits + 1),
        Prim::Mul => both.inexact(value, a.bits + b.bits),
        // Masking with a number that is not negative gives no more than that number.
        Prim::And if a.is_unsigned || b.is_unsigned => {
            let is_signed =
                both.is_signed || [a, b].iter().any(|it| it.is_signed && it.is_unsigned);
            Int { value, is_signed, is_unsigned: true, ..both }
        }
        _ => Int { value, ..both },
    };
    result.with_room(code)
}

fn shift(code: &mut Builder, prim: Prim, a: Int, count: Int, is_signed: bool) -> Int {
    let most = a.width(true).bits - 1;
    let count = code.with(Prim::And, count.value, most as usize);
    if prim == Prim::Shr {
        let a = a.wrapped(code, is_signed);
        return Int { value: code.value(prim, &[a.value, count]), ..a };
    }
    let growth = code.function.small_constant(count).map_or(most, |it| it as u32);
    a.inexact(code.value(prim, &[a.value, count]), a.bits + growth).with_room(code)
}
