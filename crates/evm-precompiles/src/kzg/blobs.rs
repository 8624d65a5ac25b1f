//! Checking a blob against its commitment: by one proof (EIP-4844), or by one for each cell (EIP-7594).

use std::{iter::successors, sync::LazyLock};

use alloy_primitives::{U256, hex};
use ark_ff::{AdditiveGroup, BigInt, Field, PrimeField};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use scalar::Scalar;
use sha2::{Digest, Sha256};

use super::{SETUP, opens_to, sum_of_multiples};
use crate::bls12_381::curve::{G1, G2, decompress_g1, decompress_g2, pairings_cancel};

/// The derived code names a feature of its own crate, and has assembly behind it.
#[allow(unexpected_cfgs, unsafe_code)]
mod scalar {
    use ark_ff::{Fp256, MontBackend, MontConfig};

    #[derive(MontConfig)]
    #[modulus = "52435875175126190479447740508185965837690552500527637822603658699938581184513"]
    #[generator = "7"]
    pub(super) struct Config;

    pub(super) type Scalar = Fp256<MontBackend<Config, 4>>;
}

const BLOB_ELEMENTS: usize = 4_096;
const CELL_ELEMENTS: usize = 64;
/// A blob is extended to twice its length before it is cut into cells.
pub const CELLS_PER_BLOB: usize = 2 * BLOB_ELEMENTS / CELL_ELEMENTS;

/// The points of Ethereum's KZG ceremony that cell proofs need: tau^64 in G2, and the first 64 powers of
/// tau in G1. The file has them in that order, compressed.
static CELL_SETUP: LazyLock<(G2, Vec<G1>)> = LazyLock::new(|| {
    let mut lines = include_str!("cell_setup.txt").lines();
    let in_g2 = lines.next().and_then(|line| decompress_g2(&hex::decode_to_array(line).ok()?));
    let in_g1: Option<_> =
        lines.map(|line| decompress_g1(&hex::decode_to_array(line).ok()?)).collect();
    in_g2.zip(in_g1).expect("they are points")
});

/// Whether `commitment` is that of `blob`. `proofs` is EIP-4844's one proof, or EIP-7594's
/// [`CELLS_PER_BLOB`].
pub fn verify_blob(blob: &[u8], commitment: &[u8; 48], proofs: &[[u8; 48]]) -> bool {
    let verify = || {
        let polynomial = coefficients(blob)?;
        let committed = decompress_g1(commitment)?;
        let points = proofs.iter().map(decompress_g1).collect::<Option<Vec<_>>>()?;
        match points.len() {
            1 => {
                let length = (BLOB_ELEMENTS as u128).to_be_bytes();
                let z = challenge(&[b"FSBLOBVERIFY_V1_", &length, blob, commitment]);
                let y = polynomial.iter().rfold(Scalar::ZERO, |sum, term| sum * z + term);
                Some(opens_to(committed, word(z), word(y), points[0]))
            }
            CELLS_PER_BLOB => {
                let weight = challenge(&[blob, commitment, proofs.as_flattened()]);
                cells_open(&polynomial, committed, &points, weight)
            }
            _ => None,
        }
    };
    verify() == Some(true)
}

/// A blob lists its polynomial's values at the roots of unity, in bit-reversed order.
fn coefficients(blob: &[u8]) -> Option<Vec<Scalar>> {
    let (elements, []) = blob.as_chunks::<32>() else { return None };
    let elements = <&[_; BLOB_ELEMENTS]>::try_from(elements).ok()?;
    let value = |at| {
        let element = U256::from_be_bytes(elements[bit_reversed(at, BLOB_ELEMENTS)]);
        Scalar::from_bigint(BigInt(element.into_limbs()))
    };
    let values = (0..BLOB_ELEMENTS).map(value).collect::<Option<Vec<_>>>()?;
    Some(Radix2EvaluationDomain::<Scalar>::new(BLOB_ELEMENTS)?.ifft(&values))
}

/// A cell is where `X^64` equals some root of unity `c`, and its proof commits to the quotient of the
/// polynomial by `X^64 - c`. So `tau^64 * proof = commitment - remainder(tau) + c * proof`. This checks
/// the sum of those equations, each multiplied by another power of `weight`.
fn cells_open(
    polynomial: &[Scalar],
    commitment: G1,
    proofs: &[G1],
    weight: Scalar,
) -> Option<bool> {
    let (tau_to_64, powers_of_tau) = &*CELL_SETUP;
    let domain = Radix2EvaluationDomain::<Scalar>::new(CELLS_PER_BLOB)?;
    let roots: Vec<_> = (0..CELLS_PER_BLOB)
        .map(|cell| domain.element(bit_reversed(cell, CELLS_PER_BLOB)))
        .collect();
    let weights: Vec<_> =
        successors(Some(Scalar::ONE), |last| Some(*last * weight)).take(CELLS_PER_BLOB).collect();
    let times_roots = |factors: &Vec<Scalar>| -> Vec<Scalar> {
        factors.iter().zip(&roots).map(|(factor, root)| *factor * root).collect()
    };

    // In a remainder, each further 64 terms of the polynomial count `c` times as much.
    let mut remainders = [Scalar::ZERO; CELL_ELEMENTS];
    let mut factors = weights.clone();
    for terms in polynomial.chunks(CELL_ELEMENTS) {
        let factor: Scalar = factors.iter().sum();
        remainders.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        factors = times_roots(&factors);
    }

    let terms = [(commitment, weights.iter().sum::<Scalar>())]
        .into_iter()
        .chain(powers_of_tau.iter().copied().zip(remainders.map(|term| -term)))
        .chain(proofs.iter().copied().zip(times_roots(&weights)));
    let right = sum_of_multiples(terms.map(|(point, scalar)| (point, word(scalar))));
    let left = sum_of_multiples(proofs.iter().copied().zip(weights.into_iter().map(word)));
    Some(pairings_cancel(&[(left, *tau_to_64), (right, SETUP.negated_generator)]))
}

fn challenge(parts: &[&[u8]]) -> Scalar {
    Scalar::from_be_bytes_mod_order(&Sha256::digest(parts.concat()))
}

fn bit_reversed(index: usize, length: usize) -> usize {
    index.reverse_bits() >> (usize::BITS - length.ilog2())
}

fn word(scalar: Scalar) -> U256 {
    U256::from_limbs(scalar.into_bigint().0)
}
