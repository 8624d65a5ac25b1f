//! The editor's breakpoints. The editor may set them before `launch`, so they are kept as requests
//! and resolved once there is a session.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    conventions::{Conventions, path_from_client},
    views::parse_address,
};
use crate::{Breakpoint, Session};

enum BreakpointRequest {
    Line(String, usize),
    /// A line in the disassembly of the program with this id.
    ListingLine(usize, usize),
    Instruction(String, i64),
    /// Text for [`Session::breakpoint`]: a function breakpoint or an exception filter.
    Text(String),
}

/// The requests with their ids, grouped by DAP command and source. Each `set…Breakpoints` request
/// replaces one group.
#[derive(Default)]
pub(super) struct RequestedBreakpoints {
    groups: BTreeMap<String, Vec<(u64, BreakpointRequest)>>,
    last_id: u64,
}

impl RequestedBreakpoints {
    /// Handles a `set…Breakpoints` request, and returns a DAP `Breakpoint` for each one in it.
    pub(super) fn replace(
        &mut self,
        command: &str,
        arguments: &Value,
        conventions: Conventions,
        session: Option<&mut Session>,
    ) -> Vec<Value> {
        let source = &arguments["source"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let listing =
            source["sourceReference"].as_u64().and_then(|it| (it as usize).checked_sub(1));
        let request = |it: &Value| {
            let line = (it.get("line").unwrap_or(it).as_u64().unwrap_or(0) as usize)
                .saturating_add(conventions.line_shift);
            match (command, listing) {
                ("setBreakpoints", Some(program)) => BreakpointRequest::ListingLine(program, line),
                ("setBreakpoints", None) => {
                    BreakpointRequest::Line(path_from_client(&text(&source["path"])), line)
                }
                ("setInstructionBreakpoints", _) => BreakpointRequest::Instruction(
                    text(&it["instructionReference"]),
                    it["offset"].as_i64().unwrap_or(0),
                ),
                _ => BreakpointRequest::Text(text(it.get("name").unwrap_or(it))),
            }
        };
        let given = ["breakpoints", "lines", "filters"]
            .into_iter()
            .find_map(|name| arguments[name].as_array());
        let first_id = self.last_id + 1;
        let requests: Vec<_> = (first_id..).zip(given.into_iter().flatten().map(request)).collect();
        self.last_id += requests.len() as u64;
        self.groups.insert(format!("{command} {listing:?} {}", source["path"]), requests);
        self.apply(conventions, session)
            .into_iter()
            .filter(|it| it["id"].as_u64() >= Some(first_id))
            .collect()
    }

    /// Resolves all requests and installs them in the session. Returns a DAP `Breakpoint` for each.
    pub(super) fn apply(
        &self,
        conventions: Conventions,
        session: Option<&mut Session>,
    ) -> Vec<Value> {
        let mut placed = Vec::new();
        let mut reports = Vec::new();
        for (id, request) in self.groups.values().flatten() {
            let mut report = json!({ "id": id, "verified": false });
            match session.as_deref().map(|session| request.resolve(session)) {
                None => report["reason"] = "pending".into(),
                Some(Err(cause)) => report["message"] = cause.into(),
                Some(Ok(breakpoint)) => {
                    report["verified"] = true.into();
                    if let (Breakpoint::Line(_, line), _)
                    | (_, BreakpointRequest::ListingLine(_, line)) = (&breakpoint, request)
                    {
                        report["line"] = line.saturating_sub(conventions.line_shift).into();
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

impl BreakpointRequest {
    fn resolve(&self, session: &Session) -> Result<Breakpoint, String> {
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
            Self::Instruction(reference, offset) => at_pc(parse_address(reference, *offset)),
            Self::Text(text) => session.breakpoint(text),
        }
    }
}
