//! Which files a test may reach: the setting `fs_permissions`.
//!
//! A path is judged by where it really leads, after every link and `..` in it, and that resolved path is the one
//! that is then used.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use pila_artifacts::foundry::Config;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Read,
    Write,
}

struct Grant {
    path: PathBuf,
    may_read: bool,
    may_write: bool,
}

pub(crate) struct Permissions {
    root: PathBuf,
    grants: Vec<Grant>,
}

/// Follows the links in the part of an absolute path that exists. A link that leads nowhere is an error, because
/// writing to it would create its target.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(path);
    let rest = path.strip_prefix(existing).map_err(io::Error::other)?;
    if rest.components().any(|part| part == Component::ParentDir) {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut resolved = existing.canonicalize()?;
    resolved.extend(rest.components());
    Ok(resolved)
}

impl Permissions {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let default = json!([{ "access": "read", "path": config.text("out").unwrap_or("out") }]);
        let listed =
            Some(config.get("fs_permissions")).filter(|it| !it.is_null()).unwrap_or(&default);
        let mut grants = Vec::new();
        for entry in listed.as_array().context("it is not a list")? {
            let access =
                entry["access"].as_str().map_or_else(|| entry["access"].to_string(), str::to_owned);
            let (may_read, may_write) = match &*access {
                "read-write" | "readwrite" | "true" => (true, true),
                "read" => (true, false),
                "write" => (false, true),
                "none" | "false" => (false, false),
                _ => bail!("`access` must be read, write, read-write or none"),
            };
            let Value::String(path) = &entry["path"] else { bail!("each entry needs a `path`") };
            let path = config.root.join(path);
            grants.push(Grant { path: resolve(&path).unwrap_or(path), may_read, may_write });
        }
        Ok(Self { root: config.root.clone(), grants })
    }

    /// The resolved path, if the grant for the nearest folder around it allows the operation.
    pub(super) fn check(&self, path: impl AsRef<Path>, operation: Operation) -> Result<PathBuf> {
        let given = path.as_ref();
        let path = resolve(&self.root.join(given)).with_context(|| given.display().to_string())?;
        self.check_resolved(given, path, operation)
    }

    /// Like [`Self::check`], for an operation on a link itself and not on its target.
    pub(super) fn check_link(&self, given: &str, operation: Operation) -> Result<PathBuf> {
        let whole = self.root.join(given);
        let Some((folder, name)) = whole.parent().zip(whole.file_name()) else {
            return self.check(given, operation);
        };
        self.check_resolved(
            given.as_ref(),
            resolve(folder).context(given.to_owned())?.join(name),
            operation,
        )
    }

    fn check_resolved(&self, given: &Path, path: PathBuf, operation: Operation) -> Result<PathBuf> {
        let around = || self.grants.iter().filter(|it| path.starts_with(&it.path));
        let nearest = around().map(|it| it.path.components().count()).max();
        let mut grants = around().filter(|it| Some(it.path.components().count()) == nearest);
        let (is_allowed, word) = match operation {
            Operation::Read => (grants.any(|it| it.may_read), "read"),
            Operation::Write => (grants.any(|it| it.may_write), "write"),
        };
        ensure!(
            is_allowed,
            "the path {} is not allowed to be accessed for {word} operations",
            given.display()
        );
        // With either file a test could give its next run any permission, or choose the programs that it starts.
        for name in ["foundry.toml", ".env"].into_iter().filter(|_| operation == Operation::Write) {
            let file = self.root.join(name);
            let is_it = |file: &Path| {
                file.starts_with(&path) || file.as_os_str().eq_ignore_ascii_case(&path)
            };
            ensure!(
                !is_it(&file) && !resolve(&file).is_ok_and(|it| is_it(&it)),
                "access to `{name}` is not allowed"
            );
        }
        Ok(path)
    }

    /// Refuses to remove a folder that has something in it which may not be written.
    pub(super) fn check_all_within(&self, folder: &Path) -> Result<()> {
        let inner = self.grants.iter().filter(|it| it.path.starts_with(folder));
        inner.into_iter().try_for_each(|it| self.check(&it.path, Operation::Write).map(drop))
    }
}
