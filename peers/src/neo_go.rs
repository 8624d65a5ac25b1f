//! A neo-go node on loopback, with no peers and no consensus.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{Encoding, n3::Ledger};
use pila_node::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::Process;

pub struct Node {
    pub process: Process,
    pub client: Client,
    _folder: TempDir,
}

/// It has pila's default network and committee, and so takes pila's blocks.
fn config(rpc: SocketAddr, p2p: SocketAddr) -> String {
    let settings = pila_neo::n3::Settings::default();
    format!(
        "ProtocolConfiguration:
  Magic: {}
  TimePerBlock: 1s
  StandbyCommittee: [{}]
  ValidatorsCount: 1
  SeedList: []
  Hardforks: {{Aspidochelone: 0, Basilisk: 0, Cockatrice: 0, Domovoi: 0, Echidna: 0, Faun: 0, Gorgon: 0}}
ApplicationConfiguration:
  LogLevel: error
  DBConfiguration: {{Type: inmemory}}
  P2P: {{Addresses: ['{p2p}'], MinPeers: 0, MaxPeers: 1, AttemptConnPeers: 1}}
  RPC: {{Enabled: true, Addresses: ['{rpc}'], MaxGasInvoke: 1000}}
", settings.network, settings.committee[0]
    )
}

impl Node {
    pub fn start(program: &Path) -> Result<Self> {
        let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let address = listeners[0].local_addr()?;
        let p2p = listeners[1].local_addr()?;
        drop(listeners);
        let folder = TempDir::new()?;
        let file = folder.path().join("node.yml");
        std::fs::write(&file, config(address, p2p))?;
        let mut command = Command::new(program);
        command.args(["node", "--config-file"]).arg(file).stdout(Stdio::null());
        let process = Process(command.spawn().with_context(|| program.display().to_string())?);
        let is_up = (0..100).any(|_| {
            std::thread::sleep(Duration::from_millis(100));
            TcpStream::connect(address).is_ok()
        });
        ensure!(is_up, "neo-go did not start");
        let client = Client::new(&address.to_string(), Duration::from_secs(60), 0)?;
        Ok(Self { process, client, _folder: folder })
    }

    /// The answer to `invokescript`, and the nanoseconds of CPU that the node's process took.
    pub fn invoke(&self, script: &[u8], signers: &[Value]) -> Result<(Value, f64)> {
        let params = json!([BASE64_STANDARD.encode(script), signers]);
        let before = self.process.cpu_microseconds()?;
        let answer = self.client.request_raw("invokescript", params)?;
        let time = (self.process.cpu_microseconds()? - before) * 1e3;
        Ok((serde_json::from_str(answer.get())?, time))
    }
}

/// Sends a node all the blocks after the genesis.
pub fn submit_blocks(client: &Client, ledger: &Ledger) -> Result<()> {
    for index in 1..=ledger.head().index {
        let block = ledger.block(index)?.context("a block is missing")?;
        client.request("submitblock", json!([BASE64_STANDARD.encode(block.to_bytes())]))?;
    }
    Ok(())
}
