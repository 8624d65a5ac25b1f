//! `pila cluster status`.

use std::{
    io::Write,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use pila_cluster::{Activity, NodeFolder, NodeStatus};
use pila_node::{Client, ClientError, DEFAULT_PORT};
use serde_json::json;

use crate::{
    Status,
    args::cluster::StatusArgs,
    print::{Stream, grouped, printable},
};

const TIMEOUT: Duration = Duration::from_secs(3);

type Report = pila_cluster::Status;

fn ask(url: &str) -> Result<Report> {
    let answer = Client::new(url, TIMEOUT, 0)?.request("pila_clusterStatus", json!([]));
    let answer = answer.map_err(|error| match error {
        ClientError::Answered(error) => anyhow!(error),
        error => anyhow!("it cannot be reached: {error}"),
    });
    serde_json::from_value(answer?).context("its answer is malformed")
}

/// Asks the node of a folder on this machine. `None` if it does not answer, or another node has its port.
fn ask_local(folder: &NodeFolder, mut address: SocketAddr) -> Option<Report> {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    let report = ask(&format!("http://{address}")).ok()?;
    (report.genesis == folder.genesis.digest() && report.name == folder.settings.name)
        .then_some(report)
}

fn own_member(report: &Report) -> Option<&NodeStatus> {
    // A validator's folder that has lost its key is listed twice, and the later is itself.
    report.members.iter().rfind(|member| member.name == report.name)
}

/// The status as the highest local node sees it, corrected by what each local node says of itself.
fn survey(path: &Path) -> Result<Report> {
    let folders = NodeFolder::all_in(path)?;
    let ask = |folder| Some((folder, ask_local(folder, NodeFolder::recorded_address(folder)?)));
    // The nodes are asked in parallel, because one that hangs takes the whole time-out.
    let mut answers: Vec<_> = thread::scope(|scope| {
        let asking: Vec<_> = folders.iter().map(|it| scope.spawn(move || ask(it))).collect();
        asking.into_iter().filter_map(|thread| thread.join().ok().flatten()).collect()
    });
    let reports = answers.iter().rev().filter_map(|(_, report)| report.as_ref());
    let base = reports.max_by_key(|report| own_member(report).and_then(|own| own.height));
    let mut view = base.cloned().with_context(|| {
        format!(
            "no node of {} runs on this machine; start one, or ask another with --rpc",
            path.display()
        )
    })?;
    // The cluster's height a moment ago, which a node that keeps up has reached.
    let lagging =
        |member: &NodeStatus| Some(member.height? + member.behind).filter(|_| member.behind > 0);
    let mark = view.members.iter().find_map(lagging).unwrap_or(0);
    // Where two folders have one name, the node that answers has the last word.
    answers.sort_by_key(|(_, report)| report.is_some());
    for (folder, report) in &answers {
        let listed = view.members.iter_mut().rfind(|member| member.name == folder.settings.name);
        match (listed, report.as_ref().and_then(own_member)) {
            (Some(listed), Some(own)) => {
                let behind = own.behind.max(mark.saturating_sub(own.height.unwrap_or(0)));
                *listed = NodeStatus { behind, ..own.clone() };
            }
            (None, Some(own)) => view.members.push(own.clone()),
            (Some(listed), None) => {
                (listed.activity, listed.peers, listed.hears_quorum) =
                    (Activity::Unreachable, None, false)
            }
            (None, None) => {}
        }
    }
    Ok(view)
}

pub(super) fn run(args: &StatusArgs, out: &mut Stream) -> Result<Status> {
    let usual = format!("127.0.0.1:{DEFAULT_PORT}");
    let mut report = match (&args.folder, &args.rpc) {
        (Some(folder), _) => survey(folder)?,
        (None, Some(url)) => ask(url).context("the node at --rpc")?,
        (None, None) => ask(&usual)
            .with_context(|| format!("with no folder or --rpc, the node at {usual} is asked"))?,
    };
    let is_up = |member: &&NodeStatus| member.activity != Activity::Unreachable;
    let height = report.members.iter().filter(is_up).filter_map(|it| it.height).max().unwrap_or(0);
    for member in report.members.iter_mut().filter(|it| it.activity == Activity::Unreachable) {
        member.behind = member.height.map_or(0, |own| height.saturating_sub(own));
    }
    // A validator that runs but hears too few others is on the small side of a partition.
    let voting = report.members.iter().filter(|it| it.activity == Activity::Voting);
    let has_quorum = voting.clone().filter(|it| it.hears_quorum).count() >= report.quorum;
    let is_joining = |it: &NodeStatus| it.activity == Activity::Joining && it.hears_quorum;
    if args.json {
        let mut json = json!(report);
        json["hasQuorum"] = has_quorum.into();
        writeln!(out, "{json}")?;
    } else {
        print_table(&report.members, out)?;
        let count = voting.count();
        let quorum = report.quorum;
        match has_quorum {
            true => writeln!(
                out,
                "\nThere is a quorum: {count} validators vote, and a block needs {quorum}"
            )?,
            false if report.members.iter().any(is_joining) => writeln!(
                out,
                "\nWaiting for a quorum: those that are joining vote once they have caught up; their logs say more"
            )?,
            false => writeln!(
                out,
                "\nWaiting for a quorum: a block needs {quorum} validators that reach each other"
            )?,
        }
    }
    Ok(if has_quorum { Status::Success } else { Status::Failure })
}

fn print_table(members: &[NodeStatus], out: &mut Stream) -> Result<()> {
    let names: Vec<_> = members.iter().map(|member| printable(&member.name)).collect();
    let width = names.iter().map(|name| name.chars().count()).fold("node".len(), usize::max);
    writeln!(out, "{:width$}  {:>11}  peers  state", "node", "height")?;
    for (name, NodeStatus { activity, height, peers, behind, .. }) in names.iter().zip(members) {
        let state = match activity {
            Activity::Voting => "voting",
            Activity::Joining => "joining",
            Activity::Following => "following",
            Activity::Unreachable => "unreachable",
        };
        let [height, peers] =
            [*height, peers.map(u64::from)].map(|it| it.map_or("-".to_owned(), grouped));
        let lag =
            if *behind > 0 { format!(", behind by {}", grouped(*behind)) } else { String::new() };
        writeln!(out, "{name:width$}  {height:>11}  {peers:>5}  {state}{lag}")?;
    }
    Ok(())
}
