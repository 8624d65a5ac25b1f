//! A contract's storage.

use pila_neovm::{Fault, Item};

use super::{Done, FindOptions, InteropContext, Object, StorageIterator, ensure};
use crate::{
    Value,
    n3::{Contract, keys},
};

const MAX_KEY: usize = 64;
const MAX_VALUE: usize = u16::MAX as usize;

// A context is all in its number, so that making one takes no memory. The low half is the contract's
// id, and above it a serial number keeps two contexts unequal, as two objects are.
const CONTEXT: u64 = 1 << 62;
const READ_ONLY: u64 = 1 << 61;
const SERIAL: u64 = READ_ONLY - (1 << 32);

/// Gives a contract's id, and whether its storage may only be read.
type Source = fn(&mut InteropContext<'_>) -> Done<(i32, bool)>;

fn pop_context(turn: &mut InteropContext<'_>) -> Done<u64> {
    match turn.vm.pop()? {
        Item::Interop(number) if number & CONTEXT != 0 => Ok(number),
        _ => Err(Fault::Expected("a storage context")),
    }
}

pub(super) fn popped(turn: &mut InteropContext<'_>) -> Done<(i32, bool)> {
    pop_context(turn).map(|number| (number as i32, number & READ_ONLY != 0))
}

pub(super) fn own(turn: &mut InteropContext<'_>) -> Done<(i32, bool)> {
    let (hash, known_id) = (turn.frame().hash, turn.frame().contract.as_ref().map(|it| it.id));
    if let Some(id) = known_id.filter(|_| !turn.engine.has_destroyed) {
        return Ok((id, false));
    }
    let contract = Contract::load(turn.storage(), hash)
        .ok_or(Fault::Invalid("only a deployed contract has storage"))?;
    Ok((contract.id, false))
}

fn push_context(turn: &mut InteropContext<'_>, id: i32, is_read_only: bool) -> Done {
    turn.engine.contexts_made = turn.engine.contexts_made.wrapping_add(1);
    let serial = (u64::from(turn.engine.contexts_made) << 32) & SERIAL;
    let access = if is_read_only { READ_ONLY } else { 0 };
    turn.push(Value::Interop(CONTEXT | access | serial | u64::from(id.cast_unsigned())))
}

pub(super) fn context(turn: &mut InteropContext<'_>, is_read_only: bool) -> Done {
    let (id, _) = own(turn)?;
    push_context(turn, id, is_read_only)
}

pub(super) fn as_read_only(turn: &mut InteropContext<'_>) -> Done {
    match pop_context(turn)? {
        number if number & READ_ONLY != 0 => turn.push(Value::Interop(number)),
        number => push_context(turn, number as i32, true),
    }
}

pub(super) fn get(turn: &mut InteropContext<'_>, source: Source) -> Done {
    let ((id, _), key) = (source(turn)?, turn.pop::<Vec<u8>>()?);
    let value = turn.storage().get(&keys::of_contract(id, &key));
    turn.push(value)
}

pub(super) fn find(turn: &mut InteropContext<'_>, source: Source) -> Done {
    let ((id, _), prefix) = (source(turn)?, turn.pop::<Vec<u8>>()?);
    let options = FindOptions::checked(turn.pop()?)
        .ok_or(Fault::Invalid("these options of Find do not go together"))?;
    // Cut to one byte over the limit, it still matches nothing.
    let prefix = keys::of_contract(id, &prefix[..prefix.len().min(MAX_KEY + 1)]);
    let iterator =
        turn.engine.add_object(Object::Iterator(StorageIterator::new(prefix, options)))?;
    turn.push(iterator)
}

fn writable(turn: &mut InteropContext<'_>, source: Source) -> Done<i32> {
    let (id, is_read_only) = source(turn)?;
    ensure(!is_read_only, "the storage context is read-only").map(|()| id)
}

pub(super) fn put(turn: &mut InteropContext<'_>, source: Source) -> Done {
    let (id, key, value): (_, Vec<u8>, Vec<u8>) =
        (writable(turn, source)?, turn.pop()?, turn.pop()?);
    ensure(key.len() <= MAX_KEY, "a storage key has at most 64 bytes")?;
    ensure(value.len() <= MAX_VALUE, "a stored value has at most 65,535 bytes")?;
    let whole_key = keys::of_contract(id, &key);
    // Bytes that replace others cost a quarter.
    let charged = match turn.storage().get(&whole_key) {
        Some(old) => old.len().min(value.len()).div_ceil(4) + value.len().saturating_sub(old.len()),
        None => key.len() + value.len(),
    };
    turn.charge_storage(charged, 0)?;
    turn.storage().set(whole_key, value);
    Ok(())
}

pub(super) fn delete(turn: &mut InteropContext<'_>, source: Source) -> Done {
    let (id, key) = (writable(turn, source)?, turn.pop::<Vec<u8>>()?);
    // No longer key can be there.
    if key.len() <= MAX_KEY {
        turn.storage().remove(keys::of_contract(id, &key));
    }
    Ok(())
}
