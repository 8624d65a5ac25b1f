//! `pila node` and the commands around it, as processes.
#![cfg(unix)]

mod amsterdam;
mod anvil;
mod commands;
mod coverage;
mod durability;
mod fork_flags;
mod fork_history;
mod fork_providers;
mod fork_rules;
mod forks;
mod ipc;
mod kills;
mod neo;
mod neo_forks;
mod neo_reports;
mod neo_server;
mod neo_signers;
mod neo_updates;
mod provider;
mod remote;
mod replays;
mod running;
mod server;
mod stalls;
mod state_files;

use std::{path::Path, process::Command};

use running::{PILA, Running};
use serde_json::{Value, json};
use tempfile::TempDir;

const ALICE: &str = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";
const STRANGER: &str = "0x00000000000000000000000000000000000000aa";
const COUNTER: &str = "0x00000000000000000000000000000000000000c0";

/// Adds one to slot 0, and logs and returns the sum.
const COUNTER_CODE: &str = "0x5f54600101805f555f5260205fa060205ff3";

fn folder() -> TempDir {
    TempDir::new().unwrap()
}

fn number(value: &Value) -> u64 {
    u64::from_str_radix(&value.as_str().unwrap()[2..], 16).unwrap()
}

/// The exit status, and what it printed on both streams.
fn pila(folder: &Path, args: &[&str]) -> (i32, String) {
    let output = Command::new(PILA).args(args).current_dir(folder).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
fn assert_refused(folder: &Path, args: &[&str], words: &str) {
    let (status, text) = pila(folder, args);
    assert!(status == 2 && text.contains(words), "{args:?} gave {status}: {text}");
}

impl Running {
    #[track_caller]
    fn ask(&self, method: &str, params: Value) -> Value {
        let mut reply = self.reply(method, params);
        assert!(reply.get("result").is_some(), "{method}: {reply}");
        reply["result"].take()
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    #[track_caller]
    fn ask_neo(&self, method: &str, params: Value) -> Value {
        provider::relay(self.neo_port, method, &params).unwrap()
    }

    fn neo_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.neo_port)
    }

    /// Sends to the counter, and gives its new count.
    #[track_caller]
    fn count(&self) -> u64 {
        let hash = self.ask("eth_sendTransaction", json!([{ "to": COUNTER }]));
        number(&self.ask("eth_getTransactionReceipt", json!([hash]))["logs"][0]["data"])
    }
}
