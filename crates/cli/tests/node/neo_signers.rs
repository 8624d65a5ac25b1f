//! Wallets, and each signer's own scope.

use neo::{assert_has, deploy, done};

use super::*;

const WALLET: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../neo/tests/n3/wallet.json");
const SHARED: &str = "NQxJ69VLRTHrFN7MNku6i2p6RAggNnjfk2";
const PARTNER: &str = "NZC8cEqQLvKQTtkgesiq69gvKdqFSTeE7c";

#[test]
fn a_wallets_accounts_sign_on_a_node_that_impersonates_nobody() {
    let folder = folder();
    let here = folder.path();
    let node = Running::start(here, &["--temp", "--fund", PARTNER]);
    let rpc = neo_forks::with_state_service(&node);
    deploy(here, "n3", "counter", &["--rpc", &rpc.url]);
    // As Notepad saves it.
    std::fs::write(here.join("password"), "\u{feff}caf\u{e9} au lait\r\n").unwrap();
    std::fs::write(here.join("wrong"), "tea").unwrap();
    let send = |flags: &str| {
        let line =
            format!("send Counter add {SHARED} 1 --rpc {} --wallet {WALLET} {flags}", rpc.url);
        pila(here, &line.split(' ').collect::<Vec<_>>())
    };
    let (status, text) = send("--signer both --password-file password");
    assert!(status == 0 && text.contains("Result    1"), "{text}");
    for (flags, words) in [
        ("--signer both --password-file wrong", "the password is wrong"),
        ("--signer both", "give --password-file"),
        ("--from alice --password-file password", "is an account of"),
    ] {
        let (status, text) = send(flags);
        assert!(status == 2 && text.contains(words), "{flags}: {text}");
    }
    let keyless = ["send", "Counter", "add", SHARED, "1", "--signer", SHARED, "--rpc", &rpc.url];
    assert_refused(here, &keyless, "there is no key for NQxJ");
}

#[test]
fn each_signer_may_have_its_own_scope() {
    let folder = folder();
    let here = folder.path();
    deploy(here, "n3", "counter", &[]);
    assert_has(
        &done(here, "send Counter add bob 1 --scope None --signer bob:GAS,Counter"),
        &["Result    1"],
    );
    assert_has(
        &done(here, "send Counter add bob 1 --from alice:None --signer bob"),
        &["Result    2"],
    );
    let (status, text) = pila(
        here,
        &["send", "Counter", "add", "alice", "1", "--from", "alice:GAS", "--scope", "Global"],
    );
    assert!(status == 1 && text.contains("signed with the scope CustomContracts"), "{text}");
    assert_refused(
        here,
        &["call", "Counter", "total", "--signer", "bob:Global,GAS"],
        "(bob): Global goes with no other",
    );
}
