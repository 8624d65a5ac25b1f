//! Reading values from the stack, memory and call data, as text.

use std::cell::Cell;

use alloy_primitives::U256;

use crate::{
    evm::layout::show_low_bytes,
    solidity::{Location, Sources, Type},
    text::hex,
};

/// Limits on what is shown: items of one array, values of one variable, depth of nesting, and bytes of one
/// string.
const MAX_ITEMS: usize = 64;
const MAX_VALUES: usize = 512;
const MAX_DEPTH: usize = 12;
const MAX_TEXT_SIZE: usize = 256;

/// Formats a value as the stack holds it. Its unused bits may be dirty.
pub(super) fn show_word(sources: &Sources, kind: &Type, word: U256) -> String {
    match kind {
        Type::Word(name) if &**name == "bool" => (!word.is_zero()).to_string(),
        Type::Word(name) => {
            let size = Type::size_of_word(name);
            // A `bytesN` is in the high bytes.
            show_low_bytes(
                name,
                size,
                if name.starts_with("bytes") { word >> (256 - 8 * size) } else { word },
            )
        }
        Type::Enum(..) if let Some(name) = sources.enum_member(kind, word.saturating_to()) => {
            format!("{word} ({name})")
        }
        _ => format!("{word:#x}"),
    }
}

/// Reads what references point to. A reference outside the data has no value.
pub(super) struct Reader<'a> {
    sources: &'a Sources,
    data: &'a [u8],
    /// `data` is call data in the ABI's encoding, and not memory.
    is_calldata: bool,
    values: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(sources: &'a Sources, location: Location, data: &'a [u8]) -> Self {
        Self { sources, data, is_calldata: location == Location::Calldata, values: Cell::new(0) }
    }

    /// Memory beyond its end reads as zero, and solc relies on that for empty arrays and for new structs.
    fn bytes(&self, at: usize, length: usize) -> Option<Vec<u8>> {
        let stored = self.data.get(at..).unwrap_or_default();
        let mut bytes = stored[..length.min(stored.len())].to_vec();
        let is_readable = bytes.len() == length || (!self.is_calldata && at < u32::MAX as usize);
        bytes.resize(length, 0);
        is_readable.then_some(bytes)
    }

    fn word(&self, at: usize) -> Option<U256> {
        self.bytes(at, 32).map(|bytes| U256::from_be_slice(&bytes))
    }

    fn number(&self, at: usize) -> Option<usize> {
        u32::try_from(self.word(at)?).ok().map(|number| number as usize)
    }

    /// The bytes that a type takes in the ABI's encoding, or `None` if that varies.
    fn static_size(&self, kind: &Type, depth: usize) -> Option<usize> {
        match kind {
            Type::Bytes | Type::String | Type::Array(_, None) => None,
            Type::Array(item, Some(length)) => self.static_size(item, depth)?.checked_mul(*length),
            Type::Struct(..) if depth > MAX_DEPTH => None,
            Type::Struct(..) => {
                let mut sizes = self
                    .sources
                    .members(kind)
                    .into_iter()
                    .map(|(_, it)| self.static_size(&it, depth + 1));
                sizes.try_fold(0, |all: usize, size| all.checked_add(size?))
            }
            _ => Some(32),
        }
    }

    /// The bytes that a member or an item takes in its struct or array.
    pub(super) fn head_size(&self, kind: &Type) -> usize {
        self.static_size(kind, 0).filter(|_| self.is_calldata).unwrap_or(32)
    }

    /// The member or item at `at`, of a struct or array that starts at `base`.
    pub(super) fn part(&self, kind: &Type, base: usize, at: usize, depth: usize) -> Option<String> {
        let start = match kind {
            // Without a type, it is not known where the later parts are.
            Type::Unknown if self.is_calldata => return None,
            Type::Word(_)
            | Type::Enum(..)
            | Type::Function { .. }
            | Type::Unknown
            | Type::Mapping(..) => {
                self.values.set(self.values.get() + 1);
                return Some(show_word(self.sources, kind, self.word(at)?));
            }
            _ if !self.is_calldata => self.number(at)?,
            _ if self.static_size(kind, 0).is_some() => at,
            _ => base.checked_add(self.number(at)?)?,
        };
        self.referenced(kind, start, depth + 1)
    }

    /// The struct, array or string that starts at `at`. One of dynamic length starts with that.
    pub(super) fn referenced(&self, kind: &Type, at: usize, depth: usize) -> Option<String> {
        if depth > MAX_DEPTH || self.values.replace(self.values.get() + 1) > MAX_VALUES {
            return Some("…".to_owned());
        }
        match kind {
            Type::Array(_, Some(length)) => self.sequence(kind, at, *length, depth),
            Type::Array(..) | Type::Bytes | Type::String => {
                self.sequence(kind, at.checked_add(32)?, self.number(at)?, depth)
            }
            Type::Struct(..) => {
                let mut next = at;
                let mut shown = Vec::new();
                for (member, kind) in self.sources.members(kind) {
                    shown.push(format!("{}: {}", member.name, self.part(&kind, at, next, depth)?));
                    next = next.checked_add(self.head_size(&kind))?;
                }
                Some(format!("{{{}}}", shown.join(", ")))
            }
            _ => None,
        }
    }

    /// The array or string of this length whose contents start at `at`.
    pub(super) fn sequence(
        &self,
        kind: &Type,
        at: usize,
        length: usize,
        depth: usize,
    ) -> Option<String> {
        if let Type::Array(item, _) = kind {
            let size = self.head_size(item);
            let part = |index: usize| {
                self.part(item, at, at.checked_add(index.checked_mul(size)?)?, depth)
            };
            let mut shown = (0..length.min(MAX_ITEMS)).map(part).collect::<Option<Vec<_>>>()?;
            shown.extend((length > MAX_ITEMS).then(|| format!("… {} more", length - MAX_ITEMS)));
            return Some(format!("[{}]", shown.join(", ")));
        }
        let bytes = self.bytes(at, length.min(MAX_TEXT_SIZE))?;
        let text = if *kind == Type::String {
            format!("{:?}", String::from_utf8_lossy(&bytes))
        } else {
            hex(&bytes)
        };
        Some(if bytes.len() < length { format!("{text}… ({length} bytes)") } else { text })
    }
}
