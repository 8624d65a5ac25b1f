//! The size of the data folder's file.

use super::*;

impl TestNode {
    fn file_size(&self) -> u64 {
        std::fs::metadata(self.folder.path().join("chain.db")).unwrap().len()
    }
}

#[test]
fn a_reader_does_not_make_the_file_grow() {
    let [without, with] = [false, true].map(|has_reader| {
        let node = TestNode::new();
        let reader = has_reader.then(|| node.node.store().synced());
        let contents = || reader.iter().flat_map(|view| view.scan(&[])).map(Result::unwrap);
        let before: Vec<_> = contents().collect();
        for index in 1..=2_000_u64 {
            let to = Address::left_padding_from(&(index << 32).to_be_bytes());
            node.ask("eth_sendTransaction", json!([{ "to": to, "value": "0x1", "gas": 21_000 }]));
        }
        assert!(contents().eq(before));
        node.file_size()
    });
    assert!(with <= 2 * without, "{with} bytes with a reader, and {without} without");
}

#[test]
fn reverted_blocks_give_their_space_back() {
    let node = TestNode::new();
    let snapshot = node.ask("evm_snapshot", json!([]));
    node.ask("anvil_mine", json!([6_000]));
    let full = node.file_size();
    node.ask("evm_revert", json!([snapshot]));
    assert!(node.file_size() < full / 3, "{} of {full} bytes are left", node.file_size());
    assert_eq!(node.restart(Mining::Auto).height(), 0);
}

#[test]
fn reverted_deployments_leave_no_code_but_that_which_was_there_before() {
    let node = TestNode::new();
    let code_of = |number: u64| code(&format!("PUSH8 {number} DATA 0x{}", "00".repeat(20_000)));
    let stored_bytes = || -> usize {
        node.node.store().synced().scan(&[]).map(|entry| entry.unwrap().1.len()).sum()
    };
    node.ask("anvil_setCode", json!([STRANGER, code_of(0)]));
    let before = stored_bytes();
    for number in 0..5 {
        let snapshot = node.ask("evm_snapshot", json!([]));
        node.ask("anvil_setCode", json!([BOB, code_of(number)]));
        node.ask("pila_setAbi", json!([BOB, [{ "type": "fallback", "name": "x".repeat(2_000) }]]));
        node.ask("evm_revert", json!([snapshot]));
    }
    assert!(stored_bytes() < before + 3_000, "{before} bytes became {}", stored_bytes());

    let node = node.restart(Mining::Auto);
    assert_eq!(node.ask("eth_getCode", json!([STRANGER])), json!(code_of(0)));
    assert!(node.ask("pila_getAbi", json!([STRANGER])).is_array());
}
