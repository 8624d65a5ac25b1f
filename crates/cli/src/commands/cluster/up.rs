//! `pila cluster up`: every node of a folder as a child process.

use std::{
    env,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
        mpsc::{RecvTimeoutError, SyncSender},
    },
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use pila_cluster::NodeFolder;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{
    Status,
    args::cluster::UpArgs,
    print,
    print::{Stream, printable},
};

/// How often it looks for a signal and for nodes that have ended.
const POLL: Duration = Duration::from_millis(50);

/// The last line of a node's greeting.
const READY: &str = "Neo's RPC is on";

struct Line {
    node: usize,
    text: String,
    is_error: bool,
}

struct NodeProcess {
    name: String,
    child: Child,
    is_ready: bool,
    /// How many of its two output streams have closed.
    closed: u8,
}

/// A node stops when its input ends, so none outlives this process, however that ends.
struct Nodes(Vec<NodeProcess>);

impl Drop for Nodes {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|node| drop(node.child.stdin.take()));
        self.0.iter_mut().for_each(|node| drop(node.child.wait()));
    }
}

/// `Err` tells that a node's stream has closed.
fn forward(
    stream: impl Read + Send + 'static,
    node: usize,
    is_error: bool,
    lines: SyncSender<Result<Line, usize>>,
) {
    thread::spawn(move || {
        for text in BufReader::new(stream).lines().map_while(Result::ok) {
            lines.send(Ok(Line { node, text, is_error })).ok();
        }
        lines.send(Err(node)).ok();
    });
}

fn start(args: &UpArgs, folder: &NodeFolder, index: usize) -> Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    let mut data = std::ffi::OsString::from("--data=");
    data.push(&folder.path);
    command.args(["node", "--until-input-ends"]).arg(data);
    for (flag, first) in [("--port", args.port), ("--neo-port", args.neo_port)] {
        if let Some(first) = first {
            let port = first.checked_add(if first == 0 { 0 } else { index as u16 });
            command.arg(format!("{flag}={}", port.context("the ports would go past 65535")?));
        }
    }
    // All would print the same transactions.
    command.args((args.quiet || index > 0).then_some("--quiet"));
    Ok(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?)
}

pub(super) fn run(args: &UpArgs, out: &mut Stream) -> Result<Status> {
    let folders = NodeFolder::all_in(&args.folder)?;
    let is_stopping = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_stopping.clone())?;
    }
    let mut nodes = Nodes(Vec::new());
    // Dropped first, so that no node waits to print while it is waited for.
    let (sender, lines) = mpsc::sync_channel(1_000);
    for (index, folder) in folders.iter().enumerate() {
        let name = printable(&folder.settings.name);
        let mut child = start(args, folder, index)?;
        child.stdout.take().into_iter().for_each(|it| forward(it, index, false, sender.clone()));
        child.stderr.take().into_iter().for_each(|it| forward(it, index, true, sender.clone()));
        writeln!(out, "{name}  Process {}", child.id())?;
        nodes.0.push(NodeProcess { name, child, is_ready: false, closed: 0 });
    }
    while !is_stopping.load(Ordering::Relaxed) {
        out.flush()?;
        match lines.recv_timeout(POLL) {
            Ok(Ok(line)) => print(&mut nodes.0, &line, out)?,
            Ok(Err(node)) if !is_stopping.load(Ordering::Relaxed) => {
                note_closing(&mut nodes.0, node)?
            }
            Ok(Err(_)) | Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
        }
    }
    Ok(Status::Success)
}

fn print(
    nodes: &mut [NodeProcess],
    Line { node, text, is_error }: &Line,
    out: &mut Stream,
) -> Result<()> {
    let name = &nodes[*node].name;
    if *is_error {
        writeln!(print::stderr(), "{name}  {text}")?;
        return Ok(());
    }
    writeln!(out, "{name}  {text}")?;
    if text.starts_with(READY) {
        nodes[*node].is_ready = true;
        if nodes.iter().all(|node| node.is_ready) {
            writeln!(out, "All nodes are running; Ctrl-C stops them")?;
        }
    }
    Ok(())
}

/// Handles the end of one of a node's streams. If a node ends after it has started, the others are left
/// running, because the cluster may survive that.
fn note_closing(nodes: &mut [NodeProcess], index: usize) -> Result<()> {
    let NodeProcess { name, child, is_ready, closed } = &mut nodes[index];
    *closed += 1;
    if *closed == 2 {
        let status = child.wait()?;
        if !*is_ready {
            bail!("{name} did not start");
        }
        print::remark("warning", &format!("{name} has ended ({status})"));
    }
    ensure!(nodes.iter().any(|node| node.closed < 2), "all nodes have ended");
    Ok(())
}
