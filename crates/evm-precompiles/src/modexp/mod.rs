//! Modular exponentiation of numbers of any length.

mod montgomery;

use alloy_primitives::U256;

use crate::{
    Precompile, PrecompileError,
    input::{padded, read_padded},
    invalid,
};

/// At the price of EIP-198.
pub const MODEXP_BYZANTIUM: Precompile =
    Precompile { name: "MODEXP", number: 5, price: byzantium_price, run };

/// At the price of EIP-2565.
pub const MODEXP_BERLIN: Precompile = Precompile { price: berlin_price, ..MODEXP_BYZANTIUM };

/// At the price of EIP-7883, with the bounds of EIP-7823.
pub const MODEXP: Precompile =
    Precompile { price: osaka_price, run: run_bounded, ..MODEXP_BYZANTIUM };

const HEADER_SIZE: usize = 96;

/// The longest operand that is allocated. The cheapest call that exceeds it costs 44 million gas,
/// and has an exponent of 16 MiB.
const MAX_OPERAND_SIZE: u64 = 1 << 24;

/// The operands' lengths in bytes. They saturate, which changes no result, as no gas limit pays for
/// such a length.
struct Lengths {
    base: u64,
    exponent: u64,
    modulus: u64,
}

impl Lengths {
    fn of(input: &[u8]) -> Self {
        let [base, exponent, modulus] =
            [0, 32, 64].map(|at| U256::from_be_bytes::<32>(padded(input, at)).saturating_to());
        Self { base, exponent, modulus }
    }

    fn width(&self) -> u128 {
        self.base.max(self.modulus).into()
    }

    /// The exponent's length in bits, as far as its first 32 bytes tell; at least 1.
    fn iterations(&self, input: &[u8], per_further_byte: u128) -> u128 {
        let start = usize::try_from(self.base).unwrap_or(usize::MAX).saturating_add(HEADER_SIZE);
        let head = &padded::<32>(input, start)[..self.exponent.min(32) as usize];
        let head_bits = U256::from_be_slice(head).bit_len().saturating_sub(1) as u128;
        (u128::from(self.exponent.saturating_sub(32)) * per_further_byte + head_bits).max(1)
    }
}

fn price(complexity: u128, iterations: u128, divisor: u128) -> u64 {
    (complexity.saturating_mul(iterations) / divisor).try_into().unwrap_or(u64::MAX)
}

fn byzantium_price(input: &[u8]) -> u64 {
    let lengths = Lengths::of(input);
    let complexity = match lengths.width() {
        width @ ..=64 => width * width,
        width @ ..=1024 => width * width / 4 + 96 * width - 3_072,
        width => width * width / 16 + 480 * width - 199_680,
    };
    price(complexity, lengths.iterations(input, 8), 20)
}

fn berlin_price(input: &[u8]) -> u64 {
    let lengths = Lengths::of(input);
    price(lengths.width().div_ceil(8).pow(2), lengths.iterations(input, 8), 3).max(200)
}

fn osaka_price(input: &[u8]) -> u64 {
    let lengths = Lengths::of(input);
    let complexity = match lengths.width() {
        ..=32 => 16,
        width => 2 * width.div_ceil(8).pow(2),
    };
    price(complexity, lengths.iterations(input, 16), 1).max(500)
}

fn run_bounded(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let Lengths { base, exponent, modulus } = Lengths::of(input);
    if base.max(exponent).max(modulus) > 1024 {
        return Err(invalid("an operand is longer than 1,024 bytes"));
    }
    run(input)
}

fn run(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let Lengths { base, exponent, modulus } = Lengths::of(input);
    if modulus == 0 {
        return Ok(Vec::new());
    }
    // A modulus that starts past the input is zero, however long the operands before it are.
    let modulus_is_absent =
        base.saturating_add(exponent) >= input.len().saturating_sub(HEADER_SIZE) as u64;
    if modulus_is_absent && modulus <= MAX_OPERAND_SIZE {
        return Ok(vec![0; modulus as usize]);
    }
    if base.max(exponent).max(modulus) > MAX_OPERAND_SIZE {
        return Err(PrecompileError::TooLarge);
    }
    let mut operands = vec![0; (base + exponent + modulus) as usize];
    read_padded(input, HEADER_SIZE, &mut operands);
    let (base, rest) = operands.split_at(base as usize);
    let (exponent, modulus) = rest.split_at(exponent as usize);
    let power = pow(base, exponent, modulus);
    let mut output = vec![0; modulus.len()];
    for (target, byte) in output.iter_mut().rev().zip(power.iter().rev()) {
        *target = *byte;
    }
    Ok(output)
}

/// All numbers are big-endian. The result may be of any length.
fn pow(base: &[u8], exponent: &[u8], modulus: &[u8]) -> Vec<u8> {
    let [base, exponent, modulus] = [base, exponent, modulus]
        .map(|number| &number[number.iter().take_while(|&&byte| byte == 0).count()..]);
    let fixed_width = match base.len().max(modulus.len()) {
        ..=32 => montgomery::pow::<256, 4>(base, exponent, modulus),
        33..=48 => montgomery::pow::<384, 6>(base, exponent, modulus),
        49..=64 => montgomery::pow::<512, 8>(base, exponent, modulus),
        _ => None,
    };
    fixed_width.unwrap_or_else(|| aurora_engine_modexp::modexp(base, exponent, modulus))
}

#[cfg(test)]
mod tests {
    /// Bytes of all zeros and all ones are common, as carries and reductions go wrong at those.
    fn number(rng: &mut fastrand::Rng, max_len: usize) -> Vec<u8> {
        let len = *rng.choice(&[0, 1, 31, 32, 33, 48, 64, rng.clone().usize(..70)]).unwrap();
        let usual = rng.choice([None, Some(0), Some(0xff), Some(0x7f)]).unwrap();
        (0..len.min(max_len))
            .map(|_| usual.filter(|_| rng.u8(..16) > 0).unwrap_or(rng.u8(..)))
            .collect()
    }

    #[test]
    fn fixed_widths_agree_with_the_general_library() {
        let trimmed =
            |bytes: Vec<u8>| bytes.into_iter().skip_while(|&byte| byte == 0).collect::<Vec<_>>();
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let [base, exponent, modulus] = [70, 33, 70].map(|max_len| number(rng, max_len));
            assert_eq!(
                trimmed(super::pow(&base, &exponent, &modulus)),
                trimmed(aurora_engine_modexp::modexp(&base, &exponent, &modulus)),
                "{base:02x?} ^ {exponent:02x?} mod {modulus:02x?}"
            );
        }
    }
}
