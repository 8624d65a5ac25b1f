//! `foundry.toml` with its profiles, and the variables that override it.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use alloy_primitives::U256;
use anyhow::{Context, Result, anyhow, bail};
use globset::{Glob, GlobSet};
use pila_ethereum::parse;
use serde_json::{Value, json};

use crate::files::read_text;

const FILE: &str = "foundry.toml";

/// The tables of settings that may also stand outside any profile.
const SECTIONS: [&str; 2] = ["fuzz", "invariant"];
/// Likewise, those whose keys the user chooses.
const MAPS: [&str; 2] = ["rpc_endpoints", "labels"];

/// The settings that no variable changes. The first two are for a project's files or a flag to grant.
const NOT_FROM_VARIABLES: [&str; 4] = ["ffi", "fs_permissions", "libraries", "remappings"];

/// dapptools' variables that are not named after their settings.
const DAPPTOOLS_VARIABLES: [(&str, &str); 4] = [
    ("DAPP_TEST_NUMBER", "block_number"),
    ("DAPP_TEST_ADDRESS", "sender"),
    ("DAPP_TEST_DEPTH", "invariant.depth"),
    ("DAPP_FORK_BLOCK", "fork_block_number"),
];

/// The settings of one profile of a Foundry project.
#[derive(Clone)]
pub struct Config {
    /// The folder that has `foundry.toml`.
    pub root: PathBuf,
    /// The profile that `FOUNDRY_PROFILE` names, or else `default`. Profiles' names are in lower case.
    pub profile: String,
    /// All profiles that the files define.
    pub profiles: Vec<String>,
    /// The process's environment, and the variables of the project's `.env` that it lacks.
    pub variables: BTreeMap<String, String>,
    /// Some line of `.env` is not a variable with its value, and has been left out.
    pub has_bad_dotenv: bool,
    values: Value,
}

/// Later values replace earlier ones, except that tables are merged.
fn merge(target: &mut Value, source: &Value) {
    merge_with(target, source, false);
}

fn merge_with(target: &mut Value, source: &Value, joins_lists: bool) {
    match (target, source) {
        (_, Value::Null) => {}
        (Value::Object(target), Value::Object(source)) => source.iter().for_each(|(key, value)| {
            merge_with(target.entry(key).or_insert(Value::Null), value, joins_lists)
        }),
        (Value::Array(target), Value::Array(source)) if joins_lists => {
            target.extend_from_slice(source)
        }
        (target, source) => *target = source.clone(),
    }
}

/// Gives each setting of a table its one name.
fn normalized(table: &Value) -> Value {
    let setting = |(key, value): (&String, &Value)| {
        let key = key.replace('-', "_");
        let value = if SECTIONS.contains(&&*key) { normalized(value) } else { value.clone() };
        (if key == "solc_version" { "solc".to_owned() } else { key }, value)
    };
    table.as_object().map_or_else(|| table.clone(), |it| it.iter().map(setting).collect())
}

/// Reads a file of settings, and puts all its profiles under `profile`, by their names in lower case.
fn read_toml(path: &Path, profile_in_use: &str) -> Result<Value> {
    let mut file: Value = toml::from_str(&read_text(path)?)
        .map_err(|error| anyhow!("{}: {error}", path.display()))?;
    // Old projects write `[default]` for `[profile.default]`.
    let is_profile = |name: &str| {
        ["default", profile_in_use].iter().any(|it| it.eq_ignore_ascii_case(name))
            && !SECTIONS.contains(&name)
    };
    let bare = file.as_object().into_iter().flatten().filter(|(name, _)| is_profile(name));
    let mut profiles = json!({});
    for (name, table) in bare.chain(file["profile"].as_object().into_iter().flatten()) {
        merge(&mut profiles[name.to_lowercase()], table);
    }
    file["profile"] = profiles;
    Ok(file)
}

impl Config {
    /// The settings of the project that a folder is in.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().with_context(|| folder.display().to_string())?;
        let found = folder.ancestors().find_map(|root| Self::read(root).transpose());
        found.with_context(|| format!("there is no {FILE} in {} or above it", folder.display()))?
    }

    /// `None` if the folder has no `foundry.toml`.
    pub(crate) fn read(root: &Path) -> Result<Option<Self>> {
        if !root.join(FILE).is_file() {
            return Ok(None);
        }
        let dotenv = read_text(&root.join(".env")).unwrap_or_default();
        let of_process = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let lines: Vec<_> = dotenvy::from_read_iter(dotenv.as_bytes()).collect();
        let has_bad_dotenv = lines.iter().any(Result::is_err);
        let variables: BTreeMap<_, _> = lines.into_iter().flatten().chain(of_process).collect();
        let profile = variables.get("FOUNDRY_PROFILE").filter(|it| !it.is_empty());
        let mut config = Self {
            root: root.to_owned(),
            profile: profile.map_or("default", String::as_str).to_lowercase(),
            profiles: vec!["default".to_owned()],
            variables,
            has_bad_dotenv,
            values: json!({}),
        };

        let global = env::home_dir().map(|home| home.join(".foundry").join(FILE));
        let mut file = json!({});
        for path in global.into_iter().filter(|it| it.is_file()).chain([root.join(FILE)]) {
            let mut own = read_toml(&path, &config.profile)?;
            let extends = [&config.profile, "default"]
                .into_iter()
                .find_map(|profile| Some(own["profile"][profile].get("extends")?.clone()))
                .unwrap_or_default();
            if let Some(name) = extends.as_str().or(extends["path"].as_str()) {
                let mut base = read_toml(&path.with_file_name("").join(name), &config.profile)?;
                merge_with(&mut base, &own, extends["strategy"] != "replace-arrays");
                own = base;
            }
            merge(&mut file, &own);
        }
        config.apply_file(&file);
        config.apply_variables();
        Ok(Some(config))
    }

    fn apply_file(&mut self, file: &Value) {
        let profiles = file["profile"].as_object().into_iter().flat_map(|it| it.keys());
        self.profiles.extend(profiles.filter(|it| *it != "default").cloned());
        // What `[invariant]` leaves unset, it takes from `[fuzz]`, but not from a profile's `fuzz`.
        let mut layers =
            vec![json!({ "invariant": file["fuzz"] }), file["profile"]["default"].clone()];
        layers.extend(SECTIONS.iter().chain(&MAPS).map(|&name| json!({ name: file[name] })));
        // The profile in use overrides the tables outside any profile, even if it is the default one.
        layers.push(file["profile"][&self.profile].clone());
        for layer in layers.iter().filter(|it| it.is_object()) {
            merge(&mut self.values, &normalized(layer));
        }
    }

    fn apply_variables(&mut self) {
        for (name, key) in DAPPTOOLS_VARIABLES {
            self.variables.get(name).cloned().into_iter().for_each(|text| self.set(key, text));
        }
        for prefix in ["DAPP_", "DAPP_TEST_", "FOUNDRY_"] {
            for (name, text) in self.variables.clone() {
                let Some(key) = name.strip_prefix(prefix).map(str::to_lowercase) else { continue };
                let key = match key.split_once('_') {
                    Some((section, rest)) if SECTIONS.contains(&section) => {
                        format!("{section}.{rest}")
                    }
                    _ => key,
                };
                let is_list = text.starts_with('[');
                if !NOT_FROM_VARIABLES.contains(&&*key) && !text.is_empty() {
                    let list =
                        is_list.then(|| toml::from_str::<Value>(&format!("it = {text}")).ok());
                    self.set(&key, list.flatten().map_or(text.into(), |it| it["it"].clone()));
                }
            }
        }
    }

    /// Overrides a setting, whose key is like `ffi` or `fuzz.runs`.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let nested = key.rsplit('.').fold(value.into(), |inner, part| json!({ part: inner }));
        merge(&mut self.values, &normalized(&nested));
    }

    /// Applies a line of TOML that starts with a profile, such as `default.fuzz.runs = 5`, unless that
    /// is neither the default profile nor the one in use.
    pub fn apply_inline(&mut self, line: &str) -> Result<()> {
        let table: BTreeMap<String, Value> = toml::from_str(line)?;
        for (profile, settings) in table {
            let profile = profile.to_lowercase();
            if !self.profiles.contains(&profile) || !settings.is_object() {
                bail!("it must start with one of the profiles: {}", self.profiles.join(", "));
            } else if profile == "default" || profile == self.profile {
                let mut settings = normalized(&settings);
                // A comment, which may be a dependency's, must not let a test run programs.
                settings.as_object_mut().map(|it| it.remove("ffi"));
                merge(&mut self.values, &settings);
            }
        }
        Ok(())
    }

    /// A setting as it was written; null if it is not set.
    pub fn get(&self, key: &str) -> &Value {
        key.split('.').fold(&self.values, |table, part| &table[part])
    }

    /// A setting that is read from its text, since variables and large numbers are given as text.
    pub fn parsed<T, E: std::fmt::Display>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let text = match self.get(key) {
            Value::Null => return Ok(None),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        parse(&text).map(Some).map_err(|error| anyhow!("the setting `{key}` is invalid: {error}"))
    }

    /// A setting that is text.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).as_str()
    }

    /// A setting that is true or false.
    pub fn switch(&self, key: &str) -> Result<Option<bool>> {
        self.parsed(key, |text| match text {
            "1" | "0" => Ok(text == "1"),
            _ => text.to_lowercase().parse(),
        })
    }

    /// A setting that is a whole number.
    pub fn number<T: TryFrom<U256>>(&self, key: &str) -> Result<Option<T>> {
        self.parsed(key, parse::number)
    }

    /// A setting that is a list of texts.
    pub fn list(&self, key: &str) -> Option<Vec<&str>> {
        Some(self.get(key).as_array()?.iter().filter_map(Value::as_str).collect())
    }

    /// A setting that is a folder of the project, such as `out`.
    pub fn folder(&self, key: &str, default: &str) -> PathBuf {
        self.root.join(self.text(key).unwrap_or(default))
    }

    /// The folders of the project's own code, tests and scripts.
    pub fn source_folders(&self) -> [PathBuf; 3] {
        let is_hardhat = !self.root.join("src").is_dir() && self.root.join("contracts").is_dir();
        let src = self.folder("src", if is_hardhat { "contracts" } else { "src" });
        [src, self.folder("test", "test"), self.folder("script", "script")]
    }

    /// The sources that the setting `skip` leaves out of a build.
    pub fn skipped(&self) -> Result<PathPatterns> {
        let patterns = self.list("skip").unwrap_or_default().into_iter().map(|it| match it {
            "test" | "tests" => "*.t.sol",
            "script" | "scripts" => "*.s.sol",
            other => other,
        });
        PathPatterns::new(patterns, &self.root).context("the setting `skip` is invalid")
    }
}

/// Glob patterns for a project's sources. `*` matches slashes too.
pub struct PathPatterns {
    globs: GlobSet,
    root: PathBuf,
}

impl PathPatterns {
    /// A pattern may be for a file's name, for its path from `root`, or for its whole path.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>, root: &Path) -> Result<Self> {
        let globs = patterns.into_iter().map(|it| Glob::new(it.trim_start_matches("./")));
        Ok(Self { globs: GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?, root: root.into() })
    }

    /// Whether any pattern matches a source, whose path starts at the project's root.
    pub fn matches(&self, source: &str) -> bool {
        let path = Path::new(source);
        let forms = [path, &self.root.join(path), path.file_name().unwrap_or_default().as_ref()];
        forms.iter().any(|form| self.globs.is_match(form))
    }
}
