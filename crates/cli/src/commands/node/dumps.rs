//! `--load-state`, `--dump-state` and `--state`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use pila_artifacts::files::read_text;
use pila_ethereum::parse;
use pila_node::{Node, StateFile};

use super::periodic;
use crate::args::node::NodeArgs;

fn file_in(path: &Path) -> PathBuf {
    let is_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    if is_folder { path.join("state.json") } else { path.to_owned() }
}

/// The dump to start from. The file of `--state` may be absent or empty before the first run.
pub(super) fn read(args: &NodeArgs) -> Result<Option<Vec<u8>>> {
    let state = args.files.state.as_deref().map(file_in);
    let state = state.filter(|path| path.metadata().is_ok_and(|file| file.len() > 0));
    let Some(path) = state.or(args.files.load_state.as_deref().map(file_in)) else {
        return Ok(None);
    };
    // anvil's files hold JSON, and what `anvil_dumpState` gives is hex, perhaps still in its quotes.
    let text = read_text(&path)?;
    if text.trim_start().starts_with('{') {
        return Ok(Some(text.into()));
    }
    parse::hex(text.trim().trim_matches('"')).map(Some).context(load_flag(args))
}

pub(super) fn load_flag(args: &NodeArgs) -> &'static str {
    if args.files.state.is_some() { "--state" } else { "--load-state" }
}

/// Where the chain is dumped, and how often.
pub(super) struct Dumps {
    file: StateFile,
    failure: String,
    interval: Duration,
}

impl Dumps {
    pub(super) fn new(args: &NodeArgs) -> Result<Option<Self>> {
        let files = &args.files;
        let Some(path) = files.state.as_ref().or(files.dump_state.as_ref()) else {
            return Ok(None);
        };
        let path = file_in(path);
        let failure = format!("cannot dump the state to {}", path.display());
        let file =
            StateFile::new(&path, files.preserve_historical_states).context(failure.clone())?;
        Ok(Some(Self { file, failure, interval: files.state_interval }))
    }

    fn write(&mut self, node: &Node) -> Result<()> {
        self.file.write(node).with_context(|| self.failure.clone())
    }

    /// Dumps the chain at intervals while `serve` runs, and once more after it.
    pub(super) fn during<T>(mut self, node: &Node, serve: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = periodic::during(self.interval, || self.write(node), serve)?;
        self.write(node)?;
        Ok(result)
    }
}
