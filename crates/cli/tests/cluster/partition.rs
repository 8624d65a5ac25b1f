//! Four validators in network namespaces: two on each side of a router, which stops forwarding.

use std::{env, fs, process::Command};

use super::*;

/// Set for the run of the test that is inside the router's namespace. It starts all the names.
const PREFIX_VARIABLE: &str = "PILA_TEST_NAMESPACES";

const HOSTS: [&str; 4] = ["10.77.0.2", "10.77.0.3", "10.77.1.2", "10.77.1.3"];

fn ip(words: &str) {
    let output = Command::new("ip").args(words.split(' ')).output().expect("iproute2 is missing");
    assert!(output.status.success(), "ip {words}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Removes them when dropped.
struct Namespaces(Vec<String>);

impl Namespaces {
    fn add(&mut self, name: &str) {
        ip(&format!("netns add {name}"));
        self.0.push(name.to_owned());
        ip(&format!("-n {name} link set lo up"));
    }

    fn new(prefix: &str) -> Self {
        let (mut all, router) = (Self(Vec::new()), format!("{prefix}router"));
        all.add(&router);
        for side in 0..2 {
            ip(&format!("-n {router} link add side{side} up type bridge"));
            ip(&format!("-n {router} address add 10.77.{side}.1/24 dev side{side}"));
        }
        for (validator, host) in HOSTS.into_iter().enumerate() {
            let (name, side) = (format!("{prefix}{validator}"), validator / 2);
            all.add(&name);
            ip(&format!(
                "-n {router} link add to{validator} type veth peer name wire netns {name}"
            ));
            ip(&format!("-n {router} link set to{validator} master side{side} up"));
            ip(&format!("-n {name} address add {host}/24 dev wire"));
            ip(&format!("-n {name} link set wire up"));
            ip(&format!("-n {name} route add default via 10.77.{side}.1"));
        }
        all
    }
}

impl Drop for Namespaces {
    fn drop(&mut self) {
        self.0.iter().for_each(|name| ip(&format!("netns delete {name}")));
    }
}

/// Packets are then dropped with no word to either side, and connections stay open.
fn set_forwarding(is_on: bool) {
    fs::write("/proc/sys/net/ipv4/ip_forward", u8::from(is_on).to_string()).unwrap();
}

#[test]
#[ignore = "needs root and iproute2"]
fn two_against_two_commit_nothing_and_heal_to_one_chain() {
    if let Ok(prefix) = env::var(PREFIX_VARIABLE) {
        return in_the_router(&prefix);
    }
    let prefix = format!("pila-{}-", std::process::id());
    let _namespaces = Namespaces::new(&prefix);
    let again = Command::new("ip")
        .args(["netns", "exec", &format!("{prefix}router")])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", thread::current().name().unwrap()])
        .env(PREFIX_VARIABLE, &prefix)
        .env("NO_PROXY", "*")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&again.stdout);
    assert!(again.status.success() && printed.contains("1 passed"), "{printed}");
}

fn in_the_router(prefix: &str) {
    let own = Command::new("ip").args(["netns", "identify"]).output().unwrap().stdout;
    assert_eq!(String::from_utf8_lossy(&own).trim(), format!("{prefix}router"));
    set_forwarding(true);
    let mut net = Net::init(4, &["--fund", &Wallet::addresses(2), "--hosts", &HOSTS.join(",")]);
    for (validator, host) in HOSTS.into_iter().enumerate() {
        let mut command = Command::new("ip");
        command.args([
            "netns",
            "exec",
            &format!("{prefix}{validator}"),
            PILA,
            "node",
            "--host",
            host,
        ]);
        command.arg("--data").arg(net.folder(&format!("node{validator}")));
        net.nodes[validator] =
            Some(Node::spawn(command, net.dir.path().join(format!("{validator}.log"))));
    }
    let (mut west, mut east) = (Payer::new(0, net.node(0)), Payer::new(1, net.node(2)));
    let height = net.wait_for_sync();

    set_forwarding(false);
    let waits = [west.send(net.node(0)), east.send(net.node(3))];
    net.running().for_each(|node| node.wait_to_print("waiting for a quorum: 2 of 4"));
    linger();
    net.running().for_each(|node| assert_eq!(node.height(), height));

    set_forwarding(true);
    net.running().for_each(|node| waits.iter().for_each(|wait| wait(node)));
    assert_same_chains(&net.running().collect::<Vec<_>>(), net.wait_for_sync());
    for node in net.running() {
        assert_eq!([&west, &east].map(|payer| node.tokens_of(payer.token, PAYEE)), [1, 1]);
        assert_eq!(node.gas_of(NEO_PAYEE), 2);
    }
}
