//! The requests with which neow3j 3.24.2 funds an account, deploys `examples/Token.java` and uses it.
//!
//! Each line of `neow3j.jsonl` has a request as that library made it, and by JSON pointer the parts of the
//! reply that it went on with.

use super::*;

#[test]
fn neow3j_deploys_and_uses_a_token() {
    let node = TestNode::new();
    for line in include_str!("neow3j.jsonl").lines() {
        let step: Value = serde_json::from_str(line).unwrap();
        let reply = node.ask(step["method"].as_str().unwrap(), step["params"].clone());
        for (pointer, expected) in step["expected"].as_object().unwrap() {
            assert_eq!(reply.pointer(pointer), Some(expected), "{}{pointer}", step["method"]);
        }
    }
    assert_eq!(node.ask("getblockcount", json!([])), 4);
}
