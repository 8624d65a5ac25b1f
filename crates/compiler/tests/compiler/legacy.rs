//! Code that was written for neon: `as`, and writing the bytes of an array.

use num_bigint::BigInt;
use pila_compiler::{Placeholders, compile_each};
use pila_neo::Value;
use pila_neo_format::Dialect;

use crate::{
    both_ways,
    chain::Chain,
    fixtures::{built, contract, source},
};

/// The result, which is the same with and without optimisation, unless the call faults.
#[track_caller]
fn call_in(file: &str, method: &str, args: &[Value]) -> Option<Value> {
    let [optimised, plain] = both_ways(Dialect::Legacy)
        .map(|options| Chain::new().call(&contract(file, options), method, args).ok());
    assert_eq!(optimised, plain);
    optimised.map(|it| it.result)
}

#[track_caller]
fn call(method: &str, args: &[Value]) -> Option<Value> {
    call_in("Neon.dll", method, args)
}

/// [`Chain`] gives Legacy's bytes as the number that they are.
fn bytes(bytes: &[u8]) -> Option<Value> {
    Some(BigInt::from_signed_bytes_le(bytes).into())
}

#[test]
fn the_names_of_older_frameworks_work() {
    assert_eq!(call("Declared", &[4.into()]), Some(7.into()));
}

#[test]
fn as_is_a_cast_unless_the_contracts_own_object_can_fail_it() {
    assert_eq!(call("HashSize", &[]), Some(32.into()));
    assert_eq!(call("Stored", &[5.into()]), Some(5.into()));
    assert_eq!(call("OwnObjects", &[true.into()]), Some(7.into()));
    assert_eq!(call("OwnObjects", &[false.into()]), Some((-1).into()));
}

#[test]
fn a_write_changes_exactly_one_byte_or_faults() {
    let set = |index: i32, byte: i32| call("Set", &["abc".into(), index.into(), byte.into()]);
    assert_eq!(set(0, 0), bytes(b"\0bc"));
    assert_eq!(set(1, 200), bytes(b"a\xc8c"));
    assert_eq!(set(2, 7), bytes(b"ab\x07"));
    assert_eq!([set(3, 1), set(-1, 1)], [None, None]);
}

#[test]
fn new_byte_arrays_take_computed_lengths_and_elements() {
    assert_eq!(call("Listed", &[2.into(), 3.into()]), bytes(&[2, 1, 3, 3]));
    assert_eq!(call("Counted", &[5.into()]), bytes(&[1, 2, 3, 4, 5]));
    assert_eq!(call("Counted", &[0.into()]), bytes(&[]));
    assert_eq!(call("Counted", &[(-1).into()]), None);
    assert_eq!(call_in("Bytes.class", "counted", &[3.into()]), bytes(&[0xff, 0, 1]));
}

#[test]
fn a_write_leaves_other_arrays_and_strings_alone() {
    assert_eq!(call("CopyOnly", &["xy".into()]), bytes(b"\x01yxy\x02bab"));
    assert_eq!(call("ThroughCalls", &["abc".into()]), bytes(b"\x09\x08c"));
    assert_eq!(call("OfArguments", &[Value::array(["ab", "cd"])]), bytes(b"\x05bcd"));
}

#[test]
fn a_write_that_an_alias_would_see_and_a_type_test_are_refused_on_their_lines() {
    let text = source("legacy/NeonRefused.cs");
    for options in both_ways(Dialect::Legacy) {
        let inputs = [built("NeonRefused.dll")];
        let outcomes =
            compile_each(&inputs, options, &Placeholders::new(), &mut Vec::new()).unwrap();
        assert_eq!(outcomes.len(), 13);
        for outcome in outcomes {
            let start = format!("public class {} ", outcome.name);
            let (index, line) =
                text.lines().enumerate().find(|it| it.1.starts_with(&start)).unwrap();
            let error =
                outcome.result.err().unwrap_or_else(|| panic!("it compiles: {line}")).to_string();
            assert!(error.contains(&format!("NeonRefused.cs:{}: ", index + 1)), "{error}");
            assert!(error.contains(line.rsplit(" // ").next().unwrap()), "{error}");
        }
    }
}
