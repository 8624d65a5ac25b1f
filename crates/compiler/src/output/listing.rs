//! Which part of the script came of which source line.

use std::{collections::HashMap, ops::Range};

use itertools::Itertools;

use crate::{back::Script, ir::Program};

/// One function of the script.
#[derive(Clone, Debug)]
pub struct ListedFunction {
    /// With its type's name.
    pub name: String,
    /// In the script's order. Optimising can bring a source line up more than once, or never.
    pub lines: Vec<Line>,
}

/// A stretch of the script that came of one source line.
#[derive(Clone, Debug)]
pub struct Line {
    /// The file and the line's number, if the code has a source.
    pub source: Option<(String, usize)>,
    /// The IL or bytecode of the statement there, the first time that it comes up.
    pub bytecode: Vec<String>,
    /// Positions in the script.
    pub range: Range<usize>,
}

pub(super) fn list(program: &Program, script: &Script) -> Vec<ListedFunction> {
    let line_of =
        |site: usize| program.sites[site].span.as_ref().map(|span| (&*span.document, span.start.0));
    let mut bytecode: HashMap<_, Vec<_>> = HashMap::new();
    for (index, site) in program.sites.iter().enumerate().filter(|it| !it.1.text.is_empty()) {
        // Without lines, each instruction stands alone.
        bytecode.entry(line_of(index).ok_or(index)).or_default().push(site.text.clone());
    }
    let function = |(id, range): (Option<crate::ir::FunctionId>, Range<usize>)| {
        let keyed = script
            .origins_in(&range)
            .iter()
            .map(|&(position, origin)| (position, line_of(origin.0).ok_or(origin.0)));
        let starts: Vec<_> = keyed.dedup_by(|a, b| a.1 == b.1).collect();
        let ends = starts.iter().skip(1).map(|it| it.0).chain([range.end]);
        let lines = starts.iter().zip(ends).map(|(&(start, key), end)| Line {
            source: key.ok().map(|(file, line)| (file.into(), line)),
            bytecode: bytecode.remove(&key).unwrap_or_default(),
            range: start..end,
        });
        let lines = lines.collect();
        ListedFunction {
            name: id
                .map_or("wrapping an integer".into(), |id| program.functions[id.0].name.clone()),
            lines,
        }
    };
    script.functions().map(function).collect()
}
