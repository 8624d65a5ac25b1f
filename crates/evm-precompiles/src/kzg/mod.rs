//! KZG point evaluation (EIP-4844).
//!
//! Checking one proof needs only one point of the trusted setup. The KZG libraries load all of it,
//! which takes seconds, so the proof's pairing equation is given to `blst` directly.

pub(crate) mod blobs;

use std::sync::LazyLock;

use alloy_primitives::{U256, hex, uint};
use sha2::{Digest, Sha256};

use crate::{
    Precompile, PrecompileError,
    bls12_381::curve::{G1, G2, Group, decompress_g1, decompress_g2, pairings_cancel},
    input::{exactly, padded},
    invalid,
};

/// Checks that a blob takes a value at a point.
pub const POINT_EVALUATION: Precompile =
    Precompile { name: "KZG_POINT_EVALUATION", number: 0x0a, price: |_| 50_000, run };

const HASH_VERSION: u8 = 1;
const FIELD_ELEMENTS_PER_BLOB: U256 = uint!(4096_U256);
const BLS_MODULUS: U256 =
    uint!(0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001_U256);

struct Setup {
    generator: G1,
    negated_generator: G2,
    /// G2's generator times the secret of Ethereum's KZG ceremony.
    tau: G2,
}

static SETUP: LazyLock<Setup> = LazyLock::new(|| {
    let generator = hex!(
        "97f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb"
    );
    let negated_generator = hex!(
        "b3e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e"
        "024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8"
    );
    let tau = hex!(
        "b5bfd7dd8cdeb128843bc287230af38926187075cbfbefa81009a2ce615ac53d2914e5870cb452d2afaaab24f3499f72"
        "185cbfee53492714734429b7b38608e23926c911cceceac9a36851477ba4c60b087041de621000edc98edada20c1def2"
    );
    Setup {
        generator: decompress_g1(&generator).expect("it is a point"),
        negated_generator: decompress_g2(&negated_generator).expect("it is a point"),
        tau: decompress_g2(&tau).expect("it is a point"),
    }
});

fn run(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let input = exactly::<192>(input)?;
    if input[0] != HASH_VERSION || input[1..32] != Sha256::digest(&input[96..144])[1..] {
        return Err(invalid("the versioned hash is not that of the commitment"));
    }
    verify(input).ok_or(invalid("the KZG proof does not hold"))?;
    Ok([FIELD_ELEMENTS_PER_BLOB, BLS_MODULUS].iter().flat_map(U256::to_be_bytes::<32>).collect())
}

fn verify(input: &[u8; 192]) -> Option<()> {
    let scalar =
        |at| Some(U256::from_be_bytes::<32>(padded(input, at))).filter(|it| *it < BLS_MODULUS);
    let z = scalar(32)?;
    let y = scalar(64)?;
    let commitment = decompress_g1(&padded(input, 96))?;
    let proof = decompress_g1(&padded(input, 144))?;

    opens_to(commitment, z, y, proof).then_some(())
}

/// The specification's check is `e(C - yG, H) = e(proof, (tau - z)H)`. With `z` moved to the other
/// side, as here, nothing is multiplied in G2, which is the slower group.
fn opens_to(commitment: G1, z: U256, y: U256, proof: G1) -> bool {
    let left = commitment.add(&sum_of_multiples([(SETUP.generator, BLS_MODULUS - y), (proof, z)]));
    pairings_cancel(&[(left, SETUP.negated_generator), (proof, SETUP.tau)])
}

fn sum_of_multiples(terms: impl IntoIterator<Item = (G1, U256)>) -> G1 {
    let (points, scalars): (Vec<G1>, Vec<[u8; 32]>) = terms
        .into_iter()
        .filter(|(point, _)| !point.is_infinity())
        .map(|(point, scalar)| (point, scalar.to_le_bytes()))
        .unzip();
    G1::sum_of_multiples(&points, scalars.as_flattened())
}
