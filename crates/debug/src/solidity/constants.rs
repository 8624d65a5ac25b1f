//! Evaluating constant expressions. Only the usual forms are known, and any other has no value.

use std::cell::Cell;

use alloy_primitives::keccak256;
use num_bigint::{BigInt, Sign};

use super::{Mutability, Sources, Type, lexer::Cursor};

/// Bounds on one evaluation: its operands, their nesting, and the bits of a number.
const MAX_OPERANDS: usize = 2_000;
const MAX_DEPTH: usize = 48;
const MAX_BITS: u64 = 4_096;

/// The binary operators, loosest first.
const LEVELS: [&[&str]; 7] =
    [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"], &["**"]];

const UNITS: [(&str, u64); 8] = [
    ("wei", 1),
    ("gwei", 1_000_000_000),
    ("ether", 1_000_000_000_000_000_000),
    ("seconds", 1),
    ("minutes", 60),
    ("hours", 3_600),
    ("days", 86_400),
    ("weeks", 604_800),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Constant {
    /// Also an address, or the bytes of a `bytesN` read as one number.
    Number(BigInt),
    Text(String),
}

struct Evaluator<'a> {
    sources: &'a Sources,
    operands: Cell<usize>,
    /// How many of those are not literals, and so have a type.
    typed_operands: Cell<usize>,
}

impl Sources {
    /// The value of an expression in a container.
    pub(crate) fn evaluate(&self, from: usize, text: &str) -> Option<Constant> {
        Evaluator { sources: self, operands: Cell::new(0), typed_operands: Cell::new(0) }
            .whole(from, text, 0)
    }
}

fn number(constant: Constant) -> Option<BigInt> {
    if let Constant::Number(number) = constant { Some(number) } else { None }
}

/// A number such as `0xff`, `1_000` or `2.5e18`, times its unit. It must be whole.
pub fn literal(token: &str, unit: u64) -> Option<BigInt> {
    let token = token.replace('_', "");
    if let Some(digits) = token.strip_prefix("0x") {
        return BigInt::parse_bytes(digits.as_bytes(), 16);
    }
    let (mantissa, exponent) = token.split_once(['e', 'E']).unwrap_or((&token, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: BigInt = [whole, fraction].concat().parse().ok()?;
    let ten = BigInt::from(10);
    let scaled = digits * unit * ten.pow(exponent.parse::<u8>().ok()?.into());
    apply("/", scaled, ten.pow(u8::try_from(fraction.len()).ok()?.into()))
}

/// A division that leaves a remainder has no value here: between literals it gives a fraction, and
/// between typed constants it truncates.
fn apply(operator: &str, left: BigInt, right: BigInt) -> Option<BigInt> {
    let small =
        || u16::try_from(&right).ok().filter(|&it| u64::from(it) * left.bits() <= 4 * MAX_BITS);
    let result = match operator {
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "<<" => &left << u16::try_from(&right).ok()?,
        ">>" => &left >> u16::try_from(&right).ok()?,
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "**" => left.pow(small()?.into()),
        _ if right == BigInt::ZERO => return None,
        "%" => left % right,
        _ if &left % &right == BigInt::ZERO => left / right,
        _ => return None,
    };
    (result.bits() <= MAX_BITS).then_some(result)
}

/// The least and the greatest number of a type.
fn range(name: &str) -> (BigInt, BigInt) {
    let bits = 8 * Type::size_of_word(name);
    let one = BigInt::from(1);
    if name.starts_with("int") {
        (-(&one << (bits - 1)), (one << (bits - 1)) - 1)
    } else {
        (BigInt::ZERO, (one << bits) - 1)
    }
}

impl Evaluator<'_> {
    fn whole(&self, from: usize, text: &str, depth: usize) -> Option<Constant> {
        let mut cursor = Cursor::new(text);
        self.binary(from, &mut cursor, 0, depth).filter(|_| cursor.is_at_end())
    }

    fn binary(
        &self,
        from: usize,
        cursor: &mut Cursor<'_>,
        level: usize,
        depth: usize,
    ) -> Option<Constant> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand(from, cursor, depth + 1);
        };
        let typed_before = self.typed_operands.get();
        let mut value = self.binary(from, cursor, level + 1, depth)?;
        while operators.contains(&cursor.peek()) {
            let operator = cursor.take();
            // Shifting a typed value drops the bits that leave its type, which is not tracked here.
            if operator == "<<" && self.typed_operands.get() > typed_before {
                return None;
            }
            let right = number(self.binary(from, cursor, level + 1, depth)?)?;
            value = Constant::Number(apply(operator, number(value)?, right)?);
            // A second `**` groups to the left before Solidity 0.8, and to the right from then on.
            if operator == "**" {
                break;
            }
        }
        Some(value)
    }

    fn bracketed(&self, from: usize, cursor: &mut Cursor<'_>, depth: usize) -> Option<Constant> {
        cursor.eat("(").then(|| self.binary(from, cursor, 0, depth))?.filter(|_| cursor.eat(")"))
    }

    fn operand(&self, from: usize, cursor: &mut Cursor<'_>, depth: usize) -> Option<Constant> {
        if self.operands.replace(self.operands.get() + 1) > MAX_OPERANDS || depth > MAX_DEPTH {
            return None;
        }
        let token = cursor.peek();
        if token == "(" {
            return self.bracketed(from, cursor, depth);
        } else if cursor.eat("-") {
            return Some(Constant::Number(-number(self.operand(from, cursor, depth + 1)?)?));
        } else if token.starts_with(['"', '\'']) {
            let text = cursor.take().get(1..token.len() - 1).filter(|text| !text.contains('\\'));
            return text.map(|text| Constant::Text(text.to_owned()));
        } else if token.starts_with(|c: char| c.is_ascii_digit()) {
            cursor.take();
            let unit = UNITS.iter().find(|(name, _)| cursor.eat(name)).map_or(1, |it| it.1);
            return literal(token, unit).map(Constant::Number);
        }
        let path = cursor.path()?;
        self.typed_operands.update(|count| count + 1);
        let value = match (&path[..], cursor.peek()) {
            (["true"], _) => 1.into(),
            (["false"], _) => 0.into(),
            (["type"], "(") => {
                let [_, name, _, _, bound] = [(); 5].map(|()| cursor.take());
                let Type::Word(name) = self.sources.resolve(from, name) else { return None };
                let (least, greatest) = range(&name);
                [("min", least), ("max", greatest)].into_iter().find(|it| it.0 == bound)?.1
            }
            (["keccak256"], "(") => {
                let Constant::Text(text) = self.bracketed(from, cursor, depth)? else {
                    return None;
                };
                BigInt::from_bytes_be(Sign::Plus, keccak256(text).as_slice())
            }
            // A conversion that would change the number, or cut a `bytesN` short, is not followed.
            ([name], "(") => {
                let Type::Word(name) = self.sources.resolve(from, name) else { return None };
                let (least, greatest) = range(&name);
                let keeps_bytes = !name.starts_with("bytes") || &*name == "bytes32";
                let value = number(self.bracketed(from, cursor, depth)?)?;
                let fills =
                    !name.starts_with("bytes") || value == BigInt::ZERO || value.bits() > 224;
                Some(value).filter(|it| keeps_bytes && fills && (least..=greatest).contains(it))?
            }
            _ => {
                let find = |id: usize, name: &str| {
                    let variables = self.sources.container(id).variables.iter();
                    let mut constants =
                        variables.filter(|it| it.mutability == Mutability::Constant);
                    Some((id, constants.find(|it| it.variable.name == name)?))
                };
                let (id, constant) = self.sources.look_up(from, &path, &find)?;
                // A short `bytesN` is padded on the right where it is widened.
                let kind = self.sources.resolve(id, &constant.variable.kind);
                let is_short = matches!(kind, Type::Word(name) if name.starts_with("bytes") && &*name != "bytes32");
                return self.whole(id, &constant.value, depth).filter(|_| !is_short);
            }
        };
        Some(Constant::Number(value))
    }
}
