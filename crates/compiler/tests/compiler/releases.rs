//! A contract's manifest and storage are those that the nccs of its framework's release gave.

use pila_compiler::{Contract, Interface, Options, Version, compile};
use pila_neo::Value;
use pila_neo_format::{
    Nef,
    manifest::{Manifest, ParameterType},
};

use crate::{chain::Chain, fixtures::built};

fn compiled(name: &str) -> (Contract, Nef, Manifest, Vec<String>) {
    let mut output = compile(&[built(name)], Options::default()).unwrap();
    let contract = output.contracts.remove(0);
    let Interface::N3(nef, manifest) = contract.interface.clone() else { panic!("it is for N3") };
    (contract, nef, *manifest, output.warnings)
}

fn safe_methods(manifest: &Manifest) -> Vec<&str> {
    manifest.abi.methods.iter().filter(|it| it.safe).map(|it| it.name.as_str()).collect()
}

#[test]
fn up_to_3_1_the_assembly_names_the_contract_and_nothing_is_inherited() {
    let (_, _, manifest, _) = compiled("Old31.dll");
    assert_eq!(manifest.name, "Old31");
    assert!(manifest.supported_standards.is_empty());
    assert_eq!(safe_methods(&manifest), ["totalSupply", "balanceOf"]);
    let has = manifest.abi.methods.iter().find(|it| it.name == "has").unwrap();
    let kinds: Vec<_> = has.parameters.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [ParameterType::PublicKey, ParameterType::Hash160, ParameterType::Hash256]);
}

#[test]
fn release_3_5_has_its_own_modifiers_token_ids_and_source() {
    let (contract, nef, manifest, _) = compiled("Old35.dll");
    assert_eq!(manifest.supported_standards, ["NEP-11"]);
    assert_eq!(nef.source, "https://example.org/ticket");
    let call = |method| Chain::new().call(&contract, method, &[]).map(|it| it.result).ok();
    assert_eq!(call("allowed"), Some(Value::Integer(1.into())));
    assert_eq!(call("refused"), None);
    assert_eq!(call("secondIdIsOfASum"), Some(Value::Boolean(true)));
}

#[test]
fn from_3_3_a_name_and_modifiers_are_inherited() {
    let (contract, _, manifest, _) = compiled("Old35.dll");
    assert_eq!(manifest.name, "Named by its base");
    assert!(Chain::new().call(&contract, "refusedByItsBase", &[]).is_err());
}

#[test]
fn before_3_9_storage_needs_no_syscall_of_the_faun_hard_fork() {
    for name in ["Old31.dll", "Old35.dll", "Old37.dll"] {
        let form = compiled(name).0.form;
        assert!(form.contains("Storage.Put") && !form.contains("Storage.Local"), "{name}: {form}");
    }
}

#[test]
fn bytes_are_joined_to_a_string_only_where_nccs_gave_that_one_meaning() {
    let contract = compiled("Joining37.dll").0;
    for (is_negative, byte) in [(true, 0xff), (false, 0)] {
        let args = [Value::Bytes(vec![7]), is_negative.into()];
        let padded = Chain::new().call(&contract, "pad", &args).unwrap().result;
        assert_eq!(padded, Value::Bytes(vec![7, byte]));
    }
    let error = compile(&[built("Joining39.dll")], Options::default()).unwrap_err();
    assert!(error.to_string().contains("use ToByteString()"), "{error}");
}

#[test]
fn a_method_that_hides_a_property_takes_its_place() {
    let supply = Chain::new().call(&compiled("Old37.dll").0, "totalSupply", &[]).unwrap();
    assert_eq!(supply.result, Value::Integer(3.into()));
}

#[test]
fn each_departure_from_a_declared_standard_is_a_warning() {
    assert_eq!(
        compiled("Old37.dll").3,
        [
            "Hiding declares NEP-17, but symbol() is not marked Safe",
            "Hiding declares NEP-17, but transfer(Hash160, Hash160, Integer, Any) returns Integer, and should return Boolean",
            "Hiding declares NEP-17, but it has no event Transfer(Hash160, Hash160, Integer)",
            "Hiding declares NEP-24, but it has no method royaltyInfo(ByteArray, Hash160, Integer) that returns Array",
        ]
    );
}

#[test]
fn the_token_classes_have_source_lines() {
    let info = compiled("Old31.dll").0.debug_info;
    let transfer = info.methods.iter().find(|it| it.name.ends_with(",Transfer")).unwrap();
    let lines = transfer.sequence_points.iter().filter_map(|point| {
        let source = pila_compiler::library::framework_source(&info.documents[point.document])?;
        source.lines().nth(point.start.0 - 1)
    });
    assert!(lines.collect::<String>().contains("Runtime.CheckWitness(from)"));
}

#[test]
fn an_unknown_release_is_named_with_those_that_are_known() {
    let options = Options { framework: Some(Version::new(3, 12, 0)), ..Options::default() };
    let message = compile(&[built("Old31.dll")], options).unwrap_err().message;
    assert!(message.contains("3.12.0") && message.contains("3.3 to 3.9"), "{message}");
}
