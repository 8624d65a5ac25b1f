//! A transport for libp2p that looks names up with the operating system's resolver.
//!
//! Malachite always builds its network with `libp2p-dns`. The published crate parses `/etc/resolv.conf`
//! as it starts, and fails if that file is missing or names no server, even when every peer has an IP
//! address. The workspace patches that crate with this one, which asks the system only when it dials a
//! name. It has no more of that crate's API than libp2p needs in order to compile.

/// There is nothing to configure, as the system's own settings apply.
#[derive(Clone, Debug, Default)]
pub struct ResolverConfig;

/// See [`ResolverConfig`].
#[derive(Clone, Debug, Default)]
pub struct ResolverOpts;

pub mod tokio;
