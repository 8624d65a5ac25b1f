//! neow3j's devpack.

/// `io.neow3j.devpack`, to give `javac` as its class path.
pub const DEVPACK: &[u8] = include_bytes!("../../library/built/devpack.jar");
