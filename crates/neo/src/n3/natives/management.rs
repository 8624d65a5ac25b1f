//! `ContractManagement`: deploying, updating and destroying contracts.

use std::sync::Arc;

use num_bigint::{BigInt, Sign};
use pila_neo_format::{
    Dialect, Hash, Hash160, Nef,
    manifest::{self, Manifest},
};
use pila_neovm::{Fault, Item};

use super::{MANAGEMENT, Table, USUAL, policy, require_committee, slots::Slot};
use crate::{
    PublicKey, Value,
    n3::{
        Contract, StorageIterator,
        engine::{Callback, Done, FindOptions, Flags, InteropContext, Object, ensure, host_fault},
        keys,
    },
    storage::Storage,
};

pub(super) const ID: i32 = -1;

pub(super) const CONTRACT: Slot = Slot(ID, 8);
pub(super) const HASH_BY_ID: Slot = Slot(ID, 12);
pub(super) const NEXT_ID: Slot = Slot(ID, 15);
pub(super) const MINIMUM_FEE: Slot = Slot(ID, 20);

const FIRST_MINIMUM_FEE: u64 = 1_000_000_000;

pub(super) const TABLE: Table = Table {
    name: "ContractManagement",
    id: ID,
    standards: &[],
    events: &["Deploy(Hash: Hash160)", "Update(Hash: Hash160)", "Destroy(Hash: Hash160)"],
    methods: &[
        ("deploy(nefFile: ByteArray, manifest: ByteArray) Array", 0, Flags::ALL, deploy),
        ("deploy(nefFile: ByteArray, manifest: ByteArray, data: Any) Array", 0, Flags::ALL, deploy),
        ("update(nefFile: ByteArray, manifest: ByteArray)", 0, Flags::ALL, update),
        ("update(nefFile: ByteArray, manifest: ByteArray, data: Any)", 0, Flags::ALL, update),
        ("destroy()", USUAL, Flags::STATES_AND_NOTIFY, destroy),
        ("getContract(hash: Hash160) Array", USUAL, Flags::READ, |ic| {
            let contract = named(ic)?;
            return_state(ic, contract)
        }),
        ("isContract(hash: Hash160) Boolean", USUAL / 2, Flags::READ, |ic| {
            Ok(named(ic)?.is_some().into())
        }),
        ("getContractById(id: Integer) Array", USUAL, Flags::READ, |ic| {
            let id = ic.argument(0)?;
            let contract = by_id(ic.storage(), id);
            return_state(ic, contract)
        }),
        ("getContractHashes() InteropInterface", USUAL, Flags::READ, hashes),
        (
            "hasMethod(hash: Hash160, method: String, pcount: Integer) Boolean",
            USUAL,
            Flags::READ,
            has_method,
        ),
        ("getMinimumDeploymentFee() Integer", USUAL, Flags::READ, |ic| {
            Ok(MINIMUM_FEE.integer(ic.storage(), &[]).into())
        }),
        ("setMinimumDeploymentFee(value: Integer)", USUAL, Flags::STATES, |ic| {
            let fee: BigInt = ic.argument(0)?;
            ensure(fee.sign() != Sign::Minus, "the fee is negative")?;
            require_committee(ic)?;
            MINIMUM_FEE.set_integer(ic.storage(), &[], fee);
            Ok(Value::Null)
        }),
    ],
};

pub(super) fn initialize(storage: &mut Storage) {
    MINIMUM_FEE.set_integer(storage, &[], FIRST_MINIMUM_FEE);
    NEXT_ID.set_integer(storage, &[], 1);
}

pub(super) fn register(storage: &mut Storage, contract: &Contract) -> Done {
    CONTRACT.set_record(storage, &contract.hash.0, &contract.to_value())?;
    storage.set(HASH_BY_ID.key(&contract.id.to_be_bytes()), contract.hash.0.to_vec());
    if contract.id >= 0 {
        contract.save(storage);
    }
    Ok(())
}

pub(crate) fn by_id(storage: &Storage, id: i32) -> Option<Arc<Contract>> {
    Contract::load(storage, storage.record(&HASH_BY_ID.key(&id.to_be_bytes()))?)
}

fn named(ic: &mut InteropContext<'_>) -> Done<Option<Arc<Contract>>> {
    let hash = ic.argument(0)?;
    Ok(Contract::load(ic.storage(), hash))
}

fn return_state(ic: &mut InteropContext<'_>, contract: Option<Arc<Contract>>) -> Done<Value> {
    let Some(contract) = contract else { return Ok(Value::Null) };
    match contract.serialized_state() {
        Some(state) => ic.return_deserialized(state),
        None => Ok(contract.to_value()),
    }
}

fn has_method(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (name, count): (String, i32) = (ic.argument(1)?, ic.argument(2)?);
    let Some(contract) = named(ic)? else { return Ok(false.into()) };
    ensure((-1..=u16::MAX.into()).contains(&count), "the number of parameters is out of range")?;
    let fits = |method: &manifest::Method| {
        method.name == name && (count < 0 || method.parameters.len() == count as usize)
    };
    Ok(contract.manifest.abi.methods.iter().any(fits).into())
}

/// An iterator over the hashes of deployed contracts, by id.
fn hashes(ic: &mut InteropContext<'_>) -> Done<Value> {
    let prefix = HASH_BY_ID.key(&[]);
    let deployed =
        ic.engine.storage.scan(&prefix, false).take_while(|(key, _)| Slot::rest(key)[0] < 0x80);
    let iterator = StorageIterator::over(deployed, prefix.clone(), FindOptions::REMOVE_PREFIX);
    ic.engine.add_object(Object::Iterator(iterator))
}

fn read_nef(bytes: &[u8]) -> Done<Nef> {
    Nef::from_bytes(bytes).map_err(|error| host_fault(format!("the NEF is invalid: {error}")))
}

fn read_manifest(bytes: &[u8]) -> Done<Manifest> {
    ensure(bytes.len() <= manifest::MAX_SIZE, "a manifest has at most 65,535 bytes")?;
    crate::n3::manifest::read(bytes)
        .map_err(|error| host_fault(format!("the manifest is invalid: {error}")))
}

fn check_groups(contract: &Contract) -> Done {
    let is_signed = |group: &Option<(PublicKey, Vec<u8>)>| {
        group.as_ref().is_some_and(|(key, signature)| key.has_signed(&contract.hash.0, signature))
    };
    ensure(
        contract.groups.iter().all(is_signed),
        "a group of the manifest has not signed the contract's hash",
    )
}

fn check_script(contract: &Contract) -> Done {
    let script = &contract.nef.script;
    ensure(Dialect::N3.is_well_formed(script), "the script is malformed")?;
    let mut is_start = vec![false; script.len()];
    let mut position = 0;
    while let Some(instruction) =
        Dialect::N3.decode(script, position).ok().filter(|_| position < script.len())
    {
        (is_start[position], position) = (true, instruction.end);
    }
    let methods = &contract.manifest.abi.methods;
    ensure(
        methods.iter().all(|method| is_start.get(method.offset) == Some(&true)),
        "a method starts at no instruction",
    )
}

fn take_id(storage: &mut Storage) -> i32 {
    let id = NEXT_ID.number(storage) as i32;
    NEXT_ID.add(storage, &[], &1.into());
    id
}

/// Puts code at a hash without running any of it. A contract that is there keeps its storage, and
/// its manifest unless another is given.
pub(crate) fn set_code(
    ic: &mut InteropContext<'_>,
    hash: Hash160,
    nef: &[u8],
    manifest: Option<&[u8]>,
) -> Done {
    let old = Contract::load(ic.storage(), hash);
    ensure(old.as_ref().is_none_or(|old| old.id >= 0), "a native contract cannot be changed")?;
    let nef = read_nef(nef)?;
    let manifest = manifest.map(read_manifest).transpose()?;
    let manifest = manifest
        .or_else(|| Some(old.as_ref()?.manifest.clone()))
        .ok_or(Fault::Invalid("there is no such contract, so it needs a manifest"))?;
    let (id, counter) =
        old.map_or_else(|| (take_id(ic.storage()), 0), |old| (old.id, old.update_counter));
    let contract = Contract::new(id, counter, hash, nef, manifest);
    check_script(&contract)?;
    policy::clear_fixed_fees(ic, hash)?;
    register(ic.storage(), &contract)
}

/// Stores a contract, calls its `_deploy`, and then emits the event.
fn install(ic: &mut InteropContext<'_>, contract: &Contract) -> Done {
    let hash = contract.hash;
    let is_update = contract.update_counter > 0;
    check_script(contract)?;
    register(ic.storage(), contract)?;

    if contract.manifest.method("_deploy", 2).is_some() {
        let arguments =
            vec![ic.optional_argument::<Item>(2)?.unwrap_or_default(), is_update.into()];
        ic.then(move |ic| {
            ic.call_back(Callback {
                caller: *MANAGEMENT,
                contract: hash,
                method: "_deploy",
                arguments,
                has_result: false,
            })
        });
    }
    ic.then(move |ic| {
        ic.emit(*MANAGEMENT, if is_update { "Update" } else { "Deploy" }, vec![hash.into()])
    });
    Ok(())
}

fn deploy(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (nef, manifest): (Vec<u8>, Vec<u8>) = (ic.argument(0)?, ic.argument(1)?);
    let sender = ic.engine.transaction()?.sender();
    ensure(!nef.is_empty() && !manifest.is_empty(), "the NEF or the manifest is empty")?;
    let least = MINIMUM_FEE.number(ic.storage());
    ic.charge_storage(nef.len() + manifest.len(), least)?;
    let nef = read_nef(&nef)?;
    let manifest = read_manifest(&manifest)?;
    let hash = nef.contract_hash(sender, &manifest.name);
    let storage = ic.storage();
    if policy::is_blocked(storage, hash) {
        let own = "the contract's hash is blocked, as that of a destroyed one is";
        return Err(ic.engine.fault(own, format!("The contract {hash} has been blocked.")));
    } else if CONTRACT.has(storage, &hash.0) {
        let own = format!("the contract {hash} exists already");
        return Err(ic.engine.fault(own, format!("Contract Already Exists: {hash}")));
    }
    let contract = Contract::new(take_id(storage), 0, hash, nef, manifest);
    check_groups(&contract)?;
    install(ic, &contract).map(|()| contract.to_value())
}

fn caller(ic: &mut InteropContext<'_>) -> Option<Arc<Contract>> {
    let hash: Hash160 = ic.frame().caller?;
    Contract::load(ic.storage(), hash).filter(|contract| contract.id >= 0)
}

fn update(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (nef, manifest): (Option<Vec<u8>>, Option<Vec<u8>>) = (ic.argument(0)?, ic.argument(1)?);
    ensure(nef.is_some() || manifest.is_some(), "there is neither a NEF nor a manifest")?;
    ic.charge_storage(nef.iter().chain(&manifest).map(Vec::len).sum(), 0)?;
    let old = caller(ic).ok_or(Fault::Invalid("only a deployed contract can update itself"))?;
    let counter = old
        .update_counter
        .checked_add(1)
        .ok_or(Fault::Invalid("the contract has had all its updates"))?;
    let nef = nef.map_or_else(|| Ok(old.nef.clone()), |bytes| read_nef(&bytes))?;
    let manifest =
        manifest.map_or_else(|| Ok(old.manifest.clone()), |bytes| read_manifest(&bytes))?;
    ensure(manifest.name == old.manifest.name, "an update cannot change the contract's name")?;
    policy::clear_fixed_fees(ic, old.hash)?;
    let contract = Contract::new(old.id, counter, old.hash, nef, manifest);
    // Unchanged groups were verified before. An update of the code alone does not pay for the
    // manifest, so they are not verified again.
    if contract.groups != old.groups {
        check_groups(&contract)?;
    }
    install(ic, &contract).map(Value::from)
}

/// The contract's hash is blocked first, so that nothing can be deployed there again.
fn destroy(ic: &mut InteropContext<'_>) -> Done<Value> {
    let Some(contract) = caller(ic) else { return Ok(Value::Null) };
    let (id, hash @ Hash(bytes)) = (contract.id, contract.hash);
    ic.engine.has_destroyed = true;
    policy::block(ic, hash)?;
    ic.then(move |ic| {
        policy::clear_fixed_fees(ic, hash)?;
        let storage = ic.storage();
        CONTRACT.remove(storage, &bytes);
        HASH_BY_ID.remove(storage, &id.to_be_bytes());
        Contract::erase(storage, hash);
        for (key, _) in storage.scan(&keys::of_contract(id, &[]), false).collect::<Vec<_>>() {
            storage.remove(key);
        }
        ic.emit(*MANAGEMENT, "Destroy", vec![hash.into()])
    });
    Ok(Value::Null)
}
