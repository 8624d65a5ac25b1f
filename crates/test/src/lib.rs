//! Runs a Foundry project's unit, fuzz and invariant tests. This is the library behind `pila test`.
//!
//! A [`Project`] is opened once, and then [runs](Project::run) the tests that a [`Filter`] selects. Each test
//! contract is a suite. It is deployed and set up once, and each of its tests starts from that state.
//! A [`TestResult`] can be [opened in the debugger](Project::debug).
//!
//! Cheatcodes are a [`CallHook`](pila_evm::CallHook). Nothing watches single instructions, so tests run on the
//! EVM's register tier.
//!
//! ```no_run
//! use pila_test::{Filter, Notices, Options, Project, Status};
//!
//! let project = Project::open(&Options::default(), &Notices::default())?;
//! for suite in project.run(&Filter::default(), |_| {})? {
//!     for test in suite.tests.iter().filter(|test| test.status == Status::Failure) {
//!         println!("{} {}: {:?}", suite.id, test.signature, test.reason);
//!     }
//! }
//! # Ok::<(), anyhow::Error>(())
//! ```

mod cheatcodes;
mod contracts;
mod coverage;
mod debug;
mod executor;
mod filter;
mod forks;
mod fuzz;
mod gas_report;
mod gas_snapshots;
mod logs;
mod project;
mod reasons;
mod results;
mod settings;
mod sources;
mod state;
mod suite;

pub use cheatcodes::signatures as cheatcode_signatures;
pub use filter::Filter;
pub use gas_report::{ContractGas, GasStats};
pub use logs::describe as describe_log;
pub use pila_artifacts::Notices;
pub use project::{Options, Project};
pub use results::{CallMetrics, Counterexample, Kind, ShownCall, Status, SuiteResult, TestResult};
