//! Validators that are killed, and that lose their chains.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
};

use super::*;

#[test]
fn with_one_killed_the_rest_go_on_and_it_catches_up() {
    let mut net = four();
    let mut payer = Payer::new(0, net.node(0));
    net.wait_for_sync();
    net.kill([2]);
    // Its turn to propose comes more than once.
    for validator in [0, 1, 3].into_iter().cycle().take(9) {
        payer.pay(net.node(validator));
    }
    net.start([2]);
    payer.assert_agreed(net.running());

    // No block is made now without its vote.
    net.kill([0]);
    payer.pay(net.node(2));
    payer.assert_agreed(net.running());
}

#[test]
fn with_two_down_nothing_commits_until_they_return() {
    let mut net = four();
    let mut payer = Payer::new(0, net.node(0));
    let height = net.wait_for_sync();
    net.kill([1, 2]);
    let wait_for_receipts = payer.send(net.node(0));
    net.node(3).wait_to_print("waiting for a quorum: 2 of 4 validators can be reached");
    linger();
    net.running().for_each(|node| assert_eq!(node.height(), height));
    assert_eq!(net.node(3).ask_neo("getrawmempool", json!([])).as_array().unwrap().len(), 1);
    let (status, text) = pila(net.dir.path(), &["cluster", "status", "net"]);
    assert!(status == 1 && text.contains("Waiting for a quorum"), "{text}");

    net.start([1, 2]);
    net.running().for_each(&wait_for_receipts);
    payer.assert_agreed(net.running());
    net.node(3).wait_to_print("There is a quorum again");
}

#[test]
fn a_validator_with_an_empty_chain_catches_up_from_genesis() {
    let mut net = four();
    let mut payer = Payer::new(0, net.node(0));
    // More than one answer holds.
    while net.node(0).height() < 40 {
        payer.pay(net.node(0));
    }
    let height = net.wait_for_sync();
    net.kill([3]);
    fs::remove_file(net.folder("node3").join("chain.db")).unwrap();
    net.start([3]);
    payer.assert_agreed(net.running());

    net.node(3).wait_to_print("Voting from block");
    let printed = net.node(3).printed();
    let first_vote = printed.split_once("Voting from block ").unwrap().1.lines().next().unwrap();
    assert!(first_vote.parse::<u64>().unwrap() >= height, "{printed}");
    net.kill([0]);
    payer.pay(net.node(3));
}

/// Gives each receipt that the node sends before it is gone.
fn pay_until_killed(payer: &mut Payer, node: &Node, has_paid: &AtomicBool) -> Vec<(Value, Value)> {
    let pay = || {
        let tx = payer.wallet.transfer_neo(payer.chains, NEO_PAYEE);
        node.neo.request("sendrawtransaction", raw_neo(&tx)).ok()?;
        let raw = payer.wallet.transfer(payer.chains, payer.token, PAYEE, 1);
        let receipt = node.ethereum.request("eth_sendRawTransactionSync", json!([raw])).ok()?;
        has_paid.store(true, Ordering::Relaxed);
        Some((
            receipt,
            node.neo.request("getapplicationlog", json!([tx.hash()])).unwrap_or_default(),
        ))
    };
    std::iter::from_fn(pay).collect()
}

#[test]
fn killing_all_at_once_loses_no_receipt() {
    const KILLS: usize = 8;
    let (mut net, mut random) = (four(), fastrand::Rng::with_seed(8));
    let mut payers: Vec<_> =
        (0..4).map(|validator| Payer::new(validator, net.node(validator))).collect();
    let mut receipts = Vec::new();
    for _ in 0..KILLS {
        let has_paid = &AtomicBool::default();
        let ids: Vec<_> = net.running().map(|node| node.child.id().to_string()).collect();
        thread::scope(|scope| {
            let clients = payers.iter_mut().zip(net.running());
            let clients =
                clients.map(|(it, node)| scope.spawn(move || pay_until_killed(it, node, has_paid)));
            let clients: Vec<_> = clients.collect();
            until("a receipt", || has_paid.load(Ordering::Relaxed).then_some(()));
            thread::sleep(Duration::from_millis(random.u64(100..400)));
            let kill = std::process::Command::new("sh")
                .args(["-c", r#"kill -9 "$@""#, "-"])
                .args(ids)
                .status();
            assert!(kill.unwrap().success());
            receipts.push(clients.into_iter().map(|it| it.join().unwrap()).collect::<Vec<_>>());
        });
        net.running().for_each(|node| assert!(!node.printed().contains("signed two different")));
        net.kill(0..4);

        // Each has its own receipts as it starts, before any peer could help it.
        for validator in 0..4 {
            net.start([validator]);
            assert_has(net.node(validator), &receipts.last().unwrap()[validator]);
            net.kill([validator]);
        }
        net.start(0..4);
        net.wait_for_sync();
        for payer in &mut payers {
            let params = json!([payer.wallet.address(), "latest"]);
            payer.wallet.nonce = number(&net.node(0).ask("eth_getTransactionCount", params));
        }
    }
    let all: Vec<_> = receipts.into_iter().flatten().flatten().collect();
    assert!(all.len() > KILLS && all.iter().any(|(_, log)| log.is_object()));
    net.running().for_each(|node| assert_has(node, &all));
    assert_same_chains(&net.running().collect::<Vec<_>>(), net.node(0).height());
}

fn assert_has(node: &Node, receipts: &[(Value, Value)]) {
    for (receipt, log) in receipts {
        assert_eq!(
            node.ask("eth_getTransactionReceipt", json!([receipt["transactionHash"]])),
            *receipt
        );
        if log.is_object() {
            assert_eq!(node.ask_neo("getapplicationlog", json!([log["txid"]])), *log);
        }
    }
}
