//! The bytes that contracts store and return. The fixtures have the right answers in their comments:
//! those of nccs and neow3j, or those of the language where these miscompile it or lack a construct.

use itertools::Itertools;
use pila_compiler::{Interface, Options, Placeholders, compile_with_placeholders};
use pila_neo::Value;
use pila_neo_format::{Dialect, manifest::ParameterType};

use crate::{
    both_ways,
    chain::Chain,
    fixtures::{built, contract, source},
};

/// With each item's type plain to see.
fn show(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Bytes(bytes) => const_hex::encode_prefixed(bytes),
        Value::Array(items) => format!("[{}]", items.iter().map(show).join(", ")),
        Value::Struct(items) => format!("Struct[{}]", items.iter().map(show).join(", ")),
        other => format!("{other:?}"),
    }
}

/// Calls each method without parameters that has a comment on its line.
fn check_comments(source_name: &str, built_name: &str) {
    let chain = Chain::new();
    let text = source(source_name);
    let cases = text.lines().filter_map(|line| {
        let (code, answer) =
            line.trim_start().strip_prefix("public static ")?.split_once(" // ")?;
        let name = code.split_once("()")?.0.rsplit(' ').next()?;
        Some((name[..1].to_lowercase() + &name[1..], answer))
    });
    let cases = cases.collect_vec();
    assert!(cases.len() >= 10, "{cases:?}");
    for options in both_ways(Dialect::N3) {
        let contract = contract(built_name, options);
        for (method, answer) in &cases {
            let outcome = chain.call(&contract, method, &[]);
            let actual = outcome.as_ref().map_or("faults".into(), |effects| {
                let entries = effects.stored.iter().sorted().map(|(key, value)| {
                    format!(
                        "{}={}",
                        const_hex::encode(key),
                        const_hex::encode(value.as_ref().unwrap())
                    )
                });
                [show(&effects.result)].into_iter().chain(entries).join(", ")
            });
            assert_eq!(actual, *answer, "{method}, {options:?}: {outcome:?}");
        }
    }
}

#[test]
fn csharp_gives_the_bytes_of_nccs() {
    check_comments("AsNccs.cs", "AsNccs.dll");
}

#[test]
fn csharp_keeps_the_meaning_of_dotnet() {
    check_comments("AsDotnet.cs", "AsDotnet.dll");
}

#[test]
fn csharp_formats_numbers_and_makes_generic_objects_as_dotnet_does() {
    check_comments("Formats.cs", "Formats.dll");
}

#[test]
fn csharp_for_the_first_releases_gives_the_bytes_of_their_nccs() {
    check_comments("Old.cs", "Old30.dll");
    check_comments("Old.cs", "Old31.dll");
}

#[test]
fn java_gives_the_bytes_of_neow3j() {
    check_comments("AsNeow3j.java", "AsNeow3j.jar");
}

#[test]
fn java_keeps_the_meaning_of_the_jvm() {
    check_comments("AsJvm.java", "AsJvm.jar");
}

#[test]
fn a_parameter_may_be_null_or_a_byte_string() {
    for options in both_ways(Dialect::N3) {
        let chain = Chain::new();
        let contract = contract("AsDotnet.dll", options);
        let call = |method, argument| chain.call(&contract, method, &[argument]).unwrap().result;
        assert_eq!(call("isZero", Value::Null), false.into());
        assert_eq!(call("isZero", 0.into()), true.into());
        assert_eq!(call("cloneLength", "abc".into()), 3.into());
    }
}

#[test]
fn what_leaves_a_contract_that_tells_exceptions_apart_is_still_the_message() {
    for options in both_ways(Dialect::N3) {
        for name in ["AsDotnet.dll", "AsJvm.jar"] {
            let fault = Chain::new().call(&contract(name, options), "overdraw", &[]).unwrap_err();
            assert!(fault.reason.contains("unhandled exception: overdrawn"), "{fault:?}");
        }
    }
}

#[test]
fn a_java_event_gets_the_boolean_that_it_declares() {
    for options in both_ways(Dialect::N3) {
        let events =
            Chain::new().call(&contract("AsJvm.jar", options), "toggle", &[]).unwrap().events;
        assert_eq!(events, [Value::Array(vec!["switched".into(), true.into()])]);
    }
}

#[test]
fn a_java_struct_is_any_in_the_abi_as_with_neow3j() {
    let contract = contract("AsJvm.jar", Options::default());
    let Interface::N3(_, manifest) = &contract.interface else { panic!("it was compiled for N3") };
    assert_eq!(manifest.method("unsetFields", 0).unwrap().return_type, ParameterType::Any);
}

#[test]
fn placeholders_are_filled_in_code_and_in_annotations() {
    let compile = |values: &[(&str, &str)]| {
        let values: Placeholders =
            values.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        compile_with_placeholders(&[built("Site.class")], Options::default(), &values)
    };
    let values = [("name", "Docs"), ("method", "ping"), ("root", "/srv/"), ("rot", "")];
    let site = &compile(&values[..3]).unwrap().contracts[0];
    let Interface::N3(_, manifest) = &site.interface else { panic!("it was compiled for N3") };
    assert_eq!(manifest.name, "Docs");
    assert!(manifest.to_json().contains(r#""methods":["ping"]"#), "{}", manifest.to_json());
    assert_eq!(Chain::new().call(site, "page", &["a".into()]).unwrap().result, "/srv/a".into());

    let message = |values| compile(values).unwrap_err().to_string();
    assert!(
        message(&values[1..3])
            .contains("an annotation in Site: the placeholder ${name} has no value")
    );
    assert!(
        message(&values[..2]).starts_with("Site.java:10: the placeholder ${root} has no value")
    );
    assert!(
        message(&values).contains("the placeholder rot is given a value, but no string literal")
    );
}
