//! An assembly with several contracts, one of which has several errors.

use pila_compiler::{Interface, Options, Outcome, Placeholders, compile_each};
use pila_neo::Value;

use crate::{
    chain::Chain,
    fixtures::{built, source},
};

const HOME: &str = "https://example.org";

fn outcomes(build: &str, values: &[(&str, &str)]) -> Vec<Outcome> {
    let values: Placeholders = values.iter().map(|&(name, it)| (name.into(), it.into())).collect();
    compile_each(&[built(build)], Options::default(), &values, &mut Vec::new()).unwrap()
}

#[test]
fn every_unsupported_member_is_reported_with_its_line() {
    for (file, build) in [("Several.cs", "Several.dll"), ("Several.java", "Several.class")] {
        let text = source(file);
        let marked =
            (1..).zip(text.lines()).filter_map(|(line, it)| Some((line, it.split_once(" // ")?.1)));
        let errors: Vec<_> = outcomes(build, &[]).remove(0).result.unwrap_err().split().collect();
        assert_eq!(errors.len(), marked.clone().count(), "{errors:?}");
        for (error, (line, member)) in errors.iter().zip(marked) {
            assert!(error.message.contains(member), "{error}");
            assert_eq!(error.calls[0].place.as_ref().unwrap().1, line, "{error}");
        }
    }
}

#[test]
fn placeholders_are_filled_in_a_contract_beside_a_broken_one() {
    let owner = format!("0x{}01", "00".repeat(19));
    let site =
        outcomes("Several.dll", &[("home", HOME), ("owner", &owner)]).remove(1).result.unwrap();
    let Interface::N3(_, manifest) = &site.interface else { panic!("it is for N3") };
    assert_eq!(manifest.extra.as_ref().unwrap()["Home"], HOME);
    let call = |method, args: &[Value]| Chain::new().call(&site, method, args).unwrap().result;
    assert_eq!(call("owner", &[]), Value::Bytes([&[1][..], &[0; 19]].concat()));
    assert_eq!(call("pick", &[Value::Bytes(HOME.as_bytes().into())]), Value::Integer(8.into()));
}

#[test]
fn a_placeholder_without_a_value_is_an_error() {
    let error = outcomes("Several.dll", &[]).remove(1).result.unwrap_err();
    assert!(error.message.contains("--placeholder home=VALUE"), "{error}");
}
