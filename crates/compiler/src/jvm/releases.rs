//! The releases of neow3j's devpack.
//!
//! The library has the members of all releases, and its annotations `@Since` and `@Before` say which
//! have each. `javac` is shown only those of one release. The compiler sees all, since the library's
//! members use each other across releases.

use std::collections::BTreeSet;

use cafebabe::{ClassFile, MethodAccessFlags, MethodInfo, attributes::AttributeInfo};
use itertools::Itertools;

use super::{
    annotations::{Annotated, text},
    jars, prevalidate,
};
use crate::{
    Version,
    error::{Error, Result, fail},
    library,
};

const fn release(minor: u16, patch: u16) -> Version {
    Version::new(3, minor, patch)
}

/// The releases of the devpack that pila knows, oldest first.
#[rustfmt::skip]
pub const DEVPACK_RELEASES: [Version; 24] = [
    release(14, 0), release(14, 1), release(15, 0), release(16, 0), release(17, 0), release(17, 1),
    release(18, 0), release(18, 1), release(19, 0), release(19, 1), release(19, 2), release(19, 3),
    release(20, 0), release(20, 1), release(20, 2), release(21, 0), release(21, 1), release(21, 2),
    release(22, 0), release(22, 1), release(23, 0), release(24, 0), release(24, 1), release(24, 2),
];

const NEWEST: Version = DEVPACK_RELEASES[DEVPACK_RELEASES.len() - 1];

// The first release with each change that the library's annotations cannot express.

/// Until then the constructors of hashes and keys asserted their sizes.
pub(super) const UNCHECKED_HASHES: Version = release(15, 0);
/// Until then a failed `assert` threw, and could be caught.
pub(super) const ASSERT_ABORTS: Version = release(17, 0);
/// Until then the methods of other contracts were static.
const CONTRACT_OBJECTS: Version = release(18, 0);
/// Until then a boxed `true` or `false` was the Integer 1 or 0.
pub(super) const BOOLEAN_CONSTANTS: Version = release(21, 0);
/// Until then the manifest had the events in the order of a `HashMap`.
pub(super) const ORDERED_EVENTS: Version = release(23, 0);
/// Until then the devpack called tokens with all call flags.
pub(super) const READ_ONLY_CALLS: Version = release(24, 0);

/// The release that `version` names. By default it is the newest.
pub(super) fn known(version: Option<Version>) -> Result<Version> {
    let version = version.unwrap_or(NEWEST);
    if !DEVPACK_RELEASES.contains(&version) {
        fail!(
            "pila does not know release {version} of neow3j's devpack; it knows {}",
            DEVPACK_RELEASES.iter().join(", ")
        );
    }
    Ok(version)
}

fn is_in(attributes: &Vec<AttributeInfo<'_>>, version: Version) -> bool {
    let bound = |name| attributes.annotation_text(name)?.parse::<Version>().ok();
    bound("Since").is_none_or(|first| version >= first)
        && bound("Before").is_none_or(|end| version < end)
}

/// The name that a method has in `version`, if that is not the one that it is declared with.
fn old_name(method: &MethodInfo<'_>, version: Version) -> Option<String> {
    let name = text(method.attributes.annotations("Before").first()?, "name");
    (!name.is_empty() && is_in(&method.attributes, version)).then_some(name)
}

/// Gives a library class's methods the names that they have in `version`. A renamed method comes
/// first, so that it is found instead of the one that it replaces.
pub(super) fn rename_methods(class: &mut ClassFile<'_>, version: Version) {
    for index in 0..class.methods.len() {
        if let Some(name) = old_name(&class.methods[index], version) {
            class.methods[index].name = name.into();
            class.methods[..=index].rotate_right(1);
        }
    }
}

/// The descriptor under which the library has a method that a class built against an older devpack
/// calls. Later releases widened some parameters, which changed nothing in sources.
pub(super) fn widened(name: &str, descriptor: &str) -> Option<String> {
    let (params, result) = descriptor.split_once(')')?;
    let mut params = params.to_owned();
    for narrow in ["ByteString", "Hash160", "Hash256", "ECPoint"] {
        params = params.replace(&format!("/{narrow};"), "/ByteStringType;");
    }
    if let ("find", Some(others)) = (name, params.strip_suffix('B')) {
        params = format!("{others}I");
    }
    Some(format!("{params}){result}")).filter(|it| it != descriptor)
}

/// One release of the devpack, as `javac` is to see it.
pub struct Devpack {
    /// The jar for the class path.
    pub jar: Vec<u8>,
    /// The simple names of its classes and members that some later release removed or changed.
    pub outdated_names: BTreeSet<String>,
}

impl Devpack {
    /// The devpack of this release. An unknown one is an error.
    pub fn of(version: Version) -> Result<Self, Error> {
        let version = known(Some(version))?;
        let mut outdated_names = BTreeSet::new();
        let mut classes = Vec::new();
        for (path, bytes) in jars::unpack(library::DEVPACK)?.classes {
            if path.starts_with("io/")
                && let Some(bytes) = restrict(&bytes, version, &mut outdated_names)?
            {
                classes.push((path, bytes));
            }
        }
        Ok(Self { jar: jars::jar(&classes, &[])?, outdated_names })
    }
}

/// The class file as it is in `version`, if that has it. Members are hidden by marking them as
/// synthetic, which `javac` ignores, so the file keeps its size and is patched in place.
fn restrict(
    original: &[u8],
    version: Version,
    outdated: &mut BTreeSet<String>,
) -> Result<Option<Vec<u8>>> {
    let class = cafebabe::parse_class(original).map_err(Error::damaged)?;
    if !is_in(&class.attributes, version) {
        return Ok(None);
    }
    if !is_in(&class.attributes, NEWEST) {
        outdated.extend(class.this_class.rsplit('/').next().map(String::from));
    }
    let layout = prevalidate::Layout::of(original)?;
    let (field_offsets, method_offsets) = layout.members.split_at(class.fields.len());
    let mut bytes = original.to_vec();
    let mut add_flags = |at: usize, flags: MethodAccessFlags| {
        bytes[at..at + 2].iter_mut().zip(flags.bits().to_be_bytes()).for_each(|it| *it.0 |= it.1);
    };
    for (field, &at) in class.fields.iter().zip(field_offsets) {
        if !is_in(&field.attributes, version) {
            add_flags(at, MethodAccessFlags::SYNTHETIC);
        }
    }
    let mut renamed = Vec::new();
    let wraps_contract = class.this_class.starts_with("io/neow3j/devpack/contracts/");
    for (method, &at) in class.methods.iter().zip(method_offsets) {
        let is_replaced = class.methods.iter().any(|other| {
            other.descriptor.parameters == method.descriptor.parameters
                && old_name(other, version).is_some_and(|name| name == method.name)
        });
        if is_replaced || !is_in(&method.attributes, version) {
            add_flags(at, MethodAccessFlags::SYNTHETIC);
            continue;
        }
        let is_static = wraps_contract
            && version < CONTRACT_OBJECTS
            && method.access_flags.contains(MethodAccessFlags::NATIVE);
        if is_static {
            add_flags(at, MethodAccessFlags::STATIC);
        }
        let name = old_name(method, version);
        renamed.extend(name.as_ref().and_then(|name| Some((at, layout.index_of_text(name)?))));
        if is_static || !is_in(&method.attributes, NEWEST) {
            outdated.insert(name.unwrap_or_else(|| method.name.to_string()));
        }
    }
    for (at, name_index) in renamed {
        bytes[at + 2..at + 4].copy_from_slice(&name_index.to_be_bytes());
    }
    Ok(Some(bytes))
}
