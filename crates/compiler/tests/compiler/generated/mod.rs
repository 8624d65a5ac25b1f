//! Generated programs must answer as they do on .NET and on the JVM. Given items of the wrong type,
//! they must do the same optimised as not.
//!
//! `PILA_PROGRAMS` says how many each test writes, and `PILA_SEED` which is the first.

mod grammar;
mod tools;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use grammar::Grammar;
use pila_compiler::{Contract, compile};
use pila_neo::Value;
use pila_neo_format::Dialect;
use tools::Built;

use crate::{
    both_ways,
    chain::{Chain, Effects, Fault},
    setting,
};

/// How many programs go into one call of a compiler.
const BATCH: usize = 250;

/// How often each program is called with odd items.
const ODD_CALLS: usize = 6;

struct Language {
    /// The files that hold it.
    grammar: &'static [&'static str],
    extension: &'static str,
    build: fn(&Path, &[PathBuf], Dialect, &[String]) -> Built,
    /// For each call, the three numbers that its arguments are made from.
    calls: [[i64; 3]; 3],
}

const C_SHARP: Language = Language {
    grammar: &["csharp-statements.grammar", "csharp-expressions.grammar"],
    extension: "cs",
    build: tools::dotnet,
    calls: [
        [3, 2, -7],
        [i32::MIN as i64, 255, i64::MAX],
        [1_234_567_891, 129, -987_654_321_987_654],
    ],
};

const JAVA: Language = Language {
    grammar: &["java.grammar"],
    extension: "java",
    build: tools::java,
    calls: [[3, 2, -7], [-10_006, 127, 1_000_000_006], [4_321, 65, -987_654_321]],
};

/// As each grammar's `Oracle` makes them. The first says whether to write and raise events.
fn arguments(has_effects: bool, [a, b, c]: [i64; 3]) -> Vec<Value> {
    let text = format!("t{b}");
    let bytes = Value::Buffer(vec![b as u8, 0, 7, 100]);
    let numbers = Value::array([a, b, 0, -1]);
    vec![
        has_effects.into(),
        a.into(),
        b.into(),
        c.into(),
        (b == 2).into(),
        text.into(),
        numbers,
        bytes,
    ]
}

fn odd_item(random: &mut fastrand::Rng, depth: usize) -> Value {
    let bytes = |random: &mut fastrand::Rng| {
        (0..[0, 1, 4, 9, 33][random.usize(..5)]).map(|_| random.u8(..3) * 127).collect()
    };
    match random.usize(depth..7) {
        0 => Value::array((0..random.usize(3..6)).map(|_| odd_item(random, 1))),
        1 => Value::Null,
        2 => random.bool().into(),
        3 => Value::Bytes(bytes(random)),
        4 => Value::Buffer(bytes(random)),
        5 => random.i64(-2..300).into(),
        _ => (num_bigint::BigInt::from(random.i8(..)) << [25_u32, 57, 100, 248][random.usize(..4)])
            .into(),
    }
}

/// Which of two faults comes first may differ, so their reasons are not compared.
fn seen(outcome: &Result<Effects, Fault>) -> Result<&Effects, &[String]> {
    outcome.as_ref().map_err(|fault| &fault.logs[..])
}

#[derive(Default)]
struct Tally {
    calls: usize,
    halted: usize,
    odd_calls: usize,
    odd_halted: usize,
    failures: Vec<String>,
}

impl Tally {
    /// `builds` are one program, optimised and not.
    fn check(
        &mut self,
        chain: &Chain,
        language: &Language,
        builds: [&Contract; 2],
        answers: &str,
    ) -> Result<(), String> {
        let answers: Vec<_> = answers.split(' ').collect();
        let mut random = fastrand::Rng::with_seed(answers[0].parse().unwrap());
        assert_eq!(answers.len(), 1 + language.calls.len());
        let both = |args: &[Value]| match builds.map(|it| chain.call(it, "run", args)) {
            [optimised, plain] if seen(&optimised) == seen(&plain) => Ok(optimised),
            [optimised, plain] => Err(format!(
                "given {args:?},\n  optimised: {:.400}\n  and not:   {:.400}",
                format!("{optimised:?}"),
                format!("{plain:?}")
            )),
        };
        for (numbers, answer) in language.calls.into_iter().zip(&answers[1..]) {
            let outcome = both(&arguments(true, numbers))?.map(|effects| effects.result);
            self.calls += 1;
            self.halted += usize::from(outcome.is_ok());
            if outcome.as_ref().ok() != answer.parse::<i64>().ok().map(Value::from).as_ref() {
                return Err(format!("{numbers:?} gives {outcome:?}, not {answer}"));
            }
        }
        for numbers in language.calls.into_iter().cycle().take(ODD_CALLS) {
            let mut args = arguments(true, numbers);
            let place = random.usize(1..args.len());
            args[place] = odd_item(&mut random, 0);
            self.odd_calls += 1;
            self.odd_halted += usize::from(both(&args)?.is_ok());
        }
        Ok(())
    }
}

fn compare(language: &Language, target: Dialect, default_count: u64) {
    let first = setting("PILA_SEED", 0);
    let count = setting("PILA_PROGRAMS", default_count);
    let here = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/generated");
    let rules = language.grammar.iter().map(|name| fs::read_to_string(here.join(name)).unwrap());
    let grammar = Grammar::parse(rules.collect::<String>().leak());
    let chain = Chain::new();
    let mut tally = Tally::default();
    let mut checked = HashSet::new();
    let flag = if target == Dialect::N3 { "n3" } else { "legacy" };
    for seeds in Vec::from_iter(first..first + count).chunks(BATCH) {
        let name = format!("generated-{}-{flag}-{}", language.extension, seeds[0]);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let known = tally.failures.len();
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder).unwrap();
        let write = |name: &str, rule: &str, seed: u64| {
            let path = folder.join(name).with_extension(language.extension);
            fs::write(&path, grammar.write(rule, seed, flag)).unwrap();
            path
        };
        let programs = seeds.iter().map(|&seed| write(&format!("P{seed}"), "program", seed));
        let sources: Vec<_> = programs.chain([write("Oracle", "prelude", 0)]).collect();
        let numbers =
            [seeds[0] as i64, seeds.len() as i64].into_iter().chain(language.calls.concat());
        let built = (language.build)(
            &folder,
            &sources,
            target,
            &Vec::from_iter(numbers.map(|it| it.to_string())),
        );
        assert_eq!(built.answers.lines().count(), seeds.len());
        for (form, inputs) in &built.forms {
            let builds = both_ways(target).map(|options| {
                compile(inputs, options)
                    .unwrap_or_else(|error| panic!("{form}, {options:?}: {error}"))
                    .contracts
            });
            for ((seed, answers), source) in seeds.iter().zip(built.answers.lines()).zip(&sources) {
                let name = format!("P{seed}");
                let builds = builds.each_ref().map(|all| all.iter().find(|it| it.name == name));
                let [Some(optimised), Some(plain)] = builds else { continue };
                checked.insert(*seed);
                if let Err(failure) = tally.check(&chain, language, [optimised, plain], answers) {
                    eprintln!("{} ({form}): {failure}", source.display());
                    tally.failures.push(format!("{seed} ({form})"));
                }
            }
        }
        if tally.failures.len() == known {
            fs::remove_dir_all(&folder).unwrap();
        }
    }
    let Tally { calls, halted, odd_calls, odd_halted, failures } = tally;
    println!(
        "{count} .{} programs on {flag}: {calls} calls, of which {halted} halt; {odd_calls} with odd items, of which {odd_halted} halt",
        language.extension
    );
    assert_eq!(checked.len() as u64, count);
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
    assert!(count < 20 || halted * 2 > calls, "most calls fault, which shows little");
}

#[test]
#[ignore = "needs the .NET 10 SDK"]
fn csharp_on_n3() {
    compare(&C_SHARP, Dialect::N3, 100);
}

#[test]
#[ignore = "needs the .NET 10 SDK"]
fn csharp_on_legacy() {
    compare(&C_SHARP, Dialect::Legacy, 40);
}

#[test]
#[ignore = "needs JDK 17"]
fn java_on_n3() {
    compare(&JAVA, Dialect::N3, 60);
}

#[test]
#[ignore = "needs JDK 17"]
fn java_on_legacy() {
    compare(&JAVA, Dialect::Legacy, 60);
}
