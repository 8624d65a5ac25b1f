//! The `System.Storage` syscalls.

use pila_neovm::{Fault, Inspect, Item, n3::borrow_bytes};

use super::{Done, FindOptions, InteropContext, Object, StorageIterator, ensure};
use crate::{
    Value,
    n3::{
        Contract,
        keys::{self, MAX_KEY, MAX_VALUE},
    },
};

// A storage context is encoded entirely in its interop number, so creating one allocates nothing.
// The low 32 bits are the contract's id. A serial number above them keeps two contexts unequal, as
// two objects would be.
const CONTEXT: u64 = 1 << 62;
const READ_ONLY: u64 = 1 << 61;
const SERIAL: u64 = READ_ONLY - (1 << 32);

/// Supplies the storage context: a contract's id, and whether its storage is read-only.
type Source = fn(&mut InteropContext<'_>) -> Done<(i32, bool)>;

fn pop_context(ic: &mut InteropContext<'_>) -> Done<u64> {
    match ic.vm.pop()? {
        Item::Interop(number) if number & CONTEXT != 0 => Ok(number),
        _ => Err(Fault::Expected("a storage context")),
    }
}

pub(super) fn popped(ic: &mut InteropContext<'_>) -> Done<(i32, bool)> {
    pop_context(ic).map(|number| (number as i32, number & READ_ONLY != 0))
}

pub(super) fn own(ic: &mut InteropContext<'_>) -> Done<(i32, bool)> {
    let hash = ic.frame().hash;
    let known_id = ic.frame().contract.as_ref().map(|it| it.id);
    if let Some(id) = known_id.filter(|_| !ic.engine.has_destroyed) {
        return Ok((id, false));
    }
    let contract = Contract::load(ic.storage(), hash)
        .ok_or(Fault::Invalid("only a deployed contract has storage"))?;
    Ok((contract.id, false))
}

fn push_context(ic: &mut InteropContext<'_>, id: i32, is_read_only: bool) -> Done {
    ic.engine.contexts_made = ic.engine.contexts_made.wrapping_add(1);
    let serial = (u64::from(ic.engine.contexts_made) << 32) & SERIAL;
    let access = if is_read_only { READ_ONLY } else { 0 };
    ic.vm.push(Item::Interop(CONTEXT | access | serial | u64::from(id.cast_unsigned())));
    Ok(())
}

pub(super) fn context(ic: &mut InteropContext<'_>, is_read_only: bool) -> Done {
    let (id, _) = own(ic)?;
    push_context(ic, id, is_read_only)
}

pub(super) fn as_read_only(ic: &mut InteropContext<'_>) -> Done {
    match pop_context(ic)? {
        number if number & READ_ONLY != 0 => ic.push(Value::Interop(number)),
        number => push_context(ic, number as i32, true),
    }
}

pub(super) fn get(ic: &mut InteropContext<'_>, source: Source) -> Done {
    let (id, _) = source(ic)?;
    let key = ic.vm.pop()?;
    let key = keys::to_read(id, [&borrow_bytes(ic.vm.heap(), key)?]);
    let value = ic.engine.storage.read(&key, |value| ic.vm.heap_mut().new_bytes(value));
    ic.vm.push(value.unwrap_or_default());
    Ok(())
}

pub(super) fn find(ic: &mut InteropContext<'_>, source: Source) -> Done {
    let (id, _) = source(ic)?;
    let prefix = ic.pop::<Vec<u8>>()?;
    let options = FindOptions::checked(ic.pop()?)
        .ok_or(Fault::Invalid("these options of Find do not go together"))?;
    // A prefix over the length limit matches nothing, and still does not when truncated to one byte
    // over.
    let prefix = keys::of_contract(id, &prefix[..prefix.len().min(MAX_KEY + 1)]);
    let iterator = ic.engine.add_object(Object::Iterator(StorageIterator::new(prefix, options)))?;
    ic.push(iterator)
}

fn writable(ic: &mut InteropContext<'_>, source: Source) -> Done<i32> {
    let (id, is_read_only) = source(ic)?;
    ensure(!is_read_only, "the storage context is read-only").map(|()| id)
}

pub(super) fn put(ic: &mut InteropContext<'_>, source: Source) -> Done {
    let (id, key) = (writable(ic, source)?, ic.vm.pop()?);
    let whole_key = keys::of_contract(id, &borrow_bytes(ic.vm.heap(), key)?);
    let key = &whole_key[size_of_val(&id)..];
    let value: Vec<u8> = ic.pop()?;
    let too_long = |what: &str, length: usize, most: usize| {
        let parameter = what.to_lowercase();
        format!(
            "{what} length {length} exceeds maximum allowed size of {most} bytes. (Parameter '{parameter}')"
        )
    };
    if key.len() > MAX_KEY {
        let theirs = too_long("Key", key.len(), MAX_KEY);
        return Err(ic.engine.fault("a storage key has at most 64 bytes", theirs));
    } else if value.len() > MAX_VALUE {
        let theirs = too_long("Value", value.len(), MAX_VALUE);
        return Err(ic.engine.fault("a stored value has at most 65,535 bytes", theirs));
    }
    // Bytes that overwrite existing ones cost a quarter of the price.
    let charged = match ic.storage().read(&whole_key, <[u8]>::len) {
        Some(old) => old.min(value.len()).div_ceil(4) + value.len().saturating_sub(old),
        None => key.len() + value.len(),
    };
    ic.charge_storage(charged, 0)?;
    ic.storage().set(whole_key, value);
    Ok(())
}

pub(super) fn delete(ic: &mut InteropContext<'_>, source: Source) -> Done {
    let id = writable(ic, source)?;
    let key = ic.pop::<Vec<u8>>()?;
    // A longer key cannot be in storage.
    if key.len() <= MAX_KEY {
        ic.storage().remove(keys::of_contract(id, &key));
    }
    Ok(())
}
