//! Which rules hold for a block.

mod fees;
mod signatures;
mod spec;
mod upgrade;
mod work;

pub use fees::BlobSchedule;
pub use spec::{Development, Spec};
pub use upgrade::{BlockRules, UnknownUpgrade, Upgrade};
