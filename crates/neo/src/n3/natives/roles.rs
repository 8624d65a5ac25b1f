//! `RoleManagement`: the nodes that the committee designates for each role.

use pila_neovm::Fault;

use super::{
    ROLES, Table, USUAL, require_committee,
    slots::{Slot, stored_key},
};
use crate::{
    PublicKey, Value,
    n3::{
        engine::{Done, Flags, InteropContext, ensure},
        records,
    },
    storage::Storage,
    value::values,
};

pub(super) const ID: i32 = -8;

/// A role for which the committee designates nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Role {
    StateValidator = 4,
    Oracle = 8,
    NeoFsAlphabet = 16,
    Notary = 32,
}

pub(super) const TABLE: Table = Table {
    name: "RoleManagement",
    id: ID,
    standards: &[],
    events: &["Designation(Role: Integer, BlockIndex: Integer, Old: Array, New: Array)"],
    methods: &[
        ("getDesignatedByRole(role: Integer, index: Integer) Array", USUAL, Flags::READ, |ic| {
            let (role, index): (_, u32) = (role(ic)?, ic.argument(1)?);
            ensure(index <= records::height(ic.storage()) + 1, "the block is beyond the next")?;
            Ok(Value::array(designated(ic.storage(), role, index)))
        }),
        (
            "designateAsRole(role: Integer, nodes: Array)",
            USUAL,
            Flags::STATES_AND_NOTIFY,
            designate,
        ),
    ],
};

fn role(ic: &mut InteropContext<'_>) -> Done<Role> {
    Role::from_repr(ic.argument(0)?).ok_or(Fault::Invalid("there is no such role"))
}

/// The nodes with a role at block `index`. Each list is stored under the block from which it
/// applies.
pub(crate) fn designated(storage: &Storage, role: Role, index: u32) -> Vec<PublicKey> {
    let slot = Slot(ID, role as u8);
    let latest = storage
        .scan(&slot.key(&[]), true)
        .find(|(key, _)| Slot::rest(key) <= &index.to_be_bytes()[..]);
    let read = |(key, _): (Vec<u8>, _)| {
        slot.record(storage, Slot::rest(&key), |keys| {
            keys.iter().map(|key| stored_key(key.bytes()?)).collect()
        })
    };
    latest.and_then(read).unwrap_or_default()
}

fn designate(ic: &mut InteropContext<'_>) -> Done<Value> {
    let role = role(ic)?;
    let list = ic.argument(1)?;
    let nodes: Vec<PublicKey> = ic.list(list)?;
    let mut sorted = nodes.clone();
    sorted.sort_unstable();
    sorted.dedup();
    ensure(
        (1..=32).contains(&nodes.len()) && sorted.len() == nodes.len(),
        "there must be 1 to 32 nodes, all different",
    )?;
    require_committee(ic)?;
    let slot = Slot(ID, role as u8);
    let index = ic.engine.block()?.index;
    let storage = ic.storage();
    let from = (index + 1).to_be_bytes();
    ensure(!slot.has(storage, &from), "the role has been given in this block already")?;
    slot.set_record(storage, &from, &Value::array(sorted))?;
    let old = Value::array(designated(storage, role, index));
    ic.emit(*ROLES, "Designation", values![role as u8, index, old, Value::array(nodes)])
        .map(Value::from)
}
