//! The line coverage of all that a node runs.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, Sender},
};

use alloy_primitives::{B256, keccak256};
use anyhow::{Context, Result};
use pila_artifacts::{Builds, Notices, files::read_text};
use pila_debug::coverage::Coverage;
use pila_node::{Event, InstructionCounts, Node, Options};

/// Maps a node's counts of instructions to source lines. The lines come from the contracts that a
/// [`Client`](crate::Client) has deployed there, and from builds on the disk.
pub struct NodeCoverage {
    coverage: Coverage,
    builds: Builds,
    sender: Sender<Vec<InstructionCounts>>,
    runs: Receiver<Vec<InstructionCounts>>,
    /// The hashes of the code that has run and has no lines.
    unknown: HashSet<B256>,
    /// The hashes of the node's line tables that have been read.
    stored: HashSet<B256>,
    notices: Notices,
}

impl NodeCoverage {
    /// Reads these builds and sources, and the builds in these folders.
    pub fn new(paths: Vec<PathBuf>, notices: &Notices) -> Result<Self> {
        let mut coverage = Coverage::default();
        let mut builds = Builds::new(paths);
        builds.add_new_to(&mut coverage, notices)?;
        let (sender, runs) = mpsc::channel();
        Ok(Self {
            coverage,
            builds,
            sender,
            runs,
            unknown: HashSet::new(),
            stored: HashSet::new(),
            notices: notices.clone(),
        })
    }

    /// Changes a node's options so that it reports its counts here. Several nodes may.
    pub fn watch(&self, options: &mut Options) {
        let sender = self.sender.clone();
        let others = options.observer.take();
        options.mining_policy.counts_instructions = true;
        options.observer = Some(Box::new(move |event| match (event, &others) {
            (Event::Instructions(counts), _) => _ = sender.send(counts),
            (event, Some(observer)) => observer(event),
            (_, None) => {}
        }));
    }

    /// Takes what the node has run since the last call, and returns whether that is anything.
    pub fn update(&mut self, node: &Node) -> Result<bool> {
        let runs: Vec<_> = self.runs.try_iter().flatten().collect();
        for json in
            node.line_tables()?.into_iter().filter(|json| self.stored.insert(keccak256(json)))
        {
            // Any client can store a table, so one that is malformed is no failure of the node's.
            serde_json::from_slice(&json)
                .into_iter()
                .for_each(|table| self.coverage.add_table(table));
        }
        // Tests often build their contracts after the node has started.
        let unknown = runs.iter().filter(|run| !self.coverage.knows(run.is_evm, &run.code));
        if unknown.filter(|run| self.unknown.insert(keccak256(&run.code))).count() > 0
            && let Err(error) = self.builds.add_new_to(&mut self.coverage, &self.notices)
        {
            self.notices.warn(format!("{error:#}"));
        }
        self.coverage.choose_revisions(|path| {
            // A client may have stored any path, and reading a pipe would never end.
            Some(Path::new(path))
                .filter(|path| path.is_file())
                .and_then(|path| read_text(path).ok())
        });
        let has_run = !runs.is_empty();
        runs.into_iter()
            .for_each(|run| self.coverage.add_counts(run.is_evm, &run.code, run.counts));
        Ok(has_run)
    }

    /// The counts so far.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// Writes an LCOV file. A reader sees either the old file or the new one.
    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || {
            let path = std::path::absolute(path)?;
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            let mut file =
                tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            file.write_all(self.coverage.to_lcov().as_bytes())?;
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        write().with_context(|| format!("cannot write the coverage to {}", path.display()))
    }
}
