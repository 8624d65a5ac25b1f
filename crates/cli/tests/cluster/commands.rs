//! `pila cluster`, and the other commands on a cluster's folders.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Command, Stdio},
};

use super::*;

#[track_caller]
fn assert_refused(folder: &Path, args: &str, words: &str) {
    let (status, text) = pila(folder, &args.split(' ').collect::<Vec<_>>());
    assert!(status == 2 && text.contains(words), "{args} gave {status}: {text}");
}

#[track_caller]
fn succeed(folder: &Path, args: &str) -> String {
    let (status, text) = pila(folder, &args.split(' ').collect::<Vec<_>>());
    assert_eq!(status, 0, "{args}: {text}");
    text
}

fn json_in(net: &Net, name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(net.folder(name)).unwrap()).unwrap()
}

#[test]
fn init_writes_one_genesis_and_keys_that_only_their_owner_reads() {
    let (net, other) = (Net::init(4, &[]), Net::init(4, &[]));
    let genesis = json_in(&net, "node0/genesis.json");
    assert_eq!(json_in(&net, "node3/genesis.json"), genesis);
    for field in ["validators", "chainId", "balances", "neoNetwork", "neoCommittee"] {
        assert_ne!(json_in(&other, "node0/genesis.json")[field], genesis[field]);
    }
    for name in ["node0/validator.key", "node3/validator.key", "committee.keys", "ether.key"] {
        assert_eq!(fs::metadata(net.folder(name)).unwrap().permissions().mode() & 0o777, 0o600);
    }
    let settings = json_in(&net, "node1/cluster.json");
    assert!(settings["listen"].as_str().unwrap().starts_with("127.0.0.1:"));
    assert_eq!(
        (&settings["port"], &settings["listen"]),
        (&json!(8546), &settings["peers"]["node1"])
    );
}

#[test]
fn a_cluster_has_amsterdam_if_init_is_told_so() {
    let mut net = Net::init(1, &["--hardfork", "amsterdam"]);
    assert_eq!(json_in(&net, "node0/genesis.json")["hardfork"], "Amsterdam");
    assert_refused(&net.folder(""), "cluster init --hardfork cancun other", "Osaka or Amsterdam");
    net.start([0]);
    let genesis = net.node(0).ask("eth_getBlockByNumber", json!(["0x0", false]));
    assert_eq!(genesis["slotNumber"], "0x0");
}

#[test]
fn hosts_are_addresses_or_names_with_or_without_ports() {
    let net = Net::init(5, &["--hosts", "10.0.0.1, 10.0.0.1,One.lan:7000,fd00::2,[fd00::3]:7001"]);
    let settings = |validator: usize| json_in(&net, &format!("node{validator}/cluster.json"));
    let peers =
        ["10.0.0.1:26656", "10.0.0.1:26657", "one.lan:7000", "[fd00::2]:26656", "[fd00::3]:7001"];
    assert_eq!(settings(0)["peers"].as_object().unwrap().values().collect::<Vec<_>>(), peers);
    assert_eq!(
        [1, 2].map(|validator| settings(validator)["listen"].clone()),
        ["10.0.0.1:26657", "0.0.0.0:7000"]
    );
    assert_eq!([1, 2].map(|validator| settings(validator)["port"].clone()), [8546, 8545]);
}

#[test]
fn init_refuses_what_could_not_work_and_overwrites_nothing() {
    let net = Net::init(1, &[]);
    let (dir, key) = (net.dir.path(), || fs::read(net.folder("node0/validator.key")).unwrap());
    let before = key();
    assert_refused(dir, "cluster init net", "is not empty");
    assert_eq!(key(), before);
    assert_refused(dir, "cluster init --validators 0 new", "1..=21");
    assert_refused(dir, "cluster init --validators 3 --hosts a,b new", "one for each of 3");
    assert_refused(dir, "cluster init --hosts a:1,a:1 new", "twice");
    assert_refused(dir, "cluster init --hosts localhost,b new", "loopback beside");
    assert_refused(dir, "cluster init --hosts http://a new", "not a machine's address");
    assert_refused(dir, "cluster init --fund alice new", "everyone knows");
    assert_refused(dir, "cluster init --chain-id 0 new", "chain id");
    assert!(!dir.join("new").exists());
}

#[test]
fn no_command_edits_a_clusters_chain() {
    let mut net = Net::init(1, &[]);
    net.start([0]);
    net.wait_for_sync();
    net.kill([0]);
    let dir = net.dir.path();
    assert_refused(dir, "node --data net/node0 --allow-dev-methods", "is for a development node");
    assert_refused(dir, "node --port 0 --data net/node9", "has no node net/node9");
    assert_refused(dir, "node --data net", "pila cluster up net");
    assert_refused(dir, "send GAS symbol --data net/node0", "is a cluster's node");
    fs::remove_file(net.folder("node0/cluster.json")).unwrap();
    assert_refused(dir, "node --port 0 --data net/node0", "has no cluster.json");
    for name in ["validator.key", "following.wal"] {
        fs::remove_file(net.folder("node0").join(name)).unwrap();
    }
    assert_refused(dir, "node --port 0 --data net/node0", "the chain is a cluster's");
}

#[test]
fn a_node_refuses_another_genesis_or_key_than_its_own() {
    let (mut net, other) = (Net::init(1, &[]), Net::init(1, &[]));
    net.start([0]);
    net.wait_for_sync();
    net.kill([0]);
    let (start, copy) =
        ("node --port 0 --data net/node0", |name| fs::copy(other.folder(name), net.folder(name)));
    copy("node0/validator.key").unwrap();
    assert_refused(net.dir.path(), start, "not that of any validator");
    copy("node0/genesis.json").unwrap();
    assert_refused(net.dir.path(), start, "the stored chain has another genesis");
}

#[test]
fn the_keys_from_init_spend_the_supply_of_both_chains() {
    let dir = tempfile::tempdir().unwrap();
    let printed = succeed(dir.path(), "cluster init net");
    let holder = printed.split_once("NEO and GAS  ").unwrap().1.split_once(',').unwrap().0;
    let mut net = Net { nodes: (0..4).map(|_| None).collect(), dir };
    net.start(0..4);
    let (dir, [ethereum, neo]) = (net.dir.path(), &net.node(1).urls);
    succeed(dir, &format!("send {PAYEE} --value 7 --key-file net/ether.key --rpc {ethereum}"));
    succeed(
        dir,
        &format!(
            "send GAS transfer {holder} {NEO_PAYEE} 5 null --key-file net/committee.keys --rpc {neo}"
        ),
    );
    let to_a_public_key =
        format!("send GAS transfer {holder} committee 5 null --key-file net/committee.keys");
    for args in [&to_a_public_key[..], "send GAS symbol"] {
        assert_refused(dir, &format!("{args} --rpc {neo}"), "whose key everyone knows");
    }
    assert_eq!(net.node(1).ask("eth_getBalance", json!([PAYEE])), "0x7");
    assert_eq!(net.node(1).gas_of(NEO_PAYEE), 5);
    succeed(
        dir,
        &format!("send PolicyContract setFeePerByte 500 --key-file net/committee.keys --rpc {neo}"),
    );
}

#[test]
fn status_tells_who_is_down_and_behind() {
    let mut net = four();
    let mut payer = Payer::new(0, net.node(0));
    let height = net.wait_for_sync();
    until("word of the height", || {
        let status = net.node(0).ask("pila_clusterStatus", json!([]));
        (status["members"][3]["height"] == height).then_some(())
    });
    net.kill([3]);
    payer.pay(net.node(0));
    let lag = net.wait_for_sync() - height;
    for source in ["net".to_owned(), format!("--rpc {}", net.node(1).urls[1])] {
        until("the status", || {
            let text = succeed(net.dir.path(), &format!("cluster status {source}"));
            let rows: Vec<_> = text
                .lines()
                .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "))
                .collect();
            let expected = [
                format!("node2 {} 2 voting", height + lag),
                format!("node3 {height} - unreachable, behind by {lag}"),
            ];
            (rows[3..5] == expected).then_some(())
        });
    }
}

#[test]
fn up_runs_every_node_and_none_outlives_it() {
    let net = Net::init(4, &[]);
    let dir = net.dir.path();
    let mut command = Command::new(PILA);
    command.args(["cluster", "up", "net", "--port", "0"]).current_dir(dir).stdout(Stdio::piped());
    let mut up = command.spawn().unwrap();
    let mut lines = BufReader::new(up.stdout.take().unwrap()).lines();
    let has_started = lines.any(|line| line.unwrap().contains("All nodes are running"));
    let status = || pila(dir, &["cluster", "status", "net"]);
    until("a quorum", || (!has_started || status().1.contains("4 validators vote")).then_some(()));
    assert_refused(dir, "cluster up net --port 0", "did not start");

    up.kill().unwrap();
    up.wait().unwrap();
    assert!(has_started);
    until("the nodes to end", || status().1.contains("runs on this machine").then_some(()));
}
