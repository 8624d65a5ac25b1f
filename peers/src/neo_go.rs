//! A neo-go node on loopback, with no peers and no consensus, that answers `invokescript`.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Node {
    process: Child,
    address: SocketAddr,
    _folder: TempDir,
}

/// The committee's key is the curve's generator: nothing is ever signed.
fn config(rpc: SocketAddr, p2p: SocketAddr) -> String {
    format!(
        "ProtocolConfiguration:
  Magic: 1
  TimePerBlock: 1s
  StandbyCommittee: [036b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296]
  ValidatorsCount: 1
  SeedList: []
  Hardforks: {{Aspidochelone: 0, Basilisk: 0, Cockatrice: 0, Domovoi: 0, Echidna: 0, Faun: 0, Gorgon: 0}}
ApplicationConfiguration:
  LogLevel: error
  DBConfiguration: {{Type: inmemory}}
  P2P: {{Addresses: ['{p2p}'], MinPeers: 0, MaxPeers: 1, AttemptConnPeers: 1}}
  RPC: {{Enabled: true, Addresses: ['{rpc}'], MaxGasInvoke: 1000}}
"
    )
}

impl Node {
    pub fn start(program: &Path) -> Result<Self> {
        let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let (address, p2p) = (listeners[0].local_addr()?, listeners[1].local_addr()?);
        drop(listeners);
        let folder = TempDir::new()?;
        let file = folder.path().join("node.yml");
        std::fs::write(&file, config(address, p2p))?;
        let mut command = Command::new(program);
        command.args(["node", "--config-file"]).arg(file).stdout(Stdio::null());
        let process = command.spawn().with_context(|| program.display().to_string())?;
        let node = Self { process, address, _folder: folder };
        let is_up = (0..100).any(|_| {
            std::thread::sleep(Duration::from_millis(100));
            TcpStream::connect(address).is_ok()
        });
        ensure!(is_up, "neo-go did not start");
        Ok(node)
    }

    pub fn invoke(&self, script: &[u8]) -> Result<Value> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "invokescript", "params": [BASE64_STANDARD.encode(script)] }).to_string();
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.write_all(
            format!("POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
        )?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply)?;
        let (_, body) = reply.split_once("\r\n\r\n").context("the reply is not HTTP")?;
        serde_json::from_str::<Value>(body)?
            .get("result")
            .cloned()
            .with_context(|| format!("neo-go answered {body}"))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
