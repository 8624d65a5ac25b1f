//! The host of an N3 machine, which the reference node calls the `ApplicationEngine`: its syscalls,
//! contract calls and access to storage.

mod arguments;
mod callees;
mod calls;
mod crypto;
mod events;
mod fault_texts;
mod host_view;
mod iterators;
mod runtime;
mod storage;
mod syscalls;
mod witnesses;

use std::{
    mem,
    sync::{Arc, LazyLock},
};

pub(super) use arguments::Limited;
use callees::Callees;
pub(super) use calls::{Callback, Flags, Frame};
use foldhash::HashMap;
pub(super) use iterators::FindOptions;
pub use iterators::StorageIterator;
use pila_neo_format::{Hash160, Hash256};
use pila_neovm::{
    CodeCache, Fault, Inspect, Item, Machine, State,
    n3::{Host, Rules, Vm},
};

use super::{
    CallRecord, Execution, Header, MissingWitness, Notification, Run, Settings, Transaction,
    Trigger,
    natives::{self, bls::Point},
};
use crate::{
    StepHook, Value, footprint::Footprint, stepping::HostedMachine, storage::Storage, value::Export,
};

pub(super) type Done<T = ()> = Result<T, Fault>;

/// Calls and logs beyond this many are not recorded for diagnostics.
const MAX_DIAGNOSTICS: usize = 10_000;

/// The decoded scripts of contracts, for all runs of the process.
static CODE: LazyLock<Arc<CodeCache>> = LazyLock::new(|| Arc::new(CodeCache::new(32 << 20)));

/// The chain, block and transaction that a run belongs to.
#[derive(Clone)]
pub(super) struct ExecutionEnv {
    pub settings: Arc<Settings>,
    pub trigger: Trigger,
    /// The block being executed, or a stand-in for the next block. It is `None` while a witness is
    /// verified.
    pub block: Option<Header>,
    pub container: Container,
}

/// The script container: what the witnesses signed.
#[derive(Clone, Default)]
pub(super) enum Container {
    #[default]
    None,
    Transaction(Arc<Transaction>),
    /// A block, represented by its signed data.
    Block(Vec<u8>),
}

/// An interop object, which a script refers to by number.
#[derive(Clone)]
pub(super) enum Object {
    Iterator(StorageIterator),
    Point(Box<Point>),
    /// An iterator that the run has handed to its caller.
    Taken,
}

#[derive(Clone)]
pub(super) struct Engine {
    pub storage: Storage,
    /// The position in the storage's undo log at which this run began.
    storage_mark: usize,
    pub env: ExecutionEnv,
    /// One for each loaded script, the entry script first.
    pub frames: Vec<Frame>,
    pub notifications: Vec<Notification>,
    pub objects: Vec<Object>,
    footprint: Footprint,
    contexts_made: u32,
    /// Whether the run has destroyed a contract. Until it has, every running contract is known to
    /// be still deployed.
    pub has_destroyed: bool,
    /// The price of a byte of storage, in datoshi.
    pub storage_price: u64,
    storage_fee: u64,
    /// How often each script has been invoked, for `Runtime.GetInvocationCounter`.
    starts: HashMap<Hash160, u32>,
    callees: Callees,
    random_draws: u32,
    is_variable: bool,
    /// The transaction's hash and fields are cached, since a script pays the same for a transaction
    /// of any size.
    transaction_hash: Option<Hash256>,
    transaction_fields: Option<Vec<Item>>,
    /// The transaction whose signers `CheckWitness` looks at, once it has been looked up.
    witnessed: Option<Option<Arc<Transaction>>>,
    /// How often `CurrentSigners` has been called.
    signers_reads: u32,
    logs: Vec<(Hash160, String)>,
    calls: Vec<CallRecord>,
    missing_witnesses: Vec<MissingWitness>,
    /// See [`Self::fault`].
    exception: Option<String>,
}

/// The machine and its host, as a syscall or a native method sees them.
pub(super) struct InteropContext<'a> {
    pub vm: &'a mut Vm,
    pub engine: &'a mut Engine,
}

pub(super) fn host_fault(text: impl Into<String>) -> Fault {
    Fault::Host(text.into().into())
}

pub(super) fn ensure(holds: bool, text: &'static str) -> Done {
    if holds { Ok(()) } else { Err(Fault::Invalid(text)) }
}

/// Runs whatever `start` loads. A fault undoes all its changes to the storage.
pub(super) fn run(
    storage: Storage,
    env: ExecutionEnv,
    limits: (u64, Rules),
    start: impl FnOnce(&mut InteropContext<'_>) -> Done,
) -> (Storage, Run) {
    let (storage, run, _) = invoke_with(storage, env, limits, start, &mut |_| {});
    (storage, run)
}

/// [`run`] with a step hook. Also returns the machine in its final state.
pub(super) fn invoke_with(
    storage: Storage,
    env: ExecutionEnv,
    (gas_limit, rules): (u64, Rules),
    start: impl FnOnce(&mut InteropContext<'_>) -> Done,
    hook: StepHook<'_>,
) -> (Storage, Run, Vm) {
    let (fee_factor, storage_price) = natives::policy::prices(&storage);
    let mut vm = Vm::new(Rules { fee_factor, ..rules }, gas_limit).with_cache(CODE.clone());
    let mark = storage.mark();
    let mut engine = Engine {
        storage,
        storage_mark: mark,
        env,
        frames: Vec::with_capacity(8),
        notifications: Vec::new(),
        objects: Vec::new(),
        footprint: Footprint::default(),
        contexts_made: 0,
        has_destroyed: false,
        storage_price,
        storage_fee: 0,
        starts: HashMap::default(),
        callees: Callees::default(),
        random_draws: 0,
        is_variable: false,
        transaction_hash: None,
        transaction_fields: None,
        witnessed: None,
        signers_reads: 0,
        logs: Vec::new(),
        calls: Vec::new(),
        missing_witnesses: Vec::new(),
        exception: None,
    };
    let started = start(&mut InteropContext { vm: &mut vm, engine: &mut engine });
    let mut hosted = HostedMachine(vm, engine);
    let started = started.map(|()| hook(&mut hosted));
    let HostedMachine(mut vm, mut engine) = hosted;
    let (fault, exception) = match started {
        Ok(()) if vm.run(&mut engine) == State::Halted => None,
        Ok(()) => vm.fault().map(|fault| (engine.locate(&vm, fault), engine.exception(fault))),
        Err(fault) => Some((fault.to_string(), engine.exception(&fault))),
    }
    .unzip();
    if fault.is_some() {
        engine.undo_since(mark);
        engine.notifications.clear();
    }
    let mut export = Export::for_display(vm.heap());
    let stack: Vec<_> = vm.results().iter().map(|&item| export.value(item)).collect();
    let iterators =
        stack.iter().flatten().filter_map(|value| engine.take_iterator(value)).collect();
    let Engine {
        storage,
        env,
        notifications,
        storage_fee,
        logs,
        calls,
        missing_witnesses,
        is_variable,
        ..
    } = engine;
    let execution = Execution {
        trigger: env.trigger,
        fault,
        exception,
        gas_consumed: vm.gas_consumed(),
        stack,
        notifications,
    };
    (
        storage,
        Run {
            execution,
            storage_fee,
            logs,
            calls,
            missing_witnesses,
            is_variable,
            changes: Vec::new(),
            iterators,
        },
        vm,
    )
}

impl Engine {
    /// The fault's message, with the contract and position if it happened in a contract.
    fn locate(&self, vm: &Vm, fault: &Fault) -> String {
        let contract = self.frames.last().and_then(|frame| frame.contract.as_ref());
        let context = vm.depth().checked_sub(1).and_then(|last| vm.context(last));
        match contract.zip(context) {
            Some((contract, _)) if contract.id < 0 => {
                format!("{fault} (in {})", contract.manifest.name)
            }
            Some((contract, context)) => {
                format!("{fault} (in {}, at {})", contract.manifest.name, context.position)
            }
            None => fault.to_string(),
        }
    }

    fn take_iterator(&mut self, value: &Value) -> Option<(u64, StorageIterator)> {
        let Value::Interop(number) = *value else { return None };
        let place = self.objects.get_mut(number as usize).filter(|_| !self.footprint.is_exceeded());
        let Object::Iterator(mut iterator) = mem::replace(place?, Object::Taken) else {
            return None;
        };
        let before = iterator.size();
        iterator.start(&self.storage);
        self.footprint.resize(before, iterator.size()).ok().map(|()| (number, iterator))
    }

    pub(super) fn add_object(&mut self, object: Object) -> Done<Value> {
        let held = if let Object::Iterator(iterator) = &object {
            iterator.size()
        } else {
            size_of::<Point>()
        };
        self.footprint.add(size_of::<Object>() + held)?;
        self.objects.push(object);
        Ok(Value::Interop(self.objects.len() as u64 - 1))
    }

    pub(super) fn transaction(&self) -> Done<&Arc<Transaction>> {
        match &self.env.container {
            Container::Transaction(tx) => Ok(tx),
            _ => Err(Fault::Invalid("this needs a transaction, and there is none")),
        }
    }

    pub(super) fn block(&self) -> Done<&Header> {
        self.env
            .block
            .as_ref()
            .ok_or(Fault::Invalid("there is no block while a witness is checked"))
    }
}

impl InteropContext<'_> {
    pub(super) fn storage(&mut self) -> &mut Storage {
        &mut self.engine.storage
    }

    /// Charges for bytes of storage, and at least `least` datoshi.
    pub(super) fn charge_storage(&mut self, bytes: usize, least: u64) -> Done {
        let before = self.vm.gas_consumed();
        self.vm.charge_datoshi((bytes as u64 * self.engine.storage_price).max(least))?;
        self.engine.storage_fee += self.vm.gas_consumed() - before;
        Ok(())
    }
}

impl Host for Engine {
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Done {
        syscalls::perform(&mut InteropContext { vm, engine: self }, id)
    }

    fn call_token(&mut self, vm: &mut Vm, token: u16) -> Done {
        InteropContext { vm, engine: self }.call_token(token)
    }

    fn resume(&mut self, vm: &mut Vm, _: u64, _: bool) -> Done {
        InteropContext { vm, engine: self }.leave()
    }
}
