//! What is acknowledged stays, whatever happens to the folder or the disk.

use std::{fs, io::Read, net::TcpListener};

use super::*;

#[test]
fn a_folder_of_format_1_opens_whole() {
    let folder = folder();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&include_bytes!("format-1/chain.db.gz")[..])
        .read_to_end(&mut bytes)
        .unwrap();
    fs::write(folder.path().join("chain.db"), bytes).unwrap();
    let node = Running::start(folder.path(), &["--data", ".", "--no-mining"]);
    let answers: Vec<(String, String, Value, Value)> =
        serde_json::from_str(include_str!("format-1/answers.json")).unwrap();
    for (chain, method, params, expected) in answers {
        let port = if chain == "neo" { node.neo_port } else { node.port };
        assert_eq!(
            running::try_request(port, &method, params).unwrap()["result"],
            expected,
            "{method}"
        );
    }
    drop(node);
    assert!(neo::done(folder.path(), "call token balanceOf bob --data .").contains("Result    25"));
}

#[test]
fn a_failed_start_names_its_cause_and_leaves_the_blocks() {
    let folder = folder();
    let (here, file) = (folder.path(), folder.path().join(".pila/chain.db"));
    let flags = ["--chain-id", "5", "--balance", "1.5", "--fund", STRANGER];
    let node = Running::start(here, &flags);
    node.ask("anvil_mine", json!([3]));
    assert_eq!(node.ask("eth_getBalance", json!([STRANGER])), "0x14d1120d7b160000");
    let head = node.ask("eth_getBlockByNumber", json!(["latest", false]));
    assert_refused(
        here,
        &["node", "--port", &node.port.to_string()],
        "in use by another pila process",
    );
    assert_refused(here, &["call", COUNTER, "f()"], "pass --rpc");
    drop(node);

    let phrase = "legal winner thank year wave sausage worth useful legal winner thank yellow";
    for [flag, value] in [
        ["--chain-id", "6"],
        ["--hardfork", "cancun"],
        ["--accounts", "3"],
        ["--balance", "2"],
        ["--mnemonic", phrase],
        ["--gas-limit", "50000"],
        ["--base-fee", "0"],
        ["--code-size-limit", "9"],
        ["--fund", COUNTER],
        ["--fork-url", "http://127.0.0.1:9"],
    ] {
        assert_refused(here, &["node", "--port", "0", flag, value], flag);
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_refused(
        here,
        &["node", "--port", &taken.local_addr().unwrap().port().to_string()],
        "is in use; choose another",
    );

    let whole = fs::read(&file).unwrap();
    let newer = [b"pila store, format 2", &whole[20..]].concat();
    let overwritten = [&whole[..6_000], &vec![0x55; whole.len() - 6_000]].concat();
    // This bit tells redb which of its two last commits counts.
    let mut flipped = whole.clone();
    flipped[521] ^= 1;
    for (bytes, words) in [
        (newer, "upgrade pila"),
        (flipped, "is damaged"),
        (overwritten, "is damaged"),
        (whole[..whole.len() / 2].to_vec(), "is damaged"),
    ] {
        fs::write(&file, &bytes).unwrap();
        assert_refused(here, &["node", "--port", "0"], words);
        assert!(fs::read(&file).unwrap() == bytes, "{words}: the file was changed");
    }
    fs::write(&file, whole).unwrap();
    assert_eq!(
        Running::start(here, &flags).ask("eth_getBlockByNumber", json!(["latest", false])),
        head
    );
}

#[test]
fn a_full_disk_stops_the_node_and_keeps_what_was_acknowledged() {
    let folder = folder();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 2000; exec "$0" node --port 0"#, PILA]).current_dir(&folder);
    let mut node = Running::spawn(&mut limited);
    let large = json!([{ "to": STRANGER, "input": format!("0x{}", "ab".repeat(50_000)) }]);
    let mut replies =
        (0..200).map(|_| node.reply("eth_sendTransaction", large.clone())).enumerate();
    let (mined, refusal) = replies.find(|(_, reply)| reply.get("error").is_some()).unwrap();
    assert!(
        mined > 0 && refusal["error"]["message"].as_str().unwrap().contains("no space left"),
        "{refusal}"
    );
    assert_eq!(node.child.wait().unwrap().code(), Some(2));

    let node = Running::start(folder.path(), &[]);
    assert_eq!(number(&node.ask("eth_blockNumber", json!([]))), mined as u64);
    node.ask("eth_sendTransaction", large);
}

#[test]
fn a_temporary_chain_leaves_nothing() {
    let folder = folder();
    let mut command = Command::new(PILA);
    let node = Running::spawn(
        command
            .args(["node", "--temp", "--port", "0"])
            .current_dir(&folder)
            .env("TMPDIR", folder.path()),
    );
    node.ask("anvil_mine", json!([6_000]));
    assert_eq!(node.ask("eth_getBlockByNumber", json!(["0x1", false]))["number"], "0x1");
    drop(node);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
