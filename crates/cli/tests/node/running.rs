//! A node in a process of its own, and a plain HTTP client for it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

use serde_json::{Value, json};

pub const PILA: &str = env!("CARGO_BIN_EXE_pila");

/// Is killed when dropped, with no chance to tidy up.
pub struct Running {
    pub child: Child,
    pub port: u16,
    pub neo_port: u16,
    /// What it printed before it listened.
    pub greeting: String,
    pub out: BufReader<ChildStdout>,
}

impl Running {
    pub fn start(folder: &Path, args: &[&str]) -> Self {
        Self::spawn(Command::new(PILA).args(["node", "--port", "0"]).args(args).current_dir(folder))
    }

    /// Starts pila through a link named `anvil`. It has no port for Neo.
    pub fn anvil(folder: &Path, args: &[&str]) -> Self {
        Self::spawn_until(anvil(folder).args(["--port", "0"]).args(args), "Listening on")
    }

    pub fn spawn(command: &mut Command) -> Self {
        Self::spawn_until(command, "Neo's RPC is on")
    }

    pub fn spawn_until(command: &mut Command, last_line: &str) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut out, mut greeting) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        while !greeting.contains(last_line) {
            if out.read_line(&mut greeting).unwrap() == 0 {
                panic!("{}", String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr));
            }
        }
        let [port, neo_port] = ["Listening on", "Neo's RPC is on"].map(|start| {
            let line = greeting.lines().find(|line| line.starts_with(start));
            line.map_or(0, |line| line.rsplit(':').next().unwrap().parse().unwrap())
        });
        Self { child, port, neo_port, greeting, out }
    }

    pub fn reply(&self, method: &str, params: Value) -> Value {
        try_request(self.port, method, params).unwrap()
    }
}

/// pila under the name `anvil`.
pub fn anvil(folder: &Path) -> Command {
    let link = folder.join("anvil");
    if !link.exists() {
        std::os::unix::fs::symlink(PILA, &link).unwrap();
    }
    let mut command = Command::new(link);
    command.current_dir(folder);
    command
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// Sends a request with these header lines, and gives the reply's head and a reader of its body.
pub fn exchange(
    port: u16,
    verb: &str,
    headers: &str,
    body: &str,
) -> std::io::Result<(String, impl Read + use<>)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(Duration::from_secs(120)))?;
    let request =
        format!("{verb} / HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    // A refusal may come before the whole request is sent.
    stream.write_all(request.as_bytes()).ok();
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head)? > 2 {}
    Ok((head, reader))
}

/// `None` if the node went away.
pub fn try_post(port: u16, body: &str) -> Option<Value> {
    serde_json::from_reader(exchange(port, "POST", "Host: localhost\r\n", body).ok()?.1).ok()
}

pub fn try_request(port: u16, method: &str, params: Value) -> Option<Value> {
    try_post(
        port,
        &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string(),
    )
}
