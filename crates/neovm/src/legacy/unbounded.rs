//! Numbers of any size, which Legacy's comparisons and bitwise operations accept.
//!
//! They are processed in their stored form: little-endian two's complement, where zero has no
//! bytes. An operand can be a megabyte long, and converting that to a `BigInt` and back takes a
//! hundred times as long as the operation.

use std::cmp::Ordering;

/// Long runs of one byte are scanned in chunks of this size, which the compiler vectorises.
const CHUNK: usize = 256;

#[inline(always)]
fn is_all(chunk: &[u8; CHUNK], byte: u8) -> bool {
    chunk.iter().fold(0, |differences, other| differences | (other ^ byte)) == 0
}

/// The byte that extends the number: `0xff` if it is negative, and otherwise zero.
fn sign_fill(number: &[u8]) -> u8 {
    number.last().map_or(0, |&last| (last.cast_signed() >> 7).cast_unsigned())
}

/// How many of the first bytes are `byte`.
pub(super) fn leading(bytes: &[u8], byte: u8) -> usize {
    let whole = CHUNK * bytes.as_chunks().0.iter().take_while(|chunk| is_all(chunk, byte)).count();
    whole + bytes[whole..].iter().take_while(|&&other| other == byte).count()
}

/// The same number in as few bytes as keep its sign.
pub(super) fn trimmed(number: &[u8]) -> &[u8] {
    let fill = sign_fill(number);
    let whole = number.as_rchunks().1.iter().rev().take_while(|chunk| is_all(chunk, fill)).count();
    let rest = &number[..number.len() - CHUNK * whole];
    let len = rest.iter().rposition(|&byte| byte != fill).map_or(0, |last| last + 1);
    &number[..len + usize::from(sign_fill(&number[..len]) != fill)]
}

pub(super) fn compare(left: &[u8], right: &[u8]) -> Ordering {
    let (left, right) = (trimmed(left), trimmed(right));
    let signed_len =
        |number: &[u8]| number.len() as isize * if sign_fill(number) == 0 { 1 } else { -1 };
    signed_len(left).cmp(&signed_len(right)).then_with(|| {
        // Numbers with the same sign and length compare as their bytes do, most significant first.
        let differing = left.rchunks(4 * CHUNK).zip(right.rchunks(4 * CHUNK)).find(|(a, b)| a != b);
        differing.map_or(Ordering::Equal, |(a, b)| a.iter().rev().cmp(b.iter().rev()))
    })
}

/// Appends the result of a bitwise operation, which must not depend on the order of its operands.
#[inline]
pub(super) fn bitwise(
    left: &[u8],
    right: &[u8],
    operation: impl Fn(u8, u8) -> u8,
    out: &mut Vec<u8>,
) {
    let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
    let fill = sign_fill(short);
    out.extend(short.iter().zip(long).map(|(&a, &b)| operation(a, b)));
    out.extend(long[short.len()..].iter().map(|&byte| operation(fill, byte)));
}

/// Appends the negated number, which is at most one byte longer.
pub(super) fn negate(number: &[u8], out: &mut Vec<u8>) {
    let zeros = leading(number, 0);
    if let [lowest, higher @ ..] = &number[zeros..] {
        out.extend_from_slice(&number[..zeros]);
        out.push(lowest.wrapping_neg());
        out.extend(higher.iter().map(|byte| !byte));
        out.push(!sign_fill(number));
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;

    use super::*;

    /// A random number made of runs of the bytes at which signs and carries change. Some runs are
    /// longer than a chunk.
    fn number(rng: &mut fastrand::Rng) -> Vec<u8> {
        let rows = (0..rng.usize(..4)).flat_map(|_| {
            vec![
                rng.choice([0, 0, 1, 0x7f, 0x80, 0xff, 0xff]).unwrap();
                rng.choice([1, 1, 2, CHUNK, 1_100]).unwrap()
            ]
        });
        rows.collect()
    }

    #[test]
    fn operations_agree_with_big_integers() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let value = BigInt::from_signed_bytes_le;
        for _ in 0..5_000 {
            let (a, b) = (number(rng), number(rng));
            let shortest =
                if value(&a) == BigInt::ZERO { Vec::new() } else { value(&a).to_signed_bytes_le() };
            assert_eq!(trimmed(&a), shortest);
            assert_eq!(compare(&a, &b), value(&a).cmp(&value(&b)));

            let mut negated = Vec::new();
            let mut conjunction = Vec::new();
            negate(&a, &mut negated);
            bitwise(&a, &b, |a, b| a & b, &mut conjunction);
            assert_eq!(value(&negated), -value(&a));
            assert_eq!(value(&conjunction), value(&a) & value(&b));
        }
    }
}
