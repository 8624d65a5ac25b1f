//! Each integer opcode of both machines against `num-bigint`.

use num_bigint::{BigInt, Sign};
use pila_neovm::{
    Inspect, Machine, View,
    format::{Dialect, ScriptBuilder},
    legacy, n3,
};
use proptest::{prelude::*, test_runner::RngSeed};

/// Integers near powers of two, where representations change and limits lie, and some in between.
fn integers() -> impl Strategy<Value = BigInt> {
    let bits = prop_oneof![0..10u32, 62..66u32, 126..130u32, 253..256u32, 0..256u32];
    let near_power = (bits, -2..3i8, any::<bool>()).prop_map(|(bits, offset, is_negative)| {
        let power = BigInt::from(1) << bits;
        (if is_negative { -power } else { power }) + offset
    });
    let random = proptest::collection::vec(any::<u8>(), 0..=32)
        .prop_map(|bytes| BigInt::from_signed_bytes_le(&bytes));
    prop_oneof![near_power, random].prop_filter("fits", fits)
}

fn fits(value: &BigInt) -> bool {
    value.to_signed_bytes_le().len() <= 32
}

/// The opcode's result, or `None` for a fault. Asserts that the fast path and the stepper agree.
fn result(dialect: Dialect, name: &str, inputs: &[&BigInt]) -> Option<BigInt> {
    fn top<H>(mut vm: impl Machine<H>, mut host: H, is_fast: bool) -> Option<BigInt> {
        while (if is_fast { vm.run(&mut host) } else { vm.step_into(&mut host) })
            == pila_neovm::State::Running
        {}
        match Inspect::heap(&vm).view(*vm.results().last()?) {
            View::Integer(value) => Some(value),
            View::Boolean(value) => Some(value.into()),
            other => panic!("{other:?}"),
        }
    }
    let mut builder = ScriptBuilder::new(dialect);
    inputs
        .iter()
        .fold(&mut builder, |builder, &input| builder.push(input.clone()))
        .op(dialect.opcode_named(name).unwrap());
    let script: pila_neovm::Script = builder.finish().into();
    let [stepped, fast] = [false, true].map(|is_fast| {
        let mut on_n3 = n3::Vm::new(n3::Rules::default(), u64::MAX);
        let mut on_legacy = legacy::Vm::new(u64::MAX);
        on_n3.load(script.clone());
        on_legacy.load(script.clone());
        if dialect == Dialect::N3 {
            top(on_n3, n3::NoServices, is_fast)
        } else {
            top(on_legacy, legacy::BasicHost::default(), is_fast)
        }
    });
    assert_eq!(stepped, fast, "{name}");
    fast
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn operators_of_both_machines(a in integers(), b in integers(), bits in 0..=256u32) {
        let nonzero = b.sign() != Sign::NoSign;
        let pair = &[&a, &b][..];
        let shift = &BigInt::from(bits);
        let one = &[&a][..];
        // The last column: whether Legacy lets the result pass 32 bytes.
        let cases = [
            ("ADD", pair, Some(&a + &b), false),
            ("SUB", pair, Some(&a - &b), false),
            ("MUL", pair, Some(&a * &b), false),
            ("DIV", pair, nonzero.then(|| &a / &b), true),
            ("MOD", pair, nonzero.then(|| &a % &b), false),
            ("AND", pair, Some(&a & &b), true),
            ("OR", pair, Some(&a | &b), true),
            ("XOR", pair, Some(&a ^ &b), true),
            ("MIN", pair, Some(a.clone().min(b.clone())), true),
            ("MAX", pair, Some(a.clone().max(b.clone())), true),
            ("LT", pair, Some((a < b).into()), true),
            ("NUMEQUAL", pair, Some((a == b).into()), true),
            ("SHL", &[&a, shift], Some(&a << bits), false),
            ("SHR", &[&a, shift], Some(&a >> bits), false),
            ("INC", one, Some(&a + 1), false),
            ("DEC", one, Some(&a - 1), false),
            ("INVERT", one, Some(!&a), true),
            ("NEGATE", one, Some(-&a), true),
            ("ABS", one, Some(a.magnitude().clone().into()), true),
        ];
        for (name, inputs, expected, is_unbounded) in cases {
            prop_assert_eq!(result(Dialect::N3, name, inputs), expected.clone().filter(fits), "N3 {}", name);
            prop_assert_eq!(result(Dialect::Legacy, name, inputs), expected.filter(|it| is_unbounded || fits(it)), "Legacy {}", name);
        }
    }

    #[test]
    fn operators_of_n3(a in integers(), b in integers(), modulus in integers(), exponent in prop_oneof![0..8u32, 0..=256u32]) {
        let on_n3 = |name, inputs: &[&BigInt]| result(Dialect::N3, name, inputs);
        let zero = BigInt::ZERO;
        let has_modulus = modulus.sign() != Sign::NoSign;
        prop_assert_eq!(on_n3("POW", &[&a, &exponent.into()]), Some(a.pow(exponent)).filter(fits));
        prop_assert_eq!(on_n3("SQRT", &[&a]), (a >= zero).then(|| a.sqrt()));
        prop_assert_eq!(on_n3("MODMUL", &[&a, &b, &modulus]), has_modulus.then(|| &a * &b % &modulus));
        let expected = if b == BigInt::from(-1) {
            (a > zero && modulus > 1.into()).then(|| a.modinv(&modulus)).flatten()
        } else {
            let sign = if a < zero && b.bit(0) { Sign::Minus } else { Sign::Plus };
            (has_modulus && b >= zero).then(|| BigInt::from_biguint(sign, a.magnitude().modpow(b.magnitude(), modulus.magnitude())))
        };
        prop_assert_eq!(on_n3("MODPOW", &[&a, &b, &modulus]), expected);
    }
}
