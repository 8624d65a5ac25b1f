//! What older releases of nccs did otherwise, where a deployed contract's manifest or stored bytes
//! depend on it. A contract is taken to have been built by the nccs of its framework's release.

use crate::Version;

/// The rules of one release.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// Whether sums and products wrap to their type's width.
    pub arithmetic_wraps: bool,
    /// Whether the manifest takes the attributes of the contract's base classes too.
    pub inherits_attributes: bool,
    /// Whether a method is safe because the one that it overrides is.
    pub inherits_safe: bool,
    /// Whether `[ContractSourceCode]` fills in the NEF's source, and not the manifest's `extra`.
    pub source_is_in_nef: bool,
    /// Whether a `bool` field that was never set is the Integer 0, and not a Boolean.
    pub unset_bool_is_zero: bool,
    /// Whether a literal with no char above U+00FF has one byte for each char, and is not UTF-8.
    pub literals_may_be_latin1: bool,
    /// Whether a `byte[]` that is joined to a string can only mean its bytes. `text += bytes` always
    /// does, but from 3.8 `text + bytes` compiles too and joins the type's name. Both have the same CIL.
    pub joins_bytes_to_text: bool,
    pub naming: Naming,
}

/// Where a contract's name comes from, in order of preference. The class's name is the last resort.
#[derive(Clone, Copy)]
pub(super) enum Naming {
    AssemblyThenDisplayName,
    DisplayNameThenAssembly,
    DisplayName,
}

impl Rules {
    pub fn of(release: Version) -> Self {
        let is_before =
            |minor, patch| release.major == 3 && release < Version::new(3, minor, patch);
        Self {
            arithmetic_wraps: !is_before(3, 0),
            inherits_attributes: !is_before(3, 0),
            inherits_safe: !is_before(9, 0),
            source_is_in_nef: is_before(7, 0),
            unset_bool_is_zero: is_before(8, 0),
            literals_may_be_latin1: release >= Version::new(3, 8, 0),
            joins_bytes_to_text: is_before(8, 0),
            naming: match (is_before(3, 0), is_before(6, 2)) {
                (true, _) => Naming::AssemblyThenDisplayName,
                (_, true) => Naming::DisplayNameThenAssembly,
                _ => Naming::DisplayName,
            },
        }
    }
}
