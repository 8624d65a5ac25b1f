//! Starting the debugger on a Neo run, with the debug information of the programs at hand.

use std::path::Path;

use pila_debug::{Session, source::SourceMap};
use pila_neo::Steppable;

use super::Program;
use crate::source_cache::{SourceCache, unless_mismatched};

/// A debugging session from `start`, with sources for the scripts of `programs`.
pub fn session<'a>(
    start: &dyn Steppable,
    programs: impl IntoIterator<Item = &'a Program>,
) -> Session {
    let mut contracts = Vec::new();
    let mut warnings = Vec::new();
    for program in programs {
        let path = program.path.as_deref();
        let name = path.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        let info = program.debug_info().unwrap_or_else(|error| {
            warnings.push(format!("The debug information is set aside: {error:#}."));
            None
        });
        let map = info.map_or(Ok(SourceMap::default()), |info| {
            // A source that was compiled just now has its documents' paths from the current folder.
            let mut cache = SourceCache::new(path.filter(|_| program.compiled.is_none()));
            let documents: Vec<_> = info
                .documents
                .iter()
                .map(|it| cache.document(info.document_root.as_deref(), it))
                .collect();
            warnings.extend(cache.warning().filter(|_| documents.iter().all(Option::is_none)));
            SourceMap::from_nep19(start.machine().dialect(), &program.script, &info, &documents)
        });
        contracts.push((
            program.script.clone(),
            name.to_string(),
            unless_mismatched(map, &name, &mut warnings),
        ));
    }
    let mut session = Session::of_neo(start, contracts);
    session.warnings = warnings;
    session
}
