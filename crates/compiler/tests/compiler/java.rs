//! Java's base library, and the releases of neow3j's devpack.

use pila_compiler::{Contract, Input, Interface, Options, compile, library};
use pila_neo::Value;
use pila_neo_format::{Dialect, manifest::Manifest};

use crate::{
    both_ways,
    chain::Chain,
    fixtures::{built, contract},
};

fn manifest(contract: &Contract) -> &Manifest {
    let Interface::N3(_, manifest) = &contract.interface else { panic!("it is not for N3") };
    manifest
}

fn for_release(release: &str) -> Options {
    Options { devpack: Some(release.parse().unwrap()), ..Options::default() }
}

/// What a method of `Releases` returns in a release, unless it faults.
fn result(release: &str, method: &str, args: &[Value]) -> Option<Value> {
    let contract = contract("Releases.jar", for_release(release));
    Chain::new().call(&contract, method, args).ok().map(|it| it.result)
}

#[test]
fn the_base_library_gives_the_answers_of_the_jvm() {
    let chain = Chain::new();
    for options in both_ways(Dialect::N3) {
        let contract = contract("BaseLibrary.jar", options);
        let methods = &manifest(&contract).abi.methods;
        assert_eq!(methods.len(), 15);
        for method in methods {
            let result = chain.call(&contract, &method.name, &[]).map(|it| it.result);
            assert!(matches!(result, Ok(Value::Boolean(true))), "{}: {result:?}", method.name);
        }
    }
}

#[test]
fn a_static_native_method_calls_the_contract_in_its_annotation() {
    assert_eq!(result("3.17.1", "staticCall", &[]), Some("NEO".into()));
}

#[test]
fn a_boxed_true_is_an_integer_before_3_21() {
    assert_eq!(result("3.20.2", "boxedConstant", &[]), Some(Value::array([1])));
    assert_eq!(result("3.21.0", "boxedConstant", &[]), Some(Value::array([true])));
}

#[test]
fn an_absent_flag_is_null_before_3_19_2() {
    assert_eq!(result("3.19.1", "absentFlag", &[]), Some(Value::Null));
    assert_eq!(result("3.19.2", "absentFlag", &[]), Some(false.into()));
}

#[test]
fn a_hash_asserts_its_size_before_3_15() {
    let [short, whole] = [2, 20].map(|size| [Value::Bytes(vec![1; size])]);
    assert_eq!(result("3.14.1", "shortHash", &short), None);
    assert_eq!(result("3.14.1", "shortHash", &whole).as_ref(), whole.first());
    assert_eq!(result("3.15.0", "shortHash", &short).as_ref(), short.first());
}

#[test]
fn a_failed_assert_can_be_caught_before_3_17() {
    assert_eq!(result("3.16.0", "failedAssert", &[0.into()]), Some(2.into()));
    assert_eq!(result("3.17.0", "failedAssert", &[0.into()]), None);
}

#[test]
fn a_map_of_3_14_keeps_a_zero_prefix() {
    let contract = contract("Releases.jar", for_release("3.14.0"));
    let effects = Chain::new().call(&contract, "zeroPrefix", &[]).unwrap();
    assert_eq!(effects.stored, [(b"\0k".to_vec(), Some(vec![1]))]);
    assert_eq!(manifest(&contract).supported_standards, ["X-1", "X-2"]);
}

#[test]
fn events_are_in_the_order_of_a_hash_map_before_3_23() {
    let events = |release| {
        let contract = contract("Releases.jar", for_release(release));
        manifest(&contract)
            .abi
            .events
            .iter()
            .map(|it| it.name.clone())
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(events("3.22.1"), "Added, Closed, Paid, Withdrawn");
    assert_eq!(events("3.23.0"), "Withdrawn, Paid, Closed, Added");
}

#[test]
fn an_unknown_release_is_named_with_the_known_ones() {
    let message = compile(&[built("Releases.jar")], for_release("3.13.1")).unwrap_err().message;
    assert!(message.contains("3.13.1") && message.contains("3.14.0, 3.14.1, 3.15.0"), "{message}");
}

#[test]
fn a_jar_can_name_its_contracts() {
    let classes =
        ["Loop.class", "Values.class", "Floats.class"].map(|it| (it.into(), built(it).bytes));
    let names = |contracts: &[&str]| {
        let contracts: Vec<_> = contracts.iter().map(|&it| it.into()).collect();
        let jar = Input { bytes: library::jar(&classes, &contracts).unwrap(), ..Input::default() };
        let output = compile(&[jar], Options::default()).map_err(|it| it.message)?;
        Ok::<_, String>(output.contracts.into_iter().map(|it| it.name).collect::<Vec<_>>())
    };
    assert_eq!(names(&["Values", "Loop"]).unwrap(), ["Values", "Loop"]);
    assert!(names(&[]).unwrap_err().contains("floating point"));
    assert!(names(&["Lop"]).unwrap_err().contains("Lop is named as a contract"));
}
