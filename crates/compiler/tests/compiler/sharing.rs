//! The passes that make scripts smaller, on the contracts in `fixtures/Passes.cs`: what they share,
//! what debug information says about it, and that results stay the same for items of every type.

use pila_compiler::{Contract, Interface, Options, compile};
use pila_neo::Value;
use pila_neo_format::Dialect;

use crate::{both_ways, chain::Chain, fixtures};

fn build(class: &str, options: Options) -> Contract {
    let output = compile(&[fixtures::built("Passes.dll")], options).unwrap();
    output.contracts.into_iter().find(|contract| contract.name == class).unwrap()
}

fn positions_of(contract: &Contract, bytes: &[u8]) -> Vec<usize> {
    (0..contract.script.len()).filter(|&at| contract.script[at..].starts_with(bytes)).collect()
}

#[test]
fn repeated_code_is_kept_once_and_belongs_to_no_method() {
    let contract = build("Repeats", Options::default());
    for text in ["this method needs a key", "the key that was last changed"] {
        let [position] = positions_of(&contract, text.as_bytes())[..] else {
            panic!("{text:?} is not there just once")
        };
        // The text follows its opcode and its length.
        let mut ranges = contract.debug_info.methods.iter().map(|it| it.range);
        assert!(!ranges.any(|it| (it.first..=it.last).contains(&(position - 2))), "{text:?}");
    }
    let Interface::N3(_, manifest) = &contract.interface else { unreachable!() };
    for method in &manifest.abi.methods {
        let described =
            contract.debug_info.methods.iter().find(|it| it.range.first == method.offset);
        assert!(described.is_some_and(|it| it.name.to_lowercase().ends_with(&method.name)));
    }
}

#[test]
fn a_cheap_call_keeps_its_own_copy() {
    let contract = build("Repeats", Options::default());
    assert_eq!(positions_of(&contract, b"Good morning to you").len(), 2);
}

#[test]
fn instantiations_with_the_same_code_are_one_function() {
    let [optimised, plain] = both_ways(Dialect::N3).map(|options| build("Repeats", options));
    let copies = |contract| positions_of(contract, &123_456_789_i32.to_le_bytes()).len();
    assert_eq!((copies(&optimised), copies(&plain)), (1, 2));
}

#[test]
fn optimising_changes_no_outcome_for_items_of_any_type() {
    let byte_strings =
        [vec![], vec![0], vec![7], vec![0; 19], vec![0; 20], vec![1; 20], vec![0; 33]];
    let mut items = vec![Value::Null, false.into(), true.into(), 0.into(), 9.into(), (-4).into()];
    items.extend(
        byte_strings.iter().cloned().flat_map(|it| [Value::Bytes(it.clone()), Value::Buffer(it)]),
    );
    items.extend([Value::array([0; 0]), Value::array([5, 6, 5])]);
    let chain = Chain::new();
    let classes = [
        "Unrolling",
        "StoredNumbers",
        "HashTests",
        "Failing",
        "StructCopies",
        "Prefixes",
        "Parsing",
        "Repeats",
    ];
    for class in classes {
        let builds = both_ways(Dialect::N3).map(|options| build(class, options));
        let Interface::N3(_, manifest) = &builds[0].interface else { unreachable!() };
        for method in &manifest.abi.methods {
            let mut halted = 0;
            for item in &items {
                let args = [item.clone(), 1.into()];
                let args = &args[..method.parameters.len()];
                let [optimised, plain] = builds
                    .each_ref()
                    .map(|it| chain.call(it, &method.name, args).map_err(|it| it.logs));
                assert_eq!(optimised, plain, "{class}.{} of {item:?}", method.name);
                halted += usize::from(plain.is_ok());
            }
            assert!(halted > 0, "{class}.{} always faults", method.name);
        }
    }
}
