//! `pila test`, on the project in `foundry/`. `clients/run-forge` compares each cheatcode with forge's.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::*;

/// A copy of the project in `project`, with room for other files beside it.
fn project() -> WorkDir {
    let source = repository().join("crates/cli/tests/command/foundry");
    let files =
        walkdir::WalkDir::new(&source).into_iter().flatten().filter(|it| it.path().is_file());
    files.fold(WorkDir::new(), |dir, file| {
        let name = Path::new("project").join(file.path().strip_prefix(&source).unwrap());
        dir.with(name.to_str().unwrap(), fs::read(file.path()).unwrap())
    })
}

impl WorkDir {
    fn test(&self, args: &[&str]) -> Ran {
        self.pila(&[&["test", "--no-build", "--root", "project"], args].concat())
    }

    fn with_variables(self, lines: &str) -> Self {
        self.with("project/.env", lines)
    }

    /// The results by each test's name, without their durations.
    fn results(&self, args: &[&str]) -> Value {
        let ran = self.test(&[&["--json"], args].concat());
        let suites: Value = serde_json::from_str(&ran.out).expect(&ran.err);
        let all = suites
            .as_object()
            .unwrap()
            .values()
            .flat_map(|it| it["test_results"].as_object().unwrap());
        let named = |(signature, result): (&String, &Value)| {
            let mut result = result.clone();
            result["duration"].take();
            (signature.split('(').next().unwrap().to_owned(), result)
        };
        let results: Value = all.map(named).collect();
        let has_failed = results.as_object().unwrap().values().any(|it| it["status"] == "Failure");
        assert_eq!(ran.status, i32::from(has_failed));
        results
    }

    fn result(&self, name: &str, args: &[&str]) -> Value {
        self.results(&[&["--mt", name], args].concat())[name].take()
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn counterexamples_are_shrunk_as_far_as_they_go() {
    for seed in ["1", "2", "3"] {
        let results = project().results(&["--mt", "Threshold|StaysShut", "--fuzz-seed", seed]);
        let single = &results["testThreshold"];
        assert_eq!(single["reason"], "assertion failed: 1 != 0");
        assert_eq!(single["counterexample"]["Single"]["args"], r#"1000, -5, [0, 0], "aaa""#);

        let calls = results["invariantStaysShut"]["counterexample"]["Sequence"][1]
            .as_array()
            .unwrap()
            .clone();
        let (last, adds) = calls.split_last().unwrap();
        assert_eq!(last["signature"], "open()");
        assert_eq!(
            adds.iter().map(|it| it["args"].as_str().unwrap().parse::<u32>().unwrap()).sum::<u32>(),
            200
        );
    }
}

#[test]
fn a_value_that_no_source_has_is_found_by_what_it_is_compared_with() {
    assert_eq!(project().result("testConstant", &["--fuzz-seed", "1"])["reason"], "guessed");
}

#[test]
fn a_seed_gives_the_same_runs_on_any_number_of_threads() {
    let results = |seed, threads| {
        project().results(&[
            "--nmc",
            "Host",
            "--fuzz-runs",
            "5000",
            "--fuzz-seed",
            seed,
            "-j",
            threads,
        ])
    };
    assert_eq!(results("7", "1"), results("7", "5"));
    assert_ne!(results("7", "1"), results("8", "1"));
}

#[test]
fn a_failure_is_kept_and_tried_first() {
    let dir = project();
    let args = ["--mt", "Threshold|Random|StaysShut", "--fuzz-runs", "2000"];
    let first = dir.results(&[&args[..], &["--fuzz-seed", "1"]].concat());
    let second = dir.results(&[&args[..], &["--fuzz-seed", "2"]].concat());
    for (name, kind) in
        [("testThreshold", "Fuzz"), ("testRandom", "Fuzz"), ("invariantStaysShut", "Invariant")]
    {
        assert_eq!(second[name]["reason"], first[name]["reason"]);
        assert_eq!(second[name]["kind"][kind]["runs"], 0, "{name}");
    }
    assert_eq!(second["invariantStaysShut"]["kind"]["Invariant"]["calls"], 0);

    for file in fs::read_dir(dir.0.path().join("project/cache/pila/failures")).unwrap() {
        fs::write(file.unwrap().path(), "{").unwrap();
    }
    assert_eq!(dir.results(&[&args[..], &["--fuzz-seed", "1"]].concat()), first);
}

#[test]
fn flags_override_variables_and_those_the_profile() {
    let runs = |variables, args: &[&str]| {
        project().with_variables(variables).result("testSum", args)["kind"]["Fuzz"]["runs"].take()
    };
    assert_eq!(runs("", &[]), 256);
    assert_eq!(runs("FOUNDRY_PROFILE=short", &[]), 3);
    assert_eq!(runs("\u{feff}FOUNDRY_PROFILE=short\r\nFOUNDRY_FUZZ_RUNS=4\r\n", &[]), 4);
    assert_eq!(runs("FOUNDRY_FUZZ_RUNS=4", &["--fuzz-runs", "5"]), 5);
    let ran = project().with_variables("FOUNDRY_FUZZ_RUNS=many").test(&[]);
    assert!(ran.status == 2 && ran.err.contains("`fuzz.runs`"), "{}", ran.err);
    let ran = project().with_variables("no value here").test(&["--list"]);
    assert!(ran.status == 0 && ran.err.contains(".env"), "{}", ran.err);
}

#[test]
fn profiles_are_read_in_each_form_that_forge_takes() {
    let runs = |toml: &str, variables| {
        let dir = project().with("project/foundry.toml", toml).with_variables(variables);
        dir.with("project/base.toml", "[profile.default.fuzz]\nruns = 6").result("testSum", &[])["kind"]["Fuzz"]["runs"].take()
    };
    assert_eq!(runs("[profile.default.fuzz]\nruns = 2\n[fuzz]\nruns = 3", ""), 2);
    assert_eq!(runs("[profile.Ci.fuzz]\nruns = 4", "FOUNDRY_PROFILE=cI"), 4);
    assert_eq!(runs("[default.fuzz]\nruns = 1\n[ci.fuzz]\nruns = 5", "FOUNDRY_PROFILE=ci"), 5);
    assert_eq!(runs("[profile.default]\nextends = 'base.toml'", ""), 6);
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    let dir = project();
    assert_eq!(dir.test(&["--mt", "nothing"]).status, 2);
    assert_eq!(
        dir.test(&["--list", "--mc", "^Counter", "--nmt", "Sum", "All.t.sol"]).out.lines().count(),
        3
    );
    assert!(WorkDir::new().refusal(&["test"]).contains("foundry.toml"));
}

#[test]
fn a_missing_cheatcode_fails_its_test_by_name_even_if_it_is_caught() {
    let result = project().result("testCatchesAMissingCheatcode", &[]);
    assert_eq!(result["reason"], "pila does not have the cheatcode vm.fromANewerForge()");
}

#[test]
fn files_are_reached_only_as_the_permissions_allow() {
    let dir = project()
        .with("outside/file", "")
        .with("project/secret/file", "")
        .with("project/kept/file", "");
    let path = |name| dir.0.path().join(name);
    symlink(path("outside"), path("project/link")).unwrap();
    symlink(path("outside/new"), path("project/dangling")).unwrap();
    symlink(path("project/foundry.toml"), path("project/alias")).unwrap();
    let passes = |test, target: &str| {
        fs::write(path("project/.env"), format!("TARGET={target}")).unwrap();
        dir.result(test, &[])["status"] == "Success"
    };
    assert!(passes("testRead", "kept/file") && passes("testRead", "secret/../kept/file"));
    assert!(passes("testWrite", "new"));
    let absolute = path("outside/file").display().to_string();
    for target in [
        "../outside/file",
        "link/file",
        "link/../outside/file",
        "secret/file",
        "none/../secret/file",
        &absolute,
    ] {
        assert!(!passes("testRead", target) && !passes("testWrite", target), "{target}");
    }
    for target in ["kept/file", "dangling", "link/new", "foundry.toml", "alias", ".env"] {
        assert!(!passes("testWrite", target), "{target}");
    }
    assert!(
        !passes("testRemove", ".")
            && !passes("testRemove", "kept")
            && !passes("testSnapshot", "../../outside/new")
    );
    assert!(!path("outside/new").exists() && dir.file("outside/file").is_empty());
}

#[test]
fn programs_run_only_if_the_project_or_a_flag_allows() {
    let dir = project().with_variables("FOUNDRY_FFI=true");
    assert!(dir.result("testProgram", &[])["reason"].as_str().unwrap().contains("--ffi"));
    assert_eq!(dir.result("testProgram", &["--ffi"])["status"], "Success");

    let source = dir
        .file("project/test/All.t.sol")
        .replace("contract Host", "/// forge-config: default.ffi = true\ncontract Host");
    assert_eq!(
        dir.with("project/test/All.t.sol", source).result("testProgram", &[])["status"],
        "Failure"
    );
}

#[test]
fn a_chain_that_the_project_does_not_name_is_not_contacted() {
    assert_eq!(
        project().result("testFork", &[])["reason"],
        "vm.createSelectFork: invalid rpc url: mainnet"
    );
}

#[test]
fn gas_snapshots_are_merged_into_their_files_or_checked() {
    let dir = project().with("project/snapshots/Group.json", r#"{"chain": "1", "other": "2"}"#);
    let dir = dir.with_variables("TARGET=Group\nFORGE_SNAPSHOT_CHECK=true");
    let ran = dir.test(&["--mt", "testSnapshot"]);
    assert!(ran.status == 1 && ran.err.contains("chain was 1, and is 31337"), "{}", ran.err);
    let dir = dir.with_variables("TARGET=Group");
    assert_eq!(dir.test(&["--mt", "testSnapshot"]).status, 0);
    let kept: Value = serde_json::from_str(&dir.file("project/snapshots/Group.json")).unwrap();
    assert_eq!(kept, json!({ "chain": "31337", "other": "2" }));
}

#[test]
fn the_debugger_opens_at_the_failure_with_the_counterexample() {
    let ran = project().test(&["--debug", "FailingTest.testThreshold", "--fuzz-seed", "1"]);
    assert!(
        ran.out.contains("All.t.sol:54 in FailingTest.testThreshold")
            && ran.err.contains("testThreshold(1000, -5"),
        "{}{}",
        ran.out,
        ran.err
    );
    let ran = project().test(&["--debug", "invariantStaysShut", "--json"]);
    assert!(ran.out.contains("CounterTest.invariantStaysShut"), "{}", ran.out);
    assert!(
        project().test(&["--debug", "testNothing"]).err.contains("no test is named testNothing")
    );
}

#[test]
fn stepping_does_not_repeat_what_a_test_does_to_files() {
    let dir = project();
    assert_eq!(dir.test(&["--debug", "testAppend"]).status, 0);
    // Once for the verdict, and once for the debugger to record.
    assert_eq!(dir.file("project/lines"), "line\nline\n");
}

#[test]
fn a_profile_has_the_lines_of_the_contract_under_test() {
    let ran = project().test(&["--profile", "testAdd"]);
    assert!(ran.status == 0 && ran.out.contains("count += amount"), "{}{}", ran.out, ran.err);
}

#[test]
fn coverage_counts_the_projects_own_lines() {
    let dir = project();
    let ran = dir.test(&["--mt", "testSum", "--fuzz-runs", "10", "--coverage"]);
    assert!(ran.out.contains("src/Counter.sol"), "{}{}", ran.out, ran.err);
    let lcov = dir.file("project/lcov.info");
    assert!(
        lcov.contains("SF:src/Counter.sol\n")
            && lcov.contains("DA:9,10\n")
            && lcov.contains("DA:13,0\n"),
        "{lcov}"
    );
    assert!(!lcov.contains("All.t.sol"));
}

#[test]
fn the_gas_report_counts_each_call_once() {
    let ran = project().test(&["--mt", "testSum", "--fuzz-runs", "10", "--gas-report", "--json"]);
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(report[0]["contract"], "src/Counter.sol:Counter");
    let add = &report[0]["functions"]["add(uint8)"];
    assert!(add["calls"] == 10 && add["min"].as_u64() > Some(21_000), "{add}");
}

#[test]
fn a_contracts_text_stays_text() {
    let dir = project();
    for format in ["-vvvv", "--junit"] {
        let out = dir.test(&["--mt", "testAdd|testMessage", "-vv", format]).out;
        assert!(out.contains("added") && !out.contains('\x1b'), "{out}");
        assert_eq!(out.contains("</failure>"), format != "--junit");
    }
}

#[test]
fn artifacts_of_sources_that_are_gone_are_left_out_and_changed_sources_are_named() {
    let dir = project();
    let source = dir.file("project/test/All.t.sol");
    let dir = dir.with("project/test/All.t.sol", source.replace('\n', "\r\n"));
    assert_eq!(dir.test(&["--list"]).err, "");
    let dir = dir.with("project/test/All.t.sol", source + "\n");
    assert!(dir.test(&["--list"]).err.contains("older than test/All.t.sol"));
    fs::remove_file(dir.0.path().join("project/test/All.t.sol")).unwrap();
    assert_eq!(dir.test(&["--list"]).out, "");
}

#[test]
fn the_project_that_is_compared_with_forge_calls_every_cheatcode() {
    let files = fs::read_dir(repository().join("clients/forge/project/test")).unwrap();
    let text: String = files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    // The tests put the signatures of these families together from their parts.
    let families = ["assert", "env", "parseJson", "parseToml", "serialize"];
    let mut missing = pila_test::cheatcode_signatures();
    missing.retain(|it| {
        !families.iter().any(|family| it.starts_with(family))
            && !text.contains(&format!("\"{it}\""))
    });
    assert_eq!(missing, [""; 0]);
}
