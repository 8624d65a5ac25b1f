//! Exponentiation by an odd modulus, over `ruint`'s Montgomery multiplication for a fixed width.
//!
//! Nearly all calls on mainnet take an inverse or a square root in a prime field. At such widths,
//! unrolled multiplication is nearly twice as fast as a library for numbers of any length.

use alloy_primitives::{U64, Uint};

/// `base` to the power of `exponent`, with all numbers big-endian and without leading zeros. Returns
/// `None` if the modulus is even, or if it or the base has more than `BITS` bits.
pub(super) fn pow<const BITS: usize, const LIMBS: usize>(
    base: &[u8],
    exponent: &[u8],
    modulus: &[u8],
) -> Option<Vec<u8>> {
    let modulus = Uint::<BITS, LIMBS>::try_from_be_slice(modulus)?;
    let base = Uint::try_from_be_slice(base)?;
    let inverse = U64::from(modulus.as_limbs()[0]).inv_ring()?.wrapping_neg().to();
    let multiply = |left: Uint<BITS, LIMBS>, right| left.mul_redc(right, modulus, inverse);
    // Montgomery form multiplies every number by 2^BITS.
    let one = modulus.wrapping_neg().reduce_mod(modulus);

    // Fixed windows of 4 bits. Each power of the base is computed when it is first needed.
    let mut powers = [one; 16];
    powers[1] = base.mul_mod(one, modulus);
    let mut known = 1;
    let mut result = None;
    for digit in exponent.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(usize::from) {
        while known < digit {
            known += 1;
            powers[known] = multiply(powers[known - 1], powers[1]);
        }
        let shifted = result.map(|result: Uint<BITS, LIMBS>| {
            (0..4).fold(result, |power, _| multiply(power, power))
        });
        result = match (shifted, digit) {
            (_, 0) => shifted,
            (None, _) => Some(powers[digit]),
            (Some(shifted), _) => Some(multiply(shifted, powers[digit])),
        };
    }
    Some(multiply(result.unwrap_or(one), Uint::ONE.reduce_mod(modulus)).to_be_bytes_trimmed_vec())
}
