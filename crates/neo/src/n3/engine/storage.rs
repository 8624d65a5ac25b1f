//! A contract's storage.

use pila_neovm::{Fault, Item};

use super::{Done, FindOptions, Object, StorageIterator, Turn, ensure};
use crate::n3::{Contract, keys};

const MAX_KEY: usize = 64;
const MAX_VALUE: usize = u16::MAX as usize;

/// Gives a contract's id, and whether its storage may only be read.
type Source = fn(&mut Turn<'_>) -> Done<(i32, bool)>;

pub(super) fn popped(turn: &mut Turn<'_>) -> Done<(i32, bool)> {
    let object = if let Item::Interop(number) = turn.vm.pop()? {
        turn.engine.objects.get(number as usize)
    } else {
        None
    };
    match object {
        Some(&Object::Context { id, is_read_only }) => Ok((id, is_read_only)),
        _ => Err(Fault::Expected("a storage context")),
    }
}

/// The contract is looked up anew, as it may have destroyed itself.
pub(super) fn own(turn: &mut Turn<'_>) -> Done<(i32, bool)> {
    let hash = turn.frame().hash;
    let contract = Contract::load(turn.storage(), hash)
        .ok_or(Fault::Invalid("only a deployed contract has storage"))?;
    Ok((contract.id, false))
}

fn push_context(turn: &mut Turn<'_>, id: i32, is_read_only: bool) -> Done {
    let context = turn.engine.add_object(Object::Context { id, is_read_only });
    turn.push(context)
}

pub(super) fn context(turn: &mut Turn<'_>, is_read_only: bool) -> Done {
    let (id, _) = own(turn)?;
    push_context(turn, id, is_read_only)
}

pub(super) fn as_read_only(turn: &mut Turn<'_>) -> Done {
    let (id, _) = popped(turn)?;
    push_context(turn, id, true)
}

pub(super) fn get(turn: &mut Turn<'_>, source: Source) -> Done {
    let ((id, _), key) = (source(turn)?, turn.pop::<Vec<u8>>()?);
    let value = turn.storage().get(&keys::of_contract(id, &key));
    turn.push(value)
}

pub(super) fn find(turn: &mut Turn<'_>, source: Source) -> Done {
    let ((id, _), prefix) = (source(turn)?, turn.pop::<Vec<u8>>()?);
    let options = FindOptions::checked(turn.pop()?)
        .ok_or(Fault::Invalid("these options of Find do not go together"))?;
    let iterator = turn.engine.add_object(Object::Iterator(StorageIterator::new(
        keys::of_contract(id, &prefix),
        options,
    )));
    turn.push(iterator)
}

fn writable(turn: &mut Turn<'_>, source: Source) -> Done<i32> {
    let (id, is_read_only) = source(turn)?;
    ensure(!is_read_only, "the storage context is read-only").map(|()| id)
}

pub(super) fn put(turn: &mut Turn<'_>, source: Source) -> Done {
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

pub(super) fn delete(turn: &mut Turn<'_>, source: Source) -> Done {
    let (id, key) = (writable(turn, source)?, turn.pop::<Vec<u8>>()?);
    // No longer key can be there.
    if key.len() <= MAX_KEY {
        turn.storage().remove(keys::of_contract(id, &key));
    }
    Ok(())
}
