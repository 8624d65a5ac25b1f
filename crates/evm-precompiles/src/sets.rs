//! The precompiles of each fork that changed them.

use crate::*;

/// From Frontier.
pub const FRONTIER: &[Precompile] = &[ECRECOVER, SHA256, RIPEMD160, IDENTITY];

/// Adds MODEXP (EIP-198) and BN254 (EIP-196, EIP-197).
pub const BYZANTIUM: &[Precompile] = &amended::<8>(
    FRONTIER,
    &[MODEXP_BYZANTIUM, BN254_ADD_BYZANTIUM, BN254_MUL_BYZANTIUM, BN254_PAIRING_BYZANTIUM],
);

/// Reprices BN254 (EIP-1108) and adds BLAKE2 (EIP-152).
pub const ISTANBUL: &[Precompile] =
    &amended::<9>(BYZANTIUM, &[BN254_ADD, BN254_MUL, BN254_PAIRING, BLAKE2F]);

/// Reprices MODEXP (EIP-2565).
pub const BERLIN: &[Precompile] = &amended::<9>(ISTANBUL, &[MODEXP_BERLIN]);

/// Adds KZG point evaluation (EIP-4844).
pub const CANCUN: &[Precompile] = &amended::<10>(BERLIN, &[POINT_EVALUATION]);

/// Adds BLS12-381 (EIP-2537).
pub const PRAGUE: &[Precompile] = &amended::<17>(
    CANCUN,
    &[
        BLS12_G1_ADD,
        BLS12_G1_MSM,
        BLS12_G2_ADD,
        BLS12_G2_MSM,
        BLS12_PAIRING,
        BLS12_MAP_FP_TO_G1,
        BLS12_MAP_FP2_TO_G2,
    ],
);

/// Bounds and reprices MODEXP (EIP-7823, EIP-7883) and adds P-256 (EIP-7951).
pub const OSAKA: &[Precompile] = &amended::<18>(PRAGUE, &[MODEXP, P256_VERIFY]);

/// `earlier`, with each of `changes` in place of the contract at its address, or added.
const fn amended<const N: usize>(
    earlier: &[Precompile],
    changes: &[Precompile],
) -> [Precompile; N] {
    let mut set = [IDENTITY; N];
    set.split_at_mut(earlier.len()).0.copy_from_slice(earlier);
    let mut len = earlier.len();
    let mut next = 0;
    while next < changes.len() {
        let mut place = 0;
        while place < len && set[place].number != changes[next].number {
            place += 1;
        }
        set[place] = changes[next];
        len += (place == len) as usize;
        next += 1;
    }
    assert!(len == N);
    set
}
