//! The one grammar of numbers, for every machine and every flag.
//!
//! A number is an optional sign, digits, and on Ethereum an optional unit. Digits are decimal, with an
//! optional fraction and exponent, or follow `0x`, `0o` or `0b`. Underscores and letter case mean nothing.

use alloy_primitives::{I256, Sign, U256};

use super::ParseError;

const ETHER: i32 = 18;

/// The units of ether, with their powers of ten. A name comes before any that it ends with.
const UNITS: [(&str, i32); 6] =
    [("nanoether", 9), ("ether", ETHER), ("eth", ETHER), ("nano", 9), ("gwei", 9), ("wei", 0)];

/// Reads a number that has no unit, and multiplies it by 10 to the power of `decimals`. `None` unless the
/// result is whole, and its magnitude is below 2^256.
pub fn scaled(text: &str, decimals: i32) -> Option<(Sign, U256)> {
    let text = text.trim().replace('_', "").to_ascii_lowercase();
    let (sign, unsigned) = match text.strip_prefix('-') {
        Some(rest) => (Sign::Negative, rest),
        None => (Sign::Positive, text.strip_prefix('+').unwrap_or(&text)),
    };
    let read = |digits: &str, radix: u32| {
        let is_valid = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
        is_valid.then(|| U256::from_str_radix(digits, radix.into()).ok())?
    };
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)));
    let (digits, power) = match prefixed {
        Some((digits, radix)) => (read(digits, radix)?, decimals),
        None => {
            let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
            let power = decimals.checked_add(exponent.parse().ok()?)?;
            match mantissa.split_once('.') {
                None => (read(mantissa, 10)?, power),
                // In many countries `1.000` is a thousand, so a point needs a unit or an exponent.
                Some((_, fraction)) if fraction.is_empty() || power <= 0 => return None,
                Some((whole, fraction)) => {
                    let power = power.checked_sub(fraction.len().try_into().ok()?)?;
                    (read(&[whole, fraction].concat(), 10)?, power)
                }
            }
        }
    };
    let factor = U256::from(10).checked_pow(U256::from(power.unsigned_abs()))?;
    let magnitude = match power {
        0.. => digits.checked_mul(factor)?,
        _ => (digits % factor).is_zero().then(|| digits / factor)?,
    };
    Some((if magnitude.is_zero() { Sign::Positive } else { sign }, magnitude))
}

/// Whether an item of a list can only be the thousands of the item before it, as in `[1,000]`.
pub fn is_digit_group(item: &str) -> bool {
    matches!(item.as_bytes(), [b'0', b'0'..=b'9', b'0'..=b'9'])
}

/// Reads an amount in wei. `default_unit` is the power of ten for one that names no unit.
fn in_wei(text: &str, default_unit: i32) -> Option<(Sign, U256)> {
    let text = text.trim().to_ascii_lowercase();
    let with_unit = UNITS.iter().find_map(|&(name, power)| Some((text.strip_suffix(name)?, power)));
    let (digits, power) = with_unit.unwrap_or((&text, default_unit));
    scaled(digits, power)
}

fn unsigned(text: &str, default_unit: i32) -> Result<U256, ParseError> {
    match in_wei(text, default_unit) {
        Some((Sign::Positive, value)) => Ok(value),
        Some((Sign::Negative, _)) => Err(ParseError(format!("{text:?} is negative"))),
        None => Err(ParseError(format!(
            "{text:?} is not a whole number below 2^256, such as 1000, 0x3e8, 1e18 or 1.5ether"
        ))),
    }
}

/// Reads a whole number that is not negative. It may have a unit of ether.
pub fn number<T: TryFrom<U256>>(text: &str) -> Result<T, ParseError> {
    T::try_from(unsigned(text, 0)?)
        .map_err(|_| ParseError(format!("{text:?} does not fit in {} bits", 8 * size_of::<T>())))
}

/// Reads a whole number that may be negative. It may have a unit of ether.
pub fn signed_number(text: &str) -> Result<I256, ParseError> {
    let value = in_wei(text, 0).and_then(|(sign, it)| I256::checked_from_sign_and_abs(sign, it));
    value.ok_or_else(|| {
        ParseError(format!(
            "{text:?} is not a whole number of 256 bits, such as -5, 0x3e8 or -1.5ether"
        ))
    })
}

/// Reads an amount that is in ether unless it names another unit, and returns it in wei.
pub fn ether(text: &str) -> Result<U256, ParseError> {
    unsigned(text, ETHER)
}
