//! Neo's debug information.

use std::{ops::RangeInclusive, rc::Rc};

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    debug_info::{DebugInfo, Variable},
    hash160,
    manifest::ParameterType,
    n3::INITSLOT,
};

use super::{Mismatch, Site, SourceFile, SourceMap, Span};

/// The line that .NET gives to code which is to have none.
const HIDDEN_LINE: usize = 0xfeefee;

/// A variable, and where it is kept.
#[derive(Debug)]
pub(crate) struct Slot {
    pub index: usize,
    pub name: String,
    pub kind: ParameterType,
}

/// Those of one method.
#[derive(Debug)]
pub(crate) struct Variables {
    pub(super) range: RangeInclusive<usize>,
    /// A library's have none.
    pub has_lines: bool,
    pub arguments: Vec<Slot>,
    pub locals: Vec<Slot>,
}

fn slots(variables: &[Variable]) -> Vec<Slot> {
    let slot = |(index, it): (usize, &Variable)| Slot {
        index: it.slot.unwrap_or(index),
        name: it.name.clone(),
        kind: serde_json::from_value(it.kind.as_str().into()).unwrap_or(ParameterType::Any),
    };
    variables.iter().enumerate().map(slot).collect()
}

/// `A.B.Token,Mint` as `Token.Mint`.
fn without_namespace(name: &str) -> String {
    let Some((owner, method)) = name.rsplit_once(',') else { return name.to_owned() };
    let plain = &owner[..owner.find('<').unwrap_or(owner.len())];
    let class = &owner[plain.rfind('.').map_or(0, |dot| dot + 1)..];
    if class.is_empty() { method.to_owned() } else { format!("{class}.{method}") }
}

impl SourceMap {
    /// `files` are its documents, where those can be read.
    pub fn from_nep19(
        dialect: Dialect,
        script: &[u8],
        info: &DebugInfo,
        files: &[Option<Rc<SourceFile>>],
    ) -> Result<Self, Mismatch> {
        if info.hash != Default::default() && info.hash != hash160(script) {
            return Err(Mismatch(format!(
                "it is for the script {}, not {}",
                info.hash,
                hash160(script)
            )));
        }
        let mut map = Self { statics: slots(&info.static_variables), ..Self::for_code(script) };
        let mut free_from = 0;
        for method in info.methods.iter().sorted_by_key(|it| it.range.first) {
            let (first, last) = (method.range.first, method.range.last);
            let function: Rc<str> = without_namespace(&method.name).into();
            if first > last || last >= script.len() {
                return Err(Mismatch(format!("its method {function} lies outside the script")));
            }
            let mut points =
                method.sequence_points.iter().sorted_by_key(|it| it.position).peekable();
            let mut site =
                map.add(Site { function: function.clone(), span: None, is_statement: false });
            for pc in first.max(free_from)..=last {
                while let Some(point) = points.next_if(|it| it.position <= pc) {
                    let Some(Some(file)) = files
                        .get(point.document)
                        .filter(|_| ![0, HIDDEN_LINE].contains(&point.start.0))
                    else {
                        continue;
                    };
                    if file.line(point.start.0).is_none() {
                        return Err(Mismatch(format!(
                            "{} is not as it was when it was compiled",
                            file.path
                        )));
                    }
                    let span =
                        Some(Span { file: file.clone(), start: point.start, end: point.end });
                    site = map.add(Site { function: function.clone(), span, is_statement: true });
                }
                map.marks[pc].site = Some(site);
            }
            // A line starts once the arguments are in their slots.
            if let (Dialect::N3, INITSLOT, Some(site)) =
                (dialect, script[first], map.site_at(first))
            {
                let prologue = Site { is_statement: false, ..map.sites[site as usize].clone() };
                map.marks[first].site = Some(map.add(prologue));
            }
            free_from = free_from.max(last + 1);
            map.variables.push(Variables {
                range: first..=last,
                has_lines: !method.sequence_points.is_empty(),
                arguments: slots(&method.params),
                locals: slots(&method.variables),
            });
        }
        Ok(map)
    }
}
