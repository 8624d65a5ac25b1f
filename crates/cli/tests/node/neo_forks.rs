//! Forks of an N3 chain, and `pila set`.

use base64::{Engine, prelude::BASE64_STANDARD};
use neo::{assert_has, deploy, done};
use provider::{Answer, Call, Provider, relay};

use super::*;

const OWNER: &str = "NPLjFdRA2UZY6YXMD7sdHkF4dH9ysXLF2g";
const KEY: &str = "SECRET0123456789abcdef";

/// `findstates`, from the node's `findstorage`.
fn find_states(port: u16, params: &Value) -> Result<Value, Value> {
    let bytes = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    let mut page = relay(port, "findstorage", &json!([params[1], params[2]]))?;
    let after = bytes(&params[3]);
    let results = page["results"].as_array_mut().unwrap();
    results.retain(|entry| after.is_empty() || bytes(&entry["key"]) > after);
    let (found, count) = (results.len(), params[4].as_u64().unwrap() as usize);
    results.truncate(count);
    Ok(json!({ "results": results, "truncated": found > count }))
}

/// A node of another kind than pila's: it has a state service, for its latest block, and none of pila's methods.
pub fn with_state_service(node: &Running) -> Provider {
    let port = node.neo_port;
    Provider::start(move |Call { method, params, .. }| {
        let last = || relay(port, "getblockcount", &json!([])).unwrap().as_u64().unwrap() - 1;
        match &method[..] {
            "getstateheight" => Answer::Result(json!({ "localrootindex": last() })),
            "getstateroot" => Answer::Result(
                json!({ "roothash": format!("0x{:064x}", params[0].as_u64().unwrap()) }),
            ),
            "findstates" => find_states(port, params).into(),
            _ if method.starts_with("pila_") => {
                Answer::Error(json!({ "code": -32601, "message": "Method not found" }))
            }
            _ => relay(port, method, params).into(),
        }
    })
}

/// A chain with the counter at 5, and the counter's hash.
fn original(folder: &Path) -> (Running, String) {
    let node = Running::start(folder, &["--temp"]);
    deploy(folder, "n3", "counter", &["--rpc", &node.neo_url()]);
    done(folder, &format!("send Counter add committee 5 --rpc {}", node.neo_url()));
    let hash =
        node.ask_neo("getcontractstate", json!(["Counter"]))["hash"].as_str().unwrap().to_owned();
    (node, hash)
}

#[test]
fn a_fork_is_used_as_any_account_and_answers_from_its_cache_alone() {
    let folder = folder();
    let here = folder.path();
    let (original, counter) = original(here);
    let provider = with_state_service(&original);
    let url = format!("{}/{KEY}", provider.url);
    let fork = Running::start(here, &["--neo-fork-url", &url]);
    assert_has(&fork.greeting, &["at block 2, forked from another at block 2"]);
    let rpc = fork.neo_url();
    assert_has(
        &done(here, &format!("send {counter} add {OWNER} 2 --from {OWNER} --rpc {rpc}")),
        &["Result    7"],
    );
    assert_eq!(fork.ask_neo("getblock", json!([1])), original.ask_neo("getblock", json!([1])));
    assert_eq!(original.ask_neo("getblockcount", json!([])), 3);
    drop(fork);

    provider.take_calls();
    assert_has(
        &done(here, &format!("send {counter} add {OWNER} 1 --from {OWNER}")),
        &["Result    8"],
    );
    assert_refused(
        here,
        &["call", "GAS", "balanceOf", "erin"],
        "not in the cache; give --neo-fork-url",
    );
    assert!(provider.take_calls().is_empty());
    assert_has(
        &done(here, &format!("call GAS balanceOf erin --neo-fork-url {url}")),
        &["Result    0"],
    );
    for file in std::fs::read_dir(here.join(".pila")).unwrap().flatten() {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        assert!(!bytes.windows(KEY.len()).any(|it| it == KEY.as_bytes()));
    }
}

#[test]
fn a_fork_refuses_what_it_cannot_start_from() {
    let folder = folder();
    let here = folder.path();
    let (original, _) = original(here);
    let provider = with_state_service(&original);
    let refused = |flags: &[&str], words| {
        assert_refused(here, &[&["node", "--port", "0"], flags].concat(), words)
    };
    refused(&["--neo-fork-url", &original.neo_url()], "StateService");
    refused(&["--neo-fork-url", &original.url()], "it is no N3 node");
    refused(&["--neo-fork-url", &format!("{}@9", provider.url)], "has no block 9");
    refused(&["--neo-fork-height", "1"], "needs --neo-fork-url");

    drop(Running::start(here, &["--neo-fork-url", &provider.url]));
    let (other, _) = self::original(here);
    refused(
        &["--neo-fork-url", &with_state_service(&other).url],
        "not the chain that the stored fork was made from",
    );
    refused(
        &["--neo-fork-url", &provider.url, "--neo-fork-height", "1"],
        "the stored one starts at 2",
    );
    drop(Running::start(here, &["--data", "plain"]));
    refused(&["--data", "plain", "--neo-fork-url", &provider.url], "is no fork");
}

#[test]
fn set_changes_either_chain() {
    let folder = folder();
    let here = folder.path();
    deploy(here, "n3", "counter", &[]);
    done(here, "set storage Counter total 300");
    assert_has(&done(here, "call Counter total"), &["Result    300"]);
    done(here, "set storage Counter [\"to\",\"0x74616c\"] null");
    done(here, "set balance alice 70 --token NEO");
    assert_has(
        &done(here, "send NEO transfer alice bob 70 null --from alice"),
        &["Result    true"],
    );
    assert_has(&done(here, "call NEO balanceOf alice --block 1"), &["Result    70"]);
    assert_has(&done(here, "call Counter total"), &["Result    0"]);
    done(here, &format!("set code Counter --vm n3 {}", neo::example("n3/greeter.asm")));
    assert_refused(here, &["call", "Counter", "total"], "no contract Counter");
    assert_refused(here, &["set", "balance", "alice", "1"], "choose with --vm");
    assert_refused(here, &["set", "balance", OWNER, "1.5"], "smallest unit");

    done(here, &format!("set code {COUNTER} {COUNTER_CODE}"));
    done(here, &format!("set storage {COUNTER} 0 41"));
    done(here, &format!("set balance {STRANGER} 2ether"));
    let node = Running::start(here, &[]);
    assert_eq!(node.count(), 42);
    assert_eq!(node.ask("eth_getBalance", json!([STRANGER])), "0x1bc16d674ec80000");
}
