//! The arguments of `pila test`.

use std::path::PathBuf;

use alloy_primitives::U256;
use clap::{ArgAction, Args};
use pila_ethereum::parse;
use pila_test::{Filter, Options};

#[derive(Args)]
pub(crate) struct TestArgs {
    /// Only the tests in this file, or in those that match this glob pattern
    #[arg(conflicts_with = "match_path")]
    path: Option<String>,

    /// Only tests whose names match
    #[arg(long, visible_alias = "mt", value_name = "REGEX", help_heading = "Which tests")]
    match_test: Option<String>,

    /// No tests whose names match
    #[arg(long, visible_alias = "nmt", value_name = "REGEX", help_heading = "Which tests")]
    no_match_test: Option<String>,

    /// Only contracts whose names match
    #[arg(long, visible_alias = "mc", value_name = "REGEX", help_heading = "Which tests")]
    match_contract: Option<String>,

    /// No contracts whose names match
    #[arg(long, visible_alias = "nmc", value_name = "REGEX", help_heading = "Which tests")]
    no_match_contract: Option<String>,

    /// Only sources whose paths match
    #[arg(long, visible_alias = "mp", value_name = "GLOB", help_heading = "Which tests")]
    match_path: Option<String>,

    /// No sources whose paths match
    #[arg(long, visible_alias = "nmp", value_name = "GLOB", help_heading = "Which tests")]
    no_match_path: Option<String>,

    /// List the tests, and run none
    #[arg(long, short, conflicts_with_all = ["one", "junit", "coverage", "gas_report"], help_heading = "Which tests")]
    pub list: bool,

    /// A folder in the project [default: the current one]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath, help_heading = "The build")]
    root: Option<PathBuf>,

    /// Use the artifacts as they are
    #[arg(long, help_heading = "The build")]
    no_build: bool,

    /// A version of solc, or the path of one
    #[arg(
        long = "use",
        value_name = "SOLC",
        conflicts_with = "no_build",
        help_heading = "The build"
    )]
    solc: Option<String>,

    /// The number of threads [default: one for each core]
    #[arg(long, short = 'j', visible_alias = "jobs", value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024), help_heading = "Running")]
    threads: Option<u16>,

    /// The runs of each fuzz test [default: 256]
    #[arg(long, value_name = "N", value_parser = parse::number::<u32>, help_heading = "Running")]
    fuzz_runs: Option<u32>,

    /// The seed of all random choices [default: a new one]
    #[arg(long, value_name = "SEED", value_parser = parse::number::<U256>, help_heading = "Running")]
    fuzz_seed: Option<U256>,

    /// Start every test from this node's chain; a URL, or a name in the project's rpc_endpoints
    #[arg(long, short, visible_alias = "rpc-url", value_name = "URL", help_heading = "Running")]
    fork_url: Option<String>,

    /// The block of that chain [default: the latest]
    #[arg(long, value_name = "N", value_parser = parse::number::<u64>, help_heading = "Running")]
    fork_block_number: Option<u64>,

    /// Let tests run programs
    #[arg(long, help_heading = "Running")]
    ffi: bool,

    /// Price each call that a test makes as a transaction of its own
    #[arg(long, help_heading = "Running")]
    isolate: bool,

    /// -vv shows logs, -vvv also the calls of tests that fail, and -vvvv those of all tests
    #[arg(short, long = "verbosity", action = ArgAction::Count, help_heading = "Output")]
    verbosity: u8,

    /// Print one JSON object, in forge's shape
    #[arg(long, help_heading = "Output")]
    pub json: bool,

    /// Print JUnit's XML
    #[arg(long, conflicts_with_all = ["json", "one", "gas_report"], help_heading = "Output")]
    pub junit: bool,

    /// Show the gas of each function of the contracts under test; implies --isolate
    #[arg(long, conflicts_with = "one", help_heading = "Output")]
    pub gas_report: bool,

    /// Show the coverage of the project's sources, and write it as LCOV [default: lcov.info in the project]
    #[arg(
        long,
        value_name = "FILE",
        require_equals = true,
        conflicts_with = "one",
        help_heading = "Output"
    )]
    pub coverage: Option<Option<PathBuf>>,

    /// Open a test in the debugger, at its failure: testName, or Contract.testName
    #[arg(long, value_name = "NAME", group = "one", help_heading = "One test")]
    pub debug: Option<String>,

    /// Show where a test's gas goes
    #[arg(long, value_name = "NAME", group = "one", help_heading = "One test")]
    pub profile: Option<String>,

    /// With --debug: run to a breakpoint, in place of the failure; repeatable
    #[arg(
        long = "break",
        short,
        value_name = "WHERE",
        requires = "debug",
        help_heading = "One test"
    )]
    pub breakpoints: Vec<String>,

    /// With --debug: start at this step
    #[arg(long, value_name = "N", requires = "debug", help_heading = "One test")]
    pub step: Option<u64>,

    /// With --debug: serve a page on loopback, in place of the terminal's screen
    #[arg(long, requires = "debug", conflicts_with = "json", help_heading = "One test")]
    pub web: bool,

    /// The page's port [default: any free one]
    #[arg(long, requires = "web", help_heading = "One test")]
    pub port: Option<u16>,

    /// With --profile: write a flame graph to this file
    #[arg(long, value_name = "FILE", requires = "profile", help_heading = "One test")]
    pub svg: Option<PathBuf>,

    /// With --profile: the rows of each table
    #[arg(long, value_name = "N", default_value_t = 15, help_heading = "One test")]
    pub top: usize,
}

impl TestArgs {
    pub(crate) fn options(&self) -> Options {
        Options {
            root: self.root.clone(),
            no_build: self.no_build,
            solc: self.solc.clone(),
            threads: self.threads.map(usize::from),
            verbosity: self.verbosity,
            fuzz_runs: self.fuzz_runs,
            fuzz_seed: self.fuzz_seed,
            fork_url: self.fork_url.clone(),
            fork_block_number: self.fork_block_number,
            ffi: self.ffi,
            isolate: self.isolate,
            gas_report: self.gas_report,
            coverage: self.coverage.is_some(),
        }
    }

    pub(crate) fn filter(&self) -> Filter {
        Filter {
            match_test: self.match_test.clone(),
            no_match_test: self.no_match_test.clone(),
            match_contract: self.match_contract.clone(),
            no_match_contract: self.no_match_contract.clone(),
            match_path: self.match_path.clone().or(self.path.clone()),
            no_match_path: self.no_match_path.clone(),
            name: self.debug.clone().or(self.profile.clone()),
        }
    }
}
