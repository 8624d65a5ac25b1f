//! Our arithmetic against `ruint`'s.

use alloy_primitives::I256;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// Limbs at their edges reach the rare corrections of long division.
fn words() -> impl Strategy<Value = Word> {
    let edges = vec![0, 0, 1, 2, 1 << 63, (1 << 63) - 1, (1 << 63) + 1, u64::MAX - 1, u64::MAX];
    let limb = prop_oneof![2 => proptest::sample::select(edges), 1 => any::<u64>()];
    (proptest::array::uniform4(limb), prop_oneof![Just(0), 0..256usize])
        .prop_map(|(limbs, shift)| Word::from_limbs(limbs) >> shift)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn products_and_quotients_match(a in words(), b in words()) {
        let (x, y) = (I256::from_raw(a), I256::from_raw(b));
        let unless_zero = |f: &dyn Fn() -> Word| if b.is_zero() { b } else { f() };
        assert_eq!(fold(MUL, &[a, b]), a.wrapping_mul(b));
        assert_eq!(fold(DIV, &[a, b]), unless_zero(&|| a / b));
        assert_eq!(fold(MOD, &[a, b]), unless_zero(&|| a % b));
        assert_eq!(fold(SDIV, &[a, b]), unless_zero(&|| x.wrapping_div(y).into_raw()));
        assert_eq!(fold(SMOD, &[a, b]), unless_zero(&|| x.wrapping_rem(y).into_raw()));
        assert_eq!(fold(SLT, &[a, b]), Word::from(x < y));
    }

    #[test]
    fn modular_results_match_with_and_without_a_reciprocal(
        a in words(), b in words(), modulus in prop_oneof![9 => words(), 1 => Just(Word::MAX)],
    ) {
        assert_eq!(addmod(a, b, modulus), a.add_mod(b, modulus));
        let mut known = Reciprocals::default();
        for _ in 0..2 {
            assert_eq!(mulmod(a, b, modulus, &mut known), a.mul_mod(b, modulus));
        }
    }

    #[test]
    fn shifts_and_powers_match(a in words(), b in words(), bits in 0..300usize) {
        let count = Word::from(bits);
        assert_eq!(fold(SHL, &[count, a]), a << bits);
        assert_eq!(fold(SHR, &[count, a]), a >> bits);
        assert_eq!(fold(SAR, &[count, a]), a.arithmetic_shr(bits.min(255)));
        let spare = 248usize.saturating_sub(bits / 8 * 8);
        let extended = (a << spare).arithmetic_shr(spare);
        assert_eq!(fold(SIGNEXTEND, &[Word::from(bits / 8), a]), extended);
        assert_eq!(exp(a, count), a.pow(count));
        assert_eq!(exp(Word::ONE << (bits % 9), b), (Word::ONE << (bits % 9)).pow(b));
    }
}
