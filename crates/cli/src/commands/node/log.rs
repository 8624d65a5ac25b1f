//! Printing what a running node reports.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
};

use pila_node::Event;
use pila_sdk::neo::show_gas;

use crate::{
    args::node::NodeArgs,
    print,
    print::{Stream, grouped, printable},
};

/// Lines that may wait for a slow terminal or a full pipe. Later ones are counted and dropped.
const WAITING_LINES: usize = 10_000;

/// Prints from a thread of its own, so that a reader who stalls does not stall the node.
pub(crate) fn printer(args: &NodeArgs) -> impl Fn(Event) + Send + Sync + use<> {
    let (is_quiet, hides_console) = (args.quiet, args.disable_console_log);
    let is_embedded = args.is_embedded;
    // Programs that start anvil take any text on standard error for a failure.
    let warns_on_stdout = args.is_anvil && !is_quiet;
    let (sender, receiver) = mpsc::sync_channel(WAITING_LINES);
    let dropped = Arc::new(AtomicU64::new(0));
    let dropped_so_far = dropped.clone();
    thread::spawn(move || {
        let mut out = print::stdout();
        while let Ok(first) = receiver.recv() {
            for event in [first].into_iter().chain(receiver.try_iter()) {
                match event {
                    Event::Warning(text) if warns_on_stdout => {
                        writeln!(out, "warning: {}", printable(&text))
                    }
                    event => print_event(&event, &mut out),
                }
                .ok();
            }
            let count = dropped_so_far.swap(0, Ordering::Relaxed);
            if count > 0 {
                writeln!(out, "({count} more lines came too fast to print)").ok();
            }
            out.flush().ok();
        }
    });
    move |event| {
        let is_shown = match event {
            Event::Warning(_) => true,
            Event::Console(_) => !is_quiet && !hides_console,
            Event::Trace(_) | Event::NeoLog(_) => !is_quiet,
            _ => !is_quiet && !is_embedded,
        };
        if is_shown && sender.try_send(event).is_err() {
            dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

fn print_event(event: &Event, out: &mut Stream) -> io::Result<()> {
    match event {
        Event::Instructions(_) => Ok(()),
        Event::Transaction { hash, block, gas_used, created, failure } => {
            write!(out, "Block {block}  {hash}  {} gas", grouped(*gas_used))?;
            created.iter().try_for_each(|address| write!(out, "  created {address}"))?;
            failure.iter().try_for_each(|failure| write!(out, "  {}", printable(failure)))?;
            writeln!(out)
        }
        Event::Console(text) => {
            text.split('\n').try_for_each(|line| writeln!(out, "console.log: {}", printable(line)))
        }
        Event::Trace(text) => {
            text.split('\n').try_for_each(|line| writeln!(out, "{}", printable(line)))
        }
        Event::NeoTransaction { hash, block, gas_consumed, fault } => {
            write!(out, "N3 block {block}  {hash}  {} GAS", show_gas(*gas_consumed))?;
            fault.iter().try_for_each(|fault| write!(out, "  FAULT: {}", printable(fault)))?;
            writeln!(out)
        }
        Event::NeoLog(text) => writeln!(out, "Runtime.Log: {}", printable(text)),
        Event::Note(text) => writeln!(out, "{}", printable(text)),
        Event::Warning(text) => {
            print::remark("warning", text);
            Ok(())
        }
    }
}
