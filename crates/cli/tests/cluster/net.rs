//! A cluster's folder, and its nodes as processes.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use pila_node::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const PILA: &str = env!("CARGO_BIN_EXE_pila");

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Asks until there is an answer.
#[track_caller]
pub fn until<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match ask() {
            Some(answer) => return answer,
            None => assert!(start.elapsed() < PATIENCE, "waited in vain for {what}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn number(value: &Value) -> u64 {
    u64::from_str_radix(&value.as_str().unwrap()[2..], 16).unwrap()
}

/// The exit status, and what it printed on both streams.
pub fn pila(folder: &Path, args: &[&str]) -> (i32, String) {
    let output = Command::new(PILA).args(args).current_dir(folder).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

/// Is killed when dropped, with no chance to tidy up.
pub struct Node {
    pub child: Child,
    pub urls: [String; 2],
    pub ethereum: Client,
    pub neo: Client,
    log: PathBuf,
}

impl Node {
    /// `command` runs `pila node`, whose output goes to `log`.
    pub fn spawn(mut command: Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        command.args(["--port", "0"]).stdout(file.try_clone().unwrap()).stderr(file);
        let mut child = command.spawn().unwrap();
        let urls = until("the node to listen", || {
            let text = fs::read_to_string(&log).unwrap();
            assert!(child.try_wait().unwrap().is_none(), "the node has ended: {text}");
            let after = |words| Some(text.split_once(words)?.1.split_once('\n')?.0.to_owned());
            Some([after("Listening on ")?, after("Neo's RPC is on ")?])
        });
        let [ethereum, neo] = urls
            .each_ref()
            .map(|address| Client::new(&format!("http://{address}"), PATIENCE, 0).unwrap());
        Self { child, urls, ethereum, neo, log }
    }

    #[track_caller]
    pub fn ask(&self, method: &str, params: Value) -> Value {
        self.ethereum.request(method, params).unwrap()
    }

    #[track_caller]
    pub fn ask_neo(&self, method: &str, params: Value) -> Value {
        self.neo.request(method, params).unwrap()
    }

    pub fn height(&self) -> u64 {
        number(&self.ask("eth_blockNumber", json!([])))
    }

    pub fn printed(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn wait_to_print(&self, words: &str) {
        until(words, || self.printed().contains(words).then_some(()));
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        if thread::panicking() {
            let printed = self.printed();
            let notes = printed.lines().filter(|line| !line.contains("lock "));
            eprintln!("{}:\n{}", self.log.display(), notes.collect::<Vec<_>>().join("\n"));
        }
    }
}

/// A cluster in the folder `net`.
pub struct Net {
    pub nodes: Vec<Option<Node>>,
    pub dir: TempDir,
}

impl Net {
    /// `args` are further ones for `pila cluster init`.
    pub fn init(validators: usize, args: &[&str]) -> Self {
        let (dir, count) = (TempDir::new().unwrap(), validators.to_string());
        let init = ["cluster", "init", "--validators", &count, "net"];
        let (status, text) = pila(dir.path(), &[&init, args].concat());
        assert_eq!(status, 0, "{text}");
        Self { nodes: (0..validators).map(|_| None).collect(), dir }
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.dir.path().join("net").join(name)
    }

    pub fn run(&self, name: &str) -> Node {
        let mut command = Command::new(PILA);
        command.args(["node", "--data"]).arg(self.folder(name));
        Node::spawn(command, self.dir.path().join(format!("{name}.log")))
    }

    pub fn start(&mut self, validators: impl IntoIterator<Item = usize>) {
        for validator in validators {
            self.nodes[validator] = Some(self.run(&format!("node{validator}")));
        }
    }

    /// All get the signal before any is waited for.
    pub fn kill(&mut self, validators: impl IntoIterator<Item = usize>) {
        let mut doomed: Vec<_> =
            validators.into_iter().map(|it| self.nodes[it].take().unwrap()).collect();
        doomed.iter_mut().for_each(|node| node.child.kill().unwrap());
    }

    pub fn node(&self, validator: usize) -> &Node {
        self.nodes[validator].as_ref().unwrap()
    }

    pub fn running(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().flatten()
    }

    /// Waits until all that run vote, and are idle at one height, which it gives.
    pub fn wait_for_sync(&self) -> u64 {
        until("the nodes to reach one height", || {
            let heights = || self.running().map(Node::height).collect::<Vec<_>>();
            let before = heights();
            thread::sleep(Duration::from_millis(500));
            let all_vote = self.running().all(|node| {
                let status = node.ask("pila_clusterStatus", json!([]));
                let last = node.ask("eth_getBlockByNumber", json!(["latest", false]));
                status["isIdle"] == true
                    && last["gasUsed"] == "0x0"
                    && node.printed().contains("Voting from block")
            });
            let is_level = before.iter().all(|height| *height == before[0]);
            (all_vote && is_level && before == heights()).then_some(before[0])
        })
    }
}
