//! The source maps of NeoVM programs, for the debugger and for coverage.

use std::{path::Path, rc::Rc};

use pila_debug::{Session, coverage::LineTable, source::SourceMap};
use pila_neo::Steppable;
use pila_neo_format::Dialect;

use super::Program;
use crate::{
    builds::is_own_source,
    source_cache::{SourceCache, unless_mismatched},
};

impl Program {
    fn name(&self) -> String {
        self.path.as_deref().and_then(Path::file_stem).unwrap_or_default().to_string_lossy().into()
    }

    /// The source map, which is empty if there is no debug information that fits.
    fn source_map(&self, dialect: Dialect, warnings: &mut Vec<String>) -> Rc<SourceMap> {
        let info = self.debug_info().unwrap_or_else(|error| {
            warnings.push(format!("The debug information is set aside: {error:#}."));
            None
        });
        let map = info.map_or(Ok(SourceMap::default()), |info| {
            // A source that was compiled just now has its documents' paths from the current folder.
            let mut cache =
                SourceCache::new(self.path.as_deref().filter(|_| self.compiled.is_none()));
            let documents: Vec<_> = info
                .documents
                .iter()
                .map(|it| cache.document(info.document_root.as_deref(), it))
                .collect();
            warnings.extend(cache.warning().filter(|_| documents.iter().all(Option::is_none)));
            SourceMap::from_nep19(dialect, &self.script, &info, &documents)
        });
        unless_mismatched(map, &self.name(), warnings)
    }

    /// The source lines of an N3 script, if they are known.
    pub fn line_table(&self) -> Option<LineTable> {
        LineTable::new(
            false,
            &self.script,
            &self.source_map(Dialect::N3, &mut Vec::new()),
            is_own_source,
        )
    }
}

/// A debugging session from `start`, with sources for the scripts of `programs`.
pub fn session<'a>(
    start: &dyn Steppable,
    programs: impl IntoIterator<Item = &'a Program>,
) -> Session {
    let mut warnings = Vec::new();
    let dialect = start.machine().dialect();
    let describe =
        |it: &Program| (it.script.clone(), it.name(), it.source_map(dialect, &mut warnings));
    let contracts: Vec<_> = programs.into_iter().map(describe).collect();
    let mut session = Session::of_neo(start, contracts);
    session.warnings = warnings;
    session
}
