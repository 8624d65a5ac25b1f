//! What compiled contracts do, optimised and not.

use pila_compiler::{Contract, Options};
use pila_neo::Value;
use pila_neo_format::Dialect;

use crate::{
    both_ways,
    chain::{Chain, Effects, Fault},
    fixtures::contract,
};

struct Subject {
    chain: Chain,
    builds: [Contract; 2],
}

impl Subject {
    fn new(file: &str, target: Dialect) -> Self {
        Self {
            chain: Chain::new(),
            builds: both_ways(target).map(|options| contract(file, options)),
        }
    }

    fn csharp() -> Self {
        Self::new("Sampler.dll", Dialect::N3)
    }

    fn java() -> Self {
        Self::new("Sampler.jar", Dialect::N3)
    }

    #[track_caller]
    fn effects(&self, method: &str, args: &[Value]) -> Effects {
        let [optimised, plain] =
            self.builds.each_ref().map(|it| self.chain.call(it, method, args).unwrap());
        assert_eq!(optimised, plain);
        optimised
    }

    #[track_caller]
    fn gives(&self, method: &str, args: &[Value], result: impl Into<Value>) {
        assert_eq!(self.effects(method, args).result, result.into());
    }

    fn faults(&self, method: &str, args: &[Value]) -> [Fault; 2] {
        self.builds.each_ref().map(|it| self.chain.call(it, method, args).unwrap_err())
    }
}

macro_rules! args {
    ($($arg:expr),*) => { &[$(Value::from($arg)),*] };
}

const INT_MAX: i64 = i32::MAX as i64;

#[test]
fn csharp_integers_wrap_unless_checked() {
    let subject = Subject::csharp();
    subject.gives("next", args![INT_MAX], -INT_MAX - 1);
    let wide = 0x1_8000_8081_i64;
    let narrowed = [-127, 129, -32_639, -2_147_450_751, 0x8000_8081, wide * 2];
    subject.gives("narrowed", args![wide], Value::array(narrowed));
    subject.gives("checked", args![65_536, -32_768], -INT_MAX - 1);
    subject.gives("checked", args![65_536, 32_768], -1);
}

#[test]
fn an_argument_is_not_assumed_to_fit_its_type() {
    let subject = Subject::csharp();
    subject.gives("next", args![(1_i64 << 40) + 5], 6);
    subject.gives("next", &[Value::Bytes(vec![0, 1])], 257);
    subject.faults("next", &[Value::Null]);
}

#[test]
fn a_label_matches_no_other_number_with_its_low_bits() {
    let subject = Subject::csharp();
    subject.gives("allowed", args![3, 1, 1, 1], Value::array([true; 4]));
    let long_one = (num_bigint::BigInt::from(1) << 64_u32) + 1_u32;
    subject.gives("allowed", args![(1_i64 << 32) + 1, long_one, -1, -1], Value::array([false; 4]));
    subject.gives("case", args![6], 60);
    subject.gives("case", args![(1_i64 << 32) + 6], -1);
}

#[test]
fn structs_are_copied_and_objects_are_dispatched_on() {
    let subject = Subject::csharp();
    subject.gives("copies", args![7], Value::array([7, 0, 0, 0, 7]));
    subject.gives("area", args![false, 3], 9);
    subject.gives("area", args![true, 3], 54);
}

#[test]
fn structs_are_equal_if_their_fields_are() {
    let subject = Subject::csharp();
    subject.gives("equal", args!["a", 1], Value::array([true, true, true, false, false]));
    subject.gives("equal", args!["b", 1], Value::array([false; 5]));
    subject.gives("equal", args!["a", 2], Value::array([false; 5]));
    let legacy = Subject::new("Counter.dll", Dialect::Legacy);
    legacy.gives("IsShared", args![0], 1);
    legacy.gives("IsShared", args![3], 0);
}

#[test]
fn a_static_constructor_runs_before_a_structs_method_and_its_failure_is_thrown_at_each_use() {
    let subject = Subject::csharp();
    subject.gives("guarded", args![0], 41);
    for fault in subject.faults("guarded", args![1]) {
        assert!(
            fault.reason.contains("The type initializer for 'Sampler.Guard' threw"),
            "{fault:?}"
        );
    }
}

#[test]
fn closures_references_and_statics_keep_their_own_values() {
    let subject = Subject::csharp();
    subject.gives("closures", args![2], 242);
    subject.gives("swapped", args!["a", "b"], "b, a: 41");
}

#[test]
fn a_handler_takes_only_its_own_exceptions() {
    let subject = Subject::csharp();
    for (code, trace) in [(0, 10), (1, 11), (2, 210), (-1, -10)] {
        subject.gives("handlers", args![code], trace);
    }
}

#[test]
fn an_uncatchable_exception_aborts() {
    let subject = Subject::csharp();
    subject.gives("uncatchable", args![false], 0);
    for fault in subject.faults("uncatchable", args![true]) {
        assert!(fault.reason.contains("aborted"), "{fault:?}");
    }
}

#[test]
fn a_cast_to_a_hash_or_a_key_checks_the_size() {
    let subject = Subject::csharp();
    for (size, passed) in [(0, 0), (6, 0), (20, 160), (32, 256), (33, 33)] {
        subject.gives("casts", &[Value::Bytes(vec![1; size])], passed);
    }
    subject.gives("casts", &[Value::Null], 160 + 256 + 33);
}

#[test]
fn a_fault_is_neither_dropped_nor_moved_past_a_log() {
    let subject = Subject::csharp();
    subject.gives("dividesThenLogs", args![2], 3);
    for fault in subject.faults("dividesThenLogs", args![0]) {
        assert_eq!(fault.logs, ["before"]);
    }
    subject.gives("ignores", args![1], Value::Null);
    subject.faults("ignores", args![0]);
}

#[test]
fn both_languages_store_and_raise_events() {
    for (subject, event) in [(Subject::csharp(), "Kept"), (Subject::java(), "kept")] {
        let expected = Effects {
            result: 301.into(),
            events: vec![Value::Array(args![event, "k", 300].into())],
            stored: vec![(b"k".into(), Some(vec![44, 1]))],
        };
        assert_eq!(subject.effects("keep", args!["k", 300]), expected);
    }
}

#[test]
fn java_has_unbounded_integers_and_signed_bytes() {
    let subject = Subject::java();
    subject.gives("next", args![INT_MAX], INT_MAX + 1);
    subject.gives("signed", &[Value::Buffer(vec![200])], -56);
}

#[test]
fn java_has_lambdas_and_enums() {
    let subject = Subject::java();
    subject.gives("twice", args![3, 2], 22);
    subject.gives("describe", args![0], "only SMALL");
    subject.gives("describe", args![1], "LARGE1");
}

#[test]
fn java_catches_by_class_but_no_assertion() {
    let subject = Subject::java();
    subject.gives("handlers", args![0], 10);
    subject.gives("handlers", args![2], 210);
    for fault in subject.faults("handlers", args![-1]) {
        assert!(fault.reason.contains("negative"), "{fault:?}");
    }
}

#[test]
fn java_tells_errors_bad_indexes_and_other_exceptions_apart() {
    let subject = Subject::java();
    for (index, result) in [(1, i64::from(b'b')), (2, -1), (-1, -1), (9, -3)] {
        subject.gives("letter", args!["ab", index], result);
    }
}

/// Each initialiser adds a digit to the result.
#[test]
fn java_initialises_a_class_at_its_first_use_and_after_its_superclass() {
    for target in [Dialect::N3, Dialect::Legacy] {
        let subject = Subject::new("Initializers.jar", target);
        subject.gives("makes", args![false], 129);
        subject.gives("makes", args![true], 129_345_757);
        subject.gives("reads", &[], 12_344);
        subject.gives("calls", &[], 12_366);
        subject.gives("refers", &[], 12_936);
        subject.gives("switches", &[], 1_298);
    }
}

#[test]
fn a_failed_java_initialiser_throws_an_error_at_each_use() {
    let subject = Subject::new("Initializers.jar", Dialect::N3);
    subject.gives("guarded", &[], -1);
    for fault in subject.faults("usedAgain", &[]) {
        assert!(
            fault.reason.contains("Could not initialize class Initializers.Guard"),
            "{fault:?}"
        );
    }
}

#[test]
fn a_copy_of_an_array_has_structs_of_its_own() {
    Subject::csharp().gives("copiesStructs", args![5], 0);
}

#[test]
fn a_caught_exception_has_its_message() {
    Subject::csharp().gives("tells", args!["a--b-c---"], "failed: a|b|c||");
}

#[test]
fn java_compares_strings_boxes_and_objects_through_one_interface() {
    Subject::java().gives("largest", args![7, " c "], "c 7 5");
    Subject::java().gives("largest", args![3, "a"], "b 5 3");
}

#[test]
fn a_legacy_contract_without_main_is_called_by_name() {
    let subject = Subject::new("Counter.dll", Dialect::Legacy);
    subject.gives("Next", args![INT_MAX], -INT_MAX - 1);
    let Effects { result, stored, .. } = subject.effects("Add", args!["k", 5]);
    assert_eq!((result, stored.len()), (5.into(), 1));
    Subject::new("Loop.class", Dialect::Legacy).gives("triangle", args![5], 10);
}

#[test]
fn on_legacy_a_static_struct_changes_in_place_and_an_empty_label_matches() {
    let subject = Subject::new("Counter.dll", Dialect::Legacy);
    subject.gives("Bumped", args![2], 3);
    for (text, case) in [("", 1), ("a", 2), ("b", 3)] {
        subject.gives("Label", args![text], case);
    }
}

#[test]
fn java_joins_an_empty_string_as_nothing_even_where_it_is_null() {
    let [n3, legacy] = [Dialect::N3, Dialect::Legacy].map(|it| Subject::new("Values.class", it));
    legacy.gives("joined", args![""], 11);
    n3.gives("joined", args![""], 11);
    n3.gives("joined", &[Value::Null], 55);
}

#[test]
fn on_legacy_a_boxed_zero_that_was_worked_out_equals_a_constant_one() {
    let subject = Subject::new("Values.class", Dialect::Legacy);
    subject.gives("same", args![3, 3], 11);
    subject.gives("same", args![3, 2], 0);
}

#[test]
fn java_calls_a_contract_that_the_user_declares() {
    Subject::java().gives("symbol", &[], "NEO");
}

#[test]
fn java_finds_keys_backwards() {
    Subject::java().gives("lastKey", &[], "k2");
}

#[test]
fn the_same_input_gives_the_same_files() {
    for file in ["Sampler.dll", "Sampler.jar"] {
        let files = || contract(file, Options::default()).files();
        assert!(files() == files(), "{file}");
    }
}

#[test]
fn a_listing_has_every_line_and_every_byte() {
    let contract = contract("Loop.class", Options::default());
    let lines = &contract.listing[0].lines;
    let mut position = 0;
    for line in lines {
        assert_eq!(line.range.start, position);
        position = line.range.end;
    }
    assert_eq!(position, contract.script.len());
    let bytecode = |number: usize| -> Vec<_> {
        let own = lines.iter().filter(|it| it.source.as_ref().unwrap().1 == number);
        own.flat_map(|it| &it.bytecode).collect()
    };
    assert_eq!(bytecode(3), ["iconst_0", "istore_1"]);
    assert!(bytecode(4).iter().any(|it| it.starts_with("if_icmpge ")));
    assert_eq!(bytecode(7), ["iload_1", "ireturn"]);
}
