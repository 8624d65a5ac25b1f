//! Run, deploy, call and debug contracts on the EVM and NeoVM. This is the library behind the `pila`
//! command.
//!
//! Each operation takes a request, whose fields are the command's flags, and returns a [`Report`] or a
//! debugging [`Session`]. Nothing is printed: warnings are collected in [`Notices`].
//!
//! - A [`PreparedRun`] runs code once, in a sandbox: a chain that is made for that run and then dropped.
//! - A [`Client`] deploys and calls contracts on a chain that is kept: in memory, in a data folder, or
//!   behind a node's URL.
//! - A [`DebugRequest`] opens either kind of run in the debugger.
//! - A [`Simulator`](simulator::Simulator) and a [`NeoTestChain`] are chains in memory, for programs that pass values
//!   and not text. The Python package is built on them.
//!
//! A contract's failure is a report. An `Err` means that there is no result, as for a file that cannot be
//! read. Error messages name the fields of a request by their flags.
//!
//! ```
//! use pila_sdk::{Code, Notices, PreparedRun, RunRequest, Vm};
//!
//! let code = Code { vm: Some(Vm::N3), ..Code::new("PUSH3 PUSH4 ADD") };
//! let report = PreparedRun::new(&RunRequest::new(code), &Notices::default())?.run()?;
//! assert_eq!(report.returned().as_deref(), Some("7"));
//! # Ok::<(), pila_sdk::Error>(())
//! ```

mod accounts;
mod client;
mod coverage;
mod debug;
pub mod folder;
pub mod import;
mod launch;
pub mod neo;
pub mod report;
mod request;
mod sandbox;
pub mod simulator;

pub use accounts::development_account;
pub use alloy_primitives::{Address, U256};
pub use anyhow::Error;
pub use client::test_chain::{NeoEvent, NeoOutcome, NeoTestChain};
pub use client::{Client, ClientOptions, Deployment, Edit, KeySource};
pub use coverage::NodeCoverage;
pub use debug::{DebugRequest, debug_assembly};
pub use pila_artifacts::{Code, CompilerError, Notice, Notices};
pub use pila_debug::{
    Breakpoint, CallNode, Direction, Frame, Location, Row, Scope, Session, Snapshot, StepKind,
    Stop, Vm,
};
pub use pila_node::stoppable;
pub use report::Report;
pub use request::{CallRequest, DeployRequest, RunRequest, TransactionOptions};
pub use sandbox::{
    PreparedRun, RunOptions, RunTracer,
    outline::{call_tree, source_stack_trace},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sdk.md")]
struct Manual;
