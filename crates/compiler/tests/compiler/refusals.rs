//! What NeoVM cannot do is an error that says where it is, how it was reached and what to use.

use pila_compiler::{Error, Input, Options, compile};
use pila_neo_format::Dialect;

use crate::{
    both_ways,
    fixtures::{built, source},
};

/// The name of each fixture, and what its message must say.
const ADVICE: [(&str, &str); 4] = [
    ("Floats", "no floating point; use integers"),
    ("Threads", "no threads to wait for or to lock out; remove this"),
    ("Reflection", "no reflection; use "),
    ("Unknown", "is not available: use arrays, or List"),
];

/// The first error.
fn refusal(input: Input, target: Dialect) -> Error {
    let [optimised, plain] = both_ways(target)
        .map(|options| compile(std::slice::from_ref(&input), options).unwrap_err());
    assert_eq!(optimised, plain);
    Error { others: Vec::new(), ..optimised }
}

#[test]
fn csharp_is_refused_with_its_line_and_calls() {
    for ((name, advice), line) in ADVICE.into_iter().zip([8, 10, 12, 14]) {
        let error = refusal(built(&format!("{name}.dll")), Dialect::N3);
        let message = &error.message;
        assert!(message.contains(advice), "{error}");
        assert_eq!(
            error.to_string(),
            format!(
                "./Refused.cs:{line}: {message}\n  in Refused.Inner (./Refused.cs:{line})\n  called from Refused.Run (./Refused.cs:5)"
            )
        );
    }
}

#[test]
fn java_is_refused_with_its_line_and_calls() {
    for (name, advice) in ADVICE {
        let error = refusal(built(&format!("{name}.class")), Dialect::N3);
        let message = &error.message;
        assert!(message.contains(advice), "{error}");
        assert_eq!(
            error.to_string(),
            format!(
                "{name}.java:4: {message}\n  in {name}.inner ({name}.java:4)\n  called from {name}.run ({name}.java:2)"
            )
        );
    }
}

/// Each case of the source is refused at the line that has a comment, with that comment in its message.
fn check_cases(source_name: &str, built_ending: &str) {
    let text = source(source_name);
    let mut case = None;
    let mut unchecked = Vec::new();
    for (line, code) in (1..).zip(text.lines()) {
        if let Some(("#if" | "#elif", name)) = code.trim_start_matches('/').split_once(' ') {
            unchecked.extend(case.replace(name));
        } else if let Some((_, advice)) = code.split_once(" // ")
            && let Some(name) = case.take()
        {
            let error = refusal(built(&format!("Rejected{name}.{built_ending}")), Dialect::N3);
            assert!(error.message.contains(advice), "{name}: {error}");
            let place = error.calls.iter().find_map(|call| call.place.as_ref());
            assert_eq!(place.map(|it| it.1), Some(line), "{name}: {error}");
        }
    }
    unchecked.extend(case);
    assert!(unchecked.is_empty() && text.contains("#elif"), "{unchecked:?} have no comment");
}

#[test]
fn csharp_that_would_give_a_wrong_result_is_refused_at_its_line() {
    check_cases("rejected/Rejected.cs", "dll");
}

#[test]
fn java_that_would_give_a_wrong_result_is_refused_at_its_line() {
    check_cases("rejected/Rejected.java", "jar");
}

#[test]
fn without_a_pdb_the_calls_are_still_named() {
    let error = refusal(Input { symbols: None, ..built("Floats.dll") }, Dialect::N3);
    assert!(
        error.to_string().ends_with("\n  in Refused.Inner\n  called from Refused.Run"),
        "{error}"
    );
}

#[test]
fn another_assemblys_pdb_is_set_aside() {
    let input = Input { symbols: built("Floats.dll").symbols, ..built("Sampler.dll") };
    let warnings = compile(&[input], Options::default()).unwrap().warnings;
    assert!(
        matches!(&warnings[..], [only] if only.contains("its PDB is not used")),
        "{warnings:?}"
    );
}

#[test]
fn two_builds_of_one_assembly_are_refused_and_two_copies_are_not() {
    let (first, mut second) = (built("Sampler.dll"), built("Sampler.dll"));
    assert!(compile(&[built("Sampler.dll"), built("Sampler.dll")], Options::default()).is_ok());
    second.bytes.push(0);
    let error = compile(&[first, second], Options::default()).unwrap_err();
    assert!(error.message.contains("two builds of one assembly"), "{error}");
}

#[test]
fn an_assembly_for_the_other_machine_is_named_as_such() {
    assert_eq!(
        refusal(built("Counter.dll"), Dialect::N3).message,
        "Counter is written for Legacy, not for N3; compile it with --target legacy"
    );
    assert_eq!(
        refusal(built("Sampler.dll"), Dialect::Legacy).message,
        "Sampler is written for N3, not for Legacy; compile it with --target n3"
    );
}
