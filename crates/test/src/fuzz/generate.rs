//! Random arguments, written straight into call data.

use alloy_dyn_abi::{DynSolType, Specifier};
use alloy_json_abi::Function;
use alloy_primitives::{Address, Bytes, Selector, U256};
use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Dictionary, comparisons, random_word};
use crate::{executor::Call, suite::Test};

/// Arrays have fewer items than this. An array within an array has fewer than [`INNER_ARRAY_LIMIT`].
const ARRAY_LIMIT: usize = 256;
const INNER_ARRAY_LIMIT: usize = 32;
/// Once the call data is this long, the arrays that follow are empty.
const SOFT_SIZE_LIMIT: usize = 1 << 17;
/// The most words that a function's parameters may need even so.
const MAX_FIXED_WORDS: usize = 1 << 16;

/// A function whose arguments are generated.
pub(super) struct Fuzzed {
    pub selector: Selector,
    types: Vec<DynSolType>,
    /// For each parameter, the encodings of its fixtures.
    fixtures: Vec<Vec<Vec<u8>>>,
    /// What the function [compares](comparisons) its arguments with, in order of size.
    compared: Vec<U256>,
}

/// The words of a value whose arrays each have one item.
fn fixed_words(ty: &DynSolType) -> usize {
    match ty {
        DynSolType::Array(item) => fixed_words(item),
        DynSolType::FixedArray(item, len) => fixed_words(item).saturating_mul(*len),
        DynSolType::Tuple(fields) | DynSolType::CustomStruct { tuple: fields, .. } => {
            fields.iter().map(fixed_words).fold(0, usize::saturating_add)
        }
        _ => 1,
    }
}

impl Fuzzed {
    pub(super) fn new(function: &Function, test: &Test<'_>) -> Result<Self> {
        let types =
            function.inputs.iter().map(Specifier::resolve).collect::<Result<Vec<_>, _>>()?;
        let words = types.iter().map(fixed_words).fold(0, usize::saturating_add);
        ensure!(
            words <= MAX_FIXED_WORDS,
            "the parameters of {} are too large to fuzz",
            function.name
        );
        let of_parameter = |(parameter, ty): (&alloy_json_abi::Param, &DynSolType)| {
            // On its own, a value of dynamic size is encoded after its offset.
            let skipped = if ty.is_dynamic() { 32 } else { 0 };
            let values = if parameter.name.is_empty() {
                Vec::new()
            } else {
                test.fixtures(&parameter.name, ty)
            };
            values.iter().map(|it| it.abi_encode().split_off(skipped)).collect()
        };
        let fixtures = function.inputs.iter().zip(&types).map(of_parameter).collect();
        Ok(Self { selector: function.selector(), types, fixtures, compared: Vec::new() })
    }

    /// Finds what the function compares its arguments with, when `call` is given some.
    pub(super) fn probe(&mut self, test: &Test<'_>, call: Call) {
        let rng = &mut Rng::with_seed(test.seed);
        let dictionary = test.dictionary();
        let mut generator =
            Generator { is_probing: true, ..Generator::new(rng, dictionary, 0, &[]) };
        let call = Call { input: generator.call_data(self), ..call };
        self.compared = comparisons::operands(&mut test.executor(), &call);
    }
}

pub(super) struct Generator<'a> {
    pub rng: &'a mut Rng,
    dictionary: &'a Dictionary,
    /// Of a thousand addresses, this many are [deployed](Dictionary::deployed) ones.
    pub deployed_per_mille: u32,
    /// The percentage of values that come from the dictionary.
    dictionary_weight: u32,
    /// Words that the run has produced. They get half of the dictionary's share.
    recent: &'a [U256],
    /// See [`Fuzzed::compared`]. These get a quarter of the dictionary's share.
    compared: &'a [U256],
    /// The last number in this call. Bugs gather where two arguments are equal, or nearly so.
    last_number: Option<U256>,
    /// Numbers are to be told apart when they are compared, and yet to be small enough to pass most checks.
    is_probing: bool,
}

fn mask(bits: usize) -> U256 {
    U256::MAX >> (256 - bits)
}

fn push_word(out: &mut Vec<u8>, word: U256) {
    out.extend_from_slice(&word.to_be_bytes::<32>());
}

impl<'a> Generator<'a> {
    pub(super) fn new(
        rng: &'a mut Rng,
        dictionary: &'a Dictionary,
        dictionary_weight: u32,
        recent: &'a [U256],
    ) -> Self {
        Self {
            rng,
            dictionary,
            deployed_per_mille: 0,
            dictionary_weight,
            recent,
            compared: &[],
            last_number: None,
            is_probing: false,
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        (!items.is_empty()).then(|| &items[self.rng.usize(..items.len())])
    }

    pub(super) fn call_data(&mut self, function: &'a Fuzzed) -> Bytes {
        self.compared = &function.compared;
        self.last_number = None;
        let mut out = Vec::with_capacity(4 + 32 * function.types.len());
        out.extend_from_slice(&function.selector[..]);
        let types = function.types.iter();
        self.sequence(&mut out, types.clone(), |this, out, index| {
            match &function.fixtures[index][..] {
                fixtures @ [_, ..] if this.chance(40) => {
                    out.extend_from_slice(&fixtures[this.rng.usize(..fixtures.len())])
                }
                _ => this.value(out, &function.types[index], false),
            }
        });
        out.into()
    }

    /// Encodes a tuple: first the values of fixed size and the offsets of the others, and then those others.
    fn sequence<'t>(
        &mut self,
        out: &mut Vec<u8>,
        types: impl Iterator<Item = &'t DynSolType>,
        mut write: impl FnMut(&mut Self, &mut Vec<u8>, usize),
    ) {
        let start = out.len();
        let mut offsets = Vec::new();
        for (index, ty) in types.enumerate() {
            if ty.is_dynamic() {
                offsets.push((index, out.len()));
                push_word(out, U256::ZERO);
            } else {
                write(self, out, index);
            }
        }
        for (index, at) in offsets {
            let offset = U256::from(out.len() - start);
            out[at..at + 32].copy_from_slice(&offset.to_be_bytes::<32>());
            write(self, out, index);
        }
    }

    fn items(&mut self, out: &mut Vec<u8>, item: &DynSolType, len: usize) {
        self.sequence(out, std::iter::repeat_n(item, len), |this, out, _| {
            this.value(out, item, true)
        });
    }

    fn value(&mut self, out: &mut Vec<u8>, ty: &DynSolType, is_in_array: bool) {
        match ty {
            DynSolType::Bool => push_word(out, U256::from(self.rng.bool())),
            DynSolType::Address => push_word(out, self.address().into_word().into()),
            DynSolType::Uint(bits) => push_word(out, self.unsigned(*bits)),
            DynSolType::Int(bits) => push_word(out, self.signed(*bits)),
            DynSolType::FixedBytes(size) => push_word(out, self.fixed_bytes(*size)),
            DynSolType::Function => push_word(out, self.fixed_bytes(24)),
            DynSolType::Bytes | DynSolType::String => {
                let bytes = self.bytes(*ty == DynSolType::String);
                push_word(out, U256::from(bytes.len()));
                out.extend_from_slice(&bytes);
                out.resize(out.len() + bytes.len().next_multiple_of(32) - bytes.len(), 0);
            }
            DynSolType::Array(item) => {
                let room =
                    SOFT_SIZE_LIMIT.saturating_sub(out.len()) / 32 / fixed_words(item).max(1);
                let limit = match self.chance(12) {
                    true => 4,
                    false if is_in_array => INNER_ARRAY_LIMIT,
                    false => ARRAY_LIMIT,
                };
                let len = self.rng.usize(..limit).min(room);
                push_word(out, U256::from(len));
                self.items(out, item, len);
            }
            DynSolType::FixedArray(item, len) => self.items(out, item, *len),
            DynSolType::Tuple(fields) | DynSolType::CustomStruct { tuple: fields, .. } => {
                self.sequence(out, fields.iter(), |this, out, index| {
                    this.value(out, &fields[index], is_in_array)
                });
            }
        }
    }

    /// A word from the dictionary that is within `range`, if it is the dictionary's turn and it has one.
    fn known_word(&mut self, range: std::ops::RangeInclusive<U256>) -> Option<U256> {
        if !self.chance(self.dictionary_weight) {
            return None;
        }
        if self.rng.bool()
            && let Some(word) = self.pick(self.recent).filter(|it| range.contains(*it))
        {
            return Some(*word);
        }
        let fitting = |pool: &'a [U256]| {
            &pool[pool.partition_point(|it| it < range.start())
                ..pool.partition_point(|it| it <= range.end())]
        };
        if self.chance(25)
            && let Some(word) = self.pick(fitting(self.compared))
        {
            return Some(*word);
        }
        let pool = self.pick(&self.dictionary.pools)?;
        self.pick(fitting(pool)).copied()
    }

    /// The number, or now and then one of its two neighbours.
    fn near(&mut self, number: U256) -> U256 {
        match self.rng.u8(..4) {
            0 => number.wrapping_sub(U256::ONE),
            1 => number.wrapping_add(U256::ONE),
            _ => number,
        }
    }

    fn unsigned(&mut self, bits: usize) -> U256 {
        let max = mask(bits);
        if self.is_probing {
            return U256::from(self.rng.u64(1 << 59..1 << 60) >> 60_usize.saturating_sub(bits - 1));
        }
        let number = match (self.known_word(U256::ZERO..=max), self.rng.u8(..100), self.last_number)
        {
            (Some(known), ..) => self.near(known),
            (_, ..7, _) => U256::from(self.rng.u8(..4)),
            (_, ..14, _) => max - U256::from(self.rng.u8(..4)),
            (_, ..22, _) => {
                let power = U256::ONE << self.rng.usize(..bits);
                self.near(power)
            }
            (_, ..30, Some(last)) => self.near(last),
            (_, ..45, _) => random_word(self.rng),
            // Every order of magnitude is as likely as any other.
            _ => random_word(self.rng) & mask(self.rng.usize(1..=bits)),
        };
        *self.last_number.insert(number & max)
    }

    fn signed(&mut self, bits: usize) -> U256 {
        let number = self.unsigned(bits);
        let number = match self.rng.u8(..100) {
            _ if self.is_probing => number,
            // The least and the greatest are where the sign changes.
            ..8 => (U256::ONE << (bits - 1))
                .wrapping_add(U256::from(self.rng.u8(..6)))
                .wrapping_sub(U256::from(3)),
            8..45 => number.wrapping_neg(),
            _ => number,
        };
        if number.bit(bits - 1) { number | !mask(bits) } else { number & mask(bits) }
    }

    fn fixed_bytes(&mut self, size: usize) -> U256 {
        let bits = 8 * size;
        let word = match self.rng.u8(..100) {
            ..25 => random_word(self.rng),
            // A short string, or a selector, fills only the first bytes.
            25..35 => random_word(self.rng) << (8 * self.rng.usize(..size)),
            _ => self.unsigned(bits),
        };
        word << (256 - bits)
    }

    pub(super) fn address(&mut self) -> Address {
        if self.rng.u32(..1000) < self.deployed_per_mille {
            return self.pick(&self.dictionary.deployed).copied().unwrap_or_default();
        }
        // Small numbers are left out: most are precompiles on some chain, and few tests are written for those.
        let word = match self.known_word(U256::ONE << 16..=mask(160)) {
            Some(_) if self.chance(10) => {
                return self.pick(&self.dictionary.accounts).copied().unwrap_or_default();
            }
            Some(word) if !self.dictionary.avoided.contains(&Address::from_word(word.into())) => {
                word
            }
            _ => random_word(self.rng),
        };
        Address::from_word(word.into())
    }

    /// Bytes, or valid UTF-8. They are no longer than forge's, since tests have come to rely on that.
    fn bytes(&mut self, is_text: bool) -> Vec<u8> {
        if self.chance(self.dictionary_weight / 2)
            && let Some(known) = self
                .pick(&self.dictionary.strings)
                .filter(|it| !is_text || str::from_utf8(it).is_ok())
        {
            return known.to_vec();
        }
        let len = match self.rng.u8(..100) {
            ..8 => 0,
            8..14 => self.rng.usize(1..3),
            14..32 => 32 * self.rng.usize(1..=3) + self.rng.usize(..3) - 1,
            _ => self.rng.usize(..100),
        };
        if is_text {
            return self.text(len).into_bytes();
        }
        let mut bytes = vec![0; len];
        match self.rng.u8(..100) {
            ..4 => bytes.fill(self.rng.choice([0, 0xff]).unwrap_or_default()),
            // Bytes often hold encoded arguments.
            4..25 => bytes.chunks_mut(32).for_each(|it| {
                it.copy_from_slice(&self.unsigned(256).to_be_bytes::<32>()[..it.len()])
            }),
            _ => self.rng.fill(&mut bytes),
        }
        bytes
    }

    /// Printable characters of `len` bytes in all.
    fn text(&mut self, len: usize) -> String {
        let is_ascii = self.rng.bool();
        let mut text = String::with_capacity(len);
        while text.len() < len {
            let wide =
                (!is_ascii && self.chance(30)).then(|| self.rng.char('\u{a1}'..='\u{1faff}'));
            let fitting = wide.filter(|it| text.len() + it.len_utf8() <= len);
            text.push(fitting.unwrap_or_else(|| self.rng.char(' '..='~')));
        }
        text
    }
}
