//! The source maps of NeoVM programs, for the debugger and for coverage.

use std::{path::Path, rc::Rc};

use pila_debug::{Session, coverage::LineTable, source::SourceMap};
use pila_neo::Steppable;
use pila_neo_format::{Dialect, debug_info::DebugInfo};
use serde::{Deserialize, Serialize};

use super::Program;
use crate::{
    builds::is_own_source,
    source_cache::{SourceCache, StoredSource, unless_mismatched},
};

/// A script's debug information with its sources. As JSON it is part of a data folder's format.
#[derive(Serialize, Deserialize)]
pub struct Symbols {
    name: String,
    info: DebugInfo,
    /// In the order of the debug information's documents; `None` for one that was not found.
    documents: Vec<Option<StoredSource>>,
}

impl Symbols {
    fn source_map(
        &self,
        dialect: Dialect,
        script: &[u8],
        warnings: &mut Vec<String>,
    ) -> Rc<SourceMap> {
        let documents: Vec<_> = self.documents.iter().map(|it| Some(it.clone()?.0)).collect();
        let map = SourceMap::from_nep19(dialect, script, &self.info, &documents);
        unless_mismatched(map, &self.name, warnings)
    }
}

impl Program {
    fn name(&self) -> String {
        self.path.as_deref().and_then(Path::file_stem).unwrap_or_default().to_string_lossy().into()
    }

    /// `None` if there is no debug information that fits.
    pub fn symbols(&self, warnings: &mut Vec<String>) -> Option<Symbols> {
        let info = self.debug_info().unwrap_or_else(|error| {
            warnings.push(format!("The debug information is set aside: {error:#}."));
            None
        })?;
        // A source that was compiled just now has its documents' paths from the current folder.
        let mut cache = SourceCache::new(self.path.as_deref().filter(|_| self.compiled.is_none()));
        let find =
            |path: &String| cache.document(info.document_root.as_deref(), path).map(StoredSource);
        let documents: Vec<_> = info.documents.iter().map(find).collect();
        warnings.extend(cache.warning().filter(|_| documents.iter().all(Option::is_none)));
        Some(Symbols { name: self.name(), info, documents })
    }

    fn source_map(&self, dialect: Dialect, warnings: &mut Vec<String>) -> Rc<SourceMap> {
        self.symbols(warnings)
            .map(|it| it.source_map(dialect, &self.script, warnings))
            .unwrap_or_default()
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

/// A debugging session from `start`, with sources for the scripts of `programs` and of `others`.
pub fn session<'a>(
    start: &dyn Steppable,
    programs: impl IntoIterator<Item = &'a Program>,
    others: &[(Rc<[u8]>, Symbols)],
) -> Session {
    let mut warnings = Vec::new();
    let dialect = start.machine().dialect();
    let describe =
        |it: &Program| (it.script.clone(), it.name(), it.source_map(dialect, &mut warnings));
    let mut contracts: Vec<_> = programs.into_iter().map(describe).collect();
    for (script, symbols) in others {
        let map = symbols.source_map(dialect, script, &mut warnings);
        contracts.push((script.to_vec().into(), symbols.name.clone(), map));
    }
    let mut session = Session::of_neo(start, contracts);
    session.warnings = warnings;
    session
}
