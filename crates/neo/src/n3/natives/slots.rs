//! Typed access to a native contract's storage, which holds integers and serialized items.

use std::ops::Deref;

use num_bigint::BigInt;

use crate::{
    Value,
    n3::{
        engine::Done,
        keys,
        serialization::{MAX_ITEM_SIZE, deserialize, serialize},
    },
    storage::Storage,
    value::{integer_bytes, integer_from_bytes},
};

/// A contract's id and a one-byte prefix, which together name a group of keys.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub i32, pub u8);

impl Slot {
    pub(super) fn key(self, rest: &[u8]) -> Vec<u8> {
        keys::with_prefix(self.0, self.1, rest)
    }

    fn key_to_read(self, rest: &[u8]) -> impl Deref<Target = [u8]> + use<> {
        keys::to_read(self.0, [&[self.1], rest])
    }

    /// The part of a key that follows the prefix.
    pub(super) fn rest(key: &[u8]) -> &[u8] {
        &key[size_of::<i32>() + 1..]
    }

    /// Reads an integer. A missing key is zero.
    pub(super) fn integer(self, storage: &Storage, rest: &[u8]) -> BigInt {
        storage.read(&self.key_to_read(rest), integer_from_bytes).unwrap_or_default()
    }

    /// Reads a setting, which its setter keeps within 64 bits.
    pub(super) fn number(self, storage: &Storage) -> u64 {
        self.integer(storage, &[]).try_into().unwrap_or(u64::MAX)
    }

    pub(super) fn set_integer(self, storage: &mut Storage, rest: &[u8], number: impl Into<BigInt>) {
        storage.set(self.key(rest), integer_bytes(&number.into()));
    }

    pub(super) fn add(self, storage: &mut Storage, rest: &[u8], amount: &BigInt) {
        self.set_integer(storage, rest, self.integer(storage, rest) + amount);
    }

    /// Reads the items of a stored struct or array.
    pub(super) fn record<T>(
        self,
        storage: &Storage,
        rest: &[u8],
        read: impl FnOnce(&[Value]) -> Option<T>,
    ) -> Option<T> {
        storage.decoded(&self.key_to_read(rest), |bytes| read(deserialize(bytes).ok()?.items()?))
    }

    pub(super) fn set_record(self, storage: &mut Storage, rest: &[u8], record: &Value) -> Done {
        storage.set(self.key(rest), serialize(record, MAX_ITEM_SIZE)?);
        Ok(())
    }

    pub(super) fn remove(self, storage: &mut Storage, rest: &[u8]) {
        storage.remove(self.key(rest));
    }

    pub(super) fn has(self, storage: &Storage, rest: &[u8]) -> bool {
        storage.read(&self.key_to_read(rest), |_| ()).is_some()
    }
}

pub(super) fn number<T: TryFrom<BigInt>>(value: &Value) -> Option<T> {
    value.integer()?.try_into().ok()
}

/// Reads a stored public key. It was validated before it was stored.
pub(super) fn stored_key(bytes: &[u8]) -> Option<crate::PublicKey> {
    bytes.try_into().ok().map(crate::PublicKey)
}
