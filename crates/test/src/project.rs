//! A Foundry project: its settings, its build, and running its tests on all cores.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use alloy_primitives::U256;
use anyhow::{Context, Result, bail};
use itertools::Itertools;
use parking_lot::RwLock;
use pila_artifacts::{
    Notices,
    files::read_text,
    foundry::{self, Config},
};
use pila_debug::{Session, coverage::Coverage};
use rayon::prelude::*;

use crate::{
    ContractGas, Filter, SuiteResult, TestResult,
    cheatcodes::endpoint_url,
    contracts::Contracts,
    coverage::SharedCoverage,
    filter::Matcher,
    forks::{Fork, Forks},
    gas_report::GasReport,
    gas_snapshots,
    sources::{self, Literals},
    suite::Suite,
};

/// How to run a project's tests. The fields are the flags of `pila test`, and override `foundry.toml`.
#[derive(Clone, Default)]
pub struct Options {
    /// A folder in the project; by default the current one.
    pub root: Option<PathBuf>,
    /// Use the artifacts as they are.
    pub no_build: bool,
    /// A version of solc, or the path of one.
    pub solc: Option<String>,
    /// The number of threads; by default one for each core.
    pub threads: Option<usize>,
    /// From 2 on, results have their logs.
    pub verbosity: u8,
    /// The runs of each fuzz test that has no inline setting for them.
    pub fuzz_runs: Option<u32>,
    /// The seed of all random choices; by default a new one.
    pub fuzz_seed: Option<U256>,
    /// A node, or a name in `[rpc_endpoints]`, whose chain all tests start from.
    pub fork_url: Option<String>,
    /// The block of that chain; by default the latest.
    pub fork_block_number: Option<u64>,
    /// Let tests run programs.
    pub ffi: bool,
    /// Price each call that a test makes as a transaction of its own.
    pub isolate: bool,
    /// Collect [`Project::gas_report`]. This implies `isolate`.
    pub gas_report: bool,
    /// Collect [`Project::with_coverage`].
    pub coverage: bool,
}

/// What all of a project's tests share.
pub(crate) struct Resources {
    pub config: Config,
    pub contracts: Contracts,
    pub seed: U256,
    pub keeps_logs: bool,
    /// The environment as tests see it. `vm.setEnv` changes it for all of them, and not for this process.
    pub variables: RwLock<BTreeMap<String, String>>,
    pub forks: Forks,
    /// The chain that all tests start from.
    pub first_fork: Option<Arc<Fork>>,
    pub coverage: Option<SharedCoverage>,
    pub gas_report: Option<GasReport>,
    pub notices: Notices,
    /// The project's own sources, without those of its dependencies.
    literals: HashMap<String, OnceLock<Literals>>,
    structs: OnceLock<Vec<Vec<String>>>,
}

impl Resources {
    /// The text of a source; empty if it cannot be read, as the tests can run without it.
    pub(crate) fn source(&self, path: &str) -> String {
        read_text(&self.config.root.join(path)).unwrap_or_default()
    }

    /// `None` for a dependency's source.
    pub(crate) fn literals(&self, path: &str) -> Option<&Literals> {
        Some(self.literals.get(path)?.get_or_init(|| Literals::of(&self.source(path))))
    }

    /// The names of the fields of every struct in the build.
    pub(crate) fn structs(&self) -> &[Vec<String>] {
        self.structs.get_or_init(|| {
            let paths: BTreeSet<_> =
                self.contracts.all.iter().flat_map(|it| &it.artifact.sources).collect();
            paths.into_iter().flat_map(|path| sources::struct_fields(&self.source(path))).collect()
        })
    }
}

/// A project that is built, and whose tests can be run.
pub struct Project {
    resources: Arc<Resources>,
    threads: rayon::ThreadPool,
    verbosity: u8,
}

impl Project {
    /// Reads the project's settings, brings its build up to date, and reads that.
    pub fn open(options: &Options, notices: &Notices) -> Result<Self> {
        let mut config = Config::around(options.root.as_deref().unwrap_or(".".as_ref()))?;
        if !config.profiles.contains(&config.profile) {
            notices.warn(format!(
                "The project has no profile {}, so the default one is used.",
                config.profile
            ));
        }
        if config.has_bad_dotenv {
            notices.warn(
                "Some lines of .env are left out, as they are not of the form NAME=VALUE."
                    .to_owned(),
            );
        }
        options.fuzz_runs.inspect(|&runs| config.set("fuzz.runs", runs));
        for (key, is_on) in
            [("ffi", options.ffi), ("isolate", options.isolate || options.gas_report)]
        {
            if is_on {
                config.set(key, true);
            }
        }
        // A mistake in the settings is named before a build that may take minutes.
        crate::settings::Settings::read(&config, None)?;
        if !options.no_build {
            foundry::build(&config, options.solc.as_deref(), notices)?;
        }

        let count = options.threads.or(config.number("threads")?).unwrap_or(0);
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(8 << 20).build()?;
        let contracts =
            Contracts::new(threads.install(|| foundry::read_artifacts(&config, notices))?)?;
        let is_cached = config.switch("no_storage_caching")? != Some(true);
        let forks =
            Forks::new(is_cached.then(|| config.folder("cache_path", "cache").join("pila/forks")));
        let first_fork = options.fork_url.as_deref().or(config.text("eth_rpc_url")).map(|name| {
            let block = options.fork_block_number.or(config.number("fork_block_number")?);
            forks
                .open(&endpoint_url(&config, &config.variables, name)?, block)
                .context("--fork-url")
        });

        let folders = config.source_folders();
        let sources = contracts.all.iter().flat_map(|it| &it.artifact.sources).unique();
        let own = sources
            .filter(|it| folders.iter().any(|folder| config.root.join(it).starts_with(folder)));
        let seed = options.fuzz_seed.or(config.number("fuzz.seed")?);
        let verbosity = options.verbosity.max(config.number("verbosity")?.unwrap_or(0));
        let resources = Resources {
            seed: seed.unwrap_or_else(|| U256::from(fastrand::u32(..))),
            keeps_logs: verbosity >= 2,
            variables: RwLock::new(config.variables.clone()),
            first_fork: first_fork.transpose()?,
            forks,
            coverage: options.coverage.then(|| SharedCoverage::new(&config, &contracts, notices)),
            gas_report: options.gas_report.then(|| GasReport::new(&config, &contracts)),
            notices: notices.clone(),
            literals: own.map(|path| (path.clone(), OnceLock::new())).collect(),
            structs: OnceLock::new(),
            config,
            contracts,
        };
        Ok(Self { resources: Arc::new(resources), threads, verbosity })
    }

    /// The folder that has `foundry.toml`.
    pub fn root(&self) -> &std::path::Path {
        &self.resources.config.root
    }

    /// The seed that repeats this run.
    pub fn seed(&self) -> U256 {
        self.resources.seed
    }

    /// The verbosity of the options or of the project's settings, whichever is higher.
    pub fn verbosity(&self) -> u8 {
        self.verbosity
    }

    /// The suites that have tests which `filter` selects, by their ids.
    fn suites(&self, filter: &Filter) -> Result<Vec<Suite>> {
        let Resources { config, contracts, .. } = &*self.resources;
        let matcher = Matcher::new(filter, config)?;
        let skipped = config.skipped()?;
        let folders = config.source_folders();
        // The folder of artifacts may also have what another profile has built.
        let is_entry = |source: &str| {
            !skipped.matches(source)
                && folders.iter().any(|it| config.root.join(source).starts_with(it))
        };
        let artifacts = || contracts.all.iter().map(|it| &it.artifact);
        let built: BTreeSet<_> =
            artifacts().filter(|it| is_entry(&it.source)).flat_map(|it| &it.sources).collect();
        // A dependency's tests are not the project's, even if it imports them.
        let libs = config.list("libs").unwrap_or(vec!["lib"]);
        let is_dependency = |source: &str| {
            let path = config.root.join(source);
            !is_entry(source) && libs.iter().any(|it| path.starts_with(config.root.join(it)))
        };
        let candidates: BTreeMap<_, _> = artifacts()
            .enumerate()
            .filter(|(_, it)| {
                it.has_code() && built.contains(&it.source) && matcher.allows_contract(it)
            })
            .filter(|(_, it)| !is_dependency(&it.source))
            .map(|(index, it)| (it.id(), index))
            .collect();
        let suites = candidates
            .into_par_iter()
            .map(|(_, index)| Suite::new(&self.resources, index, &matcher));
        self.threads.install(|| suites.filter_map(Result::transpose).collect())
    }

    /// The signatures of the tests that `filter` selects, by the ids of their contracts.
    pub fn list(&self, filter: &Filter) -> Result<Vec<(String, Vec<String>)>> {
        Ok(self
            .suites(filter)?
            .iter()
            .map(|suite| (suite.id(), suite.signatures().collect()))
            .collect())
    }

    /// Runs the tests that `filter` selects. `on_suite` gets each suite as it ends, on any thread.
    pub fn run(
        &self,
        filter: &Filter,
        on_suite: impl Fn(&SuiteResult) + Sync,
    ) -> Result<Vec<SuiteResult>> {
        let suites = self.suites(filter)?;
        let run = |suite: &Suite| {
            let result = suite.run();
            on_suite(&result);
            result
        };
        let results = self.threads.install(|| suites.par_iter().with_max_len(1).map(run).collect());
        self.resources.forks.sync()?;
        Ok(results)
    }

    /// Runs the one test that `filter` selects. It is an error if that is none, or several.
    pub fn run_one(&self, filter: &Filter) -> Result<TestResult> {
        let listed = self.list(filter)?;
        let names = listed.iter().flat_map(|(id, tests)| {
            let name = id.rsplit(':').next().unwrap_or_default();
            let is_unique =
                listed.iter().filter(|it| it.0.ends_with(&format!(":{name}"))).count() == 1;
            tests.iter().map(move |test| format!("{}.{test}", if is_unique { name } else { id }))
        });
        let names: Vec<_> = names.collect();
        if names.len() > 1 {
            bail!("several tests match; name one of: {}", names.iter().take(20).join(", "));
        }
        let result = self.run(filter, |_| {})?.pop().and_then(|mut suite| suite.tests.pop());
        result
            .with_context(|| format!("no test is named {}", filter.name.as_deref().unwrap_or("so")))
    }

    /// Writes the files of the tests' gas snapshots. If the project has `gas_snapshot_check`, and some values have
    /// changed, it returns a line on each and writes nothing.
    pub fn update_gas_snapshots(&self, suites: &[SuiteResult]) -> Result<Vec<String>> {
        gas_snapshots::update(&self.resources.config, suites)
    }

    /// A session on a test's run, before its first step. That run is the counterexample, or else the first. Of an
    /// invariant's calls it is the one that failed.
    pub fn replay(&self, test: &TestResult) -> Result<Session> {
        replay_of(test)?.session()
    }

    /// [`Self::replay`], at the failure if there is one.
    pub fn debug(&self, test: &TestResult) -> Result<Session> {
        replay_of(test)?.session_at_failure()
    }

    /// With [`Options::gas_report`]: the gas of the calls so far, by the id of each contract.
    pub fn gas_report(&self) -> BTreeMap<String, ContractGas> {
        let Resources { gas_report, contracts, .. } = &*self.resources;
        gas_report.as_ref().map(|it| it.by_contract(contracts)).unwrap_or_default()
    }

    /// With [`Options::coverage`]: reads the coverage of the tests so far.
    pub fn with_coverage<T>(&self, read: impl FnOnce(&Coverage) -> T) -> Option<T> {
        self.resources.coverage.as_ref().map(|it| read(&it.get()))
    }
}

fn replay_of(test: &TestResult) -> Result<&crate::debug::Replay> {
    let reason = test.reason.as_deref().unwrap_or("it made no call");
    test.replay.as_ref().with_context(|| format!("{} has no run to show: {reason}", test.signature))
}
