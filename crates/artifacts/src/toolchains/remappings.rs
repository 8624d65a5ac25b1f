//! Where a Solidity project's imports lead, by the rules of Foundry and of Node.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::{files::read_text, foundry::Config};

/// How deep the dependencies of dependencies are followed.
const MAX_DEPTH: usize = 3;

/// A prefix of imports, perhaps after a context and a colon, and the path that replaces it.
type Remapping = (String, String);

/// Foundry adds the slash that either side lacks, unless it names a file.
fn parse(line: &str) -> Option<Remapping> {
    let side = |text: &str| {
        let text = text.trim().replace('\\', "/");
        if text.ends_with(['/', '@', '~']) || text.ends_with(".sol") || text.is_empty() {
            text
        } else {
            text + "/"
        }
    };
    let (prefix, target) = line.split_once('=').filter(|_| !line.trim_start().starts_with('#'))?;
    Some((side(prefix), side(target).trim_start_matches("./").to_owned()))
        .filter(|it| !it.0.is_empty())
}

/// Those that a project states: in `remappings.txt`, and then in `foundry.toml`.
fn stated(root: &Path) -> Result<Vec<Remapping>> {
    let file = Some(root.join("remappings.txt")).filter(|it| it.is_file());
    let text = file.map(|it| read_text(&it)).transpose()?.unwrap_or_default();
    let config = Config::read(root)?;
    let of_config = config.as_ref().and_then(|it| it.list("remappings")).unwrap_or_default();
    Ok(text.split(['\r', '\n']).chain(of_config).filter_map(parse).collect())
}

/// The dependencies in a project's `lib` or the like, each as its folder's name and its path from `root`.
fn dependencies(root: &Path, folder: &str) -> Vec<(String, String)> {
    let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
    let names =
        entries.filter(|it| it.path().is_dir()).filter_map(|it| it.file_name().into_string().ok());
    names.sorted().map(|name| (format!("{name}/"), format!("{folder}/{name}/"))).collect()
}

/// Those that Foundry finds by itself: each dependency's own, and its name for its sources.
fn detected(root: &Path, folders: &[&str]) -> Vec<Remapping> {
    let mut found = Vec::new();
    let mut level: Vec<_> =
        folders.iter().flat_map(|it| dependencies(root, it.trim_end_matches('/'))).collect();
    for _ in 0..MAX_DEPTH {
        for (name, path) in &level {
            let own = stated(&root.join(path)).unwrap_or_default().into_iter();
            found.extend(own.map(|(prefix, target)| (prefix, format!("{path}{target}"))));
            let has = |folder: &&str| root.join(path).join(folder).is_dir();
            // A dependency that states remappings for its `contracts` is known by its root.
            let is_foundry = root.join(path).join("foundry.toml").is_file();
            let sources =
                ["src/", "contracts/"].into_iter().take(if is_foundry { 1 } else { 2 }).find(has);
            found.push((name.clone(), format!("{path}{}", sources.unwrap_or_default())));
        }
        level =
            level.iter().flat_map(|(_, path)| dependencies(root, &format!("{path}lib"))).collect();
    }
    found
}

/// The remappings of the project at `root`, as solc takes them. The first for a prefix counts.
pub(crate) fn of_project(root: &Path) -> Result<Vec<String>> {
    let config = Config::read(root)?;
    let of_variable = config.as_ref().and_then(|it| it.variables.get("FOUNDRY_REMAPPINGS"));
    let mut all: Vec<_> = of_variable.iter().flat_map(|it| it.lines()).filter_map(parse).collect();
    all.extend(stated(root)?);
    if let Some(config) = config
        && config.switch("auto_detect_remappings")? != Some(false)
    {
        let folders = config.list("libs").unwrap_or(vec!["lib"]);
        // Packages are found through the include paths.
        let folders: Vec<_> =
            folders.into_iter().filter(|it| !it.contains("node_modules")).collect();
        // solc takes the longest prefix, so a detected one must not refine a stated one.
        let is_new = |(prefix, _): &Remapping| !all.iter().any(|it| prefix.starts_with(&it.0));
        let new: Vec<_> = detected(root, &folders).into_iter().filter(is_new).collect();
        all.extend(new);
    }
    let first_of_each = all.into_iter().unique_by(|it| it.0.clone());
    Ok(first_of_each.map(|(prefix, target)| format!("{prefix}={target}")).collect())
}

/// Each `node_modules` from `root` upwards, since a workspace keeps its members' packages at its own root.
pub(super) fn package_folders(root: &Path) -> Vec<PathBuf> {
    root.ancestors().map(|it| it.join("node_modules")).filter(|it| it.is_dir()).collect()
}
