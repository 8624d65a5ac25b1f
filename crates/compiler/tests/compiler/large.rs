//! Contracts of shapes on which a pass could take quadratic time.

use std::{
    fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use itertools::Itertools;
use pila_compiler::{Contract, Options, compile};

use crate::{chain::Chain, fixtures};

/// The contract, and the least time that compiling it took.
fn timed(name: &str, members: &str) -> (Contract, Duration) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("large");
    fs::create_dir_all(&folder).unwrap();
    let source = folder.join(name).with_extension("java");
    fs::write(&source, format!("public class {name} {{ {members} }}")).unwrap();
    fixtures::run(Command::new("javac").args(["-g", "-proc:none"]).arg(&source));
    let input = [fixtures::input(&source.with_extension("class"))];
    let once = |_| {
        let start = Instant::now();
        (compile(&input, Options::default()).unwrap().contracts.remove(0), start.elapsed())
    };
    (0..5).map(once).min_by_key(|it| it.1).unwrap()
}

/// `members` gives the source for a size, and `result` what `run(1)` then returns.
fn check(name: &str, size: i64, members: fn(i64) -> String, result: fn(i64) -> i64) {
    let [small, large] = [size, 4 * size].map(|size| {
        let (contract, time) = timed(&format!("{name}{size}"), &members(size));
        let effects = Chain::new().call(&contract, "run", &[1.into()]).unwrap();
        assert_eq!(effects.result, result(size).into());
        time
    });
    assert!(large < 10 * small, "four times the size took {large:?} against {small:?}");
}

#[test]
#[ignore = "needs JDK 17"]
fn a_chain_of_calls_compiles_in_about_linear_time() {
    let members = |size| {
        let link = |it| format!("static int m{it}(int a) {{ return m{}(a + {it}) + 2; }}", it + 1);
        let links = (0..size).map(link).join("\n");
        format!(
            "{links} static int m{size}(int a) {{ return a; }} public static int run(int a) {{ return m0(a); }}"
        )
    };
    check("Chain", 250, members, |size| 1 + size * (size - 1) / 2 + 2 * size);
}

#[test]
#[ignore = "needs JDK 17"]
fn a_row_of_try_blocks_compiles_in_about_linear_time() {
    let members = |size| {
        let block =
            |it| format!("try {{ a = next(a); }} catch (RuntimeException e) {{ a = {}; }}", it + 8);
        let blocks = (0..size).map(block).join("\n");
        format!(
            r#"static int next(int a) {{ if (a == 7) throw new RuntimeException("7"); return a + 1; }}
            public static int run(int a) {{ {blocks} return a; }}"#
        )
    };
    check("Tries", 25, members, |size| size + 7);
}
