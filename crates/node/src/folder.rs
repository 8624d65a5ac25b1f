//! What marks a folder or a store as a cluster's. A development node must never write to one.

/// A folder that has this file belongs to a node of a cluster.
pub const CLUSTER_FILE: &str = "cluster.json";

/// The file in which a validator's folder has its private key.
pub const VALIDATOR_KEY_FILE: &str = "validator.key";

/// A store that has this key belongs to a cluster. The value is the digest of the cluster's genesis.
pub(crate) const CLUSTER_DIGEST_KEY: &[u8] = b"nc";
