//! The host of a Legacy machine, and the syscalls through which a script learns about its own run.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use num_bigint::BigInt;
use p256::ecdsa::{RecoveryId, Signature, VerifyingKey};
use pila_neo_format::{Dialect, Hash, Hash160, syscall};
use pila_neovm::{
    Fault, Inspect, Item, Machine, Script,
    legacy::{BasicHost, Host, Vm},
};

use super::{
    Attribute, Block, Contract, Output, Transaction,
    host_view::of_contract,
    iterators::Enumerator,
    records::{self, StoredAsset},
};
use crate::{
    Encoding, PublicKey, StepHook, StorageChange, Value, footprint::Footprint,
    stepping::HostedMachine, storage::Storage,
};

pub(super) type Done<T = ()> = Result<T, Fault>;

const VERIFICATION: u8 = 0x00;
const APPLICATION: u8 = 0x10;

/// The most failed witness checks that are recorded.
const RECORDED_FAILURES: usize = 32;

/// The result of running a script.
pub struct Run {
    /// The machine in its final state, with its results or its fault.
    pub vm: Vm,
    /// The notifications and logs.
    pub output: BasicHost,
    /// The part of the GAS consumed that paid for storage and for contracts, in datoshi.
    pub storage_fee: u64,
    /// Accounts that were checked and had not signed.
    pub missing_witnesses: Vec<Hash160>,
    /// The changes to contracts' storage. There are none after a fault.
    pub changes: Vec<StorageChange>,
}

/// An interop object, which a script refers to by number.
#[derive(Clone)]
pub(super) enum Object {
    /// A header is a block whose transactions cannot be read.
    Block {
        block: Rc<Block>,
        is_whole: bool,
    },
    Transaction(Rc<Transaction>),
    Attribute(Rc<Attribute>),
    Output(Output),
    /// A witness, represented by its verification script.
    Witness(Rc<[u8]>),
    Account(Hash160),
    Asset(Rc<StoredAsset>),
    Contract(Hash160),
    Context {
        contract: Hash160,
        is_read_only: bool,
    },
    /// An index into [`Engine::enumerators`].
    Enumerator(usize),
}

impl Object {
    /// The object's size in bytes, excluding data that it shares with the engine.
    fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Transaction(tx) if Rc::strong_count(tx) == 1 => {
                    size_of::<Transaction>() + tx.to_bytes().len()
                }
                Self::Attribute(attribute) => size_of::<Attribute>() + attribute.data.len(),
                Self::Witness(script) => script.len(),
                Self::Asset(stored) => size_of::<StoredAsset>() + stored.asset.name.len(),
                _ => 0,
            }
    }
}

#[derive(Clone)]
pub(super) struct Engine {
    pub storage: Storage,
    /// The position in the storage's undo log at which this run began.
    pub storage_mark: usize,
    pub tx: Rc<Transaction>,
    timestamp: Option<u32>,
    pub basic: BasicHost,
    objects: Vec<Object>,
    pub enumerators: Vec<Enumerator>,
    pub footprint: Footprint,
    /// The contracts read so far. A script may still hold one after it is destroyed.
    pub contracts: HashMap<Hash160, (Rc<Contract>, Script)>,
    pub destroyed: HashSet<Hash160>,
    pub blocks: HashMap<u32, Rc<Block>>,
    /// For each contract that this run deployed, the script that deployed it.
    pub creators: HashMap<Hash160, Hash160>,
    pub storage_fee: u64,
    missing_witnesses: Vec<Hash160>,
}

/// The machine and its host, as a syscall sees them.
pub(super) struct InteropContext<'a> {
    pub vm: &'a mut Vm,
    pub engine: &'a mut Engine,
}

pub(super) fn ensure(holds: bool, text: &'static str) -> Done {
    if holds { Ok(()) } else { Err(Fault::Invalid(text)) }
}

pub(super) struct Task<'a> {
    pub tx: &'a Transaction,
    /// The time of the block; `None` while a witness is checked.
    pub timestamp: Option<u32>,
    /// The scripts to load. The last one runs first.
    pub scripts: &'a [&'a [u8]],
    pub gas_limit: u64,
    /// What signatures are checked against, if not the transaction.
    pub message: Option<&'a [u8]>,
}

/// Runs a task. A fault undoes its changes to storage.
pub(super) fn run(
    storage: Storage,
    Task { tx, timestamp, scripts, gas_limit, message }: Task<'_>,
    hook: StepHook<'_>,
) -> (Storage, Run) {
    let mut vm = Vm::new(gas_limit);
    let mut basic = BasicHost::default();
    let mark = storage.mark();
    basic.message = Some(message.map_or_else(|| tx.signed_data(), Vec::from));
    let engine = Engine {
        storage,
        storage_mark: mark,
        tx: Rc::new(tx.clone()),
        timestamp,
        basic,
        objects: Vec::new(),
        enumerators: Vec::new(),
        footprint: Footprint::default(),
        contracts: HashMap::new(),
        destroyed: HashSet::new(),
        blocks: HashMap::new(),
        creators: HashMap::new(),
        storage_fee: 0,
        missing_witnesses: Vec::new(),
    };
    scripts.iter().for_each(|&script| vm.load(script.into()));
    let mut hosted = HostedMachine(vm, engine);
    hook(&mut hosted);
    let HostedMachine(mut vm, mut engine) = hosted;
    vm.run(&mut engine);
    let Engine { mut storage, basic, storage_fee, missing_witnesses, .. } = engine;
    if vm.fault().is_some() {
        storage.undo_since(mark);
    }
    let changes = storage.changes_since(mark).into_iter().filter_map(of_contract).collect();
    (storage, Run { vm, output: basic, storage_fee, missing_witnesses, changes })
}

impl Engine {
    /// The contract with this hash, unless it does not exist or has been destroyed.
    pub(super) fn contract(&mut self, hash: Hash160) -> Option<Rc<Contract>> {
        if self.destroyed.contains(&hash) {
            return None;
        }
        if !self.contracts.contains_key(&hash) {
            let contract = records::contract(&self.storage, hash)?;
            let script = contract.script[..].into();
            self.contracts.insert(hash, (Rc::new(contract), script));
        }
        Some(self.contracts[&hash].0.clone())
    }
}

impl Host for Engine {
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Done {
        // A syscall means the same under the prefixes System, Neo and AntShares.
        let name = syscall::find(Dialect::Legacy, id).and_then(|it| it.name.split_once('.'));
        let (group, name) = name.and_then(|(_, rest)| rest.split_once('.')).unwrap_or_default();
        let mut ic = InteropContext { vm, engine: self };
        match (group, name) {
            ("ExecutionEngine", "GetScriptContainer") => {
                ic.push_object(Object::Transaction(ic.engine.tx.clone()))
            }
            ("Runtime", "GetTrigger") => {
                ic.push(ic.engine.timestamp.map_or(VERIFICATION, |_| APPLICATION))
            }
            ("Runtime", "GetTime") => ic.time(),
            ("Runtime", "CheckWitness") => ic.check_witness(),
            ("Cryptography", _) => ic.recover_key(name == "Secp256k1Recover"),
            ("Blockchain", _) => ic.blockchain(name),
            ("Header" | "Block", _) => ic.block(name),
            ("Transaction" | "InvocationTransaction", _) => ic.transaction(name),
            ("Attribute" | "Witness" | "Input" | "Output", _) => ic.part(group, name),
            ("Account", _) => ic.account(name),
            ("Asset", _) => ic.asset(name),
            ("Contract", _) => ic.contract(name),
            ("Storage" | "StorageContext", _) => ic.storage(name),
            ("Enumerator" | "Iterator", _) => ic.enumerator(group == "Iterator", name),
            _ => self.basic.syscall(vm, id),
        }
    }

    fn script(&mut self, hash: Hash160) -> Option<Script> {
        self.contract(hash).map(|_| self.contracts[&hash].1.clone())
    }

    fn allows_dynamic_calls(&mut self, caller: Hash160) -> bool {
        self.contract(caller).is_some_and(|contract| contract.has(Contract::DYNAMIC_CALLS))
    }

    fn message(&self) -> Option<&[u8]> {
        self.basic.message()
    }
}

impl InteropContext<'_> {
    pub(super) fn running(&self) -> Hash160 {
        self.vm.script_hash(self.vm.depth() - 1).unwrap_or_default()
    }

    pub(super) fn height(&self) -> u32 {
        records::height(&self.engine.storage).unwrap_or(0)
    }

    pub(super) fn require_writable(&self) -> Done {
        ensure(self.engine.timestamp.is_some(), "a witness may change nothing")
    }

    /// Charges a price, and counts it as paid for storage.
    pub(super) fn charge_storage(&mut self, price: u64) -> Done {
        let before = self.vm.gas_consumed();
        self.vm.charge(price)?;
        self.engine.storage_fee += self.vm.gas_consumed() - before;
        Ok(())
    }

    pub(super) fn push(&mut self, value: impl Into<Value>) -> Done {
        let item = value.into().to_item(self.vm.heap_mut())?;
        self.vm.push(item);
        Ok(())
    }

    fn add_object(&mut self, object: Object) -> Done<Value> {
        self.engine.footprint.add(object.size())?;
        self.engine.objects.push(object);
        Ok(Value::Interop(self.engine.objects.len() as u64 - 1))
    }

    pub(super) fn push_object(&mut self, object: Object) -> Done {
        let value = self.add_object(object)?;
        self.push(value)
    }

    pub(super) fn push_objects(&mut self, objects: impl Iterator<Item = Object>) -> Done {
        let values: Vec<_> = objects.map(|object| self.add_object(object)).collect::<Done<_>>()?;
        ensure(values.len() <= 1_024, "an array has at most 1,024 items")?;
        self.push(Value::Array(values))
    }

    /// Pops an interop object, or returns `None` if the item is of another type.
    pub(super) fn pop_object(&mut self) -> Done<Option<Object>> {
        let Item::Interop(number) = self.vm.pop()? else { return Ok(None) };
        Ok(self.engine.objects.get(number as usize).cloned())
    }

    pub(super) fn pop_number<T: TryFrom<BigInt>>(&mut self) -> Done<T> {
        self.vm.pop_integer()?.try_into().map_err(|_| Fault::OutOfRange("an argument"))
    }

    pub(super) fn pop_hash<const N: usize>(&mut self) -> Done<Hash<N>> {
        let expected = if N == 20 { "a hash of 20 bytes" } else { "a hash of 32 bytes" };
        self.vm.pop_bytes()?.try_into().map(Hash).map_err(|_| Fault::Expected(expected))
    }

    pub(super) fn pop_limited(&mut self, limit: usize) -> Done<Vec<u8>> {
        Some(self.vm.pop_bytes()?)
            .filter(|bytes| bytes.len() <= limit)
            .ok_or(Fault::TooLarge("an argument"))
    }

    fn time(&mut self) -> Done {
        const SECONDS_PER_BLOCK: u32 = 15;
        let next = || {
            records::block(&self.engine.storage, self.height())
                .map(|last| last.header.timestamp.saturating_add(SECONDS_PER_BLOCK))
        };
        self.push(self.engine.timestamp.or_else(next))
    }

    pub(super) fn has_witness(&mut self, account: Hash160) -> bool {
        let has_signed = self.engine.tx.signers().contains(&account);
        let missing = &mut self.engine.missing_witnesses;
        if !has_signed && missing.len() < RECORDED_FAILURES && !missing.contains(&account) {
            missing.push(account);
        }
        has_signed
    }

    fn check_witness(&mut self) -> Done {
        let account = PublicKey::account_named_by(&self.vm.pop_bytes()?, Dialect::Legacy)?;
        let has_signed = self.has_witness(account);
        self.push(has_signed)
    }

    /// Gives the key's two coordinates, or no bytes if there is no such key.
    fn recover_key(&mut self, is_koblitz: bool) -> Done {
        let (r, s) = (self.vm.pop_bytes()?, self.vm.pop_bytes()?);
        let is_odd = self.vm.pop_bytes()?.iter().all(|&byte| byte == 0);
        let hash = self.vm.pop_bytes()?;
        let word = |bytes: &[u8]| {
            let digits = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..];
            Some([&vec![0; 32_usize.checked_sub(digits.len())?], digits].concat())
        };
        let recover = || {
            let signature = [word(&r)?, word(&s)?].concat();
            let hash = word(&hash[..hash.len().min(32)])?;
            if is_koblitz {
                let id = i32::from(is_odd).try_into().ok()?;
                let signature =
                    secp256k1::ecdsa::RecoverableSignature::from_compact(&signature, id).ok()?;
                let key = signature.recover(secp256k1::Message::from_digest(hash.try_into().ok()?));
                return Some(key.ok()?.serialize_uncompressed()[1..].to_vec());
            }
            let signature = Signature::from_slice(&signature).ok()?;
            let key = VerifyingKey::recover_from_prehash(
                &hash,
                &signature,
                RecoveryId::new(is_odd, false),
            );
            Some(key.ok()?.to_sec1_point(false).as_bytes()[1..].to_vec())
        };
        self.push(recover().unwrap_or_default())
    }
}
