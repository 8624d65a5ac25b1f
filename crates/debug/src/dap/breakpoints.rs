//! The editor's breakpoints, which it may set before there is a run to place them in.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::views::{Origin, place_of};
use crate::{Breakpoint, Session};

enum Wish {
    Line(String, usize),
    /// In the listing of the program with this number.
    ListingLine(usize, usize),
    Instruction(String, i64),
    /// As [`Session::breakpoint`] reads it.
    Text(String),
}

/// Each with its id, in groups that a request replaces whole.
#[derive(Default)]
pub(super) struct Wanted {
    groups: BTreeMap<String, Vec<(u64, Wish)>>,
    last_id: u64,
}

impl Wanted {
    /// Gives what became of each breakpoint of the request.
    pub(super) fn replace(
        &mut self,
        command: &str,
        arguments: &Value,
        origin: Origin,
        session: Option<&mut Session>,
    ) -> Vec<Value> {
        let (source, text) =
            (&arguments["source"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
        let listing =
            source["sourceReference"].as_u64().and_then(|it| (it as usize).checked_sub(1));
        let wish = |it: &Value| {
            let line = (it.get("line").unwrap_or(it).as_u64().unwrap_or(0) as usize)
                .saturating_add(origin.line_shift);
            match (command, listing) {
                ("setBreakpoints", Some(program)) => Wish::ListingLine(program, line),
                ("setBreakpoints", None) => Wish::Line(text(&source["path"]), line),
                ("setInstructionBreakpoints", _) => Wish::Instruction(
                    text(&it["instructionReference"]),
                    it["offset"].as_i64().unwrap_or(0),
                ),
                _ => Wish::Text(text(it.get("name").unwrap_or(it))),
            }
        };
        let given = ["breakpoints", "lines", "filters"]
            .into_iter()
            .find_map(|name| arguments[name].as_array());
        let first_id = self.last_id + 1;
        let wishes: Vec<_> = (first_id..).zip(given.into_iter().flatten().map(wish)).collect();
        self.last_id += wishes.len() as u64;
        self.groups.insert(format!("{command} {listing:?} {}", source["path"]), wishes);
        self.apply(origin, session)
            .into_iter()
            .filter(|it| it["id"].as_u64() >= Some(first_id))
            .collect()
    }

    /// Makes them the session's, and gives what became of each.
    pub(super) fn apply(&self, origin: Origin, session: Option<&mut Session>) -> Vec<Value> {
        let (mut placed, mut reports) = (Vec::new(), Vec::new());
        for (id, wish) in self.groups.values().flatten() {
            let mut report = json!({ "id": id, "verified": false });
            match session.as_deref().map(|session| wish.place(session)) {
                None => report["reason"] = "pending".into(),
                Some(Err(cause)) => report["message"] = cause.into(),
                Some(Ok(breakpoint)) => {
                    report["verified"] = true.into();
                    if let (Breakpoint::Line(_, line), _) | (_, Wish::ListingLine(_, line)) =
                        (&breakpoint, wish)
                    {
                        report["line"] = line.saturating_sub(origin.line_shift).into();
                    }
                    placed.push(breakpoint);
                }
            }
            reports.push(report);
        }
        session.into_iter().for_each(|session| session.breakpoints.clone_from(&placed));
        reports
    }
}

impl Wish {
    fn place(&self, session: &Session) -> Result<Breakpoint, String> {
        let at_pc = |place: Option<(usize, usize)>| {
            place
                .map(|(id, pc)| Breakpoint::Pc(Some(id), pc))
                .ok_or("there is no instruction there".to_owned())
        };
        match self {
            Self::Line(path, line) => Breakpoint::on_line(path, *line, &session.maps),
            Self::ListingLine(id, line) => at_pc(
                session
                    .program(*id)
                    .and_then(|it| Some((*id, *it.pcs().get(line.checked_sub(1)?)?))),
            ),
            Self::Instruction(reference, offset) => at_pc(place_of(reference, *offset)),
            Self::Text(text) => session.breakpoint(text),
        }
    }
}
