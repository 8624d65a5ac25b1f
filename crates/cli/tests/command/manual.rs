//! Runs every `console` block of the README and the docs, and compares what it prints.
#![cfg(unix)]

use super::{
    transcript::{examples, matches},
    *,
};

#[test]
fn examples_print_what_the_manual_says() {
    check("```console\n");
}

#[test]
#[ignore = "needs the .NET SDK, a JDK and solcjs"]
fn examples_that_compile_sources_print_what_the_manual_says() {
    check("```console sdk\n");
}

fn check(fence: &str) {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap();
    let docs = docs.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let search_path = format!(
        "{}:{}",
        Path::new(PILA).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    // If forge is on PATH, it would download a compiler.
    let solc = repository().join("clients/node_modules/solc/package.json");
    let mut count = 0;
    for page in docs.chain([repository().join("README.md")]) {
        // Each page starts with no chain.
        let dir = WorkDir::new();
        std::os::unix::fs::symlink(repository().join("examples"), dir.0.path().join("examples"))
            .unwrap();
        for (command, expected) in examples(&std::fs::read_to_string(&page).unwrap(), fence) {
            let script =
                format!("exec 2>&1; {}", command.replace("cargo run --profile quick --", "pila"));
            let output = Command::new("sh")
                .args(["-c", &script])
                .current_dir(&dir.0)
                .env("PATH", &search_path)
                .envs(
                    solc.is_file()
                        .then_some(("FOUNDRY_SOLC", repository().join("clients/solc.cjs"))),
                )
                .output();
            let printed = String::from_utf8(output.unwrap().stdout).unwrap();
            let lines: Vec<_> = printed.lines().collect();
            assert!(
                matches(&expected, &lines),
                "{}: {command}\nprinted:\n{printed}",
                page.display()
            );
            count += 1;
        }
    }
    assert!(count > 5);
}

#[test]
#[cfg(not(feature = "cluster"))]
fn without_its_feature_the_cluster_command_says_how_to_get_it() {
    let dir = WorkDir::new().with("node0/cluster.json", "{}");
    for words in
        [&["cluster", "init", "--validators", "4", "net"][..], &["node", "--data", "node0"]]
    {
        assert!(dir.refusal(words).contains("--features cluster"));
    }
}
