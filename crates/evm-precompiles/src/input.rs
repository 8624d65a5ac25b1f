//! Reading a precompile's input.

use crate::{PrecompileError, invalid};

/// Fills `target` from `input[start..]`. Input counts as followed by endless zeros.
pub(crate) fn read_padded(input: &[u8], start: usize, target: &mut [u8]) {
    let rest = input.get(start..).unwrap_or_default();
    let (present, missing) = target.split_at_mut(rest.len().min(target.len()));
    present.copy_from_slice(&rest[..present.len()]);
    missing.fill(0);
}

/// The `N` bytes at `start`, padded with zeros.
pub(crate) fn padded<const N: usize>(input: &[u8], start: usize) -> [u8; N] {
    let mut bytes = [0; N];
    read_padded(input, start, &mut bytes);
    bytes
}

pub(crate) const WRONG_LENGTH: PrecompileError = invalid("the input has the wrong length");

/// The input, which must be `N` bytes long.
pub(crate) fn exactly<const N: usize>(input: &[u8]) -> Result<&[u8; N], PrecompileError> {
    input.try_into().map_err(|_| WRONG_LENGTH)
}

/// The input as whole records of `size` bytes.
pub(crate) fn records(
    input: &[u8],
    size: usize,
) -> Result<std::slice::ChunksExact<'_, u8>, PrecompileError> {
    input.len().is_multiple_of(size).then(|| input.chunks_exact(size)).ok_or(WRONG_LENGTH)
}

/// `bytes` at the end of a 32-byte word.
pub(crate) fn word(bytes: &[u8]) -> Vec<u8> {
    alloy_primitives::B256::left_padding_from(bytes).to_vec()
}
