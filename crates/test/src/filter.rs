//! Choosing the tests to run.

use anyhow::{Context, Result, anyhow};
use pila_artifacts::foundry::{Artifact, Config, PathPatterns};
use regex::Regex;

/// Which tests to run. What it leaves unset comes from the project's settings of the same names.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Filter {
    /// A regular expression for a test's name or its signature.
    pub match_test: Option<String>,
    pub no_match_test: Option<String>,
    /// A regular expression for a contract's name.
    pub match_contract: Option<String>,
    pub no_match_contract: Option<String>,
    /// A glob pattern for a source's path.
    pub match_path: Option<String>,
    pub no_match_path: Option<String>,
    /// One test, exactly: by its name or its signature, perhaps after its contract's name and a dot.
    pub name: Option<String>,
}

/// The pattern that must match, and the one that must not.
struct Patterns<T>([Option<T>; 2]);

impl<T> Patterns<T> {
    fn new(
        config: &Config,
        subject: &str,
        given: [&Option<String>; 2],
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Self> {
        let one = |given: &Option<String>, key: String| {
            let text = given.as_deref().or(config.text(&key));
            text.map(&parse).transpose().with_context(|| format!("--{}", key.replace('_', "-")))
        };
        Ok(Self([
            one(given[0], format!("match_{subject}"))?,
            one(given[1], format!("no_match_{subject}"))?,
        ]))
    }

    fn allow(&self, matches: impl Fn(&T) -> bool) -> bool {
        let [wanted, unwanted] = self.0.each_ref().map(|it| it.as_ref().map(&matches));
        wanted != Some(false) && unwanted != Some(true)
    }
}

pub(crate) struct Matcher {
    tests: Patterns<Regex>,
    contracts: Patterns<Regex>,
    paths: Patterns<PathPatterns>,
    name: Option<String>,
}

impl Matcher {
    pub(crate) fn new(filter: &Filter, config: &Config) -> Result<Self> {
        let regex = |text: &str| {
            // The error's other lines repeat the pattern, with a mark below it.
            Regex::new(text).map_err(|it| {
                anyhow!(
                    "{}",
                    it.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
                )
            })
        };
        let glob = |text: &str| PathPatterns::new([text], &config.root);
        let contracts = [&filter.match_contract, &filter.no_match_contract];
        Ok(Self {
            tests: Patterns::new(
                config,
                "test",
                [&filter.match_test, &filter.no_match_test],
                regex,
            )?,
            contracts: Patterns::new(config, "contract", contracts, regex)?,
            paths: Patterns::new(
                config,
                "path",
                [&filter.match_path, &filter.no_match_path],
                glob,
            )?,
            name: filter.name.as_ref().map(|name| name.replace("::", ".")),
        })
    }

    pub(crate) fn allows_contract(&self, contract: &Artifact) -> bool {
        self.contracts.allow(|it| it.is_match(&contract.name))
            && self.paths.allow(|it| it.matches(&contract.source))
    }

    pub(crate) fn allows_test(&self, contract: &Artifact, signature: &str) -> bool {
        let forms = [signature, signature.split('(').next().unwrap_or_default()];
        let is_named = |name: &String| {
            let (owner, test) = name.rsplit_once('.').unwrap_or((&contract.name, name));
            (owner == contract.name || owner == contract.id()) && forms.contains(&test)
        };
        self.tests.allow(|it| forms.iter().any(|form| it.is_match(form)))
            && self.name.as_ref().is_none_or(is_named)
    }
}
