//! Folders that an earlier release wrote, each of one validator that was killed.

use std::{fs, io, path::Path};

use super::*;

#[test]
fn a_folder_of_format_1_opens_goes_on_and_is_caught_up_from() {
    assert_goes_on("format-1", 5);
}

/// In its blocks, the votes for N3's one committee member change, and its voter claims the rewards.
#[test]
fn a_cluster_of_format_1_keeps_its_rule_for_voters_rewards() {
    assert_goes_on("format-1-votes", 7);
}

fn assert_goes_on(fixture: &str, height: u64) {
    let mut net = Net::init(1, &[]);
    let old = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cluster").join(fixture);
    let (folder, text) = (net.folder("node0"), |path: &Path| fs::read_to_string(path).unwrap());
    for name in ["genesis.json", "validator.key", "votes.wal"] {
        fs::copy(old.join(name), folder.join(name)).unwrap();
    }
    let mut chain = flate2::read::GzDecoder::new(fs::File::open(old.join("chain.db.gz")).unwrap());
    io::copy(&mut chain, &mut fs::File::create(folder.join("chain.db")).unwrap()).unwrap();
    let fresh: Value = serde_json::from_str(&text(&folder.join("cluster.json"))).unwrap();
    let settings = text(&old.join("cluster.json"))
        .replace("127.0.0.1:26656", fresh["listen"].as_str().unwrap());
    fs::write(folder.join("cluster.json"), settings).unwrap();

    net.start([0]);
    assert_eq!(pila(net.dir.path(), &["cluster", "follow", "net/node0", "net/reader"]).0, 0);
    let reader = net.run("reader");
    // The follower checks every certificate, and makes every block again by today's rules.
    assert_same_chains(&[net.node(0), &reader], height + 1);
    let answers: Vec<(String, String, Value, Value)> =
        serde_json::from_str(&text(&old.join("answers.json"))).unwrap();
    for (chain, method, params, expected) in answers {
        for node in [net.node(0), &reader] {
            let client = if chain == "neo" { &node.neo } else { &node.ethereum };
            assert_eq!(client.request(&method, params.clone()).unwrap(), expected, "{method}");
        }
    }
}
