//! Which part of the script comes from which source line, for `--explain`.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use itertools::Itertools;

use crate::{
    back::Script,
    ir::{FunctionId, Program},
};

/// One function of the script.
#[derive(Clone, Debug)]
pub struct ListedFunction {
    /// The function's name, qualified by its type.
    pub name: String,
    /// The lines, in the script's order. After optimisation, a source line can appear more than
    /// once, or have no code.
    pub lines: Vec<Line>,
}

/// A range of the script that comes from one source line.
#[derive(Clone, Debug)]
pub struct Line {
    /// The file and the line's number, if the code has a source.
    pub source: Option<(String, usize)>,
    /// The IL or bytecode of the line's statement. It is given only where the line first appears.
    pub bytecode: Vec<String>,
    /// Positions in the script.
    pub range: Range<usize>,
}

/// A file and a line; or, without lines, one instruction's site.
type Key<'a> = Result<(&'a str, usize), usize>;

pub(super) fn list(program: &Program, script: &Script) -> Vec<ListedFunction> {
    let key_of = |site: usize| -> Key<'_> { program.sites[site].line().ok_or(site) };
    let stretches = |range: &Range<usize>| {
        let origins = script.origins_in(range).iter().map(|it| (it.0, it.1.0));
        origins.dedup_by(|a, b| key_of(a.1) == key_of(b.1)).collect::<Vec<_>>()
    };
    let mut bytecode: HashMap<_, Vec<_>> = HashMap::new();
    // For each method, its lines that have no code.
    let mut bare: HashMap<FunctionId, Vec<Key<'_>>> = HashMap::new();
    let coded: HashSet<_> = script.origins.iter().map(|it| key_of(it.1.0)).collect();
    for (index, site) in program.sites.iter().enumerate().filter(|it| !it.1.text.is_empty()) {
        let key = key_of(index);
        if key.is_ok() && !coded.contains(&key) && !bytecode.contains_key(&key) {
            bare.entry(site.function).or_default().push(key);
        }
        bytecode.entry(key).or_default().push(site.text.clone());
    }
    let function = |(id, range): (Option<FunctionId>, Range<usize>)| {
        let starts = stretches(&range);
        let mut lines = Vec::new();
        let method_of = |site: usize| key_of(site).is_ok().then_some(program.sites[site].function);
        let lasts: HashMap<_, _> = starts.iter().map(|it| (method_of(it.1), it.0)).collect();
        let ends = starts.iter().skip(1).map(|it| it.0).chain([range.end]);
        for (&(start, site), end) in starts.iter().zip(ends) {
            // A line without code is listed before the next line of its method that has code, or
            // else last.
            let (key, method) = (key_of(site), method_of(site));
            let is_last = lasts[&method] == start;
            let waiting = method.and_then(|it| bare.get_mut(&it)).into_iter();
            let due = waiting.flat_map(|keys| keys.extract_if(.., |it| is_last || *it < key));
            for other in due.chain([key]).sorted() {
                let from = if other > key { end } else { start };
                let to = if other < key { start } else { end };
                lines.push(Line {
                    source: other.ok().map(|(file, line)| (file.into(), line)),
                    bytecode: bytecode.remove(&other).unwrap_or_default(),
                    range: from..to,
                });
            }
        }
        let name = id.map_or("shared code".into(), |id| program.functions[id.0].name.clone());
        ListedFunction { name, lines }
    };
    script.parts.iter().cloned().map(function).collect()
}
