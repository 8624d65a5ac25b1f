//! BLAKE2b's compression function (RFC 7693, section 3.2).
//!
//! Hash libraries fix it at 12 rounds, and EIP-152 lets the caller choose, so it is written here.

use std::array;

use crate::{
    Precompile, PrecompileError,
    input::{exactly, padded},
    invalid,
};

/// One compression, at one gas a round (EIP-152).
pub const BLAKE2F: Precompile = Precompile {
    name: "BLAKE2F",
    number: 9,
    price: |input| if input.len() == INPUT_SIZE { rounds(input).into() } else { 0 },
    run,
};

const INPUT_SIZE: usize = 213;

const IV: [u64; 8] = [
    0x6a09e667f3bcc908,
    0xbb67ae8584caa73b,
    0x3c6ef372fe94f82b,
    0xa54ff53a5f1d36f1,
    0x510e527fade682d1,
    0x9b05688c2b3e6c1f,
    0x1f83d9abfb41bd6b,
    0x5be0cd19137e2179,
];

const SIGMA: [[u8; 16]; 10] = [
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    [14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3],
    [11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4],
    [7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8],
    [9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13],
    [2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9],
    [12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11],
    [13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10],
    [6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5],
    [10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0],
];

fn rounds(input: &[u8]) -> u32 {
    u32::from_be_bytes(padded(input, 0))
}

fn lanes<const N: usize>(input: &[u8], start: usize) -> [u64; N] {
    array::from_fn(|lane| u64::from_le_bytes(padded(input, start + 8 * lane)))
}

fn run(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    let input = exactly::<INPUT_SIZE>(input)?;
    let state = lanes::<8>(input, 4);
    let message = lanes::<16>(input, 68);
    let counter = lanes::<2>(input, 196);

    let mut work: [u64; 16] = array::from_fn(|i| if i < 8 { state[i] } else { IV[i - 8] });
    work[12] ^= counter[0];
    work[13] ^= counter[1];
    match input[212] {
        0 => {}
        1 => work[14] = !work[14],
        _ => return Err(invalid("the final-block flag is neither 0 nor 1")),
    }
    let schedules = SIGMA.map(|order| order.map(|index| message[usize::from(index)]));
    for words in schedules.iter().cycle().take(rounds(input) as usize) {
        mix(&mut work, [0, 4, 8, 12], &words[0..2]);
        mix(&mut work, [1, 5, 9, 13], &words[2..4]);
        mix(&mut work, [2, 6, 10, 14], &words[4..6]);
        mix(&mut work, [3, 7, 11, 15], &words[6..8]);
        mix(&mut work, [0, 5, 10, 15], &words[8..10]);
        mix(&mut work, [1, 6, 11, 12], &words[10..12]);
        mix(&mut work, [2, 7, 8, 13], &words[12..14]);
        mix(&mut work, [3, 4, 9, 14], &words[14..16]);
    }
    Ok((0..8).flat_map(|i| (state[i] ^ work[i] ^ work[i + 8]).to_le_bytes()).collect())
}

#[inline(always)]
fn mix(work: &mut [u64; 16], [a, b, c, d]: [usize; 4], words: &[u64]) {
    for (word, first_turn, second_turn) in [(words[0], 32, 24), (words[1], 16, 63)] {
        work[a] = work[a].wrapping_add(work[b]).wrapping_add(word);
        work[d] = (work[d] ^ work[a]).rotate_right(first_turn);
        work[c] = work[c].wrapping_add(work[d]);
        work[b] = (work[b] ^ work[c]).rotate_right(second_turn);
    }
}
