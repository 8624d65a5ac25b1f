//! Dumping and loading state.

use super::*;

#[test]
fn a_fresh_chain_takes_a_dumps_accounts_and_blocks() {
    let source = Bench::new();
    let counter = source.place(1, COUNTER);
    source.ask("anvil_setBalance", json!([STRANGER, "0xde0b6b3a7640000"]));
    let hash =
        source.ask("eth_sendUnsignedTransaction", json!([{ "from": STRANGER, "to": counter }]));
    source.send(json!({ "to": counter }));

    let bench = Bench::new();
    assert_eq!(
        bench.ask("anvil_loadState", json!([source.ask("anvil_dumpState", json!([]))])),
        true
    );
    let bench = bench.restart(Mining::Auto);
    assert_eq!(bench.head(), source.head());
    assert_eq!(
        bench.ask("eth_getTransactionReceipt", json!([hash])),
        source.ask("eth_getTransactionReceipt", json!([hash]))
    );
    assert_eq!(bench.send(json!({ "to": counter }))["logs"][0]["data"], word(3));
    assert!(bench.refusal("eth_getBalance", json!([ALICE, "0x1"])).message.contains("not known"));
}

#[test]
fn a_chain_with_blocks_keeps_them() {
    let bench = Bench::new();
    let counter = bench.place(1, COUNTER);
    let dump = bench.ask("anvil_dumpState", json!([]));
    bench.send(json!({ "to": counter }));
    bench.ask("anvil_loadState", json!([dump]));
    assert_eq!((bench.height(), bench.slot_0(counter, "latest")), (1, 0));
    assert_eq!(bench.ask("eth_getTransactionCount", json!([ALICE])), "0x1");
}

#[test]
fn a_damaged_dump_changes_nothing() {
    let bench = Bench::new();
    bench.tick();
    let dump = bench.ask("anvil_dumpState", json!([]));
    let (text, fresh) = (dump.as_str().unwrap(), Bench::new());
    for damaged in ["0x", "0x7b7d", &text[..text.len() / 4 * 2]] {
        assert_eq!(fresh.refusal("anvil_loadState", json!([damaged])).code, -32602);
    }
    assert_eq!(fresh.height(), 0);
}
