//! Runs every `console` block of the README and the docs, and compares what it prints.
#![cfg(unix)]

use super::*;

/// Each command with the lines after it. A line `...` stands for any lines.
fn examples<'a>(page: &'a str, fence: &str) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut examples: Vec<(&str, Vec<&str>)> = Vec::new();
    for block in page.split(fence).skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => examples.push((command, Vec::new())),
                None => examples.last_mut().unwrap().1.push(line),
            }
        }
    }
    examples
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        [line, rest @ ..] => actual.first() == Some(line) && matches(rest, &actual[1..]),
    }
}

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
    let mut count = 0;
    for page in docs.chain([repository().join("README.md")]) {
        // Each page starts with no chain.
        let desk = Desk::new();
        std::os::unix::fs::symlink(repository().join("examples"), desk.0.path().join("examples"))
            .unwrap();
        for (command, expected) in examples(&std::fs::read_to_string(&page).unwrap(), fence) {
            let script =
                format!("exec 2>&1; {}", command.replace("cargo run --release --", "pila"));
            let output = Command::new("sh")
                .args(["-c", &script])
                .current_dir(&desk.0)
                .env("PATH", &search_path)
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
