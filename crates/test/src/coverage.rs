//! Line coverage of the project's own sources, from the source maps of the build as it is.

use std::path::Path;

use parking_lot::{Mutex, MutexGuard};
use pila_artifacts::{Notices, evm::Symbols, foundry::Config};
use pila_debug::coverage::Coverage;
use pila_ethereum::tracers::InstructionCounter;

use crate::contracts::Contracts;

pub(crate) struct SharedCoverage(Mutex<Coverage>);

impl SharedCoverage {
    pub(crate) fn new(config: &Config, contracts: &Contracts, notices: &Notices) -> Self {
        let [src, test, script] = config.source_folders();
        let is_measured = |path: &Path| {
            let name = path.to_string_lossy();
            path.starts_with(&src)
                && ![&test, &script]
                    .iter()
                    .any(|folder| **folder != src && path.starts_with(folder))
                && ![".t.sol", ".s.sol"].iter().any(|ending| name.ends_with(ending))
        };
        // Test contracts count too, because the internal functions of libraries are compiled into them.
        let artifacts = contracts.all.iter().map(|it| &it.artifact).filter(|it| {
            it.has_code() && it.sources.iter().any(|source| is_measured(&config.root.join(source)))
        });
        let symbols =
            Symbols::of_foundry(&config.folder("out", "out"), artifacts.map(|it| &*it.path));
        let mut coverage = Coverage::default();
        for table in symbols.line_tables_of(|path| is_measured(Path::new(path))) {
            coverage.add_table(table.relative_to(&config.root));
        }
        symbols.into_contracts().1.into_iter().for_each(|warning| notices.warn(warning));
        Self(Mutex::new(coverage))
    }

    pub(crate) fn add(&self, counter: InstructionCounter) {
        let mut coverage = self.0.lock();
        counter.into_counts().for_each(|(code, counts)| coverage.add_counts(true, &code, counts));
    }

    pub(crate) fn get(&self) -> MutexGuard<'_, Coverage> {
        self.0.lock()
    }
}
