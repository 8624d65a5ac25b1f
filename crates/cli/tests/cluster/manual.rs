//! Runs the `console cluster` blocks of the manual.

use std::path::Path;

use super::{
    transcript::{examples, matches},
    *,
};

/// Keys, ports and heights differ from run to run, so any word with a digit stands for any other.
fn shape(line: &str) -> String {
    let mask = |word| if str::contains(word, |c: char| c.is_ascii_digit()) { "#" } else { word };
    line.split_whitespace().map(mask).collect::<Vec<_>>().join(" ")
}

#[test]
fn examples_print_what_the_manual_says() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = std::fs::read_to_string(repository.join("docs/cluster.md")).unwrap();
    let mut net = Net { nodes: (0..4).map(|_| None).collect(), dir: tempfile::tempdir().unwrap() };
    std::os::unix::fs::symlink(repository.join("examples"), net.dir.path().join("examples"))
        .unwrap();
    let all = examples(&page, "```console cluster\n");
    assert!(all.len() > 5);
    for (command, expected) in all {
        // On free ports, in place of the usual ones.
        if command == "pila cluster up net &" {
            net.start(0..4);
            net.wait_for_sync();
            continue;
        }
        let mut command = command.to_owned();
        for (validator, node) in net.running().enumerate() {
            for (first, url) in [8545, 50012].into_iter().zip(&node.urls) {
                command = command.replace(&format!("localhost:{}", first + validator), url);
            }
        }
        let (status, printed) =
            pila(net.dir.path(), &command.split(' ').skip(1).collect::<Vec<_>>());
        let [expected, lines] = [expected, printed.lines().collect()]
            .map(|it| it.into_iter().map(shape).collect::<Vec<_>>());
        let [expected, lines] =
            [&expected, &lines].map(|it| it.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(status == 0 && matches(&expected, &lines), "{command}\nprinted:\n{printed}");
        if net.running().next().is_some() {
            net.wait_for_sync();
        }
    }
}
