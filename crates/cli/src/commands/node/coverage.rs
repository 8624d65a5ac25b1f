//! `pila node --coverage`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use pila_node::{Node, Options};
use pila_sdk::{NodeCoverage, Notices};

use super::periodic;
use crate::{args::node::NodeArgs, print};

/// A test runner may kill its node, so the file is kept up to date and not only written at the end.
const INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct CoverageFile {
    path: PathBuf,
    lines: NodeCoverage,
    notices: Notices,
    is_quiet: bool,
}

impl CoverageFile {
    pub(super) fn new(args: &NodeArgs, options: &mut Options) -> Result<Option<Self>> {
        let Some(path) = args.coverage.clone() else { return Ok(None) };
        let sources = Some(args.coverage_sources.clone()).filter(|paths| !paths.is_empty());
        let notices = Notices::default();
        let lines = NodeCoverage::new(sources.unwrap_or_else(|| vec![".".into()]), &notices);
        let lines = lines.context("--coverage-sources")?;
        lines.watch(options);
        print::notices(&notices);
        lines.write(&path)?;
        Ok(Some(Self { path, lines, notices, is_quiet: args.quiet }))
    }

    fn update(&mut self, node: &Node) -> Result<()> {
        let has_run = self.lines.update(node)?;
        print::notices(&self.notices);
        if has_run { self.lines.write(&self.path) } else { Ok(()) }
    }

    /// Writes the file while `serve` runs, and once more after it.
    pub(super) fn during<T>(mut self, node: &Node, serve: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = periodic::during(INTERVAL, || self.update(node), serve)?;
        self.lines.update(node)?;
        self.lines.write(&self.path)?;
        match self.lines.coverage().totals() {
            (_, 0) => print::remark(
                "warning",
                "no contract's source lines are known; see --coverage-sources",
            ),
            _ if self.is_quiet => {}
            (hit, all) => print::remark(
                "note",
                &format!("{hit} of {all} lines ran; see {}", self.path.display()),
            ),
        }
        Ok(result)
    }
}
