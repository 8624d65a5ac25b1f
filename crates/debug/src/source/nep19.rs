//! Neo's debug information (NEP-19).

use std::{ops::RangeInclusive, rc::Rc};

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    debug_info::{DebugInfo, LocalScope, SequencePoint, Variable},
    hash160,
    manifest::ParameterType,
    n3::INITSLOT,
};

use super::{Mismatch, PcInfo, Site, SourceFile, SourceMap, Span};

/// The line number with which .NET marks a hidden sequence point.
const HIDDEN_LINE: usize = 0xfeefee;
const INITSLOT_SIZE: usize = 3;

/// A variable, and where it is kept.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub index: usize,
    pub name: String,
    pub kind: ParameterType,
}

/// The variables of one method.
#[derive(Debug)]
pub(crate) struct Variables {
    pub(super) range: RangeInclusive<usize>,
    /// Whether the method has source lines. Library methods have none.
    pub has_lines: bool,
    pub arguments: Vec<Slot>,
    pub locals: Vec<Slot>,
    scopes: Option<Vec<LocalScope>>,
}

impl Variables {
    /// The locals in scope at `pc`, or all of them if the compiler gave no scopes. `None` if it named none
    /// either, as in optimised code.
    pub(crate) fn locals_at(&self, pc: usize) -> Option<Vec<Slot>> {
        let Some(scopes) = &self.scopes else {
            return Some(self.locals.clone()).filter(|it| !it.is_empty());
        };
        let is_open =
            |it: &&LocalScope| it.ranges.iter().any(|it| (it.first..=it.last).contains(&pc));
        Some(slots(scopes.iter().filter(is_open).map(|it| &it.variable)))
    }
}

fn slots<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> Vec<Slot> {
    let slot = |(index, it): (usize, &Variable)| Slot {
        index: it.slot.unwrap_or(index),
        name: it.name.clone(),
        kind: serde_json::from_value(it.kind.as_str().into()).unwrap_or(ParameterType::Any),
    };
    variables.into_iter().enumerate().map(slot).collect()
}

/// Turns `A.B.Token,Mint` into `Token.Mint`.
fn without_namespace(name: &str) -> String {
    let Some((owner, method)) = name.rsplit_once(',') else { return name.to_owned() };
    let plain = &owner[..owner.find('<').unwrap_or(owner.len())];
    let class = &owner[plain.rfind('.').map_or(0, |dot| dot + 1)..];
    if class.is_empty() { method.to_owned() } else { format!("{class}.{method}") }
}

/// A sequence point's span, or `None` if the point is hidden or its file cannot be read.
fn span_of(
    point: &SequencePoint,
    files: &[Option<Rc<SourceFile>>],
) -> Result<Option<Span>, Mismatch> {
    let SequencePoint { start, end, .. } = *point;
    let Some(Some(file)) =
        files.get(point.document).filter(|_| ![0, HIDDEN_LINE].contains(&start.0))
    else {
        return Ok(None);
    };
    // NEP-19 has no hash of the source. An edit is detected instead by a statement that no longer
    // fits its line, which nearly every edit causes.
    let is_inside = |(line, column)| file.line(line).is_some_and(|text| column <= text.len() + 1);
    if !is_inside(start) || (end.0 > 0 && !is_inside(end)) {
        return Err(Mismatch(format!("{} is not as it was when it was compiled", file.path)));
    }
    Ok(Some(Span { file: file.clone(), start, end, bytes: 0..0 }))
}

impl SourceMap {
    /// Builds a map from debug information. `files` has an entry for each of its documents, which
    /// is `None` if the file cannot be read.
    pub fn from_nep19(
        dialect: Dialect,
        script: &[u8],
        info: &DebugInfo,
        files: &[Option<Rc<SourceFile>>],
    ) -> Result<Self, Mismatch> {
        if !info.is_for(script) {
            return Err(Mismatch(format!(
                "it is for the script {}, not {}",
                info.hash,
                hash160(script)
            )));
        }
        let mut map = Self { statics: slots(&info.static_variables), ..Self::for_code(script) };
        let mut free_from = 0;
        for method in info.methods.iter().sorted_by_key(|it| it.range.first) {
            // neo3-boa ends the last method one byte late.
            let (first, last) = (method.range.first, method.range.last);
            let last = if last == script.len() { last.wrapping_sub(1) } else { last };
            let function: Rc<str> = without_namespace(&method.name).into();
            if first > last || last >= script.len() {
                return Err(Mismatch(format!("its method {function} lies outside the script")));
            }
            let site = |span: Option<Span>, is_statement| Site {
                function: function.clone(),
                span,
                is_statement,
                is_modifier: false,
                is_compound: false,
            };
            let mut points =
                method.sequence_points.iter().sorted_by_key(|it| it.position).peekable();
            let declaration = Some(map.add(site(None, false)));
            let mut pc_info =
                PcInfo { site: declaration, origin: declaration, ..PcInfo::default() };
            // The first line starts after `INITSLOT`, so that the arguments can be seen there.
            let has_prologue = dialect == Dialect::N3 && script[first] == INITSLOT;
            let body = if has_prologue { first + INITSLOT_SIZE } else { first };
            for pc in first.max(free_from)..=last {
                while let Some(point) = points.next_if(|it| pc >= body && it.position <= pc) {
                    match span_of(point, files)? {
                        Some(span) => {
                            let line = Some(map.add(site(Some(span), true)));
                            pc_info = PcInfo { site: line, origin: line, ..PcInfo::default() };
                        }
                        // Stepping stays on the last line, but a profile must not charge it.
                        None => pc_info.origin = declaration,
                    }
                }
                map.by_pc[pc] = pc_info;
                pc_info.is_continuation = true;
            }
            free_from = free_from.max(last + 1);
            map.variables.push(Variables {
                range: first..=last,
                has_lines: !method.sequence_points.is_empty(),
                arguments: slots(&method.params),
                locals: slots(&method.variables),
                scopes: method.scopes.clone(),
            });
        }
        Ok(map)
    }
}
