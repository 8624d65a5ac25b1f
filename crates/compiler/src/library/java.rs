//! neow3j's devpack.

pub use crate::jvm::{
    contract::MANIFEST_ANNOTATIONS,
    jars::jar,
    releases::{DEVPACK_RELEASES, Devpack},
};

/// `io.neow3j.devpack` with the members of all its releases. [`Devpack`] has those of one.
pub const DEVPACK: &[u8] = include_bytes!("../../library/built/devpack.jar");
