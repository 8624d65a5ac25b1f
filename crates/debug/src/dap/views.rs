//! The read-only requests: stack traces, scopes, variables, sources and disassembly.

use itertools::Itertools;
use serde_json::{Value, json};

use super::conventions::Conventions;
use crate::{Frame, Row, Scope, Session, Snapshot, program::Program, source::SourceFile};

/// A `variablesReference` is the frame's id times this, plus the scope's index.
const SCOPES_PER_FRAME: usize = 16;
const MAX_INSTRUCTIONS: i64 = 10_000;

/// An instruction's address holds the program's id above this bit, and the pc below it.
const PROGRAM_SHIFT: u32 = 28;

fn address(program: usize, pc: i64) -> String {
    match ((program as i64) << PROGRAM_SHIFT) + pc {
        address @ 0.. => format!("{address:#x}"),
        // Editors ask for instructions before the first one, and ignore those with this address.
        _ => "-1".to_owned(),
    }
}

/// Parses an instruction reference into a program id and a pc.
pub(super) fn parse_address(reference: &str, offset: i64) -> Option<(usize, usize)> {
    let number = reference
        .strip_prefix("0x")
        .map_or_else(|| reference.parse(), |digits| usize::from_str_radix(digits, 16));
    let address = number.ok()?.checked_add_signed(offset.try_into().ok()?)?;
    Some((address >> PROGRAM_SHIFT, address & ((1 << PROGRAM_SHIFT) - 1)))
}

/// Finds a row by name. The stack is searched last, as its rows are named only by number.
pub(super) fn row_named(
    snapshot: &Snapshot,
    name: &str,
    fits: impl Fn(&Row) -> bool,
) -> Option<Row> {
    let scopes = snapshot.scopes.iter().sorted_by_key(|it| it.name == "Stack");
    scopes
        .flat_map(|it| &it.rows)
        .find(|row| row.name.eq_ignore_ascii_case(name) && fits(row))
        .cloned()
}

fn source(file: &SourceFile, conventions: Conventions) -> Value {
    json!({ "name": crate::printable(file.name()), "path": conventions.path_for_client(&file.path) })
}

/// A row's value as the editor shows it, with the decimal number first if there is one.
fn value(row: &Row) -> String {
    let mut text = match (&row.number, row.detail.as_str()) {
        (Some(number), _) => format!("{number} ({})", row.value),
        (None, "") => row.value.clone(),
        (None, detail) => format!("{} ({detail})", row.value),
    };
    text.extend(row.was.as_ref().map(|was| format!(", was {was}")));
    text
}

pub(super) struct Views<'a> {
    pub session: &'a Session,
    pub conventions: Conventions,
}

impl Views<'_> {
    pub(super) fn answer(&self, command: &str, arguments: &Value) -> Result<Value, String> {
        let number = |name: &str| arguments[name].as_u64().unwrap_or(0) as usize;
        Ok(match command {
            "stackTrace" => {
                let frames = self.session.snapshot(0).frames;
                let levels = Some(number("levels")).filter(|&it| it > 0);
                let asked = frames
                    .iter()
                    .enumerate()
                    .skip(number("startFrame"))
                    .take(levels.unwrap_or(usize::MAX));
                json!({ "stackFrames": asked.map(|(index, it)| self.frame(index + 1, it)).collect::<Value>(), "totalFrames": frames.len() })
            }
            "scopes" => {
                let id = number("frameId").clamp(1, u32::MAX as usize / SCOPES_PER_FRAME);
                let scope = |(index, it): (usize, &Scope)| json!({ "name": it.name, "variablesReference": id * SCOPES_PER_FRAME + index, "expensive": false });
                json!({ "scopes": self.snapshot(id).scopes.iter().enumerate().map(scope).collect::<Value>() })
            }
            "variables" => {
                let reference = number("variablesReference");
                let variable = |row: &Row| json!({ "name": row.name, "value": value(row), "variablesReference": 0 });
                let scopes = self.snapshot(reference / SCOPES_PER_FRAME).scopes;
                json!({ "variables": scopes.get(reference % SCOPES_PER_FRAME).ok_or("there are no such variables")?.rows.iter().map(variable).collect::<Value>() })
            }
            "evaluate" => {
                let name = arguments["expression"].as_str().unwrap_or_default().trim();
                let row = row_named(&self.snapshot(number("frameId")), name, |_| true)
                    .ok_or("give a variable's name, `goto STEP` or `wrote NAME`")?;
                json!({ "result": value(&row), "variablesReference": 0 })
            }
            "source" => {
                let reference = arguments["source"]["sourceReference"]
                    .as_u64()
                    .map_or(number("sourceReference"), |it| it as usize);
                let program = self
                    .session
                    .program(reference.wrapping_sub(1))
                    .ok_or("there is no such source")?;
                json!({ "content": program.pcs().iter().map(|&pc| format!("{:<32} ; {pc}\n", program.instruction(pc))).join("") })
            }
            "disassemble" => {
                json!({ "instructions": self.disassemble(arguments).ok_or("there is no code at that address")? })
            }
            _ => return Err(format!("pila has no request {}", crate::printable(command))),
        })
    }

    /// The session's snapshot, plus a `Run` scope with the step, the gas and the last instruction.
    fn snapshot(&self, frame_id: usize) -> Snapshot {
        let vm = self.session.vm();
        let mut snapshot = self.session.snapshot(frame_id.saturating_sub(1));
        let mut rows = vec![
            Row::new("step", snapshot.step),
            Row::new(format!("{} used", vm.unit()), vm.amount(snapshot.gas_used)),
        ];
        rows.extend(snapshot.state_gas.map(|gas| Row::new("state gas", vm.amount(gas))));
        if let Some(last) = &snapshot.last {
            rows.extend([
                Row::new("last", &last.instruction).with_detail(&last.sentence),
                Row::new("charged", vm.amount(last.gas)),
            ]);
            let state_gas = Some(last.state_gas).filter(|&gas| gas != 0);
            rows.extend(state_gas.map(|gas| Row::new("state gas charged", vm.signed(gas))));
        }
        rows.extend(snapshot.outcome.as_ref().map(|text| Row::new("outcome", text)));
        snapshot.scopes.push(Scope { name: "Run", rows });
        snapshot
    }

    fn frame(&self, id: usize, frame: &Frame) -> Value {
        let Conventions { line_shift, column_shift, .. } = self.conventions;
        let mut json = json!({ "id": id, "name": frame.name, "instructionPointerReference": address(frame.program, frame.pc as i64) });
        let (line, column) = match (&frame.location, self.session.program(frame.program)) {
            (Some(location), _) => {
                json["source"] = source(&location.file, self.conventions);
                location.start
            }
            (None, Some(program)) => {
                json["source"] = json!({ "name": format!("{}.asm", program.name), "sourceReference": program.id + 1 });
                (program.index_of(frame.pc) + 1, 1)
            }
            (None, None) => (1, 1),
        };
        (json["line"], json["column"]) =
            ((line - line_shift).into(), (column.max(1) - column_shift).into());
        json
    }

    /// The protocol requires exactly as many instructions as were asked for, so positions outside
    /// the code get placeholders.
    fn disassemble(&self, arguments: &Value) -> Option<Vec<Value>> {
        let number = |name: &str| arguments[name].as_i64().unwrap_or(0);
        let (id, pc) = parse_address(arguments["memoryReference"].as_str()?, number("offset"))?;
        let program = self.session.program(id)?;
        let first =
            program.index_of(pc) as i64 + number("instructionOffset").clamp(-1 << 24, 1 << 24);
        Some(
            (first..first + number("instructionCount").clamp(0, MAX_INSTRUCTIONS))
                .map(|index| self.instruction(&program, index))
                .collect(),
        )
    }

    fn instruction(&self, program: &Program, index: i64) -> Value {
        let pcs = program.pcs();
        let Some(&pc) = usize::try_from(index).ok().and_then(|index| pcs.get(index)) else {
            let pc = if index < 0 {
                index
            } else {
                pcs[pcs.len() - 1] as i64 + 1 + index - pcs.len() as i64
            };
            return json!({ "address": address(program.id, pc), "instruction": "", "presentationHint": "invalid" });
        };
        let bytes =
            program.bytes_at(pc).iter().take(33).map(|byte| format!("{byte:02x}")).join(" ");
        let mut json = json!({ "address": address(program.id, pc as i64), "instruction": program.instruction(pc), "instructionBytes": bytes });
        if let Some(span) = program.map.span_at(pc) {
            (json["location"], json["line"]) = (
                source(&span.file, self.conventions),
                (span.start.0 - self.conventions.line_shift).into(),
            );
        }
        json
    }
}
