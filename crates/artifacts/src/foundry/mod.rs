//! A Foundry project as a whole: its settings, building it, and all the contracts of its build.

mod artifacts;
mod build;
mod config;

pub use artifacts::{Artifact, read_artifacts};
pub use build::build;
pub use config::{Config, PathPatterns};
