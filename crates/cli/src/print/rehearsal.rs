//! The rehearsal of an update, as text.

use std::io::{self, Write};

use pila_sdk::report::{Difference, Rehearsal};

use super::{Stream, grouped, printable};

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

pub(crate) fn rehearsal(rehearsal: &Rehearsal, out: &mut Stream) -> io::Result<()> {
    let mut line = |label: &str, text: &str| writeln!(out, "{label:<9} {}", printable(text));
    if let Some(fault) = &rehearsal.fault {
        return line("Rehearsal", &format!("the update fails: {fault}"));
    }
    let summary = format!(
        "{} of safe methods, and {} from the last {}: {}",
        counted(rehearsal.calls, "call"),
        counted(rehearsal.transactions, "transaction"),
        counted(rehearsal.searched_blocks as usize, "block"),
        counted(rehearsal.differences.len(), "difference")
    );
    line("Rehearsal", &summary)?;
    for Difference { subject, part, old, new } in &rehearsal.differences {
        line("Differs", &format!("{subject}: {part}"))?;
        line("  old", old)?;
        line("  new", new)?;
    }
    out.flush()
}
