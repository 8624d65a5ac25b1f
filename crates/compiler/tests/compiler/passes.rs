//! Snapshots of the IR that the passes in `opt/` produce, for the contracts in `fixtures/Passes.cs`.
//!
//! Each test's name starts with the pass that it is about, and each snapshot has the source above
//! the IR. After a deliberate change to a pass, `cargo insta review` shows the differences.

use insta::assert_snapshot;
use itertools::Itertools;
use pila_compiler::{Options, compile};
use pila_neo_format::Dialect;

use crate::fixtures;

fn optimized(class: &str) -> String {
    source_and_ir(class, Options { target: Dialect::N3, ..Options::default() })
}

fn source_and_ir(class: &str, options: Options) -> String {
    let output = compile(&[fixtures::built("Passes.dll")], options).unwrap();
    let contract = output.contracts.iter().find(|contract| contract.name == class).unwrap();
    let file = fixtures::source("Passes.cs");
    let heading = format!("public class {class} :");
    let from_class = file.lines().skip_while(|line| !line.starts_with(&heading));
    let source = from_class.take_while_inclusive(|line| *line != "}").join("\n");
    format!("{source}\n\n{}", renumbered(&contract.form))
}

/// Numbers values and functions in order of appearance. The compiler's own numbers have gaps for
/// the code that it removed, so they would change with every edit of its libraries.
fn renumbered(ir: &str) -> String {
    let mut functions = Vec::new();
    let mut values = Vec::new();
    let mut text = String::new();
    for line in ir.split_inclusive('\n') {
        if !line.starts_with(' ') {
            values.clear();
        }
        for piece in line.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let prefix = word.trim_end_matches(|c: char| c.is_ascii_digit());
            let seen = match prefix {
                "v" if word != prefix => &mut values,
                "fn" if word != prefix => &mut functions,
                _ => {
                    text += piece;
                    continue;
                }
            };
            if !seen.contains(&word) {
                seen.push(word);
            }
            let number = seen.iter().position(|other| *other == word).unwrap();
            text += &format!("{prefix}{number}{}", &piece[word.len()..]);
        }
    }
    text
}

#[test]
fn ssa_turns_a_loops_variables_into_block_parameters() {
    assert_snapshot!(optimized("Loop"));
}

#[test]
fn simplify_folds_constants_and_reuses_equal_expressions() {
    assert_snapshot!(optimized("Folding"));
}

#[test]
fn facts_and_ranges_remove_the_wraps_that_cannot_overflow() {
    assert_snapshot!(optimized("Ranges"));
}

#[test]
fn dead_removes_unused_code_unless_it_can_fault() {
    assert_snapshot!(optimized("DeadCode"));
}

#[test]
fn flow_turns_a_tail_call_into_a_loop() {
    assert_snapshot!(optimized("TailCall"));
}

#[test]
fn inline_copies_a_small_method_unless_it_is_forbidden() {
    assert_snapshot!(optimized("Inlining"));
}

#[test]
fn threading_skips_a_branch_that_each_edge_decides() {
    assert_snapshot!(optimized("Threading"));
}

#[test]
fn objects_builds_an_object_only_where_it_escapes() {
    assert_snapshot!(optimized("Objects"));
}

#[test]
fn bytes_converts_only_where_the_type_can_be_seen() {
    assert_snapshot!(optimized("Bytes"));
}

#[test]
fn parameters_removes_unused_and_constant_ones() {
    assert_snapshot!(optimized("Parameters"));
}

#[test]
fn statics_folds_those_that_never_change() {
    assert_snapshot!(optimized("ConstantStatics"));
}

#[test]
fn entries_initialize_only_the_statics_that_they_use() {
    assert_snapshot!(optimized("Initializers"));
}

#[test]
fn unroll_removes_a_params_array_and_its_loop() {
    assert_snapshot!(optimized("Unrolling"));
}

#[test]
fn defaults_reads_a_stored_number_without_a_branch() {
    assert_snapshot!(optimized("StoredNumbers"));
}

#[test]
fn expand_and_threading_merge_the_tests_of_a_hash() {
    assert_snapshot!(optimized("HashTests"));
}

#[test]
fn flow_stops_at_an_assertion_that_always_fails() {
    assert_snapshot!(optimized("Failing"));
}

#[test]
fn objects_and_simplify_skip_copies_of_a_stored_struct() {
    assert_snapshot!(optimized("StructCopies"));
}

#[test]
fn bytes_passes_a_constant_for_a_buffer_that_is_only_read() {
    assert_snapshot!(optimized("Prefixes"));
}

#[test]
fn parse_of_a_literal_is_a_constant() {
    assert_snapshot!(optimized("Parsing"));
}

#[test]
fn lines_keeps_an_instruction_for_a_jump_in_an_unoptimized_build() {
    assert_snapshot!(source_and_ir("Lines", Options { optimize: false, ..Options::default() }));
}
