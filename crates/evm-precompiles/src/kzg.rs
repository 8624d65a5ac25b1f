//! KZG point evaluation (EIP-4844).

use alloy_primitives::{U256, uint};
use c_kzg::{Bytes32, Bytes48};
use sha2::{Digest, Sha256};

use crate::{
    Precompile, PrecompileError,
    input::{exactly, padded},
    invalid,
};

/// Checks that a blob takes a value at a point. The first proof checked in a process loads the
/// trusted setup.
pub const POINT_EVALUATION: Precompile =
    Precompile { name: "KZG_POINT_EVALUATION", number: 0x0a, price: |_| 50_000, run };

const HASH_VERSION: u8 = 1;
const BLS_MODULUS: U256 =
    uint!(0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001_U256);

fn run(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let input = exactly::<192>(input)?;
    let commitment = padded::<48>(input, 96);
    if input[0] != HASH_VERSION || input[1..32] != Sha256::digest(commitment)[1..] {
        return Err(invalid("the versioned hash is not that of the commitment"));
    }
    let verdict = c_kzg::ethereum_kzg_settings(0).verify_kzg_proof(
        &Bytes48::new(commitment),
        &Bytes32::new(padded(input, 32)),
        &Bytes32::new(padded(input, 64)),
        &Bytes48::new(padded(input, 144)),
    );
    if !matches!(verdict, Ok(true)) {
        return Err(invalid("the KZG proof does not hold"));
    }
    let constants = [U256::from(c_kzg::FIELD_ELEMENTS_PER_BLOB), BLS_MODULUS];
    Ok(constants.iter().flat_map(U256::to_be_bytes::<32>).collect())
}
