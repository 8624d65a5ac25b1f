//! The BN254 curve (EIP-196, EIP-197).

use alloy_primitives::U256;
use ark_bn254::{Bn254, Fq, Fq2, Fr, G1Affine, G1Projective, G2Affine};
use ark_ec::{
    AffineRepr,
    pairing::Pairing,
    short_weierstrass::{Affine, SWCurveConfig},
};
use ark_ff::{BigInt, PrimeField, Zero};

use crate::{
    Precompile, PrecompileError,
    input::{padded, records, word},
    invalid,
};

/// Adds two points, at the price of EIP-1108.
pub const BN254_ADD: Precompile =
    Precompile { name: "BN254_ADD", number: 6, price: |_| 150, run: add };

/// Multiplies a point by a scalar, at the price of EIP-1108.
pub const BN254_MUL: Precompile =
    Precompile { name: "BN254_MUL", number: 7, price: |_| 6_000, run: multiply };

/// Checks a product of pairings, at the price of EIP-1108.
pub const BN254_PAIRING: Precompile = Precompile {
    name: "BN254_PAIRING",
    number: 8,
    price: |input| 45_000 + 34_000 * (input.len() / PAIR_SIZE) as u64,
    run: pairing,
};

/// [`BN254_ADD`] at its first price.
pub const BN254_ADD_BYZANTIUM: Precompile = Precompile { price: |_| 500, ..BN254_ADD };

/// [`BN254_MUL`] at its first price.
pub const BN254_MUL_BYZANTIUM: Precompile = Precompile { price: |_| 40_000, ..BN254_MUL };

/// [`BN254_PAIRING`] at its first price.
pub const BN254_PAIRING_BYZANTIUM: Precompile = Precompile {
    price: |input| 100_000 + 80_000 * (input.len() / PAIR_SIZE) as u64,
    ..BN254_PAIRING
};

const PAIR_SIZE: usize = 192;

fn add(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    Ok(encode(g1(input, 0)? + g1(input, 64)?))
}

fn multiply(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let number =
        U256::from_be_bytes::<32>(padded(input, 64)).reduce_mod(U256::from_limbs(Fr::MODULUS.0));
    let scalar = Fr::new(BigInt(number.into_limbs()));
    Ok(encode(g1(input, 0)?.into_group() * scalar))
}

fn pairing(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let (firsts, seconds): (Vec<_>, Vec<_>) = records(input, PAIR_SIZE)?
        .map(|pair| Ok((g1(pair, 0)?, g2(pair, 64)?)))
        .collect::<Result<_, PrecompileError>>()?;
    // arkworks writes the target group additively, so its zero is the identity that the EIP writes
    // as 1.
    Ok(word(&[Bn254::multi_pairing(firsts, seconds).is_zero().into()]))
}

fn field(input: &[u8], start: usize) -> Result<Fq, PrecompileError> {
    let number = U256::from_be_bytes::<32>(padded(input, start));
    Fq::from_bigint(BigInt(number.into_limbs())).ok_or(invalid("a coordinate is not in the field"))
}

fn g1(input: &[u8], start: usize) -> Result<G1Affine, PrecompileError> {
    point(field(input, start)?, field(input, start + 32)?)
}

fn g2(input: &[u8], start: usize) -> Result<G2Affine, PrecompileError> {
    // The imaginary part comes first.
    let coordinate = |at| Ok(Fq2::new(field(input, at + 32)?, field(input, at)?));
    point(coordinate(start)?, coordinate(start + 64)?)
}

fn point<C: SWCurveConfig>(x: C::BaseField, y: C::BaseField) -> Result<Affine<C>, PrecompileError> {
    if x.is_zero() && y.is_zero() {
        return Ok(Affine::identity());
    }
    let point = Affine::new_unchecked(x, y);
    if !point.is_on_curve() {
        return Err(invalid("a point is not on the curve"));
    }
    if !point.is_in_correct_subgroup_assuming_on_curve() {
        return Err(invalid("a point is not in the subgroup"));
    }
    Ok(point)
}

/// Converts from Jacobian coordinates. `ruint` finds the inverse several times faster than arkworks.
fn encode(point: G1Projective) -> Vec<u8> {
    let number = |element: Fq| U256::from_limbs(element.into_bigint().0);
    // Infinity has a zero `z`, and is written as zeros.
    let inverse = number(point.z).inv_mod(U256::from_limbs(Fq::MODULUS.0)).unwrap_or_default();
    let inverse = Fq::new(BigInt(inverse.into_limbs()));
    let square = inverse * inverse;
    [point.x * square, point.y * square * inverse].map(|it| number(it).to_be_bytes::<32>()).concat()
}
