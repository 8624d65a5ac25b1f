//! The files in which a project keeps the values of `vm.snapshotValue` and its kin: one for each group.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result};
use pila_artifacts::{files::read_text, foundry::Config};

use crate::SuiteResult;

/// Writes the values, unless the project only checks them. Returns those that have changed though it does.
pub(crate) fn update(config: &Config, suites: &[SuiteResult]) -> Result<Vec<String>> {
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (group, values) in suites.iter().flat_map(|it| &it.tests).flat_map(|it| &it.gas_snapshots) {
        groups.entry(group).or_default().extend(values.clone());
    }
    let folder = config.folder("snapshots", "snapshots");
    let of_variable = |name: &str| config.variables.get(name).map(|it| it == "true");
    let checks = of_variable("FORGE_SNAPSHOT_CHECK").or(config.switch("gas_snapshot_check")?);
    let writes = of_variable("FORGE_SNAPSHOT_EMIT").or(config.switch("gas_snapshot_emit")?);
    let mut changes = Vec::new();
    let mut files = Vec::new();
    for (group, values) in groups {
        let path = folder.join(format!("{group}.json"));
        let read = || anyhow::Ok(serde_json::from_str(&read_text(&path)?)?);
        let mut kept: BTreeMap<String, String> = match path.is_file() {
            true => read().with_context(|| path.display().to_string())?,
            false => BTreeMap::new(),
        };
        // A run of some of the tests leaves the values of the others as they are.
        for (name, value) in values {
            let old = kept.insert(name.clone(), value.clone()).filter(|old| *old != value);
            changes.extend(old.map(|old| format!("{group}: {name} was {old}, and is {value}")));
        }
        files.push((path, kept));
    }
    if checks == Some(true) && !changes.is_empty() {
        return Ok(changes);
    }
    for (path, values) in files.into_iter().filter(|_| writes != Some(false)) {
        let text = serde_json::to_string_pretty(&values)?;
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&path, text));
        written.with_context(|| path.display().to_string())?;
    }
    Ok(Vec::new())
}
