//! Setting breakpoints from the page, with a message wherever the result is not what was asked for.

use crate::{Breakpoint, Session, source::SourceFile};

/// Adds a breakpoint that the user typed, and returns a message.
pub(super) fn add(session: &mut Session, text: &str) -> Result<String, String> {
    let breakpoint = session.breakpoint(text)?;
    let is_same = |it: &Breakpoint| match (it, &breakpoint) {
        // One for the pc of a single contract does not cover that pc in the others.
        (Breakpoint::Pc(Some(_), _), _) if session.program(1).is_some() => false,
        _ => *it == breakpoint,
    };
    if session.breakpoints.iter().any(is_same) {
        return Err(format!("The breakpoint {breakpoint} is already set."));
    }
    let remark = match breakpoint {
        Breakpoint::Pc(_, pc) if !has_instruction_at(session, pc) => {
            let (_, is_complete) = session.length();
            if is_complete {
                return Err(format!("No code of this run has an instruction at pc {pc}."));
            }
            format!("No code that has run so far has an instruction at pc {pc}.")
        }
        Breakpoint::Line(_, line)
            if text.rsplit(':').next().and_then(|it| it.trim().parse().ok()) != Some(line) =>
        {
            format!("That line has no code, so the breakpoint is at line {line}.")
        }
        _ => String::new(),
    };
    session.breakpoints.push(breakpoint);
    Ok(remark)
}

fn has_instruction_at(session: &Session, pc: usize) -> bool {
    (0..).map_while(|id| session.program(id)).any(|it| it.pcs().binary_search(&pc).is_ok())
}

/// Sets or clears the breakpoint of a line that was clicked. No other line's is touched.
pub(super) fn toggle_line(
    session: &mut Session,
    file: &SourceFile,
    line: usize,
) -> Result<(), String> {
    match Breakpoint::on_line(&file.path, line, &session.maps) {
        Ok(Breakpoint::Line(_, next)) if next != line => {
            Err(format!("Line {line} has no code. The next that has is line {next}."))
        }
        found => found.map(|breakpoint| session.toggle(breakpoint)),
    }
}
